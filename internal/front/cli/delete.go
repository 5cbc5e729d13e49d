package cli

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

// deleteFlags are those that delete and prune share.
type deleteFlags struct {
	skein.DeleteOptions
	yes, dryRun bool
}

func (f *deleteFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would be done, and do nothing")
	cmd.Flags().BoolVar(&f.Purge, "purge", false, "leave nothing, in the trash or the index; cannot be undone")
}

func (a *app) deleteCommand() *cobra.Command {
	var f deleteFlags
	cmd := a.takesIDFirst(&cobra.Command{
		Use:     "delete ID...",
		Aliases: []string{"rm"},
		Short:   "Move sessions to the trash",
		Long: `Take sessions, their subagents and all else that they own out of their agents'
stores. They stay in skein's trash for 30 days, and skein restore brings them back.
It shows what it will do and asks first; with no terminal it needs --yes.`,
		Example: "  skein delete 3f2a91c0 --dry-run\n  skein delete 3f2a91c0 77b0e4d2 --yes",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			plan, err := c.PlanDelete(ctx, a.ids(args), f.DeleteOptions)
			if err != nil {
				return err
			}
			return a.carryOut(ctx, c, plan, f, a.printSteps)
		}),
	})
	f.addTo(cmd)
	return cmd
}

func (a *app) ids(args []string) []string {
	ids := make([]string, len(args))
	for i, arg := range args {
		ids[i] = a.id(arg)
	}
	return ids
}

func (a *app) pruneCommand() *cobra.Command {
	var f deleteFlags
	var age, scope string
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE [query]",
		Short: "Move old sessions to the trash",
		Long: `Delete the sessions that have been idle for longer than an age and match a query.
It shows counts and sizes first. Starred and running sessions are spared, as are
those that a fork needs, and kept ones unless the query has is:kept.`,
		Example: "  skein prune --older-than 6mo --dry-run\n  skein prune --older-than 90d dir:~/scratch --yes",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if slices.Contains(args, dashEscape+"-dry-run") { // as an excluded word, it would delete in earnest
				return usageError("-dry-run needs two dashes", "Write: --dry-run")
			}
			if age == "" {
				return usageError("prune needs --older-than", "Give an age such as 90d, 6mo or 1y.")
			}
			olderThan, err := skein.ParseAge(age)
			if err != nil {
				return err
			}
			plan, err := c.PlanPrune(ctx, skein.PruneOptions{
				OlderThan: olderThan, Query: scope + queryOf(args), Agents: a.agents, DeleteOptions: f.DeleteOptions,
			})
			if err != nil {
				return err
			}
			return a.carryOut(ctx, c, plan, f, func(plan *skein.DeletePlan) { a.printPrune(plan, "delete", f.dryRun) })
		}),
	}
	a.takesQuery(cmd)
	cwdFlag(cmd, &scope)
	cmd.Flags().StringVar(&age, "older-than", "", "the least `age`, such as 90d, 6mo or 1y")
	f.addTo(cmd)
	return cmd
}

// carryOut shows a plan, asks, and runs that same plan.
func (a *app) carryOut(ctx context.Context, c *skein.Client, plan *skein.DeletePlan, f deleteFlags, show func(*skein.DeletePlan)) error {
	if f.dryRun {
		return answerRows(a, plan, plan.Sessions, plan.Meta, func() {
			show(plan)
			a.hintf("This was a dry run; nothing was deleted.")
		})
	}
	if !a.wantsJSON() {
		a.warn(plan.Meta)
		show(plan)
	}
	final := slices.ContainsFunc(plan.Sessions, func(d skein.Deletion) bool { return !d.Restorable })
	if len(plan.Sessions) > 0 && !f.yes && !c.ReadOnly() {
		warning := either(final, " This cannot be undone.", "")
		question := fmt.Sprintf("Delete %s (%s)?%s", present.Plural(len(plan.Sessions), "session"), present.Bytes(plan.Bytes), warning)
		if err := a.askFirst(ctx, question); err != nil {
			return err
		}
	}
	result, err := c.Delete(ctx, plan)
	if err != nil {
		return err
	}
	if !a.wantsJSON() {
		result.Meta.Warnings = slices.DeleteFunc(result.Meta.Warnings, func(w skein.Warning) bool {
			return slices.Contains(plan.Meta.Warnings, w)
		})
	}
	return answerRows(a, result, result.Deleted, result.Meta, func() {
		a.printf("Deleted %s (%s).", present.Plural(len(result.Deleted), "session"), present.Bytes(result.Bytes))
		if len(result.Deleted) == 1 && !final {
			a.hintf("To undo: skein restore %s", present.ShellWord(result.Deleted[0].Session.ID))
		} else if len(result.Deleted) > 0 && !f.Purge {
			a.hintf("For 30 days, see: skein trash")
		}
	})
}

// askFirst returns nil only if a person at a terminal says yes.
func (a *app) askFirst(ctx context.Context, question string) error {
	return a.askBefore(ctx, "deleted", question)
}

// askBefore is askFirst for any change. done is what nothing was, if the answer is no.
func (a *app) askBefore(ctx context.Context, done, question string) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) || a.wantsJSON() {
		return usageError("nothing was "+done+": there is no terminal to ask on", "Add --yes to go ahead.")
	}
	a.notef("")
	fmt.Fprint(os.Stderr, question+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	a.notef("Nothing was %s.", done)
	return exitStatus(exitFailed)
}

func (a *app) printSteps(plan *skein.DeletePlan) {
	for _, d := range plan.Sessions {
		a.printf("%s  %s", a.style(bold, present.Line(d.Session.ID)), present.Clip(present.Line(d.Session.Title), 70))
		for _, step := range d.Steps {
			a.printf("  %-8s %9s  %s", step.Action, present.Bytes(step.Bytes), present.Path(step.Target, a.home))
		}
		for _, note := range d.Notes {
			a.printf("  %s", a.style(yellow, present.Line(note)))
		}
	}
}

func (a *app) printPrune(plan *skein.DeletePlan, verb string, inFull bool) {
	counts := map[string]int{}
	bytes := map[string]int64{}
	spared := map[string]int{}
	notes := map[string]int{}
	each := table{columns: []column{{title: "ID"}, {title: "IDLE", right: true}, {title: "SIZE", right: true}, {title: "TITLE", least: 12}}}
	for _, d := range plan.Sessions {
		counts[d.Session.Agent]++
		bytes[d.Session.Agent] += d.Bytes
		idle := present.Age(d.Session.UpdatedAt, time.Now())
		each.add(present.Line(d.Session.ID), idle, present.Bytes(d.Bytes), present.Line(d.Session.Title))
		for _, note := range d.Notes {
			notes[d.Session.Agent+": "+note]++
		}
	}
	for _, s := range plan.Spared {
		spared[s.Reason]++
	}
	if inFull && len(each.rows) > 0 {
		a.printTable(&each)
		a.printf("")
	}
	a.printf("%s to %s, %s in all.", present.Plural(len(plan.Sessions), "session"), verb, present.Bytes(plan.Bytes))
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		a.printf("  %s %6d %9s", present.Pad(name, 12), counts[name], present.Bytes(bytes[name]))
	}
	for _, reason := range slices.Sorted(maps.Keys(spared)) {
		a.printf("Spared %d: %s", spared[reason], present.Line(reason))
	}
	for _, note := range slices.Sorted(maps.Keys(notes)) {
		a.printf("%s", a.style(yellow, present.Line(note)))
	}
}

package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) archiveCommand() *cobra.Command {
	var age, query string
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "archive ID...|--older-than AGE",
		Short: "Free disk: take sessions out of their agents' stores, and keep them",
		Long: `Take sessions out of their agents' stores and leave them as kept copies, which are
about a quarter of the size. They stay listed, searchable and counted, and resume
or restore gives them back. It asks first; with no terminal it needs --yes.`,
		Example:           "  skein list sort:size\n  skein archive 3f2a91c0\n  skein archive --older-than 90d --query agent:NAME --dry-run",
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) (err error) {
			o := skein.ArchiveOptions{IDs: a.ids(args), Query: query, Agents: a.agents}
			if age != "" {
				if o.OlderThan, err = skein.ParseAge(age); err != nil {
					return err
				}
			}
			plan, err := c.PlanArchive(ctx, o)
			if err != nil {
				return err
			}
			show := func() { a.printPrune((*skein.DeletePlan)(plan), "archive", dryRun || len(args) > 0) }
			if dryRun {
				return answerRows(a, plan, plan.Sessions, plan.Meta, func() {
					show()
					a.hintf("This was a dry run; nothing was archived.")
				})
			}
			if !a.wantsJSON() {
				show()
			}
			return a.archive(ctx, c, plan, yes)
		}),
	}
	cmd.Flags().StringVar(&age, "older-than", "", "those idle for this `age`, such as 90d, 6mo or 1y")
	cmd.Flags().StringVar(&query, "query", "", "with --older-than, only those that match this `query`")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be done, and do nothing")
	return cmd
}

func (a *app) archive(ctx context.Context, c *skein.Client, plan *skein.ArchivePlan, yes bool) error {
	if len(plan.Sessions) > 0 && !yes && !c.ReadOnly() {
		question := fmt.Sprintf("Archive %s (%s)?", present.Plural(len(plan.Sessions), "session"), present.Bytes(plan.Bytes))
		if err := a.askBefore(ctx, "archived", question); err != nil {
			return err
		}
	}
	result, err := c.Archive(ctx, plan)
	if err != nil {
		return err
	}
	return answerRows(a, result, result.Archived, result.Meta, func() {
		a.printf("Archived %s and freed %s.", present.Plural(len(result.Archived), "session"), present.Bytes(result.Freed))
		if len(result.Archived) > 0 {
			a.hintf("skein resume ID brings one back, and skein restore --all every one.")
		}
	})
}

func (a *app) restoreAll(ctx context.Context, c *skein.Client) error {
	result, err := c.RestoreAll(ctx, a.agents...)
	if err != nil {
		return err
	}
	return answerRows(a, result, result.Sessions, result.Meta, func() {
		a.printf("Restored %s.", present.Plural(len(result.Sessions), "session"))
		reasons := map[string]int{}
		for _, s := range result.Spared {
			reasons[s.Reason]++
		}
		a.printReasons("Left kept", reasons)
	})
}

// printReasons prints how often each reason applies.
func (a *app) printReasons(what string, counts map[string]int) {
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		a.printf("%s (%s): %s", what, present.Plural(counts[reason], "session"), present.Line(reason))
	}
}

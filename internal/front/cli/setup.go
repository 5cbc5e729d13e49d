package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) setupCommand() *cobra.Command {
	var o skein.SetupOptions
	var yes bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Give your agents skein's tools, and keep sessions daily",
		Long: `Show these changes for the agents on this machine, and make them if you agree:

  mcp         the server with which an agent searches past sessions
  skill       the same for an agent that has a shell
  hook        tells when an agent asks for approval, where nothing else does
  statusline  shows context, cost and limits; yours is never replaced
  keep        keeps every session, daily, by the system's scheduler

All other settings and comments stay as they are. It can be run again, and --undo
takes back exactly its own changes. It exits with 1 if a change could not be made.`,
		Example: "  skein setup\n  skein setup --only mcp,statusline --yes\n  skein setup --undo",
		Args:    between(0, 0),
		RunE: a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
			o.Agents = a.agents
			return a.setUp(ctx, c, o, yes)
		}),
	}
	cmd.Flags().StringSliceVar(&o.Parts, "only", nil, "only these `parts`")
	cmd.Flags().BoolVar(&o.Undo, "undo", false, "take back what setup has changed")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show the changes, and make none")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	a.completeFlag(cmd, "only", choices("mcp", "skill", "hook", "statusline", "keep"))
	return cmd
}

func isChange(c skein.SetupChange) bool {
	return c.Action == "add" || c.Action == "update" || c.Action == "remove"
}

func hasFailed(c skein.SetupChange) bool { return c.Action == "failed" }

func (a *app) setUp(ctx context.Context, c *skein.Client, o skein.SetupOptions, yes bool) error {
	preview := o
	preview.DryRun = true
	plan, err := c.Setup(ctx, preview)
	if err != nil {
		return err
	}
	if !a.wantsJSON() {
		a.printChanges(plan.Changes)
	}
	result := plan
	hasWork := slices.ContainsFunc(plan.Changes, isChange)
	if hasWork && !o.DryRun && !yes {
		if err := a.askBefore(ctx, "changed", "Make these changes? (--only and --agent choose among them.)"); err != nil {
			return err
		}
	}
	if !o.DryRun && (hasWork || o.Undo) {
		if result, err = c.Setup(ctx, o); err != nil {
			return err
		}
	}
	err = answerRows(a, result, result.Changes, result.Meta, func() {
		a.printChanges(slices.DeleteFunc(slices.Clone(result.Changes), func(change skein.SetupChange) bool {
			return !hasFailed(change) || slices.Contains(plan.Changes, change)
		}))
		a.hintf("%s", setupOutcome(result.Changes, o))
	})
	if err == nil && slices.ContainsFunc(result.Changes, hasFailed) && !o.DryRun {
		return exitStatus(exitFailed)
	}
	return err
}

func setupOutcome(changes []skein.SetupChange, o skein.SetupOptions) string {
	count := len(slices.DeleteFunc(slices.Clone(changes), func(c skein.SetupChange) bool { return !isChange(c) }))
	switch {
	case count == 0 && o.Undo:
		return "There is nothing to take back."
	case len(changes) == 0:
		return "No agent here has such a part. To see which agents skein finds, run: skein doctor"
	case count == 0 || o.DryRun:
		return "Nothing was changed."
	case o.Undo:
		return "Took back " + present.Plural(count, "change") + "."
	}
	return "Made " + present.Plural(count, "change") + ", which agents take up when they next start. To take them back: skein setup --undo"
}

func (a *app) printChanges(changes []skein.SetupChange) {
	words := map[string]string{"in_place": "in place", "theirs": "yours stays", "failed": "left alone"}
	styles := map[string]string{"add": green, "update": green, "remove": yellow, "failed": red}
	for _, c := range changes {
		action := a.style(cmp.Or(styles[c.Action], dim), present.Pad(cmp.Or(words[c.Action], c.Action), len("yours stays")))
		what := present.Line(c.Agent + " " + c.Part)
		a.printf("%s %s  %s", action, a.style(bold, what), cmp.Or(present.Path(c.Path, a.home), present.Line(c.Text)))
		var details []string
		if isChange(c) && c.Path != "" && c.Part != "skill" {
			details = strings.Split(strings.TrimSpace(c.Text), "\n")
		}
		for _, line := range append(details, c.Note) {
			if line != "" {
				a.printf("%s", a.style(dim, "            "+present.Safe(line)))
			}
		}
	}
}

package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) moveCommand() *cobra.Command {
	var o skein.MoveOptions
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "move OLD NEW",
		Short: "Take a renamed project's sessions to its new directory",
		Long: `After a project's folder was renamed, file the sessions in and below it under the new
one, in their agents' own stores where those allow it. What an agent remembers of the
project goes along. It asks first; with no terminal it needs --yes.`,
		Example: "  mv ~/src/shop ~/src/store\n  skein move ~/src/shop ~/src/store\n  skein move ~/src/shop ~/src/store --undo",
		Args:    between(2, 2),
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if len(a.agents) > 0 {
				return usageError("move takes every agent's sessions, and no --agent", "See what it would do with --dry-run.")
			}
			o.From = args[0]
			o.To = args[1]
			if !dryRun && !yes && !c.ReadOnly() {
				if err := a.askToMove(ctx, c, o); err != nil {
					return err
				}
			}
			o.DryRun = dryRun
			result, err := c.Move(ctx, o)
			if err != nil {
				return err
			}
			return answerRows(a, result, result.Sessions, result.Meta, func() {
				a.printMove(result, dryRun)
				switch {
				case dryRun:
					a.hintf("This was a dry run; nothing was moved.")
				case len(result.Sessions)+len(result.Spared) == 0:
					a.hintf("See where sessions are filed with: skein usage --by project")
				case !o.Undo && len(result.Sessions) > 0:
					a.hintf("To take it back, run the same command with --undo.")
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&o.Undo, "undo", false, "take this move back; sessions that began in NEW stay there")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be done, and do nothing")
	return cmd
}

func (a *app) askToMove(ctx context.Context, c *skein.Client, o skein.MoveOptions) error {
	o.DryRun = true
	plan, err := c.Move(ctx, o)
	if err != nil || len(plan.Sessions)+len(plan.Folders) == 0 {
		return err
	}
	if !a.wantsJSON() {
		a.printMove(plan, true)
	}
	return a.askBefore(ctx, "moved", "Move "+present.Plural(len(plan.Sessions), "session")+"?")
}

func (a *app) printMove(result *skein.MoveResult, isPlan bool) {
	ways := map[string]int{}
	untold := map[string]int{}
	spared := map[string]int{}
	for _, s := range result.Sessions {
		ways[present.Path(s.From, a.home)+" -> "+present.Path(s.To, a.home)]++
		if s.Reason != "" {
			untold[s.Reason]++
		}
	}
	for _, s := range result.Spared {
		spared[s.Reason]++
	}
	count := present.Plural(len(result.Sessions), "session")
	a.printf("%s", either(isPlan, count+" to move.", "Moved "+count+"."))
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		a.printf("%6d  %s", ways[way], present.Line(way))
	}
	for _, folder := range result.Folders {
		a.printf("With them: %s", present.Line(present.Path(folder, a.home)))
	}
	a.printReasons("Only in skein", untold)
	a.printReasons("Left", spared)
}

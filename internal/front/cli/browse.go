package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui"
	"github.com/skein-cli/skein/internal/setup/config"
)

// browseCommand is skein without a command.
func (a *app) browseCommand() *cobra.Command {
	var o skein.ListOptions
	var showVersion, live bool
	cmd := &cobra.Command{
		Use:   "skein [query]",
		Short: "Find, read and continue the sessions of every AI coding agent",
		Long: `Find, read and continue the sessions of every AI coding agent on this machine.

Without a command, skein opens its terminal UI: type, see, press Enter.
When its output is piped, it lists the sessions that match instead.`,
		Example: `  skein
  skein search connection refused dir:. 'date:<7d'
  skein resume 3f2a91c0`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if showVersion {
				return a.printVersion(cmd, args)
			}
			if a.width > 0 && isTerminal(os.Stdin) && !a.wantsJSON() && os.Getenv("TERM") != "dumb" {
				return a.browse(cmd.Context(), o, args, live, mistypedCommand(cmd, args))
			}
			if live {
				o.Query += "is:live "
			}
			return a.run(func(ctx context.Context, c *skein.Client, args []string) error {
				if note := mistypedCommand(cmd, args); note != "" && !a.wantsJSON() {
					a.notef("%s", note)
				}
				if o.Match == skein.MatchBest {
					return a.list(ctx, c, (*skein.Client).Search, o, args)
				}
				return a.list(ctx, c, (*skein.Client).List, o, args)
			})(cmd, args)
		},
	}
	cmd.SuggestionsMinimumDistance = 1
	a.queryFlags(cmd, &o)
	a.matchFlag(cmd, &o.Match, "`mode`: best ranks by evidence, all needs every word (default best; all if piped)")
	cmd.Flags().BoolVar(&a.options.ReadOnly, "read-only", false, "offer nothing that starts an agent or changes a session")
	cmd.Flags().BoolVar(&live, "live", false, "start on the board of running sessions")
	cmd.Flags().BoolVarP(&showVersion, "version", "v", false, "print the version")
	return cmd
}

// mistypedCommand says what a first argument is taken for if it is one slip from a command, or the start of one.
func mistypedCommand(root *cobra.Command, args []string) string {
	if len(args) == 0 || args[0] == "" {
		return ""
	}
	near := root.SuggestionsFor(args[0])
	// To cobra, two letters that changed places are two slips.
	for i := range len(args[0]) - 1 {
		swapped := []byte(args[0])
		swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		if cmd, _, err := root.Find([]string{string(swapped)}); err == nil && cmd != root {
			near = []string{cmd.Name()}
		}
	}
	if len(near) == 0 {
		return ""
	}
	return fmt.Sprintf("%q is taken as a word to find. The command is: skein %s", args[0], near[0])
}

func (a *app) browse(ctx context.Context, o skein.ListOptions, args []string, live bool, notice string) error {
	o.Query += queryOf(args)
	o.Agents = a.agents
	activity := tui.NewActivity()
	a.options.Progress = activity.Report
	client, err := a.client()
	if err != nil {
		return err
	}
	settings, err := config.LoadForUI(a.home)
	if err != nil {
		return err
	}
	var local *skein.Client
	if here := a.options; here.Hub {
		here.Hub = false
		if local, err = skein.Open(here); err != nil {
			return err
		}
		defer local.Close()
	}
	return tui.Run(ctx, client, tui.Options{
		Local: local, List: o, Config: settings, Home: a.home, Activity: activity, NoRefresh: a.noRefresh, Live: live, Notice: notice,
	})
}

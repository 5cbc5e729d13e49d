package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
)

// browseCommand is skein without a command.
func (a *app) browseCommand() *cobra.Command {
	var o skein.ListOptions
	cmd := &cobra.Command{
		Use:   "skein [query]",
		Short: "Find, read and continue the sessions of every AI coding agent",
		Long: `Find, read and continue the sessions of every AI coding agent on this machine.

Without a command, skein opens its terminal UI: type, see, press Enter.
When its output is piped, it lists the sessions that match instead.`,
		Example: `  skein
  skein search "connection refused" dir:. date:<7d
  skein resume 3f2a91c0`,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			return a.list(ctx, c.List, o, args)
		}),
	}
	a.queryFlags(cmd, &o)
	return cmd
}

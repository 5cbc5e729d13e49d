package cli

import "github.com/spf13/cobra"

func (a *app) mcpCommands() []*cobra.Command { return nil }

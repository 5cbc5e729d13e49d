package cli

import "github.com/spf13/cobra"

func (a *app) countCommands() []*cobra.Command { return nil }

package cli

import "github.com/spf13/cobra"

func (a *app) continueCommands() []*cobra.Command { return nil }

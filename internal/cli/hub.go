package cli

import "github.com/spf13/cobra"

func (a *app) hubCommands() []*cobra.Command { return nil }

package cli

import "github.com/spf13/cobra"

func (a *app) organiseCommands() []*cobra.Command { return nil }

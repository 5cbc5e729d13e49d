package cli

import (
	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
)

func (a *app) continueCommands() []*cobra.Command {
	skein.HostJobs(a.options)
	return []*cobra.Command{a.sendCommand(), a.runCommand(), a.jobsCommand(), a.waitCommand(), a.cancelCommand(), a.contextCommand(), a.handoffCommand()}
}

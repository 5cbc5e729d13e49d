package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) root() *cobra.Command {
	root := a.browseCommand()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.PersistentPreRunE = a.checkSharedFlags
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "source" {
			name = "agent"
		}
		return pflag.NormalizedName(name)
	})
	flags := root.PersistentFlags()
	flags.StringSliceVarP(&a.agents, "agent", "s", nil, "only this `agent` (also --source)")
	flags.StringVarP(&a.output, "output", "o", "text", "`format`: text, json or jsonl")
	flags.BoolVar(&a.asJSON, "json", false, "the same as --output json")
	flags.BoolVar(&a.noRefresh, "no-refresh", false, "answer from the index without looking at the stores")
	flags.BoolVar(&a.options.Hub, "hub", false, "answer from the hub instead of this machine")
	a.completeFlag(root, "agent", a.completeAgents)
	a.completeFlag(root, "output", choices("text", "json", "jsonl"))

	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Find", []*cobra.Command{a.listCommand(), a.searchCommand(), a.blameCommand(), a.logCommand()}},
		{"Read", slices.Concat([]*cobra.Command{a.showCommand(), a.readCommand()}, a.shareCommands())},
		{"Follow", a.liveCommands()},
		{"Continue", append([]*cobra.Command{a.resumeCommand()}, a.continueCommands()...)},
		{"Organise", a.organiseCommands()},
		{"Count", a.countCommands()},
		{"Serve", slices.Concat(a.serveCommands(), a.mcpCommands(), a.hubCommands())},
		{"Maintain", []*cobra.Command{a.setupCommand(), a.indexCommand(), a.doctorCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID("Maintain")
	root.SetCompletionCommandGroupID("Maintain")
	sessions := &cobra.Command{Use: "sessions", Hidden: true}
	sessions.AddCommand(a.listCommand(), a.searchCommand(), a.showCommand(), a.readCommand(), a.resumeCommand(), a.deleteCommand())
	sessions.AddCommand(a.shareCommands()...)
	needsSubcommand(sessions)
	root.AddCommand(sessions)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	needsSubcommand(completion)
	return root
}

// extraOutputs is the annotation that lists a command's own values for --output.
const extraOutputs = "outputs"

func outputsOf(cmd *cobra.Command) []string {
	return append([]string{"text", "json", "jsonl"}, strings.Fields(cmd.Annotations[extraOutputs])...)
}

func (a *app) checkSharedFlags(cmd *cobra.Command, _ []string) error {
	if valid := outputsOf(cmd); !slices.Contains(valid, a.output) {
		return usageError("unknown output format \""+a.output+"\"", "Use one of: "+strings.Join(valid, ", ")+".")
	}
	if err := a.checkHubFlag(cmd); err != nil {
		return err
	}
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	a.running = true
	if a.asJSON {
		a.output = "json"
	}
	return nil
}

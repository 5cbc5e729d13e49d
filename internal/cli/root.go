package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) root() *cobra.Command {
	root := a.browseCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()
	root.SetVersionTemplate("skein {{.Version}}\n")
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
		{"Find", []*cobra.Command{a.listCommand(), a.searchCommand()}},
		{"Read", slices.Concat([]*cobra.Command{a.showCommand(), a.readCommand()}, a.shareCommands(), a.watchCommands())},
		{"Continue", append([]*cobra.Command{a.resumeCommand()}, a.continueCommands()...)},
		{"Organise", a.organiseCommands()},
		{"Count", a.countCommands()},
		{"Serve", slices.Concat(a.serveCommands(), a.mcpCommands(), a.hubCommands())},
		{"Maintain", []*cobra.Command{a.indexCommand(), a.doctorCommand(), a.versionCommand()}},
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
	sessions.AddCommand(a.listCommand(), a.searchCommand(), a.showCommand(), a.readCommand(), a.resumeCommand())
	root.AddCommand(sessions)
	return root
}

// extraOutputs is the annotation that lists a command's own values for --output.
const extraOutputs = "outputs"

func (a *app) checkSharedFlags(cmd *cobra.Command, _ []string) error {
	valid := append([]string{"text", "json", "jsonl"}, strings.Fields(cmd.Annotations[extraOutputs])...)
	if !slices.Contains(valid, a.output) {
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
	if a.running = true; a.asJSON {
		a.output = "json"
	}
	return nil
}

// takesQuery is the annotation of a command whose arguments are a query.
const takesQuery = "query"

// dashEscape hides the dash of an excluded word from the flag parser.
const dashEscape = "\x00"

// textArguments lets a query's -excluded words through: where a command takes a
// query, an argument with one dash and several letters is a word unless it is a flag with a number.
func textArguments(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd.Annotations[takesQuery] == "" || len(args) > 0 && strings.HasPrefix(args[0], "__complete") {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' && arg[2] != '=' && strings.Trim(arg[2:], "0123456789") != "" {
			args[i] = dashEscape + arg
		}
	}
	return append([]string{}, args...)
}

// queryOf joins arguments into a query. A filter's value that the shell unquoted is quoted again.
func queryOf(args []string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = strings.TrimPrefix(arg, dashEscape)
		key, value, _ := strings.Cut(parts[i], ":")
		if len(args) > 1 && (key == "dir" || key == "file") && strings.Contains(value, " ") && !strings.ContainsAny(value, `":`) {
			parts[i] = key + `:"` + value + `"`
		}
	}
	return strings.Join(parts, " ")
}

package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
)

// takesQuery is the annotation of a command whose arguments are a query.
const takesQuery = "query"

// dashEscape hides the dash of an excluded word from the flag parser.
const dashEscape = "\x00"

// textArguments lets a query's -excluded words through: where a command takes a query, an
// argument with one dash and several letters is a word unless it is a flag joined to its value.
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
		if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' && !isJoinedFlag(cmd, arg[1], arg[2:]) {
			args[i] = dashEscape + arg
		}
	}
	return append([]string{}, args...)
}

// isJoinedFlag recognises -n5, -s=NAME, -sNAME and -ojson.
func isJoinedFlag(cmd *cobra.Command, letter byte, value string) bool {
	switch {
	case value[0] == '=' || strings.Trim(value, digits) == "":
		return true
	case letter == 'o':
		return slices.Contains(outputsOf(cmd), value)
	case letter == 's':
		c, err := skein.Open(skein.Options{})
		if err != nil {
			return false // the command reports it
		}
		defer c.Close()
		first, _, _ := strings.Cut(value, ",")
		return c.Mark(first) != "??"
	}
	return false
}

// queryOf joins arguments into a query. A filter's value that the shell unquoted is quoted again.
func queryOf(args []string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = strings.TrimPrefix(arg, dashEscape)
		key, value, _ := strings.Cut(parts[i], ":")
		key = strings.TrimPrefix(key, "-")
		if len(args) > 1 && (key == "dir" || key == "file") && strings.Contains(value, " ") && !strings.ContainsAny(value, `":`) {
			parts[i] = strings.TrimSuffix(parts[i], value) + `"` + value + `"`
		}
	}
	return strings.Join(parts, " ")
}

// ownArguments splits off what follows "--", which is the agent's. The first need are skein's own wherever they stand.
func ownArguments(cmd *cobra.Command, args []string, need int) (own, agents []string) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 {
		return args, nil
	}
	dash = min(max(dash, need), len(args))
	return args[:dash], args[dash:]
}

// runsAgent adapts a command that takes a session's id, unless a flag stands for that, and arguments for its agent.
func (a *app) runsAgent(cmd *cobra.Command, insteadOfID *bool, f func(ctx context.Context, c *skein.Client, args []string) error) {
	cmd.ValidArgsFunction = a.completeIDs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		need := 1
		if insteadOfID != nil && *insteadOfID {
			need = 0
		}
		own, agents := ownArguments(cmd, args, need)
		return a.run(func(ctx context.Context, c *skein.Client, own []string) error {
			return f(ctx, c.WithAgentArgs(agents...), own)
		})(cmd, own)
	}
}

// between accepts from least to most arguments, and otherwise shows what the command takes.
func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) >= least && len(args) <= most {
			return nil
		}
		_, takes, _ := strings.Cut(cmd.Use, " ")
		problem := either(len(args) < least, "too few", "too many")
		return usageError(problem+" arguments for "+cmd.Name(), "Write: "+cmd.CommandPath()+" "+takes)
	}
}

// needsSubcommand makes a mere group of commands fail without one, where cobra prints help and succeeds.
func needsSubcommand(group *cobra.Command) {
	var names []string
	for _, cmd := range group.Commands() {
		names = append(names, cmd.Name())
	}
	group.Args = cobra.ArbitraryArgs
	group.RunE = func(_ *cobra.Command, args []string) error {
		message := group.Name() + " needs an argument"
		if len(args) > 0 {
			message = group.Name() + " does not know \"" + args[0] + "\""
		}
		return &skein.Error{
			Code:       skein.CodeInvalidArgument,
			Message:    message,
			Suggestion: "Use one of: " + strings.Join(names, ", ") + ".",
			Detail:     map[string]any{"valid": names},
		}
	}
}

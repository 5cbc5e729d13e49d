package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/mcp"
)

func (a *app) mcpCommands() []*cobra.Command {
	var allowWrite bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let an agent search and read past sessions, as an MCP server",
		Long: `Serve the Model Context Protocol on stdin and stdout. Add "skein mcp" to an
agent's MCP servers, and it gets these tools:

  search_sessions   find sessions by anything said or done in them
  read_session      read part of one, within a token budget
  session_brief     its goal, changed files, failures and open work
  file_history      the sessions that changed or read a file
  blame_lines       the session and the prompt behind each line of a file
  work_log          what got done in a period

Secrets are redacted, and transcript text is marked as quoted. Nothing can be
changed, unless --allow-write adds send_prompt and wait_for_reply.`,
		Args: cobra.NoArgs,
		PreRun: func(*cobra.Command, []string) {
			// Stdout belongs to the protocol, also when the command fails.
			a.output, a.asJSON = "text", false
			a.options.ReadOnly = a.options.ReadOnly || !allowWrite
			a.options.Progress = nil
		},
		RunE: a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
			if allowWrite && c.ReadOnly() {
				return &skein.Error{
					Code:       skein.CodeReadOnly,
					Message:    "cannot allow writing in read-only mode",
					Suggestion: "Drop --allow-write, or else --hub and any read_only in config.toml.",
				}
			}
			if isTerminal(os.Stdin) {
				a.notef("Waiting for an MCP client on stdin. This command is for an agent to start: see skein mcp --help.")
			}
			return mcp.Serve(ctx, c, os.Stdin, os.Stdout, mcp.Options{Version: version(), Agents: a.agents, AllowWrite: allowWrite})
		}),
	}
	cmd.Flags().BoolVar(&allowWrite, "allow-write", false, "also let the agent send prompts to other sessions")
	return []*cobra.Command{cmd}
}

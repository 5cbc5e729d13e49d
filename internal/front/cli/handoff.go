package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) contextCommand() *cobra.Command {
	var o skein.ContextOptions
	cmd := a.takesID(&cobra.Command{
		Use:   "context ID",
		Short: "Print a brief of where a session's work stands",
		Long: `Print a session's goal, latest request, changed files, failed commands and open
work as Markdown, with secrets redacted. No model is asked.`,
		Example: "  skein context 3f2a91c0 --tokens 800",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			brief, err := c.Context(ctx, a.id(args[0]), o)
			if err != nil {
				return err
			}
			return a.answer(brief, brief.Meta, func() { a.printf("%s", present.Safe(strings.TrimSpace(brief.Text))) })
		}),
	})
	cmd.Flags().IntVar(&o.Tokens, "tokens", 0, "stay within about `n` tokens (default 2000)")
	return cmd
}

func (a *app) handoffCommand() *cobra.Command {
	var o skein.HandoffOptions
	cmd := &cobra.Command{
		Use:   "handoff ID --to AGENT [-- AGENT-ARGS]",
		Short: "Continue a session in another agent",
		Long: `Write the conversation as a new session of another agent, and open it. Tool
activity becomes text, secrets are redacted, and a long history keeps its first
and its latest turns. A note says why the session stopped and how git stands.
The source is not changed. With -m the new session is not opened, but answers that
prompt as with send. Arguments after -- go to the agent.

An agent that cannot import a conversation is sent a brief as the first prompt of
a new session. With JSON output the session is not opened, as with --print.`,
		Example: `  skein handoff 3f2a91c0 --to AGENT --tokens 8000 --dry-run
  skein handoff 3f2a91c0 --to AGENT -m "finish the migration"`,
	}
	a.runsAgent(cmd, nil, func(ctx context.Context, c *skein.Client, args []string) error {
		if len(args) != 1 {
			return usageError("handoff takes one session id", "Find one with: skein search WORDS")
		}
		if cmd.Flags().Changed("message") && o.Prompt == "" {
			return usageError("the prompt is empty", "Give some text with -m, or leave -m out to open the new session.")
		}
		o.Preview = o.Preview || a.wantsJSON()
		result, err := c.Handoff(ctx, a.id(args[0]), o)
		if err != nil {
			return err
		}
		err = a.answer(result, result.Meta, func() { a.printHandoff(result, o) })
		if err != nil || o.Preview || o.DryRun || o.Prompt != "" {
			return err
		}
		return a.launch(ctx, c, result.Launch)
	})
	flags := cmd.Flags()
	flags.StringVarP(&o.Prompt, "message", "m", "", "have the new session answer this `text`, instead of opening it")
	flags.StringVar(&o.To, "to", "", "the `agent` that takes over")
	flags.BoolVar(&o.Preview, "print", false, "write the session, and show the command instead of running it")
	flags.BoolVar(&o.DryRun, "dry-run", false, "show what would be handed over, and write nothing")
	flags.IntVar(&o.Tokens, "tokens", 0, "hand over about `n` tokens at most (default 40000)")
	flags.StringVar(&o.Cwd, "cwd", "", "continue in this `directory` instead")
	flags.BoolVar(&o.AutoApprove, "yolo", false, "let the agent run tools without asking")
	flags.Var((*timeout)(&o.Timeout), "timeout", "give up if the agent takes more than this `time` to make the session, or to answer -m")
	_ = cmd.MarkFlagRequired("to") // it is defined above
	a.completeFlag(cmd, "to", a.completeAgents)
	return cmd
}

func (a *app) printHandoff(result *skein.HandoffResult, o skein.HandoffOptions) {
	what := "a brief"
	if result.Method == skein.HandoffImport {
		what = present.Plural(len(result.Messages)/2, "turn")
	}
	if result.OmittedTurns > 0 {
		what += " (" + present.Exact(int64(result.OmittedTurns)) + " more did not fit --tokens)"
	}
	if o.DryRun {
		for _, m := range result.Messages {
			a.printMessage(m, skein.ReadOptions{})
		}
		a.hintf("Would hand %s to %s in %s. Nothing was written.", what, o.To, result.Cwd)
		return
	}
	a.hintf("Handed %s to %s.", what, result.Session.ID)
	if o.Prompt != "" {
		a.printTurn(result.Session, result.NewMessages)
	}
	if o.Preview {
		a.printLaunch(result.Launch)
	}
}

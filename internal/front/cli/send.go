package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// sendFlags are the flags that send and run share.
type sendFlags struct {
	skein.SendOptions
	file          string
	async, dryRun bool
}

func (f *sendFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.Prompt, "message", "m", "", "the prompt's `text`")
	flags.StringVarP(&f.file, "file", "f", "", "read the prompt from this `file`; - is stdin")
	flags.BoolVar(&f.async, "async", false, "run as a job and return at once")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the command instead of running it")
	flags.Var((*timeout)(&f.Timeout), "timeout", "stop the agent after this `time`, such as 90s or 10m")
	flags.BoolVar(&f.AutoApprove, "yolo", false, "let the agent run tools without asking")
	flags.BoolVar(&f.Fork, "fork", false, "continue in a new session and leave this one as it is")
	flags.StringVar(&f.Cwd, "cwd", "", "run in this `directory` instead")
	flags.BoolVar(&f.Force, "force", false, "send even if the session is open elsewhere")
}

// timeout is a duration flag that takes a bare number as seconds.
type timeout time.Duration

func (t *timeout) Type() string { return "duration" }

func (t *timeout) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeout) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("it must be a time such as 90s or 10m")
	}
	*t = timeout(d)
	return nil
}

func (a *app) sendCommand() *cobra.Command {
	var f sendFlags
	var isNew bool
	cmd := &cobra.Command{
		Use:   "send ID|--new -m TEXT [-- AGENT-ARGS]",
		Short: "Have a session's agent answer a prompt, without its interface",
		Long: `Have a session's own agent answer one prompt, and print its reply. It fails
unless the session has grown. JSON output has all the new messages.

Sends to one session take turns. A session that is open elsewhere gets the prompt
through its agent's own queue, if there is one, and is otherwise refused; --fork
leaves the session as it is. An agent that never asks for approval without a
terminal needs --yolo. Arguments after -- go to the agent.`,
		Example: `  skein send 3f2a91c0 -m "run the tests again" -- --model opus
  git diff | skein send 3f2a91c0 -f - --async
  skein send --new --agent AGENT -f task.md --timeout 10m`,
	}
	a.runsAgent(cmd, &isNew, func(ctx context.Context, c *skein.Client, args []string) error {
		switch {
		case isNew && (len(args) > 0 || len(a.agents) != 1):
			return usageError("--new takes one --agent and no session id", "Write: skein send --new --agent AGENT -m TEXT")
		case isNew:
			f.Agent = a.agents[0]
			return a.send(ctx, c, "", f)
		case len(args) != 1:
			return usageError("send takes one session id, or --new", "Write: skein send ID -m TEXT")
		}
		return a.send(ctx, c, a.id(args[0]), f)
	})
	f.addTo(cmd)
	cmd.Flags().BoolVar(&isNew, "new", false, "start a new session in the --agent")
	return cmd
}

// runCommand is send as other tools spell it.
func (a *app) runCommand() *cobra.Command {
	var f sendFlags
	var id string
	cmd := &cobra.Command{
		Use:    "run AGENT [--session-id ID] TEXT",
		Short:  "The same as send",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if len(args) > 1 {
				if f.Prompt != "" || f.file != "" {
					return usageError("the prompt is given twice", "")
				}
				f.Prompt = strings.Join(args[1:], " ")
			}
			a.agents = args[:1]
			if id == "" {
				f.Agent = args[0]
				return a.send(ctx, c, "", f)
			}
			return a.send(ctx, c, a.id(id), f)
		}),
	}
	f.addTo(cmd)
	cmd.Flags().StringVar(&id, "session-id", "", "continue this `session` instead of starting one")
	return cmd
}

func (a *app) send(ctx context.Context, c *skein.Client, id string, f sendFlags) (err error) {
	if f.file != "" {
		if f.Prompt != "" {
			return usageError("the prompt is given twice", "Give it with either -m TEXT or -f FILE.")
		}
		if f.Prompt, err = readPrompt(ctx, f.file); err != nil {
			return err
		}
	}
	switch {
	case f.dryRun:
		plan, err := c.PlanSend(ctx, id, f.SendOptions)
		if err != nil {
			return err
		}
		return a.answer(plan, plan.Meta, func() { a.printSendPlan(plan) })
	case f.async:
		started, err := c.StartJob(ctx, id, f.SendOptions)
		if err != nil {
			return err
		}
		return a.answer(started, started.Meta, func() {
			a.printf("%s", started.Job.ID)
			a.hintf("Get the reply with: skein wait %s", started.Job.ID)
		})
	}
	result, err := c.Send(ctx, id, f.SendOptions)
	if err != nil {
		return err
	}
	return answerRows(a, result, result.Messages, result.Meta, func() { a.printTurn(&result.Session, result.Messages) })
}

// readPrompt gives way to Ctrl-C, since stdin may be a terminal that nobody types at.
func readPrompt(ctx context.Context, file string) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if file == "-" {
			data, err = io.ReadAll(os.Stdin)
		} else {
			data, err = os.ReadFile(file)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", usageError("cannot read the prompt: "+err.Error(), "")
		}
		return string(data), nil
	}
}

func (a *app) printSendPlan(plan *skein.SendPlan) {
	if plan.Request != "" {
		a.printf("%s", present.Line(plan.Request))
		return
	}
	a.printLaunch(plan.Launch)
	if plan.Stdin != "" {
		a.hintf("The prompt goes to its stdin.")
	}
}

// printTurn prints the replies as data, and what else happened as notes.
func (a *app) printTurn(s *session.Session, messages []session.Message) {
	for _, m := range messages {
		if m.IsReply() {
			a.printf("%s", present.Safe(strings.Trim(m.Text, "\n")))
		} else if m.Kind == session.KindToolCall && m.Tool != nil {
			a.hintf("%s", present.Clip(present.Line("· "+m.Tool.Name+" "+m.Text), 100))
		}
	}
	if s != nil {
		a.hintf("%s: %s", s.ID, present.Plural(len(messages), "new message"))
	}
}

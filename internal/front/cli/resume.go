package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) resumeCommand() *cobra.Command {
	var o skein.ResumeOptions
	var last bool
	cmd := &cobra.Command{
		Use:   "resume ID|--last [-- AGENT-ARGS]",
		Short: "Open a session in its own agent",
		Long: `Open a session in its own agent, in the session's directory, and exit with the
agent's exit code. A subagent resumes its parent. Arguments after -- go to the
agent. With JSON output nothing is started, as with --print.`,
		Example: "  skein resume 3f2a91c0 --fork --cwd ~/src/shop\n  skein resume --last -- --model opus",
	}
	a.runsAgent(cmd, &last, func(ctx context.Context, c *skein.Client, args []string) error {
		id, err := a.resumed(ctx, c, args, last)
		if err != nil {
			return err
		}
		o.Preview = o.Preview || a.wantsJSON()
		plan, err := c.PlanResume(ctx, id, o)
		if err != nil {
			return err
		}
		if o.Preview {
			return a.answer(plan, plan.Meta, func() { a.printLaunch(plan.Launch) })
		}
		a.warn(plan.Meta)
		return a.launch(ctx, c, plan.Launch)
	})
	flags := cmd.Flags()
	flags.BoolVar(&last, "last", false, "the latest session that is not running: of this directory, or else of any")
	flags.BoolVar(&o.AutoApprove, "yolo", false, "add the agent's own flag for skipping approvals")
	flags.BoolVar(&o.Fork, "fork", false, "continue in a new session and leave this one as it is")
	flags.BoolVar(&o.Preview, "print", false, "show the command instead of running it")
	flags.StringVar(&o.Cwd, "cwd", "", "start in this `directory` instead")
	flags.BoolVar(&o.Force, "force", false, "resume even if the session is open elsewhere")
	return cmd
}

// resumed returns the id of the session that resume means.
func (a *app) resumed(ctx context.Context, c *skein.Client, args []string, last bool) (string, error) {
	switch {
	case len(args) == 1 && !last:
		return a.id(args[0]), nil
	case len(args) > 0 || !last:
		return "", usageError("resume takes one session id, or --last", "Find one with: skein search WORDS")
	}
	// One that a script started is the last resort.
	for _, query := range []string{"dir:. -is:headless", "dir:.", "-is:headless", ""} {
		list, err := c.List(ctx, skein.ListOptions{Query: query + " -is:live", Agents: a.agents, Limit: 1})
		if err != nil {
			return "", err
		}
		for _, s := range list.Sessions {
			if !a.wantsJSON() {
				a.hintf("%s in %s: %s", s.ShortID, present.Path(s.Cwd, a.home), present.Line(s.Title))
			}
			return s.ID, nil
		}
		c = c.WithoutRefresh()
	}
	return "", &skein.Error{
		Code: skein.CodeNotFound, Message: "there is no closed session to resume", Suggestion: "For those that are open, run: skein status",
	}
}

func (a *app) printLaunch(l skein.Launch) {
	for _, note := range l.Notes {
		a.hintf("%s", note)
	}
	a.printf("%s", l)
}

// launch gives the terminal to an agent and passes on its exit code.
func (a *app) launch(ctx context.Context, c *skein.Client, l skein.Launch) error {
	// Ctrl-C reaches the agent from the terminal, and is the agent's to interpret.
	cmd, err := c.Command(context.WithoutCancel(ctx), l)
	if err != nil {
		return err
	}
	for _, note := range l.Notes {
		a.hintf("%s", note)
	}
	if err := errors.Join(a.finish(), c.Close()); err != nil {
		return err
	}
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer func() { signal.Stop(signals); close(signals) }()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may have ended
		}
	}()
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus(present.ExitCode(exit.ProcessState))
	}
	return err
}

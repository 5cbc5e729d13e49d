package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func (a *app) liveCommands() []*cobra.Command {
	return []*cobra.Command{a.statusCommand(), a.attachCommand(), a.watchCommand(), a.statusLineCommand(), a.hookCommand()}
}

func (a *app) statusCommand() *cobra.Command {
	var o skein.StatusOptions
	cmd := &cobra.Command{
		Use:   "status [query]",
		Short: "Show the running sessions, those that need you first",
		Long: `Show the sessions that are open, and what each waits for: an approval, the answer
to a question, the end of a usage limit, or (done, failed) your next prompt. Below
them are the limits that the agents have reported, and the running five-hour block.

--output line prints one line for a status bar, or nothing if there is nothing to tell.`,
		Example:     "  skein status\n  skein status dir:. -is:headless\n  tmux set -g status-right '#(skein status --output line)'",
		Annotations: map[string]string{extraOutputs: "line"},
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			o.Query += queryOf(args)
			o.Agents = a.agents
			o.Quick = a.output == "line"
			status, err := c.Status(ctx, o)
			if err != nil {
				return err
			}
			if a.output == "line" {
				a.printParts(slices.Concat(present.Census(status.Sessions), limitsInBrief(status.Limits)))
				return nil
			}
			return answerRows(a, status, status.Sessions, status.Meta, func() { a.printStatus(status, o.Query != "") })
		}),
	}
	a.takesQuery(cmd)
	cwdFlag(cmd, &o.Query)
	return cmd
}

func (a *app) printParts(parts []string) {
	if len(parts) > 0 {
		a.printf("%s", strings.Join(parts, present.Dot))
	}
}

func limitsInBrief(limits []session.Limit) (parts []string) {
	for _, allowance := range present.Allowances(limits, nil) {
		text := present.Line(allowance.Agent)
		for _, limit := range allowance.Limits {
			text += " " + present.Limit(limit)
		}
		parts = append(parts, text)
	}
	return parts
}

func (a *app) printStatus(status *skein.Status, isNarrowed bool) {
	now := time.Now()
	if len(status.Sessions) > 0 {
		a.printBoard(status.Sessions, now)
	} else {
		a.notef("%s", either(isNarrowed, "No running session matches.", "No session is running."))
	}
	var facts []present.Fact
	for _, allowance := range present.Allowances(status.Limits, status.Blocks) {
		label := present.Line(allowance.Agent)
		for _, part := range allowance.Parts(now) {
			facts = append(facts, present.Fact{Label: label, Value: part})
			label = ""
		}
	}
	if facts != nil && len(status.Sessions) > 0 {
		a.printf("")
	}
	a.printFacts(facts)
}

// printBoard prints a table, with what a session asks below its row.
func (a *app) printBoard(sessions []session.Session, now time.Time) {
	t := table{columns: []column{
		{title: "STATE"}, {title: "FOR", right: true, style: dim}, {title: "ID", style: yellow}, {title: "AGENT", style: magenta, optional: 2},
		{title: "PROJECT", style: blue, least: 16, path: true}, {title: "TITLE", least: 20}, {title: "PANE", style: dim, least: 8, optional: 3},
		{title: "CONTEXT", right: true, style: dim, optional: 5}, {title: "COST", right: true, style: dim, optional: 4},
	}}
	for _, s := range sessions {
		t.add(present.State(s), present.Waited(s, now), present.Line(s.ShortID), present.Line(s.Agent), present.Project(s),
			either(s.Headless, "[headless] ", "")+present.Line(s.Title), present.Pane(s), present.Context(s),
			present.Cost(s.InclusiveCostUSD, s.CostEstimated))
	}
	lines := t.lines(&a.console)
	a.printf("%s", lines[0])
	for i, s := range sessions {
		state := present.State(s)
		a.printf("%s", strings.Replace(lines[i+1], state, a.style(stateStyle(s), state), 1))
		if s.Asking == "" {
			continue
		}
		asking := "  ↳ " + present.Line(s.Asking)
		if a.width > 0 {
			asking = present.Clip(asking, a.width)
		}
		a.printf("%s", asking)
	}
}

func stateStyle(s session.Session) string {
	switch {
	case present.IsStuck(s):
		return red
	case s.Status == session.StatusWaiting:
		return green
	}
	return dim
}

func (a *app) attachCommand() *cobra.Command {
	var onlyPrint bool
	cmd := a.takesID(&cobra.Command{
		Use:   "attach ID",
		Short: "Go to the tmux pane of a running session",
		Long: `Go to the tmux pane in which a session is open. For one that runs elsewhere, say
where. With JSON output nothing is started, as with --print.`,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			plan, err := c.PlanAttach(ctx, a.id(args[0]))
			if err != nil {
				return err
			}
			if onlyPrint || a.wantsJSON() {
				return a.answer(plan, plan.Meta, func() { a.printLaunch(plan.Launch) })
			}
			return a.launch(ctx, c, plan.Launch)
		}),
	})
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "show the command instead of running it")
	return cmd
}

func (a *app) statusLineCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "statusline",
		Short: "Be an agent's status-line command",
		Long: `Read what an agent passes to its status-line command, and print the session's
model, context and cost, the limits, the running block, and how many other sessions
need you. The limits are remembered for skein status. skein setup installs it.`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
			input, err := agentInput()
			if err != nil {
				return err
			}
			line, err := c.StatusLine(ctx, input, a.agents...)
			if err != nil {
				return err
			}
			return a.answer(line, line.Meta, func() { a.printParts(statusLineParts(line, time.Now())) })
		}),
	}
}

// agentInput does not wait for a person who has typed a command that is meant for agents.
func agentInput() ([]byte, error) {
	if isTerminal(os.Stdin) {
		return nil, nil
	}
	return io.ReadAll(os.Stdin)
}

func statusLineParts(line *skein.StatusLine, now time.Time) (parts []string) {
	s := line.Session
	blocked := 0
	for _, other := range line.Sessions {
		if present.IsStuck(other) {
			blocked++
		}
	}
	if blocked > 0 {
		parts = append(parts, present.Plural(blocked, "other")+either(blocked == 1, " needs you", " need you"))
	}
	if s.Model != "" {
		parts = append(parts, present.Line(s.Model))
	}
	if s.ContextTokens != nil {
		parts = append(parts, "context "+present.Context(s))
	}
	if s.CostUSD != nil {
		parts = append(parts, present.Cost(s.CostUSD, false))
	}
	for _, limit := range line.Limits {
		parts = append(parts, present.Limit(limit))
	}
	for _, block := range line.Blocks {
		parts = append(parts, present.Block(block, now))
	}
	return parts
}

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hook AGENT",
		Short:  "Be an agent's hook",
		Hidden: true,
		Args:   between(1, 1),
		// An agent takes output, or a failure, for a decision. So there is neither.
		Run: func(cmd *cobra.Command, args []string) {
			input, readErr := agentInput()
			c, err := a.client()
			if errors.Join(readErr, err) == nil {
				_ = c.Hook(cmd.Context(), args[0], input) // the state is then only less exact
			}
		},
	}
}

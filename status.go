package skein

import (
	"context"
	"slices"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/report"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// StatusOptions narrow [Client.Status].
type StatusOptions struct {
	// These choose among the sessions, as in [ListOptions]. Agents narrows the limits and blocks too.
	Query  string
	Agents []string
	Typing bool
	// Quick leaves out each session's PID and Pane, for a status bar.
	Quick bool
}

// Status is what is running on this machine, and what its agents have left to spend.
type Status struct {
	// Sessions are the open ones: first those that are blocked, then those that are done, then those at work.
	Sessions []session.Session `json:"sessions"`
	// Limits are those that an agent has reported and that have not been reset since. skein never estimates one.
	Limits []session.Limit `json:"limits"`
	Blocks []session.Block `json:"blocks"`
	Meta   Meta            `json:"-"`
}

// Status returns the sessions that are open, with those that need someone first.
func (c *Client) Status(ctx context.Context, o StatusOptions) (_ *Status, err error) {
	defer publish(&err)
	if c.OnHub() {
		return nil, fault.New(fault.UnsupportedOperation, "the hub does not know what is running", "Ask without --hub.")
	}
	var board *report.Board
	selection := c.selection(ListOptions{Query: o.Query, Agents: o.Agents, Typing: o.Typing})
	meta, err := c.local.LookAt(ctx, c.freshness.For(selection), report.BoardAgents(c.setup.Agents), func(v *source.View) (err error) {
		v.SkipPlaces = o.Quick
		v.NeedsNoText(selection)
		board, err = report.BoardOf(v, selection)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Status{Sessions: board.Sessions, Limits: board.Limits, Blocks: board.Blocks, Meta: metaOf(meta)}, nil
}

// StatusLine is what belongs in the status line of one session.
type StatusLine struct {
	// Session has only what its agent told: the ids, the model, the context and the cost.
	Session session.Session `json:"session"`
	// Status has the other open sessions, and the limits and the block of this one's agent.
	Status
}

// StatusLine takes the input of an agent's status-line command, and remembers the limits in it for [Client.Status].
// Agents narrows whose input it may be. Since the agent is waiting, it builds no index: without one, the result is partial.
func (c *Client) StatusLine(ctx context.Context, input []byte, agents ...string) (_ *StatusLine, err error) {
	defer publish(&err)
	if agents, err = c.setup.Answering(agents); err != nil {
		return nil, err
	}
	own, limits, err := c.local.HeedStatusLine(ctx, agents, input)
	if own.ID == "" {
		return nil, err
	}
	line := &StatusLine{Session: own}
	if err == nil && c.local.IsBuilt(ctx) {
		var status *Status
		if status, err = c.Status(ctx, StatusOptions{Quick: true}); err == nil {
			line.Status = *status
			line.Sessions = slices.DeleteFunc(line.Sessions, func(s session.Session) bool { return s.ID == own.ID })
			line.Limits = slices.DeleteFunc(line.Limits, func(l session.Limit) bool { return l.Agent != own.Agent })
			line.Blocks = slices.DeleteFunc(line.Blocks, func(b session.Block) bool { return b.Agent != own.Agent })
			return line, nil
		}
	}
	meta := fault.Meta{Partial: true}
	if err != nil {
		meta.Warn(err.Error())
	}
	limits = append([]session.Limit{}, limits...)
	line.Status = Status{Sessions: []session.Session{}, Limits: limits, Blocks: []session.Block{}, Meta: metaOf(meta)}
	return line, nil
}

// Hook takes the input of an agent's hook, which makes the state of its session exact where nothing else tells it.
func (c *Client) Hook(ctx context.Context, agentName string, input []byte) (err error) {
	defer publish(&err)
	a, err := c.setup.Agent(agentName)
	if err != nil {
		return err
	}
	return c.local.HeedHook(ctx, a, input)
}

// PlanAttach returns the run of tmux that goes to the pane of an open session.
// For one that runs elsewhere, the error has [CodeSessionOpen] and says where.
func (c *Client) PlanAttach(ctx context.Context, id string) (_ *ResumePlan, err error) {
	defer publish(&err)
	plan, err := c.turns.PlanAttach(ctx, c.freshness, id)
	if err != nil {
		return nil, err
	}
	return &ResumePlan{Session: plan.Session, Launch: Launch(plan.Launch), Meta: metaOf(plan.Meta)}, nil
}

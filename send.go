package skein

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/turn"
	"github.com/skein-cli/skein/session"
)

// SendOptions describe one turn without a terminal.
type SendOptions struct {
	Prompt string
	// Agent starts a new session in that agent. The id must then be empty.
	Agent string
	// Cwd replaces the session's directory, or the current one for a new session.
	Cwd string
	// AutoApprove lets the agent run tools without asking. Agents that always do so without a terminal require it.
	AutoApprove bool
	// Fork continues in a new session and leaves this one as it is.
	Fork bool
	// Force sends even if another process has the session open.
	Force bool
	// Timeout bounds the turn and the wait for earlier sends; 0 means no bound.
	Timeout time.Duration
}

// SendResult is a finished turn.
type SendResult struct {
	Session session.Session `json:"session"`
	// Messages are only the new ones, the prompt included.
	Messages []session.Message `json:"messages"`
	Meta     Meta              `json:"-"`
}

// Send has a session's own agent answer a prompt, and confirms that the session grew.
// Sends to one session take turns, across processes. When ctx ends, the agent and
// everything in its process group are stopped. A session that is open gets the prompt through
// its agent's own queue, if there is one; that turn is not skein's to stop.
func (c *Client) Send(ctx context.Context, id string, o SendOptions) (_ *SendResult, err error) {
	defer publish(&err)
	sent, err := c.turns.Send(ctx, id, turn.SendOptions(o))
	if err != nil {
		return nil, err
	}
	return &SendResult{Session: sent.Session, Messages: sent.Messages, Meta: metaOf(sent.Meta)}, nil
}

// SendPlan is what [Client.Send] would do.
type SendPlan struct {
	// Session is nil for a new one.
	Session *session.Session `json:"session"`
	Launch
	// Stdin is the program's input.
	Stdin string `json:"stdin"`
	// Request is the method and URL of a cloud agent's API, which then takes the place of the launch.
	Request string `json:"request,omitempty"`
	Meta    Meta   `json:"-"`
}

// PlanSend returns what [Client.Send] would do, and does nothing. What would stop it for now becomes a warning.
func (c *Client) PlanSend(ctx context.Context, id string, o SendOptions) (_ *SendPlan, err error) {
	defer publish(&err)
	plan, err := c.turns.PlanSend(ctx, c.freshness, id, turn.SendOptions(o))
	if err != nil {
		return nil, err
	}
	return &SendPlan{
		Session: plan.Session, Launch: Launch(plan.Launch), Stdin: plan.Stdin, Request: plan.Request, Meta: metaOf(plan.Meta),
	}, nil
}

package skein

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/turn"
	"github.com/skein-cli/skein/session"
)

// ContextOptions adjust [Client.Context].
type ContextOptions struct {
	// Tokens bounds the brief's estimated size; 0 means 2,000.
	Tokens int
}

// Brief says where a session's work stands, for whoever continues it.
type Brief struct {
	Session session.Session `json:"session"`
	// Text is Markdown, with secrets redacted.
	Text string `json:"text"`
	// Tokens is the estimated size of Text.
	Tokens int  `json:"tokens"`
	Meta   Meta `json:"-"`
}

// Context returns a session's goal, latest request, changed files, failed
// commands and open work. It asks no model.
func (c *Client) Context(ctx context.Context, id string, o ContextOptions) (_ *Brief, err error) {
	defer publish(&err)
	b, err := c.turns.Brief(ctx, c.freshness, id, o.Tokens)
	if err != nil {
		return nil, err
	}
	return &Brief{Session: b.Session, Text: b.Text, Tokens: b.Tokens, Meta: metaOf(b.Meta)}, nil
}

// HandoffMethod says how a conversation reaches another agent.
type HandoffMethod string

// The methods of a handoff.
const (
	HandoffImport HandoffMethod = turn.ByImport // a native session, with the conversation as its history
	HandoffBrief  HandoffMethod = turn.ByBrief  // a new session whose first prompt is the brief; this costs one turn
)

// HandoffOptions adjust [Client.Handoff].
type HandoffOptions struct {
	// To is the agent that takes over.
	To string
	// Cwd replaces the session's directory.
	Cwd string
	// Tokens bounds the estimated size of what is handed over; 0 means 40,000.
	Tokens int
	// AutoApprove is as in [ResumeOptions] for the launch, and as in [SendOptions] for a brief.
	AutoApprove bool
	// Timeout bounds any run of the agent that it takes to make the session; 0 means no bound.
	Timeout time.Duration
	// Preview is for a launch that is only shown: the agent need not be installed, nor the directory exist.
	Preview bool
	// DryRun writes and starts nothing.
	DryRun bool
	// Prompt, if set, is sent to the new session as by [Client.Send]. Timeout bounds that turn too.
	Prompt string
}

// HandoffResult is a new session and how to open it.
type HandoffResult struct {
	// Session is nil, and the launch has no Argv, after a dry run.
	Session *session.Session `json:"session"`
	Launch
	Method HandoffMethod `json:"method"`
	// Messages are what was handed over, and OmittedTurns counts the turns that an import had no room for.
	Messages     []session.Message `json:"messages"`
	OmittedTurns int               `json:"omitted_turns"`
	// NewMessages are those of the turn that the Prompt began.
	NewMessages []session.Message `json:"new_messages,omitzero"`
	Meta        Meta              `json:"-"`
}

// Handoff makes a session in another agent that continues this one, and returns the
// command that opens it. Secrets are redacted and the source is not changed.
func (c *Client) Handoff(ctx context.Context, id string, o HandoffOptions) (_ *HandoffResult, err error) {
	defer publish(&err)
	h, err := c.turns.Handoff(ctx, c.source, id, turn.HandoffOptions(o))
	if err != nil {
		return nil, err
	}
	return &HandoffResult{
		Session: h.Session, Launch: Launch(h.Launch), Method: HandoffMethod(h.Method),
		Messages: h.Messages, OmittedTurns: h.OmittedTurns, NewMessages: h.NewMessages, Meta: metaOf(h.Meta),
	}, nil
}

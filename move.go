package skein

import (
	"context"

	"github.com/skein-cli/skein/internal/custody"
)

// MoveOptions name a project's directory before and after it was renamed. From can be a path of another system.
type MoveOptions struct {
	From, To string
	// Undo takes back the move from From to To. Sessions that began in To stay there.
	Undo   bool
	DryRun bool
}

// MoveResult says what a move did, or would do.
type MoveResult struct {
	Sessions []Moved `json:"sessions"`
	// Folders are what agents have of the project itself, such as its memory, at their new places.
	Folders []string `json:"folders"`
	// Spared are the sessions that are running.
	Spared []Spared `json:"spared"`
	Meta   Meta     `json:"-"`
}

// Moved is one session with its subagents.
type Moved struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Reason, if it is not empty, is why the agent's own store still has the old directory.
	Reason string `json:"reason"`
}

// Move files the sessions in and below one directory under another, where they are then listed, counted and resumed.
// It does not touch the project. If some fail, the rest are still moved, and the result comes with the first error.
func (c *Client) Move(ctx context.Context, o MoveOptions) (_ *MoveResult, err error) {
	defer publish(&err)
	if err := c.mayCarryOut("move sessions", o.DryRun); err != nil {
		return nil, err
	}
	done, err := c.keeper.Move(ctx, custody.MoveRequest(o))
	if done == nil {
		return nil, err
	}
	sessions := convert(done.Sessions, func(m custody.Move) Moved { return Moved(m) })
	return &MoveResult{Sessions: sessions, Folders: done.Folders, Spared: convert(done.Spared, sparedOf), Meta: metaOf(done.Meta)}, err
}

package skein

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/provenance"
	"github.com/skein-cli/skein/session"
)

// BlameOptions adjust [Client.Blame].
type BlameOptions struct {
	// First and Last choose lines, from 1 and inclusive. 0 means the start or the end of the file.
	First, Last int
	// Agents leaves the lines of all others without a session.
	Agents []string
	// Redact masks secrets in the lines and in all that was said.
	Redact bool
	// Confined is for a server, which must not show every file of its machine. Unless git tracks the file in the
	// current project or that of a session, only the lines that a session wrote have their text, and there must be one.
	Confined bool
}

// Blame says which sessions wrote the lines of a file.
type Blame struct {
	// File is the absolute path.
	File  string      `json:"file"`
	Lines []BlameLine `json:"lines"`
	// Sessions are those that Lines name.
	Sessions []session.Session `json:"sessions"`
	// Context is what the agent said before and after the edit, if there is just one line.
	Context []session.Message `json:"context"`
	Meta    Meta              `json:"-"`
}

// BlameLine is one line. All but Line and Text is nil where no session is known to have written it.
type BlameLine struct {
	Line int    `json:"line"`
	Text string `json:"text"`
	// SessionID and MessageIndex name the edit. The session can be a subagent.
	SessionID    *string `json:"session_id"`
	MessageIndex *int    `json:"message_index"`
	// Prompt is the last one of substance before the edit. Beside several lines it is cut at 1,000 bytes.
	Prompt *string    `json:"prompt"`
	Agent  *string    `json:"agent"`
	Time   *time.Time `json:"time"`
}

// Blame finds, by their content, the edits that wrote the lines of a text file as it is now. Within a repository it runs git.
func (c *Client) Blame(ctx context.Context, file string, o BlameOptions) (_ *Blame, err error) {
	defer publish(&err)
	b, err := provenance.BlameFile(ctx, c.source, c.freshness, c.setup.Env, file, provenance.BlameRequest(o))
	if err != nil {
		return nil, err
	}
	lines := convert(b.Lines, func(line provenance.Line) BlameLine { return BlameLine(line) })
	return &Blame{File: b.File, Lines: lines, Sessions: b.Sessions, Context: b.Context, Meta: metaOf(b.Meta)}, nil
}

package pages

import (
	"cmp"
	"html/template"
	"net/url"
	"strconv"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/front/web/api"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/markup"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const (
	// A page shows this many bytes of a prompt, reply or call, and of anything else. A link gives the rest.
	writtenBytes, outputBytes = 64 << 10, 16 << 10
	// openLines is the length up to which a diff or a prompt starts unfolded.
	openLines = 40
	// linkedFiles bounds the links under one call.
	linkedFiles = 12
)

// entry is one message, ready to show.
type entry struct {
	session.Message
	Card        card.Card
	Label, Link string
	Body        template.HTML
	Image       string
	// RawLink leads to the message as it was recorded, and Changed to the sessions of the files that a call changed.
	RawLink string
	Changed []fileLink
	// WholeSize and WholeLink are set if Body is only a part of the message.
	WholeSize, WholeLink string
	// Open is for an entry that can be folded, Long for a prompt that is, and
	// Continues for a reply that follows another of the same turn.
	Open, Long, Continues bool
	// Results are those of a call.
	Results []*entry
}

// fileLink has a Blame if the file is still there.
type fileLink struct{ Name, Link, Blame string }

// Failed reports that the entry, or a result of it, is an error.
func (e *entry) Failed() bool {
	for _, result := range e.Results {
		if result.Failed() {
			return true
		}
	}
	return e.Card.Failed
}

// ExitCode returns that of the entry's failed command, or 0.
func (e *entry) ExitCode() int {
	for _, result := range e.Results {
		if result.Card.ExitCode != 0 {
			return result.Card.ExitCode
		}
	}
	return e.Card.ExitCode
}

// Classes returns the names that the style sheet knows the entry by.
func (e *entry) Classes() string {
	classes := string(e.Role) + " " + strings.ReplaceAll(string(e.Kind), "_", "-")
	if e.Failed() {
		classes += " failed"
	}
	if e.Abandoned {
		classes += " undone"
	}
	return classes
}

// entryOf renders a message. call is the entry that it is a result of, if that is at hand.
func (p *pages) entryOf(g reading, m session.Message, call *entry) *entry {
	e := &entry{Message: m, Card: card.Of(m, g.Session.Cwd), Link: g.Link(m.Index), Open: m.Index == g.At}
	e.Label = p.label(g, e)
	e.RawLink = link(g.Session.ID) + "/raw/" + strconv.Itoa(m.Index)
	if m.Kind == session.KindToolCall && m.Tool != nil && m.Tool.Writes {
		for _, file := range m.Tool.Files[:min(len(m.Tool.Files), linkedFiles)] {
			e.Changed = append(e.Changed, linkToFile(g.Session, file))
		}
	}
	if size := e.fit(g.Query); size > 0 {
		e.WholeSize = present.Bytes(int64(size))
		e.WholeLink = link(g.Session.ID) + "/text/" + strconv.Itoa(m.Index)
	}
	var file string
	if call != nil && len(call.Tool.Files) == 1 && !call.Tool.Writes && !e.Failed() {
		file = call.Tool.Files[0]
	}
	body := markup.Body(e.Card, file)
	e.Body = template.HTML(body)
	if g.marks(m) {
		e.Body = markHTML(body, g.Query)
	}
	if m.Kind == session.KindImage {
		e.Image = api.Prefix + link(g.Session.ID) + "/images/" + strconv.Itoa(m.Index)
	}
	e.Long = m.IsPrompt() && strings.Count(m.Text, "\n")+len(m.Text)/100 > openLines
	e.Open = e.Open || e.Card.Diff != nil && len(e.Card.Changes()) <= openLines
	return e
}

// linkToFile searches for the sessions that touched a file. One of the project is named from
// the session's folder, so that it is also found in other worktrees and where an agent records it so.
func linkToFile(s session.Session, file string) fileLink {
	name := file
	if rest, ok := strings.CutPrefix(file, s.Cwd); ok && s.Cwd != "" && strings.IndexAny(rest, `/\`) == 0 {
		name = rest[1:]
	}
	values := url.Values{"q": {`file:"` + strings.ReplaceAll(name, `"`, " ") + `"`}}
	isAbsolute := strings.IndexAny(name, `/\~`) == 0 || strings.Index(name, ":") == 1
	if !isAbsolute && s.Project != "" {
		values.Set("project", filterValue(s.Project))
	}
	l := fileLink{Name: present.ClipLeft(present.Line(name), 60), Link: withQuery("/", values)}
	if now := envelope.FileNow(s, file); now != "" {
		l.Blame = linkToBlame(now, 0)
	}
	return l
}

func (p *pages) label(g reading, e *entry) string {
	switch {
	case e.Role == session.RoleUser && g.Session.ParentID != "":
		return "Task"
	case e.Role == session.RoleUser:
		return "You"
	case e.IsReply():
		return p.badge(g.Session.Agent).Title
	case e.Kind == session.KindToolCall:
		return cmp.Or(present.Clip(e.Card.Tool, 40), "Call")
	case e.Role == session.RoleSystem && e.Kind == session.KindText:
		return "Context"
	}
	return strings.TrimSuffix(sentence(e.Card.Speaker), ".")
}

// fit reduces an outsize card to a part of its plain text: that around a query's first hit, if it has one.
// It returns the size that the text had, or 0 if the card is whole.
func (e *entry) fit(query string) (size int) {
	room := outputBytes
	if !e.Card.Step || e.Kind == session.KindToolCall {
		room = writtenBytes
	}
	text := e.Card.String()
	if len(text) <= room {
		return 0
	}
	part := present.ClipBytes(text, room)
	if hits := skein.Highlights(text, query, true); len(hits) > 0 && hits[0][1] > room {
		part = present.ClipFrom(text, max(0, hits[0][0]-room/8), room)
	}
	e.Card = e.Card.Reduced(part)
	e.Card.Markdown = false // a part of it could begin or end inside a block of code
	return len(text)
}

// Package provenance tells what sessions did to code: which of them wrote a line, and what got done in a period.
package provenance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index/authorship"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// promptSize bounds, in bytes, a prompt that stands beside each of many lines.
const promptSize = 1000

// BlameRequest converts from the public options, which say what each field means.
type BlameRequest struct {
	First, Last int
	Agents      []string
	Redact      bool
	Confined    bool
}

// Blame is the lines of a file with their authors.
type Blame struct {
	File     string
	Lines    []Line
	Sessions []session.Session
	Context  []session.Message
	Meta     fault.Meta
}

// Line converts to the public type BlameLine.
type Line struct {
	Line         int
	Text         string
	SessionID    *string
	MessageIndex *int
	Prompt       *string
	Agent        *string
	Time         *time.Time
}

// BlameFile finds the session that wrote each line of a file.
func BlameFile(ctx context.Context, s source.Source, fresh source.Freshness, env agent.Env, path string, r BlameRequest) (*Blame, error) {
	if path == "" {
		return nil, fault.Invalid("name the file to blame")
	}
	if r.First < 0 || r.Last < 0 || r.Last > 0 && r.Last < r.First {
		return nil, fault.Invalid("lines %d to %d are no range", r.First, r.Last)
	}
	file, err := authorship.Open(ctx, env, path)
	if err != nil && !r.Confined {
		return nil, err
	}
	if err == nil && r.Confined {
		err = file.Ready() // git's failures are confined too
	}
	var blame *Blame
	meta, err := s.Look(ctx, fresh.Eagerly(), func(v *source.View) error {
		if err != nil {
			return confinedFailure(v, path, err)
		}
		b := blamer{BlameRequest: r, view: v, talk: newTalk(v)}
		var err error
		blame, err = b.blame(file, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	blame.Meta = meta
	return blame, nil
}

// confinedFailure says why a file cannot be read only within a project, so that the answer tells nothing of other places.
func confinedFailure(v *source.View, path string, cause error) error {
	if isProject(v, git.Top(disk.RealPath(v.Setup.Env.Abs(path)))) {
		return cause
	}
	return outside(path)
}

func outside(path string) error {
	problem := fmt.Sprintf("cannot blame %s: no session wrote a line of it, and git does not track it in a project", path)
	return fault.New(fault.InvalidArgument, problem, "Check the path. The command line can blame any file.")
}

// isProject reports whether a working tree is the current one, or one that a session has worked in.
func isProject(v *source.View, top string) bool {
	env := v.Setup.Env
	if top == "" || top == disk.RealPath(env.Home) {
		return false
	}
	main := project.Of(top, env.Home)
	hasWorked := func(row *catalog.Row) bool { return row.Project == main }
	return main == project.Of(env.Cwd, env.Home) || slices.ContainsFunc(v.Catalog.Rows, hasWorked)
}

type blamer struct {
	BlameRequest
	view *source.View
	talk *talk
}

func (b *blamer) blame(file *authorship.File, path string) (*Blame, error) {
	authors, err := b.view.Authorship().Authors(file)
	if err != nil {
		return nil, err
	}
	texts := b.texts(file.Lines)
	if b.Confined && (!isProject(b.view, file.Top) || !file.IsTracked()) {
		if err := b.withhold(texts, authors, path); err != nil {
			return nil, err
		}
	}
	first := max(b.First, 1)
	if b.First > len(file.Lines) {
		return nil, fault.Invalid("there is no line %d: %s has %s", b.First, path, present.Plural(len(file.Lines), "line"))
	}
	last := min(cmp.Or(b.Last, len(file.Lines)), len(file.Lines))
	if b.Last > last {
		b.view.Meta.Warn(fmt.Sprintf("there is no line %d: %s has %s", b.Last, path, present.Plural(last, "line")))
	}
	agents, err := b.view.Setup.Answering(b.Agents)
	if err != nil {
		return nil, err
	}
	blame := &Blame{File: file.Path, Lines: []Line{}, Sessions: []session.Session{}, Context: []session.Message{}}
	described := map[*authorship.Author]Line{nil: {}}
	for number := first; number <= last; number++ {
		author := authors[number-1]
		if author != nil && len(b.Agents) > 0 && !slices.Contains(agents, author.Row.Agent) {
			author = nil
		}
		line, known := described[author]
		if !known {
			if line, err = b.describe(author, blame, first == last); err != nil {
				return nil, err
			}
			described[author] = line
		}
		line.Line = number
		line.Text = texts[number-1]
		blame.Lines = append(blame.Lines, line)
	}
	return blame, nil
}

// withhold leaves only the lines that sessions hold anyway. A file that git does not track may be one of secrets.
func (b *blamer) withhold(texts []string, authors []*authorship.Author, path string) error {
	if !slices.ContainsFunc(authors, func(a *authorship.Author) bool { return a != nil }) {
		return outside(path)
	}
	withheld := 0
	for i, author := range authors {
		if author == nil && texts[i] != "" {
			texts[i] = ""
			withheld++
		}
	}
	if withheld > 0 {
		b.view.Meta.Warn(fmt.Sprintf("git does not track %s, so its lines without a session are shown empty", path))
	}
	return nil
}

// texts masks a secret of several lines too, and keeps the others in their places.
func (b *blamer) texts(lines []string) []string {
	whole := strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD")
	texts := strings.Split(whole, "\n")
	if !b.Redact {
		return texts
	}
	masked := strings.Split(redact.Text(whole), "\n")
	if len(masked) == len(texts) {
		return masked
	}
	left := map[string]bool{"": true}
	for _, line := range masked {
		left[line] = true
	}
	for i, line := range texts {
		if !left[line] {
			texts[i] = redact.Mark
		}
	}
	return texts
}

// describe also adds the author's session to the answer, and for a single line what was said around the edit.
func (b *blamer) describe(author *authorship.Author, to *Blame, isOnly bool) (line Line, err error) {
	row := author.Row
	line = Line{SessionID: new(row.ID()), MessageIndex: &author.Index, Agent: &row.Agent}
	if !author.Time.IsZero() {
		line.Time = &author.Time
	}
	if !slices.ContainsFunc(to.Sessions, func(s session.Session) bool { return s.ID == *line.SessionID }) {
		s := b.view.Describe(row)
		s.Title = b.clean(s.Title)
		to.Sessions = append(to.Sessions, s)
	}
	prompt, err := b.talk.promptOf(row, author.Index)
	if err != nil {
		return line, err
	}
	if prompt != "" {
		line.Prompt = new(b.clean(prompt))
		if !isOnly {
			*line.Prompt = present.ClipBytes(*line.Prompt, promptSize)
		}
	}
	if !isOnly {
		return line, nil
	}
	said, err := b.talk.around(row, author.Index)
	for _, m := range said {
		m.Text = b.clean(m.Text)
		to.Context = append(to.Context, m)
	}
	return line, err
}

func (b *blamer) clean(text string) string {
	if b.Redact {
		return redact.Text(text)
	}
	return text
}

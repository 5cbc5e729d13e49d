package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// blameMargin is the most columns that sessions take beside a file's lines.
const blameMargin = 44

// blamed is the screen that shows a file with the session of each line. Actions apply to that of the selected one.
type blamed struct {
	ui          *ui
	file        string
	lines       []blamedLine
	cursor, top int
}

type blamedLine struct {
	skein.BlameLine
	run *envelope.Run
}

// askToBlame offers the files that the session in view changed.
func (u *ui) askToBlame() {
	s := *u.top().subject()
	find := func(ctx context.Context) (map[string]string, error) {
		course, err := u.index.SessionStats(ctx, s.ID)
		if err != nil {
			return nil, err
		}
		files := map[string]string{}
		for _, changed := range course.FilesChanged {
			if file := envelope.FileNow(s, changed); file != "" {
				files[present.Path(strings.TrimPrefix(file, s.Cwd+"/"), u.Home)] = file
			}
		}
		return files, nil
	}
	prepare(u, find, func(files map[string]string) {
		if len(files) == 0 {
			u.warn("This session changed no file that is still here.")
			return
		}
		u.ask(&dialog{
			title: heading("Blame a file that it changed"), verb: "blame", choices: slices.Sorted(maps.Keys(files)),
			pick: func(name string) { u.blame(files[name], s.ID) },
		})
	})
}

// blame opens a file at the first line of a session's.
func (u *ui) blame(file, id string) {
	ask := func(ctx context.Context) (*skein.Blame, error) { return u.index.Blame(ctx, file, skein.BlameOptions{}) }
	prepare(u, ask, func(blame *skein.Blame) {
		b := &blamed{ui: u, file: blame.File}
		for _, run := range envelope.Runs(blame) {
			for _, line := range run.Lines {
				b.lines = append(b.lines, blamedLine{line, &run})
			}
		}
		b.cursor = max(0, slices.IndexFunc(b.lines, func(l blamedLine) bool { return l.SessionID != nil && *l.SessionID == id }))
		b.top = max(0, b.cursor-u.height/3)
		u.push(b)
	})
}

func (b *blamed) scope() scope { return inBlame }
func (b *blamed) reload()      {}
func (b *blamed) move(lines int) {
	b.cursor = max(0, min(b.cursor+min(lines, len(b.lines)), len(b.lines)-1))
}

func (b *blamed) click(_, y int) {
	if y >= headerHeight {
		b.move(b.top + y - headerHeight - b.cursor)
	}
}

func (b *blamed) subject() *session.Session {
	if len(b.lines) == 0 {
		return nil
	}
	return b.lines[b.cursor].run.Session
}

// read opens the selected line's session at its edit.
func (b *blamed) read() {
	line := b.lines[b.cursor]
	from := source{id: *line.SessionID, at: *line.MessageIndex}
	b.ui.push(newReader(b.ui, line.run.Session, from, &transcript{}))
}

func (b *blamed) render() []draw.Line {
	u := b.ui
	height := max(1, u.height-headerHeight)
	b.top = max(min(b.top, b.cursor), b.cursor-height+1)
	story := draw.Text(draw.Dim, "No session is known to have written this line")
	if b.subject() != nil {
		story = draw.Text(draw.Plain, present.Line(b.lines[b.cursor].run.Prompt))
	}
	title := draw.Space(1).Join(draw.Text(draw.Blue|draw.Bold, present.Path(b.file, u.Home)).ClipLeft(u.width - 1))
	screen := []draw.Line{title, draw.Rule(story, u.width)}
	digits := len(strconv.Itoa(len(b.lines)))
	for i := b.top; i < min(len(b.lines), b.top+height); i++ {
		row := draw.Space(1).Join(b.margin(i).Fit(min(blameMargin, u.width/3))).
			Add(draw.Dim, fmt.Sprintf(" %*d  ", digits, b.lines[i].Line)).
			Add(draw.Plain, strings.ReplaceAll(b.lines[i].Text, "\t", "    "))
		if i == b.cursor {
			row = row.Fit(u.width).Under(draw.Selected | draw.Bold)
		}
		screen = append(screen, row)
	}
	return screen
}

// margin names a run's session beside its first line in sight.
func (b *blamed) margin(i int) draw.Line {
	run := b.lines[i].run
	switch {
	case run.Session == nil:
		return nil
	case i > b.top && b.lines[i-1].run == run:
		return draw.Text(b.ui.hues[run.Session.Agent], "│")
	}
	return b.ui.mark(run.Session.Agent).Add(draw.Dim, run.Time.Local().Format(" "+time.DateOnly+" ")).Add(draw.Plain, titleOf(run.Session))
}

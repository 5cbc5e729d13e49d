package tui

import (
	"context"
	"slices"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
)

func (u *ui) describe() {
	info := &skein.SessionInfo{Session: *u.top().subject()}
	course := &skein.SessionStats{}
	id := info.Session.ID
	p := &page{ui: u, title: u.headline(&info.Session), session: &info.Session}
	p.body = func(width int) []draw.Line { return u.description(info, course, width) }
	p.load = func() {
		get := func(ctx context.Context) (*skein.SessionInfo, error) { return u.index.Get(ctx, id) }
		start(u, &p.loading, get, func(fresh *skein.SessionInfo, err error) {
			if err != nil {
				u.warn(err.Error())
				return
			}
			*info, p.title = *fresh, u.headline(&fresh.Session)
			read := func(ctx context.Context) (*skein.SessionStats, error) { return u.index.SessionStats(ctx, id) }
			start(u, &p.loading, read, orFail(u, func(stats *skein.SessionStats) { course = stats }))
		})
	}
	u.push(p)
}

// description wraps values rather than clipping them, so that an id or a path can be copied.
func (u *ui) description(info *skein.SessionInfo, course *skein.SessionStats, width int) (lines []draw.Line) {
	const labelWidth = 17
	text := draw.Page{Width: width}
	for _, fact := range append(present.Facts(info.Session, u.Home, time.Now()), courseFacts(course)...) {
		label := draw.Text(draw.Dim, fact.Label).Fit(labelWidth)
		lines = append(lines, draw.Hang(label, draw.Space(labelWidth), text.Inset(labelWidth).Text(draw.Plain, fact.Value))...)
	}
	if len(info.Subagents) > 0 {
		var rows [][]draw.Line
		for _, s := range info.Subagents {
			rows = append(rows, u.sessionCells(&s, draw.Text(draw.Plain, titleOf(&s)), width))
		}
		table := draw.Table(sessionColumns(width), rows, min(width, readableWidth))
		lines = slices.Concat(lines, []draw.Line{nil, heading("Subagents")}, table)
	}
	if len(course.Tools) > 0 {
		lines = slices.Concat(lines, []draw.Line{nil}, toolTable(course.Tools, min(width, statsColumn)))
	}
	if len(course.FilesChanged) > 0 {
		lines = append(lines, nil, heading("Files changed").Add(draw.Dim, "  "+u.keyOf("blame")+" shows who wrote their lines"))
	}
	for _, file := range course.FilesChanged {
		lines = append(lines, draw.Text(draw.Blue, present.Path(file, u.Home)).ClipLeft(width))
	}
	for _, warning := range info.Meta.Warnings {
		lines = slices.Concat(lines, []draw.Line{nil}, text.Text(draw.Warning, warning.String()))
	}
	return lines
}

func courseFacts(course *skein.SessionStats) (facts []present.Fact) {
	if course.DurationSeconds != nil {
		facts = append(facts, present.Fact{
			Label: "Duration", Value: present.Duration(*course.DurationSeconds) + ", active for " + present.Duration(*course.ActiveSeconds),
		})
	}
	var sizes []int64
	for _, point := range course.Context {
		sizes = append(sizes, point.Tokens)
	}
	if len(sizes) > 1 {
		facts = append(facts, present.Fact{
			Label: "Context growth", Value: present.Sparkline(sizes, 40) + " peak " + present.Count(slices.Max(sizes)),
		})
	}
	return facts
}

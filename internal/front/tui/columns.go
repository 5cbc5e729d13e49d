package tui

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// namesWidth is the table's width from which agents have their names, not only their marks.
const namesWidth = 70

// readableWidth bounds a table of short names, so that the eye can follow a row.
const readableWidth = 110

func sessionColumns(width int) []draw.Column {
	agent := "AGENT"
	if width < namesWidth {
		agent = ""
	}
	return []draw.Column{
		{Title: agent},
		{Title: "TITLE", Least: min(28, width/2), Grow: true},
		{Title: "LACKS", Least: 8, Optional: 1},
		{Title: "PROJECT", Least: 12, Optional: 1, Path: true},
		{Title: "MACHINE", Least: 8, Optional: 1},
		{Title: "BRANCH", Least: 9, Optional: 4},
		{Title: "AGE", Right: true},
		{Title: "MSGS", Right: true, Optional: 2},
		{Title: "CTX", Right: true, Optional: 5},
		{Title: "TOKENS", Right: true, Optional: 6},
		{Title: "COST", Right: true, Optional: 3},
	}
}

// known leaves a value that was not recorded blank, so that a column of them gives way.
func known(style draw.Style, value string) draw.Line {
	if value == present.Unknown {
		return nil
	}
	return draw.Text(style, value)
}

func (u *ui) sessionCells(s *session.Session, title draw.Line, width int) []draw.Line {
	return []draw.Line{
		u.agentCell(s, width >= namesWidth), title, draw.Text(draw.Warning, strings.Join(s.Missing, " ")),
		draw.Text(draw.Blue, present.Project(*s)), draw.Text(draw.Plain, s.Machine), draw.Text(draw.Dim, s.Branch),
		draw.Text(draw.Plain, present.Age(s.UpdatedAt, time.Now())), draw.Text(draw.Dim, strconv.Itoa(s.MessageCount)),
		contextCell(s),
		known(draw.Dim, present.Tokens(s.Usage)),
		known(draw.Dim, present.Cost(s.CostUSD, s.CostEstimated)),
	}
}

func (u *ui) agentCell(s *session.Session, byName bool) draw.Line {
	if byName {
		return draw.Text(u.hues[s.Agent], s.Agent)
	}
	return u.mark(s.Agent)
}

func contextCell(s *session.Session) draw.Line {
	if s.ContextTokens != nil && s.ContextWindow != nil && *s.ContextTokens*5 >= *s.ContextWindow*4 {
		return known(draw.Warning, present.Context(*s))
	}
	return known(draw.Dim, present.Context(*s))
}

// titleCell puts a session's signs around its title.
func (b *browser) titleCell(r row) (line draw.Line) {
	s := r.session
	add := func(when bool, style draw.Style, text string) {
		if when {
			line = line.Add(style, text+" ")
		}
	}
	add(s.ParentID != "", draw.Dim, strings.Repeat("  ", max(0, r.depth-1))+"↳")
	if !b.question.isLive {
		line = line.Join(stateSign(s))
	}
	add(s.Starred, draw.Warning, "★")
	add(s.Gone, draw.Dim, "[gone]")
	add(s.SubagentCount > 0, draw.Dim, foldSign(b.unfolded[s.ID])+strconv.Itoa(s.SubagentCount))
	line = line.Join(draw.Text(draw.Plain, titleOf(s)).Mark(finderOf(b.words)))
	for _, tag := range s.Tags {
		line = line.Add(draw.Purple, " #"+tag)
	}
	return line
}

func costCell(s skein.Spending) draw.Line {
	return known(draw.Dim, present.Spent(s.CostUSD, s.CostEstimated, len(s.UnpricedModels) > 0))
}

func foldSign(open bool) string {
	if open {
		return "▾"
	}
	return "▸"
}

func groupColumns(by string) []draw.Column {
	return []draw.Column{
		{Title: strings.ToUpper(by), Least: 16, Grow: true, Path: by == "project"},
		{Title: "AGENTS", Least: 8, Optional: 2},
		{Title: "SESSIONS", Right: true},
		{Title: "AGE", Right: true},
		{Title: "MSGS", Right: true, Optional: 4},
		{Title: "TOKENS", Right: true, Optional: 3},
		{Title: "COST", Right: true, Optional: 1},
	}
}

func (u *ui) groupCells(g *skein.Group, by string) []draw.Line {
	name := draw.Text(draw.Plain, present.Path(g.Key, u.Home))
	var marks draw.Line
	if by == "agent" {
		name = u.mark(g.Key).Add(draw.Plain, " "+g.Key)
	} else {
		for _, agent := range slices.Sorted(slices.Values(g.Agents)) {
			marks = marks.Join(u.mark(agent), draw.Space(1))
		}
	}
	return []draw.Line{
		name, marks, draw.Text(draw.Plain, present.Exact(int64(g.Sessions))), draw.Text(draw.Plain, present.Age(g.UpdatedAt, time.Now())),
		draw.Text(draw.Dim, present.Count(int64(g.Messages))), known(draw.Dim, present.Tokens(g.Usage)), costCell(g.Spending),
	}
}

package tui

import (
	"context"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// boardNamesWidth is namesWidth for the board, which has more to say of each session.
const boardNamesWidth = 100

func (u *ui) answerWithBoard(ctx context.Context, q question, unfolded map[string]bool) (found results, err error) {
	status, err := u.index.Status(ctx, skein.StatusOptions{Query: q.query, Agents: u.listOptions(q).Agents, Typing: true})
	if err != nil {
		return found, err
	}
	found.rows = u.rowsOf(ctx, status.Sessions, unfolded)
	found.total = len(status.Sessions)
	found.words = wordsOf(q.query)
	found.allowances = present.Allowances(status.Limits, status.Blocks)
	return found, nil
}

// census counts the board's sessions by state.
func (b *browser) census() string {
	var sessions []session.Session
	for _, r := range b.rows {
		if r.depth == 0 {
			sessions = append(sessions, *r.session)
		}
	}
	return strings.Join(present.Census(sessions), present.Dot)
}

func boardColumns(width int) []draw.Column {
	agent := "AGENT"
	if width < boardNamesWidth {
		agent = ""
	}
	return []draw.Column{
		{Title: "STATE"},
		{Title: "FOR", Right: true},
		{Title: agent},
		{Title: "PROJECT", Least: 16, Path: true},
		{Title: "WHAT", Least: min(30, width/3), Grow: true},
		{Title: "BRANCH", Least: 9, Optional: 4},
		{Title: "PANE", Least: 10, Optional: 1, Path: true},
		{Title: "CTX", Right: true, Optional: 2},
		{Title: "COST", Right: true, Optional: 3},
	}
}

// boardCells puts what a session asks before its title, which the preview has too.
func (b *browser) boardCells(r row, width int) []draw.Line {
	s := r.session
	what := b.titleCell(r)
	if s.Asking != "" {
		what = draw.Text(draw.Bold, s.Asking).Add(draw.Dim, present.Dot+titleOf(s))
	}
	pane := present.Pane(*s)
	if s.Headless && pane == "" {
		pane = "script"
	}
	return []draw.Line{
		stateSign(s).Add(stateStyle(s), present.State(*s)), known(draw.Plain, present.Age(s.WaitingSince, time.Now())),
		b.ui.agentCell(s, width >= boardNamesWidth), draw.Text(draw.Blue, present.Project(*s)), what, draw.Text(draw.Dim, s.Branch),
		draw.Text(draw.Dim, pane), contextCell(s), known(draw.Dim, present.Cost(s.InclusiveCostUSD, s.CostEstimated)),
	}
}

func stateStyle(s *session.Session) draw.Style {
	switch {
	case present.IsStuck(*s):
		return draw.Bad | draw.Bold
	case s.Status == session.StatusWaiting:
		return draw.Warning
	case s.Status == session.StatusWorking:
		return draw.Good
	}
	return draw.Dim
}

// stateSign tells the states of open sessions apart without colour too.
func stateSign(s *session.Session) draw.Line {
	switch {
	case present.IsStuck(*s):
		return draw.Text(stateStyle(s), "◆ ")
	case s.Status == session.StatusWaiting:
		return draw.Text(stateStyle(s), "○ ")
	case s.Status == session.StatusWorking:
		return draw.Text(stateStyle(s), "● ")
	}
	return nil
}

// allowanceLines has a line for each agent: a bar for each of its limits, and then its block.
func (b *browser) allowanceLines() (lines []draw.Line) {
	const nearlyUsed = 80
	now := time.Now()
	width := 0
	for _, a := range b.allowances {
		width = max(width, present.Width(a.Agent))
	}
	for _, a := range b.allowances {
		line := draw.Space(3).Add(b.ui.hues[a.Agent], present.Pad(a.Agent, width))
		for _, limit := range a.Limits {
			style := draw.Accent
			if limit.UsedPercent >= nearlyUsed {
				style = draw.Bad
			}
			line = line.Join(draw.Space(2))
			if b.ui.width >= boardNamesWidth {
				line = line.Join(draw.Bar(style, int64(min(100, limit.UsedPercent)), 100, 8), draw.Space(1))
			}
			line = line.Add(style, present.Limit(limit)).Add(draw.Dim, " ↻"+present.Span(limit.ResetsAt.Sub(now)))
		}
		if a.Block != nil {
			line = line.Add(draw.Dim, "  "+present.Block(*a.Block, now))
		}
		lines = append(lines, line.Fit(b.ui.width))
	}
	return lines
}

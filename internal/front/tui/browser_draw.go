package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
)

// The sizes from which the preview has room beside the table, or else below it.
const (
	besideWidth = 130
	belowHeight = 18
)

// previewHeader is the lines above a preview's transcript.
const previewHeader = 2

// leastPreview is the fewest lines in which one is of use.
const leastPreview = previewHeader + 3

type area struct{ x, y, width, height int }

func (a area) holds(x, y int) bool {
	return x >= a.x && x < a.x+a.width && y >= a.y && y < a.y+a.height
}

// layout places the parts of the browser. The table has a line of titles and then rows.
type layout struct {
	table, preview area
	rows           int
}

func (b *browser) layout() (l layout) {
	u := b.ui
	top := headerHeight + len(b.banner())
	l.table = area{0, top, u.width, max(2, u.height-top)}
	switch {
	case b.hidePreview || b.grouped():
	case u.width >= besideWidth:
		l.table.width = u.width * 5 / 8
		l.preview = area{l.table.width + 1, top, u.width - l.table.width - 1, l.table.height}
	case b.tab == liveTab && l.table.height-1-len(b.rows) < leastPreview: // the board is there to be seen whole
	case b.tab == liveTab:
		l.table.height = max(1+len(b.rows), l.table.height/3)
		l.preview = area{0, top + l.table.height, u.width, u.height - top - l.table.height}
	case u.height >= belowHeight:
		l.table.height /= 2
		l.preview = area{0, top + l.table.height, u.width, u.height - top - l.table.height}
	}
	l.rows = l.table.height - 1
	return l
}

func (b *browser) previewSize() (width, height int) {
	preview := b.layout().preview
	return preview.width, preview.height - previewHeader
}

func (b *browser) render() []draw.Line {
	l := b.layout()
	body := draw.Rows(b.table(l), l.table.height)
	if l.preview.x > 0 {
		body = draw.Beside(body, l.table.width, draw.Text(draw.Border, "│"), b.previewPane(l.preview))
	} else if l.preview.height > 0 {
		body = append(body, b.previewPane(l.preview)...)
	}
	return slices.Concat([]draw.Line{b.queryLine(), b.tabLine()}, b.banner(), body)
}

func prompt(active bool) draw.Line {
	if active {
		return draw.Text(draw.Accent|draw.Bold, " ❯ ")
	}
	return draw.Text(draw.Dim, " / ")
}

func (b *browser) queryLine() draw.Line {
	count := ""
	if b.answered && b.problem == nil {
		count = present.Plural(b.total, "session")
		if b.question.groupBy != "" {
			count = strings.Replace(present.Plural(b.total, b.question.groupBy), "branchs", "branches", 1)
		}
		if b.question.isLive && b.total > 0 {
			count = b.census()
		}
		if b.estimated {
			count = "about " + count
		}
	}
	status := b.ui.progress()
	if len(b.marked) > 0 {
		status = status.Add(draw.Warning, fmt.Sprintf("%d marked  ", len(b.marked)))
	}
	status = status.Add(draw.Dim, count+" ")
	if status.Width() > b.ui.width*2/3 {
		status = draw.Text(draw.Dim, count+" ")
	}
	sign := prompt(b.typing)
	if b.typing && b.stale() {
		sign = draw.Text(draw.Accent, " › ")
	}
	return draw.Spread(b.query.render(sign, "Search everything said and done", b.ui.width-status.Width()-1), status, b.ui.width)
}

// tabLabels names the tabs, or only the present one if there is no room for all.
func (b *browser) tabLabels() (labels [len(tabs)]draw.Line) {
	for i, tab := range tabs {
		labels[i] = draw.Text(draw.Dim, " "+tab.title+" ")
	}
	if draw.Line(nil).Join(labels[:]...).Width()+b.circumstances().Width() >= b.ui.width {
		clear(labels[:])
	}
	labels[b.tab] = draw.Space(1).Add(draw.Accent|draw.Bold|draw.Underline, tabs[b.tab].title).Join(draw.Space(1))
	return labels
}

// circumstances says what narrows and orders the list, besides the query.
func (b *browser) circumstances() (line draw.Line) {
	add := func(when bool, style draw.Style, text string) {
		if when {
			line = line.Add(style, " "+text+" ")
		}
	}
	for _, group := range b.within {
		add(true, draw.Blue|draw.Bold, "in "+present.Path(group.Key, b.ui.Home))
	}
	add(len(b.ui.List.Agents) > 0, draw.Blue, strings.Join(b.ui.List.Agents, ","))
	add(b.here, draw.Blue|draw.Bold, "this project")
	add(b.sort > 0, draw.Purple, "sort:"+sorts[b.sort])
	add(b.ui.client.OnHub(), draw.Accent, "hub")
	add(b.ui.client.ReadOnly() && (b.ui.Local == nil || b.ui.Local.ReadOnly()), draw.Warning, "read-only")
	return line
}

func (b *browser) tabLine() draw.Line {
	if b.completion.offers != nil {
		return draw.Space(2).Join(b.completion.render(b.ui.width - 2))
	}
	labels := b.tabLabels()
	left := draw.Text(draw.Border, "──").Join(labels[:]...)
	right := b.circumstances().ClipLeft(b.ui.width - left.Width() - 1)
	return left.Join(draw.Rule(nil, b.ui.width-left.Width()-right.Width()), right)
}

// banner is what the person should know before reading the rows.
func (b *browser) banner() []draw.Line { return append(b.warnings(), b.allowanceLines()...) }

func (b *browser) warnings() (lines []draw.Line) {
	line := draw.Text(draw.Warning, "   No exact match.")
	before := " Showing "
	for _, near := range b.respelled {
		line = line.Add(draw.Warning, before).Add(draw.Bold, near.To).Add(draw.Warning, " for "+near.From)
		before = ", "
	}
	if len(b.notes) > 0 {
		return []draw.Line{draw.Text(draw.Warning, "   "+b.notes[0])}
	}
	if len(b.respelled) > 0 {
		return []draw.Line{line.Add(draw.Warning, ".")}
	}
	if b.query.text() != "" {
		return lines
	}
	sign := draw.Text(draw.Warning|draw.Bold, " ! ")
	if warning := b.ui.live.warning; warning != "" {
		lines = draw.Hang(sign, draw.Space(3), draw.Text(draw.Warning, warning).Wrap(b.ui.width-4))
		lines = lines[:min(len(lines), max(1, b.ui.height/8))]
	}
	if expiries := b.ui.live.expiries; len(expiries) > 0 {
		lines = append(lines, sign.Add(draw.Warning, retentionLine(expiries, b.ui.width-sign.Width())))
	}
	return lines
}

// retentionLine is the fullest warning that fits on one line.
func retentionLine(expiries []skein.Expiry, width int) string {
	if whole := expiries[0].String(); len(expiries) == 1 && present.Width(whole) <= width {
		return whole
	}
	sessions := 0
	var agents []string
	for _, expiry := range expiries {
		sessions += expiry.Sessions
		agents = append(agents, expiry.Agent)
	}
	return strings.Join(slices.Compact(agents), ", ") + " may erase " + present.Plural(sessions, "session") + " soon. Run skein keep --all."
}

func (b *browser) table(l layout) []draw.Line {
	if len(b.rows) == 0 {
		reason := draw.Page{Width: l.table.width - 4}.Text(draw.Dim, b.emptiness())
		return append([]draw.Line{nil}, draw.Hang(draw.Space(3), draw.Space(3), reason)...)
	}
	b.top = max(0, b.cursor-l.rows+1, min(b.top, b.cursor, len(b.rows)-l.rows))
	visible := b.rows[b.top:min(len(b.rows), b.top+l.rows)]
	width := l.table.width - 4
	if b.question.groupBy != "" {
		width = min(width, readableWidth)
	}
	columns := sessionColumns(width)
	cells := make([][]draw.Line, len(visible))
	for i, r := range visible {
		if r.group != nil {
			columns = groupColumns(b.question.groupBy)
			cells[i] = b.ui.groupCells(r.group, b.question.groupBy)
		} else if b.question.isLive {
			columns = boardColumns(width)
			cells[i] = b.boardCells(r, width)
		} else {
			cells[i] = b.ui.sessionCells(r.session, b.titleCell(r), width)
		}
	}
	lines := draw.Table(columns, cells, width)
	lines[0] = draw.Space(3).Join(lines[0])
	for i, r := range visible {
		gutter := draw.Space(2)
		if _, marked := b.marked[r.key()]; marked {
			gutter = draw.Text(draw.Warning|draw.Bold, "✓ ")
		}
		if b.top+i == b.cursor {
			lines[i+1] = draw.Text(draw.Accent, "▌").Join(gutter, lines[i+1]).Fit(l.table.width).Under(draw.Selected)
		} else {
			lines[i+1] = draw.Space(1).Join(gutter, lines[i+1])
		}
	}
	return lines
}

func (b *browser) emptiness() string {
	switch {
	case b.problem != nil:
		return explain(b.problem)
	case !b.answered:
		return ""
	case !b.ui.live.refreshed:
		return "Reading sessions…"
	case b.question.isLive && b.question.query == "":
		return "No session is running."
	case b.question.query == "is:starred ":
		return "No session has a star yet."
	case b.leftOut > 0:
		return "No sessions match. The filters leave out " + present.Plural(b.leftOut, "session") + "."
	case b.question.query != "" || b.question.groupBy != "" || len(b.ui.List.Agents) > 0:
		return "No sessions match."
	}
	return "No sessions found. To see where skein looked, run: skein doctor"
}

func (b *browser) previewPane(a area) []draw.Line {
	s := b.subject()
	if s == nil {
		return nil
	}
	facts := draw.Text(draw.Blue, " "+present.Path(s.Cwd, b.ui.Home)).ClipLeft(a.width / 2)
	age := "  " + present.When(s.UpdatedAt, time.Now())
	if shown := b.preview.session.ID; shown != s.ID && shown != "" && !b.preview.travelling {
		facts = draw.Text(draw.Warning, " in subagent: "+titleOf(&b.preview.session))
		age = ""
	} else if s.Model != "" {
		facts = facts.Add(draw.Dim, "  "+s.Model)
	}
	if facts.Width()+len(age) <= a.width {
		facts = facts.Add(draw.Dim, age)
	}
	title := draw.Rule(b.ui.headline(s), a.width)
	if a.x > 0 {
		title = draw.Space(1).Join(b.ui.headline(s))
	}
	return append([]draw.Line{title, facts}, b.preview.render()...)
}

func (b *browser) click(x, y int) {
	switch l := b.layout(); {
	case y == 0:
		b.typing = true
	case y == 1 && b.completion.offers == nil:
		x -= 2
		for i, label := range b.tabLabels() {
			if x >= 0 && x < label.Width() {
				b.show(i)
			}
			x -= label.Width()
		}
	case l.preview.holds(x, y):
		b.preview.click(y - l.preview.y - previewHeader)
	case l.table.holds(x, y) && y > l.table.y:
		if at := b.top + y - l.table.y - 1; at < len(b.rows) {
			b.move(at - b.cursor)
		}
	}
}

func (b *browser) wheel(x, y, direction int) {
	b.settled = true
	if b.layout().preview.holds(x, y) {
		b.preview.move(direction * wheelLines)
	} else {
		b.move(direction)
	}
}

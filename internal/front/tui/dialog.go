package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skein-cli/skein/internal/front/tui/draw"
)

const (
	dialogWidth   = 80
	dialogChoices = 8
)

// dialog is a message, a question, a prompt for text or a picker. Its functions
// close over the ids that they act on, so nothing behind it can change their aim.
type dialog struct {
	title draw.Line
	body  func(p draw.Page) []draw.Line
	// verb says what accepting does.
	verb string

	// One of these makes it more than a message. confirm takes only the letter y for an answer, unless it is harmless.
	confirm func()
	submit  func(text string)
	pick    func(choice string)

	harmless bool
	field    field
	choices  []string
	chosen   int
	top      int
}

func prose(text string) func(draw.Page) []draw.Line {
	return func(p draw.Page) []draw.Line { return p.Text(draw.Plain, text) }
}

// ask opens a dialog, after any that is open already. One that a long job
// brings up also waits for the end of any typing, whose letters would answer it.
func (u *ui) ask(d *dialog) {
	if _, typing := u.editing(); u.dialog == nil && (typing == nil || !u.unprompted) {
		u.dialog = d
	} else {
		u.waiting = append(u.waiting, d)
	}
}

func (u *ui) fail(err error) {
	u.notice = nil
	u.ask(&dialog{title: draw.Text(draw.Bad|draw.Bold, "Failed"), body: prose(explain(err))})
}

// nextDialog opens one that has waited, if it now can.
func (u *ui) nextDialog() {
	if _, typing := u.editing(); u.dialog == nil && typing == nil && len(u.waiting) > 0 {
		u.dialog = u.waiting[0]
		u.waiting = u.waiting[1:]
	}
}

func (d *dialog) takesText() bool { return d.submit != nil || d.pick != nil }

func (d *dialog) offered() []string {
	return slices.DeleteFunc(slices.Clone(d.choices), func(choice string) bool {
		return !strings.Contains(strings.ToLower(choice), strings.ToLower(d.field.text()))
	})
}

func (d *dialog) paste(text string) {
	if d.takesText() {
		d.field.insert(text)
		d.chosen = 0
	}
}

func (d *dialog) press(u *ui, key tea.KeyPressMsg) {
	offered := d.offered()
	switch name := key.String(); {
	case name == "down" || name == "ctrl+n":
		d.chosen = min(d.chosen+1, max(0, len(offered)-1))
		d.top++
	case name == "up" || name == "ctrl+p":
		d.chosen = max(0, d.chosen-1)
		d.top = max(0, d.top-1)
	case name == "enter" && d.submit != nil:
		u.dialog = nil
		d.submit(d.field.text())
	case name == "enter" && len(offered) > 0:
		u.dialog = nil
		d.pick(offered[d.chosen])
	case d.confirm != nil && (name == "y" || name == "enter" && d.harmless):
		u.dialog = nil
		d.confirm()
	case name == "esc", !d.takesText() && (name == "n" || name == "q" || name == "enter" && d.confirm == nil):
		u.dialog = nil
	case (name == "alt+enter" || name == "ctrl+j") && d.field.multiline:
		d.field.insert("\n")
	case d.takesText() && d.field.press(key):
		d.chosen = 0
	}
}

func (d *dialog) keys() draw.Line {
	switch {
	case d.confirm != nil && !d.harmless:
		return hint("y", d.verb).Join(hint("esc", "cancel"))
	case d.takesText(), d.harmless:
		return hint("enter", d.verb).Join(hint("esc", "cancel"))
	}
	return hint("esc", "close")
}

// draw puts the dialog over a screen, and returns the cursor if it has one.
func (d *dialog) draw(screen []draw.Line, screenWidth int) (cursor *tea.Cursor) {
	width := max(min(dialogWidth, screenWidth), draw.BoxMargin+1)
	inner := width - draw.BoxMargin
	room := max(1, len(screen)-5) // the frame, the keys, and a line each for a gap and a field
	var lines []draw.Line
	if d.body != nil {
		lines = d.body(draw.Page{Width: inner})
	}
	if d.takesText() {
		lines = lines[:min(len(lines), room/2)]
	} else if len(lines) > room {
		d.top = min(d.top, len(lines)-room)
		lines = lines[d.top:]
		if len(lines) > room {
			lines = append(lines[:room:room], draw.Text(draw.Dim, "more ↓"))
		}
	}
	fieldRow := len(lines)
	if d.takesText() {
		lines = append(lines, d.field.render(draw.Text(draw.Accent, "❯ "), "", inner))
		lines = append(lines, d.choiceLines(inner, min(room-fieldRow, len(d.choices), dialogChoices))...)
	}
	box := draw.Box(d.title, append(lines, nil, draw.Spread(nil, d.keys(), inner)), width)
	x := max(0, screenWidth-width) / 2
	y := max(0, len(screen)-len(box)) / 3
	draw.Overlay(screen, box, x, y)
	if d.takesText() {
		cursor = d.field.cursor(x+draw.BoxMargin/2, y+1+fieldRow)
	}
	return cursor
}

func (d *dialog) choiceLines(width, height int) (lines []draw.Line) {
	for i, choice := range d.offered() {
		line := draw.Text(draw.Plain, "  "+choice)
		if i == d.chosen {
			line = line.Fit(width).Under(draw.Selected | draw.Bold)
		}
		if i > d.chosen-height {
			lines = append(lines, line)
		}
	}
	return draw.Rows(lines, height)
}

package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skein-cli/skein/internal/front/tui/draw"
)

func keyName(key string) string {
	arrows := map[string]string{"left": "←", "right": "→", "up": "↑", "down": "↓", "shift+up": "shift+↑", "shift+down": "shift+↓"}
	return cmp.Or(arrows[key], strings.Replace(key, "ctrl+", "^", 1))
}

// keyFor returns the first key that runs an action just now, or "".
func (u *ui) keyFor(a *action) string {
	_, typing := u.editing()
	for key := range strings.FieldsSeq(a.keys) {
		press := tea.KeyPressMsg{Text: key}
		isText := len([]rune(key)) == 1 || key == "space"
		if typing == nil || !isText || typing.yields(press, a) {
			return keyName(key)
		}
	}
	return ""
}

// keyOf returns the first key of the action with this name, for use in a sentence.
func (u *ui) keyOf(name string) string {
	key, _, _ := strings.Cut(u.actions[slices.IndexFunc(u.actions, func(a *action) bool { return a.name == name })].keys, " ")
	return keyName(key)
}

func hint(key, word string) draw.Line {
	return draw.Text(draw.Accent, " "+key).Add(draw.Dim, " "+word+" ")
}

// footer is the notice, or else the keys that work here. Those for going back and for help are the last to give way.
func (u *ui) footer() draw.Line {
	if u.notice != nil {
		return u.notice
	}
	if u.dialog == nil && len(u.waiting) > 0 {
		return draw.Text(draw.Warning, " A job has news for you. Press esc to see it.")
	}
	var hints []draw.Line
	var left, right draw.Line
	for _, a := range u.actions {
		key := u.keyFor(a)
		word := u.hintFor(a)
		if key != "" && word != "" && a.section == "Move" {
			right = right.Join(hint(key, word))
		} else if key != "" && word != "" {
			hints = append(hints, hint(key, word))
		}
	}
	for _, h := range hints {
		if left.Width()+h.Width()+right.Width() < u.width {
			left = left.Join(h)
		}
	}
	return draw.Spread(left, right, u.width)
}

// hintFor returns an action's word in the hint bar, or "" if it would do nothing.
func (u *ui) hintFor(a *action) string {
	_, typing := u.editing()
	inBrowser := u.top() == u.browser
	switch {
	case u.dialog != nil:
		return ""
	case u.enters(a) && inBrowser:
		return "open"
	case u.enters(a):
		return "done"
	case a.in&u.top().scope() == 0, !u.permits(a), a.needs == aSession && u.top().subject() == nil:
		return ""
	case a.name == "resume" && u.top().subject().Pane != "":
		return "go there"
	case a.name == "back" && typing != nil:
		return "more keys"
	case a.name == "complete" && typing == nil, a.name == "next_match" && u.transcript().find == nil:
		return ""
	case inBrowser && a.section == "Read" && (a.name != "read" || u.browser.grouped()):
		return ""
	}
	return a.hint
}

func (u *ui) warn(text string) { u.notice = draw.Text(draw.Warning, " "+text) }

// helpColumn is the width of a section of the help.
const helpColumn = 39

func (u *ui) help() {
	if p, ok := u.top().(*page); ok && p.isHelp {
		u.pop()
		return
	}
	u.push(&page{ui: u, title: draw.Text(draw.Bold, "Keys"), isHelp: true, body: u.helpBody})
}

func (u *ui) helpBody(width int) []draw.Line {
	var titles []string
	sections := map[string][]draw.Line{}
	for _, a := range u.actions {
		if !u.permits(a) || a.keys == "" {
			continue
		}
		if sections[a.section] == nil {
			titles = append(titles, a.section)
			sections[a.section] = []draw.Line{heading(a.section)}
		}
		var keys []string
		for key := range strings.FieldsSeq(a.keys) {
			keys = append(keys, keyName(key))
		}
		line := draw.Text(draw.Accent, strings.Join(keys, " "))
		sections[a.section] = append(sections[a.section], line.Fit(max(13, line.Width()+1)).Add(draw.Plain, a.help))
	}
	var blocks [][]draw.Line
	for _, title := range titles {
		blocks = append(blocks, sections[title])
	}
	const note = "While you type, letters are text; arrows and ^ (Ctrl) keys still work."
	keys := flow(append(blocks, queryHelp()), helpColumn, width)
	return slices.Concat(draw.Page{Width: width}.Text(draw.Dim, note), []draw.Line{nil}, keys)
}

func queryHelp() []draw.Line {
	lines := []draw.Line{heading("Query")}
	for line := range strings.SplitSeq(`words +required "a phrase"
-excluded prefix*
agent: project: dir: branch: model:
tag: file: commit: date:<7d
is:live|waiting|working|headless
is:starred|kept|gone|subagent
in:title|prompt|reply|tool
sort:recent|oldest|messages|cost`, "\n") {
		lines = append(lines, draw.Text(draw.Cyan, line))
	}
	return lines
}

package tui

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/session"
)

// goal is a kind of line to jump to.
type goal string

const (
	aMatch goal = "match"
	aTurn  goal = "turn"
	aFold  goal = "fold"
)

// seekPage is the messages that are read at a time to find a goal outside the window.
const seekPage = 500

func (g goal) within(b *block) bool {
	switch g {
	case aMatch:
		return b.matches
	case aTurn:
		return b.IsPrompt() && b.part == 0
	}
	return b.folds() && b.part == 0
}

// is reports whether a line of a block that the goal is within is the goal itself: a match, or else the block's heading.
func (g goal) is(t *transcript, s spot, line draw.Line) bool {
	if g == aMatch {
		return line.HasMatch()
	}
	at, _ := t.locate(s)
	return s.line == slices.IndexFunc(t.lines(at), func(line draw.Line) bool { return line != nil })
}

// origin is where a jump starts: the last one's end while that is in sight, else the top line.
func (t *transcript) origin() (from spot, focused bool) {
	for at := range t.visible {
		if at == t.focus {
			return at, true
		}
	}
	return t.top, false
}

// jump goes to the first goal from a spot on, if the window has one. The focus itself does not count.
func (t *transcript) jump(to goal, from spot, direction int) bool {
	for at, line := range t.walk(from, direction, to.within) {
		if at != t.focus && to.is(t, at, line) {
			t.reveal(at, to == aTurn)
			return true
		}
	}
	return false
}

// reveal focuses a line, and scrolls if it must or if the line is to be the first.
func (t *transcript) reveal(at spot, first bool) {
	t.focus = at
	_, height := t.size()
	_, inSight := t.origin()
	if first {
		t.top = at
	} else if !inSight {
		t.top = t.away(at, -height/3)
	}
	t.following = false
	t.readAhead()
}

// land goes to the goal in the message that the window was read around, or else to that message.
func (t *transcript) land(to goal, direction int) {
	message := spot{index: t.around}
	from := message
	if direction < 0 {
		from = t.away(spot{index: t.around + 1}, -1)
	}
	_, height := t.size()
	t.top = t.away(message, -min(2, height/3))
	t.focus = spot{}
	inMessage := func(b *block) bool { return b.Index == t.around && to.within(b) }
	for at, line := range t.walk(from, direction, inMessage) {
		if to.is(t, at, line) {
			t.top = t.away(at, -height/3)
			t.reveal(at, to == aTurn)
			return
		}
	}
}

// seek jumps to the next or previous goal, wherever in the session that is.
func (t *transcript) seek(to goal, direction int) {
	if len(t.blocks) == 0 || t.travelling {
		return
	}
	if to == aMatch && t.find == nil {
		t.ui.warn("There are no words to find. Press " + t.ui.keyOf("search") + " to type some.")
		return
	}
	if from, _ := t.origin(); t.jump(to, from, direction) {
		return
	}
	id := t.session.ID
	find := t.find
	edge := t.blocks[0].Index
	if direction > 0 {
		edge = t.blocks[len(t.blocks)-1].Index
	}
	t.travelling = true
	start(t.ui, &t.loading, func(ctx context.Context) (int, error) {
		return t.ui.findMessage(ctx, id, edge, direction, to, find)
	}, func(index int, err error) {
		t.travelling = false
		switch {
		case err != nil:
			t.ui.fail(err)
		case index > 0:
			t.read(index, func() { t.land(to, direction) })
		default:
			t.ui.warn("No " + map[int]string{1: "later ", -1: "earlier "}[direction] + string(to) + ".")
		}
		t.catchUp()
	})
}

// bestMatch returns the message that made a session a result, which may be a subagent's. It runs in the background.
func (u *ui) bestMatch(ctx context.Context, s source) (id string, index int) {
	if s.words == "" {
		return s.id, cmp.Or(s.at, atEnd)
	}
	if len(s.matches) > 0 {
		return s.matches[0].SessionID, s.matches[0].Index
	}
	if s.hasSubagents {
		o := u.listOptions(s.question)
		o.Offset, o.Limit = s.rank, 1
		if list, err := u.index.Search(ctx, o); err == nil && len(list.Sessions) == 1 && list.Sessions[0].ID == s.id {
			for _, match := range list.Sessions[0].Matches {
				if match.Index > 0 {
					return cmp.Or(match.SessionID, s.id), match.Index
				}
			}
		}
	}
	// Injected context comes first in a session and is seldom what was meant. Any error shows when the session is read.
	for _, roles := range [][]session.Role{{session.RoleUser, session.RoleAssistant, session.RoleTool}, {session.RoleSystem}} {
		o := skein.ReadOptions{Anchor: skein.AnchorSearch, Search: asTyped(s.words), Roles: roles, Limit: 1, Detail: skein.DetailMeta}
		if page, err := u.index.Read(ctx, s.id, o); err == nil && len(page.Messages) > 0 {
			return s.id, page.Messages[0].Index
		}
	}
	return s.id, atEnd
}

// findMessage returns the index of the nearest message beyond edge that has a goal, or 0. It runs in the background.
func (u *ui) findMessage(ctx context.Context, id string, edge, direction int, to goal, find draw.Finder) (int, error) {
	if to != aMatch {
		find = nil
	}
	for {
		o := skein.ReadOptions{After: strconv.Itoa(edge), Limit: seekPage}
		if direction < 0 {
			o.After, o.Before = "", o.After
		}
		page, err := u.index.Read(ctx, id, o)
		if err != nil || len(page.Messages) == 0 {
			return 0, err
		}
		if direction < 0 {
			slices.Reverse(page.Messages)
		}
		for _, m := range page.Messages {
			edge = m.Index
			if slices.ContainsFunc(blocksOf(m, page.Session.Cwd, find), to.within) {
				return edge, nil
			}
		}
	}
}

func (t *transcript) isOpen(m *message) bool { return t.allOpen != t.toggled[m.Index] }

// toggle opens or closes the message that a line belongs to, and keeps its heading in sight.
func (t *transcript) toggle(s spot) bool {
	if at, _ := t.locate(s); t.travelling || !t.blocks[at].folds() {
		return false
	}
	t.following = false
	t.toggled[s.index] = !t.toggled[s.index]
	t.focus = spot{}
	if t.top.index == s.index {
		t.top = spot{index: s.index}
	}
	t.jump(aFold, spot{index: s.index}, 1)
	return true
}

// toggleFocused toggles the fold that was jumped to, or else the first in sight.
func (t *transcript) toggleFocused() {
	from, _ := t.origin()
	for at := range t.visible {
		if at.compare(from) >= 0 && t.toggle(at) {
			return
		}
	}
	t.ui.warn("Nothing in sight is folded.")
}

func (t *transcript) toggleAll() {
	t.allOpen = !t.allOpen
	t.toggled = map[int]bool{}
	t.focus = spot{}
}

func (t *transcript) click(y int) {
	for at := range t.visible {
		y--
		if y == -1 {
			t.toggle(at)
			return
		}
	}
}

package tui

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skein-cli/skein"
)

// scope is a set of kinds of screen.
type scope uint8

const (
	inList scope = 1 << iota
	inReader
	inPage
	inBlame
	everywhere = inList | inReader | inPage | inBlame
)

// need is what an action cannot run without.
type need uint8

const (
	nothing need = iota
	// currentRows are those of the last query or jump; a key waits for them.
	currentRows
	aSession
)

// farthest is a move that reaches an end.
const farthest = math.MaxInt32

// action is something that a key does. The hint bar, the help, the configuration and read-only mode all work from these.
type action struct {
	// name is the one in config.toml.
	name, help string
	// keys are separated by spaces. While a field has the keyboard, letters are text and only the others work.
	keys string
	// hint is the action's word in the hint bar, if it has a place there.
	hint  string
	in    scope
	needs need
	// changes withholds it in read-only mode.
	changes bool
	// pulls makes it work on the hub, by bringing the session here first.
	pulls bool
	run   func(*ui)

	section string
}

func section(title string, actions ...*action) []*action {
	for _, a := range actions {
		a.section = title
	}
	return actions
}

func builtinActions() []*action {
	return slices.Concat(continueActions(), readActions(), findActions(), organiseActions(), moveActions())
}

func continueActions() []*action {
	resume := func(o skein.ResumeOptions) func(*ui) { return func(u *ui) { u.resume(u.top().subject().ID, o) } }
	return section("Continue",
		&action{
			name: "resume", help: "resume, or go to its pane", keys: "enter", hint: "resume", in: everywhere, needs: aSession,
			changes: true, pulls: true, run: resume(skein.ResumeOptions{}),
		},
		&action{
			name:    "resume_auto",
			help:    "resume, auto-approving",
			keys:    "Y alt+enter",
			in:      everywhere,
			needs:   aSession,
			changes: true,
			pulls:   true,
			run:     resume(skein.ResumeOptions{AutoApprove: true}),
		},
		&action{
			name: "fork", help: "resume in a fork", keys: "F", in: everywhere, needs: aSession, changes: true,
			pulls: true, run: resume(skein.ResumeOptions{Fork: true}),
		},
		&action{name: "send", help: "send a prompt", keys: "m", in: everywhere, needs: aSession, changes: true, run: (*ui).askToSend},
		&action{
			name: "handoff", help: "hand off to an agent", keys: "H", in: everywhere, needs: aSession, changes: true,
			run: (*ui).askToHandOff,
		},
		&action{name: "copy_id", help: "copy the id", keys: "y", in: everywhere, needs: aSession, run: (*ui).copyID},
		&action{
			name: "copy_command", help: "copy the resume command", keys: "c ctrl+y", in: everywhere, needs: aSession,
			run: (*ui).copyCommand,
		},
	)
}

func findActions() []*action {
	list := func(f func(*browser)) func(*ui) { return func(u *ui) { f(u.browser) } }
	actions := section("Find",
		&action{name: "search", help: "type a query", keys: "/", hint: "search", in: inList | inReader, run: (*ui).search},
		&action{name: "complete", help: "complete a filter", keys: "tab", hint: "filter", in: inList, run: list((*browser).complete)},
		&action{name: "here", help: "this project or all", keys: ". ctrl+g", hint: "here", in: inList, run: list((*browser).toggleHere)},
		&action{name: "sort", help: "next order", keys: "s ctrl+s", hint: "sort", in: inList, run: list((*browser).nextSort)},
		&action{
			name: "next_view",
			help: "next tab",
			keys: "v ctrl+t",
			hint: "tab",
			in:   inList,
			run:  list(func(b *browser) { b.show((b.tab + 1) % len(tabs)) }),
		},
	)
	for i, tab := range tabs {
		name := strings.ToLower(tab.title)
		actions = append(actions, section("Tabs", &action{
			name: name, help: name, keys: string(rune('1' + i)), in: inList, run: list(func(b *browser) { b.show(i) }),
		})...)
	}
	return append(actions, section("Tabs",
		&action{name: "subagents", help: "unfold subagents", keys: "o", in: inList, needs: aSession, run: list((*browser).unfold)},
		&action{name: "preview", help: "preview on or off", keys: "p", in: inList, run: list((*browser).togglePreview)},
		&action{
			name: "describe", help: "describe the session", keys: "d", hint: "describe", in: inList | inReader,
			needs: aSession, run: (*ui).describe,
		},
		&action{
			name: "blame", help: "blame a changed file", keys: "b", in: inList | inReader | inPage, needs: aSession,
			run: (*ui).askToBlame,
		},
		&action{name: "statistics", help: "statistics", keys: "S", in: inList, run: (*ui).statistics},
	)...)
}

func readActions() []*action {
	text := func(f func(*transcript)) func(*ui) { return func(u *ui) { f(u.transcript()) } }
	seek := func(to goal, direction int) func(*ui) { return text(func(t *transcript) { t.seek(to, direction) }) }
	return section("Read",
		&action{
			name: "read", help: "read the transcript", keys: "right l ctrl+o", hint: "read", in: inList,
			needs: currentRows, run: func(u *ui) { u.browser.open() },
		},
		&action{
			name: "read_edit", help: "read a blamed line's edit", keys: "right l ctrl+o", hint: "read", in: inBlame,
			needs: aSession, run: func(u *ui) { u.top().(*blamed).read() },
		},
		&action{
			name: "next_match", help: "next match", keys: "n", hint: "match", in: inList | inReader, needs: currentRows,
			run: seek(aMatch, 1),
		},
		&action{
			name: "previous_match", help: "previous match", keys: "N", in: inList | inReader, needs: currentRows, run: seek(aMatch, -1),
		},
		&action{
			name: "next_turn", help: "next turn", keys: "]", hint: "turn", in: inList | inReader, needs: currentRows, run: seek(aTurn, 1),
		},
		&action{name: "previous_turn", help: "previous turn", keys: "[", in: inList | inReader, needs: currentRows, run: seek(aTurn, -1)},
		&action{name: "next_fold", help: "next fold", keys: "tab", in: inReader, needs: currentRows, run: seek(aFold, 1)},
		&action{name: "previous_fold", help: "previous fold", keys: "shift+tab", in: inReader, needs: currentRows, run: seek(aFold, -1)},
		&action{
			name: "unfold", help: "open or close it", keys: "o", hint: "unfold", in: inReader, needs: currentRows,
			run: text((*transcript).toggleFocused),
		},
		&action{
			name: "unfold_all", help: "open or close all", keys: "O", in: inReader, needs: currentRows, run: text((*transcript).toggleAll),
		},
		&action{
			name: "follow", help: "follow new messages", keys: "f", hint: "follow", in: inReader, needs: currentRows,
			run: text((*transcript).toggleFollow),
		},
	)
}

func moveActions() []*action {
	move := func(lines int) func(*ui) { return func(u *ui) { u.top().move(lines) } }
	page := func(direction int) func(*ui) { return func(u *ui) { u.top().move(direction * u.pageSize()) } }
	preview := func(lines int) func(*ui) { return func(u *ui) { u.browser.preview.move(lines) } }
	return section("Move",
		&action{name: "down", help: "down", keys: "down j ctrl+n", in: everywhere, needs: currentRows, run: move(1)},
		&action{name: "up", help: "up", keys: "up k ctrl+p", in: everywhere, needs: currentRows, run: move(-1)},
		&action{name: "page_down", help: "a page down", keys: "pgdown ctrl+f", in: everywhere, needs: currentRows, run: page(1)},
		&action{name: "page_up", help: "a page up", keys: "pgup ctrl+b", in: everywhere, needs: currentRows, run: page(-1)},
		&action{name: "top", help: "to the top", keys: "g home", in: everywhere, needs: currentRows, run: move(-farthest)},
		&action{name: "bottom", help: "to the bottom", keys: "G end", in: everywhere, needs: currentRows, run: move(farthest)},
		&action{name: "preview_down", help: "preview down", keys: "J shift+down", in: inList, run: preview(wheelLines)},
		&action{name: "preview_up", help: "preview up", keys: "K shift+up", in: inList, run: preview(-wheelLines)},
		&action{name: "back", help: "back", keys: "esc left h", hint: "back", in: everywhere, run: (*ui).back},
		&action{name: "help", help: "this help", keys: "? f1", hint: "help", in: everywhere, run: (*ui).help},
		&action{name: "suspend", help: "suspend", keys: "ctrl+z", in: everywhere, run: func(u *ui) { u.do(tea.Suspend) }},
		&action{name: "quit", help: "quit", keys: "q ctrl+c", in: everywhere, run: (*ui).quit},
	)
}

// bound returns the action that a key has on the top screen, or nil.
func (u *ui) bound(key string) *action {
	for _, a := range u.actions {
		if a.in&u.top().scope() != 0 && slices.Contains(strings.Fields(a.keys), key) {
			return a
		}
	}
	return nil
}

func (u *ui) permits(a *action) bool {
	return !a.changes || !u.client.ReadOnly() || a.pulls && u.Local != nil && !u.Local.ReadOnly()
}

// enters reports whether an action only steps into something here: a group's sessions, or the results of a reader's search.
func (u *ui) enters(a *action) bool {
	_, field := u.editing()
	return a.name == "resume" && (u.top() == u.browser && u.browser.grouped() || u.top().scope() == inReader && field != nil)
}

func (u *ui) invoke(a *action) {
	switch {
	case u.enters(a):
		u.top().(interface{ open() }).open()
	case !u.permits(a) && u.Local != nil && !u.Local.ReadOnly():
		u.warn("On the hub: cannot " + a.help + ". Enter brings the session here.")
	case !u.permits(a):
		u.warn("Read-only mode: cannot " + a.help + ".")
	case a.needs != aSession || u.top().subject() != nil:
		a.run(u)
	}
}

// transcript returns the one in view: the reader's, or else the preview.
func (u *ui) transcript() *transcript {
	if r, ok := u.top().(*reader); ok {
		return r.transcript
	}
	return u.browser.preview
}

func (u *ui) pageSize() int {
	if u.top() == u.browser {
		return u.browser.layout().rows
	}
	return max(1, u.height-headerHeight-1)
}

func (u *ui) search() {
	if r, ok := u.top().(*reader); ok {
		r.typing = true
	} else {
		u.browser.typing = true
	}
}

func (u *ui) back() {
	if r, ok := u.top().(*reader); ok && r.typing {
		r.typing = false
	} else if u.top() == u.browser {
		u.browser.back()
	} else {
		u.pop()
	}
}

package tui

import (
	"context"
	"maps"
	"slices"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

// tabs are what the list can show: sessions under a filter, or groups of them.
var tabs = [...]struct{ title, groupBy, filter string }{
	{title: "Sessions"},
	{title: "Agents", groupBy: "agent"},
	{title: "Projects", groupBy: "project"},
	{title: "Branches", groupBy: "branch"},
	{title: "Models", groupBy: "model"},
	{title: "Starred", filter: "is:starred"},
	liveTab: {title: "Live"},
}

// liveTab has the board of the sessions that are running.
const liveTab = 6

// sorts are the orders to cycle through. The first is by relevance if the query has words, else by age.
var sorts = [...]string{"", "recent", "oldest", "messages", "cost", "title"}

// browser is the first screen: a query, its rows, and a preview of the selected one.
type browser struct {
	ui *ui

	query      field
	typing     bool
	completion completion
	tab, sort  int
	here       bool
	// within are the groups that were entered, the outermost first.
	within []enteredGroup

	results
	fetching task
	// outdated reports that sessions changed during a fetch.
	outdated bool
	// settled reports that the person has pressed something, or that the rows of the first refresh have been shown.
	settled bool
	// seeking is the key of the row to select when the next results come.
	seeking     string
	cursor, top int
	// unfolded and marked hold sessions by id.
	unfolded map[string]bool
	marked   map[string]session.Session

	preview     *transcript
	hidePreview bool
}

type enteredGroup struct {
	skein.Group
	tab int
}

func newBrowser(u *ui) *browser {
	b := &browser{ui: u, typing: true, unfolded: map[string]bool{}, marked: map[string]session.Session{}}
	b.query.set(u.List.Query)
	if u.Live {
		b.tab = liveTab
		b.typing = false
	}
	b.preview = newTranscript(u, b.previewSize)
	return b
}

func (b *browser) scope() scope { return inList }

func (b *browser) grouped() bool { return tabs[b.tab].groupBy != "" }

// stale reports that the rows on the screen answer an earlier question.
func (b *browser) stale() bool { return !b.answered || b.question != b.ask() }

func (b *browser) selected() row {
	if b.cursor < len(b.rows) {
		return b.rows[b.cursor]
	}
	return row{}
}

func (b *browser) subject() *session.Session { return b.selected().session }

func (b *browser) editing() *field {
	if b.typing {
		return &b.query
	}
	return nil
}

func (b *browser) edited() {
	b.completion.stop()
	if b.stale() || b.fetching.running() {
		b.fetch(0)
	}
}

func (b *browser) reload() {
	b.outdated = b.fetching.running()
	if !b.outdated {
		b.fetch(0)
	}
}

// fetch asks for the rows down to a screen beyond the cursor, or for at least limit.
func (b *browser) fetch(limit int) {
	question := b.ask()
	unfolded := maps.Clone(b.unfolded)
	screenful := b.layout().rows
	limit = max(limit, screenful+1)
	if !b.stale() {
		limit = max(limit, b.cursor+2*screenful)
	}
	b.outdated = false
	refreshed := b.ui.live.refreshed
	start(b.ui, &b.fetching, func(ctx context.Context) (results, error) {
		return b.ui.answer(ctx, question, limit, unfolded)
	}, func(found results, err error) {
		found.problem = err
		found.question = question
		found.answered = true
		b.receive(found, limit)
		b.settled = b.settled || refreshed
		b.ui.startLive()
	})
}

// receive shows new rows. Unless they answer a new question, the selection stays on its session wherever that now is.
func (b *browser) receive(found results, limit int) {
	key := b.seeking
	same := b.answered && found.question == b.question
	// What the first refresh finds belongs to the first paint, until the person has acted on that.
	if same && b.settled {
		key = b.selected().key()
	}
	at := slices.IndexFunc(found.rows, func(r row) bool { return r.key() == key })
	switch {
	case key != "" && at < 0 && found.more:
		b.fetch(4 * limit)
		return
	case at >= 0:
		b.cursor = at
	case !same || key == "":
		b.cursor, b.top = 0, 0
	}
	if same && b.toEnd && !found.more {
		b.cursor = len(found.rows)
	}
	b.results, b.seeking = found, ""
	b.place(b.cursor)
	if same {
		b.preview.reload()
	}
	if b.outdated {
		b.fetch(0)
	}
}

// place selects a row and previews it.
func (b *browser) place(cursor int) {
	b.cursor = max(0, min(cursor, len(b.rows)-1))
	b.toEnd = false
	b.preview.open(b.previewSource())
}

func (b *browser) move(lines int) {
	b.place(b.cursor + lines)
	switch {
	case b.more && lines == farthest:
		b.toEnd = true
		b.fetch(farthest / 4)
	case b.more && b.cursor+b.layout().rows >= len(b.rows):
		b.reload()
	}
}

func (b *browser) previewSource() source {
	selected := b.selected()
	if selected.session == nil || b.layout().preview.height == 0 {
		return source{}
	}
	return b.sourceOf(selected)
}

func (b *browser) sourceOf(r row) source {
	return source{
		id: r.session.ID, question: b.question, words: b.words, rank: r.rank, hasSubagents: r.session.SubagentCount > 0,
		matches: r.session.Matches,
	}
}

// open steps into the selected row: a group's sessions, or a session's transcript.
func (b *browser) open() {
	switch selected := b.selected(); {
	case selected.group != nil:
		b.within = append(b.within, enteredGroup{*selected.group, b.tab})
		b.tab = 0
		b.fetch(0)
	case selected.session != nil:
		b.ui.push(newReader(b.ui, selected.session, b.sourceOf(selected), b.preview))
	}
}

// back undoes the last thing that narrowed the list.
func (b *browser) back() {
	switch last := len(b.within) - 1; {
	case b.completion.offers != nil:
		b.completion.stop()
	case b.typing:
		b.typing = false
	case len(b.marked) > 0:
		clear(b.marked)
	case last >= 0:
		b.tab = b.within[last].tab
		b.seeking = b.within[last].Key
		b.within = b.within[:last]
		b.fetch(0)
	case b.query.text() != "":
		b.query.set("")
		b.fetch(0)
	case b.tab != 0:
		b.show(0)
	default:
		b.ui.say("Press " + b.ui.keyOf("quit") + " to quit, or " + b.ui.keyOf("search") + " to search.")
	}
}

// show changes the tab. It leaves a group of that tab, which would be its only row.
func (b *browser) show(tab int) {
	b.tab, b.within = tab, slices.DeleteFunc(b.within, func(g enteredGroup) bool { return g.tab == tab })
	b.fetch(0)
}

func (b *browser) toggleHere() {
	b.here = !b.here
	b.fetch(0)
}

func (b *browser) nextSort() {
	b.sort = (b.sort + 1) % len(sorts)
	if sorts[b.sort] == "recent" && b.words == "" {
		b.sort++ // without words, that is the order that it leaves
	}
	b.fetch(0)
}

func (b *browser) togglePreview() {
	b.hidePreview = !b.hidePreview
	b.reload()
}

func (b *browser) unfold() {
	s := b.subject()
	if s.SubagentCount == 0 {
		b.ui.warn("This session has no subagents.")
		return
	}
	b.unfolded[s.ID] = !b.unfolded[s.ID]
	b.fetch(0)
}

func (b *browser) mark() {
	s := b.subject()
	if _, marked := b.marked[s.ID]; marked {
		delete(b.marked, s.ID)
	} else {
		b.marked[s.ID] = *s
	}
	b.move(1)
}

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

// source says which session a transcript shows, and how to find its best match.
type source struct {
	id, words string
	question  question
	// rank is its place among the results. It is needed only with subagents, whose matches count as its own.
	rank         int
	hasSubagents bool
	// matches are known if the search read the session.
	matches []session.Match
	// at, if set, is the message to open at.
	at int
}

// spot is a line of a transcript. It outlives the window of messages that it was found in.
type spot struct{ index, part, line int }

func (s spot) compare(other spot) int {
	return cmp.Or(s.index-other.index, s.part-other.part, s.line-other.line)
}

// window is a run of a session's messages.
type window struct {
	session              session.Session
	blocks               []*block
	hasPrevious, hasNext bool
	// around is the index of the message that it was read around.
	around int
}

// transcript shows a session, and holds only a few screens of messages around the place in sight.
type transcript struct {
	ui   *ui
	size func() (width, height int)

	source source
	find   draw.Finder
	window
	problem  error
	loading  task
	outdated bool
	// travelling reports that the place in sight is about to be left for one outside the window.
	travelling bool

	top spot
	// focus is the line last jumped to.
	focus spot
	// following keeps the end in sight.
	following bool
	// allOpen is how folds are, but for those toggled, by index.
	allOpen bool
	toggled map[int]bool
}

func newTranscript(u *ui, size func() (int, int)) *transcript {
	return &transcript{ui: u, size: size, toggled: map[int]bool{}}
}

// The places to read around, besides an index.
const (
	atStart = 1
	atEnd   = farthest
)

// open shows a session at its best match, or else at its end. The last one stays in sight until then.
func (t *transcript) open(s source) {
	if s.id == t.source.id && s.words == t.source.words {
		return
	}
	t.source = s
	t.outdated = false
	t.travelling = s.id != ""
	if s.id == "" {
		t.loading.stop()
		t.window, t.problem = window{}, nil
		return
	}
	find := finderOf(s.words)
	reach := t.reach()
	start(t.ui, &t.loading, func(ctx context.Context) (window, error) {
		id, index := t.ui.bestMatch(ctx, s)
		return t.ui.readWindow(ctx, id, index, reach, find)
	}, func(w window, err error) {
		t.find = find
		t.toggled = map[int]bool{s.at: true}
		t.focus = spot{}
		t.following = w.around == atEnd
		t.receive(w, err)
		if !t.following {
			t.land(aMatch, 1)
		}
		t.catchUp()
	})
}

// reach is the messages to hold on each side of the top line. Each has a line at least, so it is two screens or more.
func (t *transcript) reach() int {
	_, height := t.size()
	return 2 * max(height, 8)
}

// readWindow runs in the background.
func (u *ui) readWindow(ctx context.Context, id string, around, reach int, find draw.Finder) (w window, err error) {
	w.around = around
	sides := []skein.ReadOptions{{Before: strconv.Itoa(around), Limit: reach}, {After: strconv.Itoa(around - 1), Limit: reach}}
	if around == atEnd {
		sides = sides[:1]
	}
	for i, side := range sides {
		page, err := u.index.Read(ctx, id, side)
		if err != nil {
			return w, err
		}
		w.session = page.Session
		if i == 0 {
			w.hasPrevious = page.HasPrevious
		} else {
			w.hasNext = page.HasNext
		}
		for _, m := range page.Messages {
			w.blocks = append(w.blocks, blocksOf(m, page.Session.Cwd, find)...)
		}
	}
	return w, ctx.Err()
}

func (t *transcript) receive(w window, err error) {
	t.window = w
	t.problem = err
	t.travelling = false
}

// read moves the window. then, if not nil, goes to a place in it.
func (t *transcript) read(around int, then func()) {
	id := cmp.Or(t.session.ID, t.source.id)
	find := t.find
	reach := t.reach()
	t.outdated = false
	t.travelling = then != nil
	start(t.ui, &t.loading, func(ctx context.Context) (window, error) {
		return t.ui.readWindow(ctx, id, around, reach, find)
	}, func(w window, err error) {
		t.receive(w, err)
		if then != nil {
			then()
		}
		t.catchUp()
	})
}

// reload reads the messages in sight again, and any new ones.
func (t *transcript) reload() {
	t.outdated = t.loading.running()
	if t.outdated || t.source.id == "" {
		return
	}
	around := max(atStart, t.top.index)
	if t.following {
		around = atEnd
	}
	t.read(around, nil)
}

func (t *transcript) catchUp() {
	if t.outdated {
		t.reload()
	}
}

// locate returns the block that holds a spot, or the nearest, and the line in it.
func (t *transcript) locate(s spot) (at, line int) {
	at, exact := slices.BinarySearchFunc(t.blocks, s, func(b *block, s spot) int { return cmp.Or(b.Index-s.index, b.part-s.part) })
	if !exact {
		return at, 0
	}
	return at, min(s.line, max(0, len(t.lines(at))-1))
}

// walk yields the lines from a spot on, in a direction. With a filter, it draws only the blocks that pass.
func (t *transcript) walk(from spot, direction int, filter func(*block) bool) func(func(spot, draw.Line) bool) {
	return func(yield func(spot, draw.Line) bool) {
		first, line := t.locate(from)
		for at := min(first, len(t.blocks)+min(direction, 0)); at >= 0 && at < len(t.blocks); at += direction {
			b := t.blocks[at]
			if filter != nil && !filter(b) {
				continue
			}
			lines := t.lines(at)
			n := 0
			if at == first {
				n = line
			} else if direction < 0 {
				n = len(lines) - 1
			}
			for ; n >= 0 && n < len(lines); n += direction {
				if !yield(spot{b.Index, b.part, n}, lines[n]) {
					return
				}
			}
		}
	}
}

// away returns the spot some lines from another, or the last on the way.
func (t *transcript) away(from spot, lines int) spot {
	direction := cmp.Or(cmp.Compare(lines, 0), 1)
	for at := range t.walk(from, direction, nil) {
		from, lines = at, lines-direction
		if lines == -direction {
			break
		}
	}
	return from
}

// settle keeps the screen full at the end of the session, and reports whether that end is in sight.
func (t *transcript) settle() (atTheEnd bool) {
	if t.hasNext {
		return false
	}
	_, height := t.size()
	lowest := t.away(spot{index: atEnd}, 1-max(1, height))
	atTheEnd = t.following || t.top.compare(lowest) >= 0
	if atTheEnd && len(t.blocks) > 0 {
		t.top = lowest
	}
	return atTheEnd
}

func (t *transcript) move(lines int) {
	if len(t.blocks) == 0 || t.travelling {
		return
	}
	t.settle()
	t.following = false
	switch lines {
	case farthest:
		t.read(atEnd, func() { t.following = true })
	case -farthest:
		t.read(atStart, func() { t.top = spot{} })
	default:
		t.top = t.away(t.top, lines)
		t.following = t.settle() && lines > 0
		t.readAhead()
	}
}

// readAhead moves the window before scrolling reaches its edge.
func (t *transcript) readAhead() {
	margin := t.reach() * 3 / 4
	if t.hasPrevious && t.top.index-t.blocks[0].Index < margin || t.hasNext && t.blocks[len(t.blocks)-1].Index-t.top.index < margin {
		t.reload()
	}
}

func (t *transcript) toggleFollow() {
	if t.following {
		t.following = false
	} else {
		t.move(farthest)
	}
}

// visible yields the lines in sight.
func (t *transcript) visible(yield func(spot, draw.Line) bool) {
	t.settle()
	_, height := t.size()
	for at, line := range t.walk(t.top, 1, nil) {
		height--
		if height < 0 || !yield(at, line) {
			return
		}
	}
}

func (t *transcript) render() (lines []draw.Line) {
	width, _ := t.size()
	switch {
	case t.problem != nil:
		return draw.Hang(draw.Space(1), draw.Space(1), draw.Page{Width: width - 2}.Text(draw.Warning, explain(t.problem)))
	case len(t.blocks) == 0 && t.session.ID != "":
		return []draw.Line{nil, draw.Text(draw.Dim, " The store holds no messages for this session.")}
	}
	for at, line := range t.visible {
		gutter := draw.Space(1)
		if at == t.focus {
			gutter = draw.Text(draw.Warning|draw.Bold, "›")
		}
		lines = append(lines, gutter.Join(line))
	}
	return lines
}

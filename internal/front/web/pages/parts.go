package pages

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

// A part is as many messages as both limits allow. A linked message is led up to by a smaller one.
const (
	partMessages, partTokens = 150, 50_000
	leadMessages, leadTokens = 30, 12_000
)

// part is a run of messages, ready to show.
type part struct {
	reading
	Page   *skein.Page
	Blocks []block
	// since is when the messages that the browser holds begin, in Unix milliseconds. A later part has the subagents
	// from then on and an earlier one those before, so none falls between two parts, or is missed for being found late.
	since int64
}

// Earlier returns the address of the messages before the part.
func (t part) Earlier() string { return t.neighbour("before", t.Page.Previous) }

// Later returns the address of the messages after the part.
func (t part) Later() string { return t.neighbour("after", t.Page.Next) }

func (t part) neighbour(side, cursor string) string {
	return t.address("/part", side, cursor) + "&since=" + strconv.FormatInt(t.since, 10)
}

func (g reading) read(r *request, o skein.ReadOptions) (*skein.Page, error) {
	o.Branches = g.Branches
	if o.Limit == 0 {
		o.Limit = partMessages
		o.Tokens = partTokens
	}
	return r.view.Read(r.Context(), g.Session.ID, o)
}

// readAt reads the part at "start", at "end" or at a message's index.
func (g reading) readAt(r *request, at string) (*skein.Page, error) {
	switch at {
	case "start":
		return g.read(r, skein.ReadOptions{})
	case "end":
		return g.readBack(r, skein.ReadOptions{Anchor: skein.AnchorTail})
	}
	index, err := r.number("at")
	if err != nil {
		return nil, err
	}
	page, err := g.read(r, skein.ReadOptions{After: strconv.Itoa(max(index-1, 0))})
	if err != nil {
		return nil, err
	}
	if len(page.Messages) == 0 {
		return g.readAt(r, "end")
	}
	lead, err := g.readBack(r, skein.ReadOptions{Before: strconv.Itoa(index), Limit: leadMessages, Tokens: leadTokens})
	if err != nil {
		return nil, err
	}
	if len(lead.Messages) > 0 {
		page.Messages = slices.Concat(lead.Messages, page.Messages)
		page.Previous = lead.Previous
		page.HasPrevious = lead.HasPrevious
	}
	return page, nil
}

// readBack reads towards the start. Results whose calls did not fit are left for the part that has those.
func (g reading) readBack(r *request, o skein.ReadOptions) (*skein.Page, error) {
	page, err := g.read(r, o)
	if err != nil || !page.HasPrevious {
		return page, err
	}
	cut := 0
	calls := map[string]bool{}
	for i, m := range page.Messages[:len(page.Messages)/2] {
		switch {
		case m.Tool == nil || m.Tool.CallID == "":
		case m.Kind == session.KindToolCall:
			calls[m.Tool.CallID] = true
		case !calls[m.Tool.CallID]:
			cut = i + 1
			clear(calls)
		}
	}
	if cut > 0 {
		page.Messages = page.Messages[cut:]
		page.Previous = strconv.Itoa(page.Messages[0].Index)
	}
	return page, nil
}

// firstPart is one that the browser holds alone.
func (p *pages) firstPart(g reading, page *skein.Page) part {
	since := beginning(page, 0)
	return part{g, page, p.blocks(g, page, g.started(since, ending(page))), since}
}

func (p *pages) part(r *request) error {
	g, err := r.reading()
	if err != nil {
		return err
	}
	if at := r.FormValue("at"); at != "" {
		page, err := g.readAt(r, at)
		if err != nil {
			return err
		}
		return p.render(r, "part", p.firstPart(g, page))
	}
	since, _ := strconv.ParseInt(r.FormValue("since"), 10, 64) // without it, a part only has more subagents
	if before := r.FormValue("before"); before != "" {
		page, err := g.readBack(r, skein.ReadOptions{Before: before})
		if err != nil {
			return err
		}
		earlier := beginning(page, since)
		return p.render(r, "part", part{g, page, p.blocks(g, page, g.started(earlier, since)), earlier})
	}
	page, err := g.read(r, skein.ReadOptions{After: r.FormValue("after")})
	if err != nil {
		return err
	}
	return p.render(r, "part", part{g, page, p.blocks(g, page, g.started(since, ending(page))), since})
}

func millis(t time.Time) int64 { return max(0, t.UnixMilli()) }

// beginning returns the time from which a page answers for subagents, or otherwise if its messages have none.
func beginning(page *skein.Page, otherwise int64) int64 {
	if !page.HasPrevious {
		return 0
	}
	for _, m := range page.Messages {
		if !m.Time.IsZero() {
			return millis(m.Time)
		}
	}
	return otherwise
}

func ending(page *skein.Page) int64 {
	if !page.HasNext {
		return math.MaxInt64
	}
	return millis(page.Messages[len(page.Messages)-1].Time)
}

// started returns the subagents that started from one time up to another, in order.
func (g reading) started(from, to int64) []session.Session {
	within := slices.DeleteFunc(slices.Clone(g.Subagents), func(s session.Session) bool {
		return millis(s.CreatedAt) < from || millis(s.CreatedAt) >= to
	})
	slices.SortFunc(within, func(a, b session.Session) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return within
}

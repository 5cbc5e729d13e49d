package transcript

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// The sizes, in bytes, to which messages are shortened.
const (
	condensedSize = 600
	skeletonSize  = 120
	// messageTokens is what a message costs beyond its text.
	messageTokens = 8
	// searchContext is the size of a page around a match when nothing else bounds it.
	searchContext = 11
)

// pager fills one page.
type pager struct {
	Request
	view   *source.View
	row    *catalog.Row
	detail *index.Detail
	terms  []query.Term
	finder words.Finder

	first, last int // the bounds, inclusive
	spent       int // tokens
}

// indexOf returns the index that a cursor names.
func (p *pager) indexOf(cursor string) (int, error) {
	number, _, signed := strings.Cut(cursor, "-")
	at, err := strconv.ParseUint(number, 10, 31)
	if err != nil {
		return 0, fault.Invalid("%q is neither a cursor nor a message index", cursor)
	}
	if !signed {
		return int(at), nil
	}
	for m, err := range index.Messages(p.view.Records, p.row.Entry, p.detail, int(at), false) {
		if err != nil || wire.Cursor(m) == cursor && (p.Branches || !m.Abandoned) {
			return int(at), err
		}
		break
	}
	return 0, fault.New(fault.StaleCursor, "the transcript was rewritten after cursor "+cursor+" was made", "Read it again from the start.")
}

func (p *pager) setBounds() error {
	p.first, p.last = 1, p.row.Messages
	if p.After != "" {
		at, err := p.indexOf(p.After)
		if err != nil {
			return err
		}
		p.first = at + 1
	}
	if p.Before != "" {
		at, err := p.indexOf(p.Before)
		if err != nil {
			return err
		}
		p.last = min(p.last, at-1)
	}
	// start returns the index at which a turn begins.
	start := func(turn int) int {
		if turn > len(p.detail.Prompts) {
			return p.row.Messages + 1
		}
		if turn < 1 {
			return 1
		}
		return p.detail.Prompts[turn-1]
	}
	fromEnd := func(turn int) int {
		if turn < 0 {
			return len(p.detail.Prompts) + 1 + turn
		}
		return turn
	}
	if p.FirstTurn != 0 {
		p.first = max(p.first, start(fromEnd(p.FirstTurn)))
	}
	if p.LastTurn != 0 {
		p.last = min(p.last, start(fromEnd(p.LastTurn)+1)-1)
	}
	return nil
}

// walk yields the messages that pass the filters, from an index to the bound in that direction.
func (p *pager) walk(from int, backwards bool) iter.Seq2[session.Message, error] {
	return func(yield func(session.Message, error) bool) {
		for m, err := range index.Messages(p.view.Records, p.row.Entry, p.detail, from, backwards) {
			if err == nil && (m.Index < p.first || m.Index > p.last) {
				return
			}
			if (err != nil || p.passes(&m)) && !yield(m, err) {
				return
			}
		}
	}
}

func (p *pager) passes(m *session.Message) bool {
	return (p.Branches || !m.Abandoned) && (len(p.Roles) == 0 || slices.Contains(p.Roles, m.Role)) &&
		(p.Anchor == BestMatch || p.termsMet(m) == len(p.terms))
}

// termsMet counts the search terms that a message satisfies.
func (p *pager) termsMet(m *session.Message) (met int) {
	for _, t := range p.terms {
		found := false
		index.Searchable(m, func(field postings.Field, text string) {
			if !found && t.Fields&field.Set() != 0 {
				p.finder.Reset(text)
				found = p.finder.Has(&t.Pattern)
			}
		})
		if found != t.Exclude {
			met++
		}
	}
	return met
}

// bestMatch returns the index of the first message that meets the most terms, or -1.
func (p *pager) bestMatch() (at int, err error) {
	at = -1
	best := 0
	for m, err := range p.walk(p.first, false) {
		if err != nil {
			return 0, err
		}
		if met := p.termsMet(&m); met > best {
			at = m.Index
			best = met
			if met == len(p.terms) {
				break
			}
		}
	}
	return at, nil
}

// side is one direction in which a page grows.
type side struct {
	next   func() (session.Message, error, bool)
	taken  []session.Message
	cursor string // of the last one taken
	done   bool
	more   bool
}

// split returns the index from which the page grows forwards, and before which it grows backwards; -1 if nothing matches.
func (p *pager) split() (int, error) {
	if (p.Around > 0 || p.Anchor == BestMatch) && p.Limit == 0 && p.Tokens == 0 {
		p.Limit = searchContext
	}
	switch {
	case p.Around > 0:
		return max(p.first, min(p.Around, p.last+1)), nil
	case p.Anchor == Tail:
		return p.last + 1, nil
	case p.Anchor == BestMatch:
		return p.bestMatch()
	}
	return p.first, nil
}

func (p *pager) fill(page *Page) error {
	if err := p.setBounds(); err != nil {
		return err
	}
	split, err := p.split()
	if err != nil || split < 0 {
		return err
	}
	forward, stopForward := iter.Pull2(p.walk(split, false))
	backward, stopBackward := iter.Pull2(p.walk(split-1, true))
	defer stopForward()
	defer stopBackward()
	after := &side{next: forward}
	before := &side{next: backward}
	var firstCursor string
	for count := 0; !after.done || !before.done; {
		for _, s := range []*side{after, before} {
			took, err := p.grow(s, count)
			if err != nil {
				return err
			}
			if took {
				count++
				if count == 1 {
					firstCursor = s.cursor
					after.cursor = firstCursor
					before.cursor = firstCursor
				}
			}
		}
	}
	slices.Reverse(before.taken)
	page.Messages = append(append(page.Messages, before.taken...), after.taken...)
	page.HasNext = after.more
	page.HasPrevious = before.more
	if firstCursor != "" {
		page.Next = after.cursor
		page.Previous = before.cursor
	}
	return nil
}

// grow takes a side's next message if it fits a page that has count already.
func (p *pager) grow(s *side, count int) (took bool, err error) {
	if s.done {
		return false, nil
	}
	m, err, ok := s.next()
	s.done = !ok
	if !ok || err != nil {
		return false, err
	}
	if p.Offset > 0 {
		p.Offset--
		return false, nil
	}
	cursor := wire.Cursor(m)
	if p.Redact {
		m = redact.Message(m) // before it is shortened: half a key is not recognised
	}
	m = card.WithScripted(m)
	Shorten(&m, p.Detail)
	tokens := p.weigh(&m, count == 0)
	if tokens == 0 {
		return false, nil
	}
	if count > 0 && (count == p.Limit || p.Tokens > 0 && p.spent+tokens > p.Tokens) {
		s.done = true
		s.more = true
		return false, nil
	}
	p.spent += tokens
	s.taken = append(s.taken, m)
	s.cursor = cursor
	return true, nil
}

// weigh returns what a message counts towards the budget. The first of a page is cut to fit, unless it is wanted in full.
func (p *pager) weigh(m *session.Message, first bool) int {
	measure := p.Measure
	if measure == nil {
		measure = tokensOf
	}
	if first && p.Tokens > 0 && p.Detail != Full && p.Tokens != streamTokens && measure(*m) > p.Tokens {
		clip(m, max(0, p.Tokens-messageTokens)*3)
	}
	return measure(*m)
}

// tokensOf estimates a message's size at four bytes a token.
func tokensOf(m session.Message) int {
	size := len(m.Text)
	if m.Tool != nil {
		size = max(size, len(m.Tool.Input))
	}
	return messageTokens + size/4
}

// Shorten cuts a message down to a level of detail.
func Shorten(m *session.Message, detail string) {
	switch {
	case detail == NoText:
		clip(m, 0)
	case detail == Skeleton:
		text := strings.TrimSpace(m.Text)
		line, _, _ := strings.Cut(text, "\n")
		m.Text = text
		clip(m, min(len(line), skeletonSize))
	case detail == Condensed && !m.IsPrompt() && !m.IsReply():
		clip(m, condensedSize)
	}
}

// clip cuts a message's text to size bytes, and drops a tool's input if that is longer.
func clip(m *session.Message, size int) {
	if m.Tool != nil && len(m.Tool.Input) > size {
		tool := *m.Tool
		tool.Input = nil
		m.Tool = &tool
		m.Truncated = true
	}
	if len(m.Text) <= size {
		return
	}
	m.Text = present.ClipBytes(m.Text, size)
	m.Truncated = true
}

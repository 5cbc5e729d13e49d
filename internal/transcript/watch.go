package transcript

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// The types of event.
const (
	Ready     = "ready"
	Created   = "created"
	Appended  = "appended"
	Rewritten = "rewritten"
	Gone      = "gone"
	Reset     = "reset"
	State     = "state"
)

// eventBytes is about the most text that one event holds.
const eventBytes = 1 << 20

// WatchOptions are the public ones, with Agents resolved to all that answer to them.
type WatchOptions struct {
	ID         string
	Agents     []string
	Cursor     string
	NoMessages bool
	Poll       bool
}

// Event is one change.
type Event struct {
	Type     string
	Session  *session.Session
	Messages []session.Message
	Cursor   string
	Meta     fault.Meta
}

// feed is a watcher's place among the changes. It is a value, so that a pull which fails or runs twice leaves no trace.
type feed interface {
	pull(*source.View, source.Journal) (pulled, error)
	cursor() string
	// watches reports whether the state of a session at the top is of interest.
	watches(*source.View, *catalog.Row) bool
}

// pulled is the next events, and the feed after them.
type pulled struct {
	events []Event
	next   feed
	// more reports that further events are waiting.
	more bool
}

// Watch emits events until the context ends or emit returns false.
func Watch(ctx context.Context, from source.Source, o WatchOptions, emit func(Event) bool) error {
	place, err := newFeed(o)
	if err != nil {
		return err
	}
	follower := from.Follow(o.Poll)
	defer follower.Close()
	p := pulled{next: place}
	ready := false
	var known states
	for {
		if !p.more {
			if err := follower.Wait(ctx); err != nil {
				return err
			}
		}
		place = p.next
		p = pulled{next: place}
		before := known
		meta, err := follower.Look(ctx, func(v *source.View, journal source.Journal) (err error) {
			if p, err = place.pull(v, journal); err != nil || p.more {
				return err
			}
			var changes []Event
			known, changes = before.update(v, p.next)
			p.events = append(p.events, changes...)
			return nil
		})
		if err != nil {
			return err
		}
		if known.isSettling() {
			follower.LookAgainBy(time.Now().Add(settling))
		}
		if !ready && !p.more {
			if soFar, caughtUp := follower.CaughtUp(); caughtUp {
				p.events = append(p.events, Event{Type: Ready, Messages: []session.Message{}, Cursor: p.next.cursor()})
				meta = soFar
				ready = true
			}
		}
		for _, event := range p.events {
			event.Meta = meta
			if !emit(event) {
				return nil
			}
		}
	}
}

func newFeed(o WatchOptions) (feed, error) {
	if o.ID != "" {
		return sessionFeed{WatchOptions: o}, nil
	}
	return newJournalFeed(o)
}

// event holds a session's messages from an index on, and returns the last one that it covers.
func (o WatchOptions) event(v *source.View, kind string, row *catalog.Row, from, to int) (*Event, session.Message, error) {
	event := &Event{Type: kind, Session: new(v.Describe(row)), Messages: []session.Message{}}
	var last session.Message
	detail, err := v.Records.Detail(row.Key)
	if err != nil || from > to {
		return event, last, err
	}
	if o.NoMessages {
		from = to
	}
	size := 0
	for m, err := range index.Messages(v.Records, row.Entry, detail, from, false) {
		if err != nil {
			return nil, last, err
		}
		last = m
		if !m.Abandoned && !o.NoMessages {
			event.Messages = append(event.Messages, m)
			size += 4 * tokensOf(m)
		}
		if m.Index == to || size > eventBytes {
			break
		}
	}
	return event, last, nil
}

func goneEvent(id wire.Identity) *Event {
	s := &session.Session{
		ID: id.ID(), Agent: id.Agent, NativeID: id.NativeID, CreatedAt: index.Time(id.Created), Gone: true, Status: session.StatusUnknown,
	}
	return &Event{Type: Gone, Session: s, Messages: []session.Message{}}
}

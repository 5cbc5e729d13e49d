package transcript

import (
	"fmt"
	"slices"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// pullChanges is the most that one pull takes from the journal.
const pullChanges = 100

const journalCursor = "%x.%d.%d"

var eventTypes = map[index.ChangeKind]string{index.Created: Created, index.Appended: Appended, index.Rewritten: Rewritten}

// journalFeed watches all sessions.
type journalFeed struct {
	WatchOptions
	started bool
	// next is the next change in the journal born at birth. Its messages up to sent are done.
	birth, next int64
	sent        int
}

func newJournalFeed(o WatchOptions) (feed, error) {
	f := journalFeed{WatchOptions: o, started: o.Cursor != ""}
	if !f.started {
		return f, nil
	}
	if _, err := fmt.Sscanf(o.Cursor, journalCursor, &f.birth, &f.next, &f.sent); err != nil {
		return nil, fault.Invalid("%q is not the cursor of a watch of all sessions", o.Cursor)
	}
	return f, nil
}

func (f journalFeed) cursor() string { return fmt.Sprintf(journalCursor, f.birth, f.next, f.sent) }

func (f journalFeed) watchesAgent(name string) bool {
	return f.Agents == nil || slices.Contains(f.Agents, name)
}

func (f journalFeed) watches(_ *source.View, row *catalog.Row) bool { return f.watchesAgent(row.Agent) }

func (f journalFeed) pull(v *source.View, journal source.Journal) (pulled, error) {
	oldest, newest, err := journal.JournalRange()
	if err != nil {
		return pulled{}, err
	}
	var events []Event
	if f.birth != journal.Birth() || f.next < oldest || f.next > newest+1 {
		missed := f.started
		f = journalFeed{WatchOptions: f.WatchOptions, started: true, birth: journal.Birth(), next: newest + 1}
		if missed {
			events = append(events, Event{Type: Reset, Messages: []session.Message{}, Cursor: f.cursor()})
		}
	}
	changes, err := journal.Changes(f.next, pullChanges)
	if err != nil {
		return pulled{}, err
	}
	for _, change := range changes {
		var event *Event
		if event, f.sent, err = f.eventOf(v, change); err != nil {
			return pulled{}, err
		}
		if f.sent == 0 {
			f.next = change.Number + 1
		}
		if event == nil {
			continue
		}
		event.Cursor = f.cursor()
		events = append(events, *event)
		if f.sent != 0 || len(event.Messages) > pullChanges {
			break
		}
	}
	return pulled{events: events, next: f, more: f.next <= newest}, nil
}

// eventOf returns nil for a change that a later one overtook. sent is 0 if the change is done.
func (f journalFeed) eventOf(v *source.View, change index.Change) (_ *Event, sent int, _ error) {
	row := v.Catalog.Find(change.Identity)
	if row == nil && change.Kind != index.Gone && change.Created == 0 {
		row = v.Catalog.Successor(change.Identity)
	}
	if !f.watchesAgent(change.Agent) || (row == nil) != (change.Kind == index.Gone) {
		return nil, 0, nil
	}
	if row == nil {
		return goneEvent(change.Identity), 0, nil
	}
	kind := eventTypes[change.Kind]
	if f.sent != 0 {
		kind = Appended
	}
	to := min(change.To, row.Messages)
	if row.Revision != change.Revision {
		if kind != Created {
			return nil, 0, nil
		}
		to = 0 // its messages come with the rewrite
	}
	event, last, err := f.event(v, kind, row, max(change.From, f.sent+1), to)
	if last.Index < to {
		sent = last.Index
	}
	return event, sent, err
}

package transcript

import (
	"time"

	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// settling is how long a state must last to be told. An agent writes its marker and its transcript apart,
// and between the two they can show a state that it is not in.
const settling = 150 * time.Millisecond

// state is what must change for there to be an event. The zero value is that of a session that is not open.
type state struct {
	status session.Status
	wait   session.Wait
	// occasion tells one wait from the next, if the work between them was too short to be seen.
	occasion int64
}

func stateOf(v *source.View, row *catalog.Row) state {
	now := v.State(row)
	s := state{status: now.Status, wait: now.WaitingFor}
	switch s.wait {
	case session.WaitApproval, session.WaitQuestion:
		s.occasion = now.Since.UnixMilli()
	case session.WaitPrompt, session.WaitLimit:
		s.occasion = int64(row.Turns)
	}
	return s
}

// sighting is the state that a session has had since some time, and the last one that the watcher was told.
type sighting struct {
	seen, told state
	since      time.Time
}

// states are the sightings of open sessions; nil before the first look. Like a feed's, they are never changed in place.
type states map[wire.Identity]sighting

func (known states) isSettling() bool {
	for _, s := range known {
		if s.seen != s.told {
			return true
		}
	}
	return false
}

// update returns the states as they are now, and an event for each change that has settled. The first look has none.
func (known states) update(v *source.View, f feed) (next states, events []Event) {
	next = states{}
	note := func(row *catalog.Row, now state) {
		s := known[row.Identity()]
		if known == nil {
			s = sighting{seen: now, told: now}
		}
		if now != s.seen {
			s.seen = now
			s.since = v.Now
		}
		if s.seen != s.told && v.Now.Sub(s.since) >= settling {
			s.told = s.seen
			events = append(events, Event{Type: State, Session: new(v.Describe(row)), Messages: []session.Message{}, Cursor: f.cursor()})
		}
		if s.seen != (state{}) || s.told != (state{}) {
			next[row.Identity()] = s
		}
	}
	for _, row := range v.Open() {
		if f.watches(v, row) {
			note(row, stateOf(v, row))
		}
	}
	for id := range known {
		if row := v.Catalog.Find(id); row != nil && !v.Status(row).Live() {
			note(row, state{})
		}
	}
	return next, events
}

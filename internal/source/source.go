// Package source gives one consistent look at the sessions: a [View]. [Local] takes it
// from this machine's stores, through the index; package hub has the other [Source].
package source

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
)

// Freshness says how new a view must be.
type Freshness int

const (
	// Fresh checks the stores first. If another refresh keeps it waiting for long, the view is partial.
	Fresh Freshness = iota
	// Eager is Fresh for a function that may run in vain. It starts during the check, which
	// usually finds nothing and leaves a core idle, and runs again if anything had changed.
	Eager
	// Outline is Eager for a function that calls [View.NeedsNoText]. A first build then stores hardly any, and takes a third of the time.
	Outline
	// AsIs takes the index as it is.
	AsIs
	// Settled waits for any other refresh, since a view that is partly old could have the wrong thing changed.
	Settled
)

// Eagerly returns the freshness for a function that may run in vain.
func (f Freshness) Eagerly() Freshness {
	if f == Fresh {
		return Eager
	}
	return f
}

// For is Eagerly for a function that reads no text but for a selection's sake.
func (f Freshness) For(s Selection) Freshness {
	if f == Fresh && !s.needsText() {
		return Outline
	}
	return f.Eagerly()
}

// After returns the freshness for the further looks of one answer, given how complete the last was.
func (f Freshness) After(last fault.Meta) Freshness {
	if last.Partial {
		return f
	}
	return AsIs
}

// Source is where sessions come from.
type Source interface {
	// Look calls fn with a view. fn only reads: it runs again if the index has to be rebuilt.
	Look(ctx context.Context, freshness Freshness, fn func(*View) error) (fault.Meta, error)
	// LookUp is Look for the one session that id names.
	LookUp(ctx context.Context, freshness Freshness, id string, fn func(*View, *catalog.Row) error) (fault.Meta, error)
	// Follow starts to follow changes. With poll it does without file notifications.
	Follow(poll bool) Follower
	// MayChange refuses an action if the sessions cannot be changed.
	MayChange(action string) error
}

// Follower follows the changes of a source, for one goroutine.
type Follower interface {
	// Wait returns when there may be something new; the first time, at once.
	Wait(ctx context.Context) error
	// Look calls fn, unless the source is in no state to be seen.
	Look(ctx context.Context, fn func(*View, Journal) error) (fault.Meta, error)
	// LookAgainBy has the next Wait return by then, even with nothing new.
	LookAgainBy(time.Time)
	// CaughtUp reports whether the last look had everything, and what went wrong on the way there.
	CaughtUp() (fault.Meta, bool)
	Close()
}

// Journal lists a source's changes by number.
type Journal interface {
	// Birth differs between two journals that number changes differently.
	Birth() int64
	JournalRange() (oldest, newest int64, err error)
	Changes(from int64, limit int) ([]index.Change, error)
}

// Resolving makes a function for [Source.LookUp] one for [Source.Look].
func Resolving(id string, fn func(*View, *catalog.Row) error) func(*View) error {
	return func(v *View) error {
		row, err := v.Resolve(id)
		if err != nil {
			return err
		}
		return fn(v, row)
	}
}

// NotHere refuses what needs a session's own store, for a session on the hub.
func NotHere(action, id string) *fault.Error {
	return fault.New(fault.UnsupportedOperation, "cannot "+action+" on the hub", "First bring it to this machine with: skein hub pull "+id)
}

package transcript

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// sessionFeed watches one session.
type sessionFeed struct {
	WatchOptions
	started  bool
	identity wire.Identity
	gone     bool
	// The last message sent is at the cursor after. It is number sent in this revision of the index born at birth.
	after           string
	sent            int
	birth, revision int64
}

func (f sessionFeed) cursor() string { return f.after }

func (f sessionFeed) pull(v *source.View, _ source.Journal) (_ pulled, err error) {
	if !f.started {
		if f, err = f.start(v); err != nil {
			return pulled{}, err
		}
	}
	row := f.find(v)
	if row == nil {
		return f.pullGone(), nil
	}
	kind := Appended
	switch {
	case f.gone:
		kind = Created
	case f.birth != v.Catalog.Snapshot.Birth:
		f.sent, err = position(v, row, f.after)
		if errors.Is(err, fault.StaleCursor) {
			kind = Rewritten
		} else if err != nil {
			return pulled{}, err
		}
	case row.Revision != f.revision:
		kind = Rewritten
	}
	f.identity = row.Identity()
	f.birth = v.Catalog.Snapshot.Birth
	f.revision = row.Revision
	f.gone = false
	if kind != Appended {
		f.sent = 0
		f.after = "0"
	} else if f.sent >= row.Messages {
		return pulled{next: f}, nil
	}
	return f.pullMessages(v, kind, row)
}

func (f sessionFeed) pullGone() pulled {
	if f.gone {
		return pulled{next: f}
	}
	f.gone = true
	event := goneEvent(f.identity)
	event.Cursor = f.after
	return pulled{events: []Event{*event}, next: f}
}

func (f sessionFeed) pullMessages(v *source.View, kind string, row *catalog.Row) (pulled, error) {
	event, last, err := f.event(v, kind, row, f.sent+1, row.Messages)
	if err != nil {
		return pulled{}, err
	}
	f.sent = last.Index
	if len(event.Messages) > 0 {
		f.after = wire.Cursor(event.Messages[len(event.Messages)-1])
	} else if last.Index > 0 {
		f.after = strconv.Itoa(last.Index)
	}
	event.Cursor = f.after
	return pulled{events: []Event{*event}, next: f, more: f.sent < row.Messages}, nil
}

func (f sessionFeed) find(v *source.View) *catalog.Row {
	if f.gone {
		return v.Catalog.Find(f.identity)
	}
	return v.Catalog.Successor(f.identity)
}

func (f sessionFeed) watches(v *source.View, row *catalog.Row) bool {
	own := f.find(v)
	return own != nil && own.Top() == row
}

// start finds the session. A cursor that was given is then checked as after a rebuild.
func (f sessionFeed) start(v *source.View) (sessionFeed, error) {
	row, err := v.Resolve(f.ID)
	if err != nil {
		return f, err
	}
	f.started = true
	f.identity = row.Identity()
	f.after = cmp.Or(f.Cursor, "0")
	detail, err := v.Records.Detail(row.Key)
	if err != nil || f.Cursor != "" {
		return f, err
	}
	for m, err := range index.Messages(v.Records, row.Entry, detail, row.Messages, true) {
		if err != nil {
			return f, err
		}
		if !m.Abandoned {
			f.after = wire.Cursor(m)
			f.sent = row.Messages
			f.birth = v.Catalog.Snapshot.Birth
			f.revision = row.Revision
			break
		}
	}
	return f, nil
}

func position(v *source.View, row *catalog.Row, cursor string) (int, error) {
	detail, err := v.Records.Detail(row.Key)
	if err != nil {
		return 0, err
	}
	return (&pager{view: v, row: row, detail: detail}).indexOf(cursor)
}

package hub

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// pollEvery is the time between two looks at the hub. One that finds nothing reads a row for each machine.
const pollEvery = time.Second

// follower polls the hub.
type follower struct {
	remote  *remote
	journal journal
	meta    fault.Meta
}

func (r *remote) Follow(bool) source.Follower { return &follower{remote: r} }

func (f *follower) Close() {}

func (f *follower) CaughtUp() (fault.Meta, bool) { return f.meta, true }

func (f *follower) Wait(ctx context.Context) error {
	if f.journal.last == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollEvery):
		return nil
	}
}

func (f *follower) Look(ctx context.Context, fn func(*source.View, source.Journal) error) (_ fault.Meta, err error) {
	f.meta, err = f.remote.Look(ctx, source.Fresh, func(v *source.View) error {
		f.journal.follow(v.Catalog)
		return fn(v, &f.journal)
	})
	return f.meta, err
}

// journal is what one watch has seen change. A hub has no journal, so an
// earlier watch's cursor holds only if the hub is still as that watch first found it.
type journal struct {
	birth   int64
	last    *catalog.Catalog
	changes []index.Change
	newest  int64
}

// follow records how the catalog differs from the last.
func (j *journal) follow(now *catalog.Catalog) {
	was := j.last
	j.last = now
	if was == nil {
		state := now.Snapshot.Counters
		j.birth = int64(wire.Mix(uint64(state.Birth), uint64(state.Generation), uint64(state.Removal)) & math.MaxInt64)
	}
	if was == nil || was == now {
		return
	}
	for _, row := range slices.Backward(now.Rows) {
		switch old := was.Find(row.Identity()); {
		case row.IsVersion():
		case old == nil:
			j.record(row, index.Created, 1)
		case old.Revision != row.Revision || old.Messages > row.Messages:
			j.record(row, index.Rewritten, 1)
		case old.Messages < row.Messages:
			j.record(row, index.Appended, old.Messages+1)
		}
	}
	for _, row := range was.Rows {
		if now.Find(row.Identity()) == nil && !row.IsVersion() {
			j.record(row, index.Gone, 1)
		}
	}
}

func (j *journal) record(row *catalog.Row, kind index.ChangeKind, from int) {
	j.newest++
	j.changes = append(j.changes, index.Change{
		Number: j.newest, Identity: row.Identity(), Kind: kind, From: from, To: row.Messages, Revision: row.Revision,
	})
}

func (j *journal) Birth() int64 { return j.birth }

func (j *journal) JournalRange() (oldest, newest int64, _ error) {
	return j.newest - int64(len(j.changes)) + 1, j.newest, nil
}

// Changes forgets those before from: its one reader never goes back.
func (j *journal) Changes(from int64, limit int) ([]index.Change, error) {
	j.changes = j.changes[int64(len(j.changes))-(j.newest+1-from):]
	return j.changes[:min(len(j.changes), limit)], nil
}

// LookAgainBy does nothing: it is asked for open sessions, and the hub has none.
func (f *follower) LookAgainBy(time.Time) {}

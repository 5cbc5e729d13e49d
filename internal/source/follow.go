package source

import (
	"cmp"
	"context"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/index/watch"
)

// localFollower keeps the index fresh, by reading as little as the watcher allows.
type localFollower struct {
	local   *Local
	watcher *watch.Watcher
	work    watch.Work
	last    refresh.Result
	// again asks for the same work once more, with no wait.
	again bool
	// listed reports that stores were listed since the last look, so there may be new folders to watch.
	listed bool
	// marks are those at the last look, and deadline is when the next is due in any case, if it is.
	marks    string
	deadline time.Time
}

// pulse is how often the signs of running agents are read. A process that dies, or a title that changes, gives no notification.
const pulse = 400 * time.Millisecond

// Follow implements [Source].
func (l *Local) Follow(poll bool) Follower {
	return &localFollower{local: l, watcher: watch.New(poll), work: watch.Work{All: true}, again: true}
}

func (f *localFollower) Close() { f.watcher.Close() }

func (f *localFollower) Wait(ctx context.Context) (err error) {
	if !f.again && !f.last.Busy {
		if f.work, err = f.nextWork(ctx); err != nil || f.work.IsNone() {
			return err
		}
	}
	start := time.Now()
	if f.last, err = f.catchUp(ctx); err != nil {
		return err
	}
	took := time.Since(start)
	if f.last.Read > 0 && f.work.All {
		took = 0 // a long read says nothing about what the next check will cost
	}
	f.watcher.Done(f.work, took)
	f.again = false
	f.listed = f.work.All || f.work.Agents != nil
	return nil
}

// nextWork returns no work if only the state of an open session may have changed.
func (f *localFollower) nextWork(ctx context.Context) (watch.Work, error) {
	deadline := f.deadline
	f.deadline = time.Time{}
	for {
		work, err := f.watcher.Next(ctx, cmp.Or(deadline, time.Now().Add(pulse)))
		if err != nil || !work.IsNone() || !deadline.IsZero() {
			return work, err
		}
		if marks := marksOf(ctx, f.local.setup); marks != f.marks {
			f.marks = marks
			return work, nil
		}
	}
}

func (f *localFollower) LookAgainBy(deadline time.Time) { f.deadline = deadline }

func (f *localFollower) catchUp(ctx context.Context) (refresh.Result, error) {
	if f.work.All {
		return f.local.refresh(ctx, Settled)
	}
	return f.local.write(ctx, forever, func(r *refresh.Refresher) (result refresh.Result, err error) {
		if f.work.Sessions != nil {
			result, err = r.Continue(ctx, f.work.Sessions, forever)
		}
		if err != nil || f.work.Agents == nil {
			return result, err
		}
		return r.Run(ctx, refresh.Options{Agents: f.work.Agents, Patience: forever})
	})
}

func (f *localFollower) Look(ctx context.Context, fn func(*View, Journal) error) (fault.Meta, error) {
	return f.local.Look(ctx, AsIs, func(v *View) error {
		// Half an index would make sessions seem gone.
		if v.Catalog.Snapshot.Building() {
			f.again = true
			f.work = watch.Work{All: true}
			return nil
		}
		if f.listed {
			// What was written before a folder came to be watched gave no notification.
			f.again = f.watcher.Follow(f.roots(), v.Catalog.Rows)
			f.listed = false
		}
		f.marks = marksOf(ctx, f.local.setup)
		err := fn(v, indexJournal{v.Records.(*index.Reader), v.Catalog.Snapshot.Birth})
		if v.usedTitles {
			f.LookAgainBy(time.Now().Add(pulse))
		}
		return err
	})
}

func (f *localFollower) CaughtUp() (fault.Meta, bool) { return f.local.metaOf(f.last), !f.again }

func (f *localFollower) roots() (roots []watch.Root) {
	for _, a := range f.local.setup.Agents {
		for _, root := range a.Roots() {
			if root.Kind != agent.KindProject {
				roots = append(roots, watch.Root{Agent: a.Name, Path: root.Path})
			}
		}
	}
	return roots
}

type indexJournal struct {
	*index.Reader
	birth int64
}

func (j indexJournal) Birth() int64 { return j.birth }

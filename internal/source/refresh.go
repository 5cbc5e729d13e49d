package source

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	// patience is how long a query waits for another refresh before it answers from what is there.
	patience = 2 * time.Second
	// forever is the patience of those who cannot do without the refresh.
	forever = 24 * time.Hour
)

// refreshQueue lets one goroutine write at a time, and lets those who waited share one refresh.
type refreshQueue struct {
	turn chan struct{}
	// begun counts full refreshes; last is the result of the one numbered lastNumber.
	begun          atomic.Int64
	last           refresh.Result
	lastNumber     int64
	lastWasOutline bool
}

func (l *Local) refresh(ctx context.Context, freshness Freshness) (refresh.Result, error) {
	if freshness == AsIs {
		return refresh.Result{}, nil
	}
	wait := patience
	if freshness == Settled {
		wait = forever
	}
	progress := func(p refresh.Progress) { l.setup.Progress(string(p.Stage), p.Done, p.Total) }
	q := &l.refreshes
	asked := q.begun.Load()
	result, err := l.write(ctx, wait, func(r *refresh.Refresher) (refresh.Result, error) {
		if q.lastNumber > asked && (!q.last.Busy || freshness != Settled) && (!q.lastWasOutline || freshness == Outline) {
			return q.last, nil // it began after this caller asked
		}
		number := q.begun.Add(1)
		result, err := r.Run(ctx, refresh.Options{Outline: freshness == Outline, Patience: wait, Progress: progress})
		if err != nil {
			return result, err
		}
		q.last = result
		q.lastNumber = number
		q.lastWasOutline = freshness == Outline
		return result, nil
	})
	if err != nil || result.Busy || l.setup.ReadOnly {
		return result, err
	}
	result.Warnings = slices.Concat(result.Warnings, l.AfterRefresh(ctx)) // a copy: others may share them
	return result, nil
}

// ListVersions brings the index up to date with the kept copies alone. If it is busy, the next refresh does.
func (l *Local) ListVersions(ctx context.Context) error {
	_, err := l.write(ctx, patience, func(r *refresh.Refresher) (refresh.Result, error) {
		return r.Run(ctx, refresh.Options{Agents: []string{}, Outline: true, Patience: patience})
	})
	return err
}

// Discard empties the index, so that the next look reads everything again.
func (l *Local) Discard(ctx context.Context) error {
	_, err := l.write(ctx, forever, func(r *refresh.Refresher) (refresh.Result, error) {
		return refresh.Result{}, r.Locked(ctx, forever, func() error { return l.file.discard(ctx, r.Index) })
	})
	return err
}

// Purge removes every trace of sessions from the index and the ledger.
func (l *Local) Purge(ctx context.Context, ids []wire.Identity) error {
	_, err := l.write(ctx, forever, func(r *refresh.Refresher) (refresh.Result, error) {
		return refresh.Result{}, r.Purge(ctx, ids, forever)
	})
	return err
}

// write runs work as this process's only writer, as [indexFile.use] does.
func (l *Local) write(
	ctx context.Context, wait time.Duration, work func(*refresh.Refresher) (refresh.Result, error),
) (result refresh.Result, err error) {
	select {
	case l.refreshes.turn <- struct{}{}:
		defer func() { <-l.refreshes.turn }()
	case <-time.After(wait):
		return refresh.Result{Busy: true}, nil
	case <-ctx.Done():
		return result, ctx.Err()
	}
	err = l.file.use(ctx, func(file *index.File) (err error) {
		result, err = work(l.refresher(file))
		return err
	})
	return result, err
}

func (l *Local) refresher(file *index.File) *refresh.Refresher {
	s := l.setup
	return &refresh.Refresher{Index: file, Agents: s.Agents, Env: s.Env, Ledger: &ledger.Ledger{Dir: s.Dirs.Data}, Vault: s.Vault()}
}

func (l *Local) metaOf(refreshed refresh.Result) fault.Meta {
	meta := fault.Meta{Warnings: []fault.Warning{}, Partial: refreshed.Busy}
	if err := l.file.whyInMemory(); err != nil {
		message := "the index cannot be stored, so every command reads all sessions again: " + err.Error()
		meta.Add(fault.Warning{Path: l.setup.Dirs.Cache, Message: message})
	}
	for i, w := range refreshed.Warnings {
		if i == fault.MaxWarnings {
			meta.Warn(fmt.Sprintf("%d more warnings; see skein doctor", len(refreshed.Warnings)-i))
			break
		}
		meta.Add(w)
	}
	return meta
}

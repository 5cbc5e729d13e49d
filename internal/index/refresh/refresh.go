// Package refresh brings an index up to date with the agents' stores: list every
// root, compare stamps, read what changed, then index the text and settle the accounts.
//
// A session's messages, bills and cursor commit together, except that a first build
// marks sessions as unfinished until their tool text follows. Every later step finds its
// work in the index itself, so a refresh can be killed at any moment and the next one finishes the job.
package refresh

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// Refresher updates one index.
type Refresher struct {
	Index  *index.File
	Agents registry.Registry
	Env    agent.Env
	// Ledger is nil for a throwaway index.
	Ledger *ledger.Ledger
	// Vault, if set, has the kept copies that stand in for erased sessions.
	Vault *vault.Vault
}

// Options narrow or observe one refresh.
type Options struct {
	// Agents, if set, are the only agents to look at.
	Agents []string
	// Only, if set, picks the sessions to read. Nothing is then removed.
	Only func(index.Source) bool
	// Outline lets a first build leave the text of all but the newest sessions to the next refresh without it.
	Outline bool
	// Patience is how long to wait for another process's refresh.
	Patience time.Duration
	// Progress is called, from one goroutine at a time, as the work advances.
	Progress func(Progress)
}

// Stage names a step of a refresh.
type Stage string

// The stages. Conversations are searchable from the end of the first.
const (
	Reading       Stage = "reading sessions"
	StoringTools  Stage = "storing tool output"
	IndexingTools Stage = "indexing tool output"
)

// Progress says how far a stage has come.
type Progress struct {
	Stage       Stage
	Done, Total int64
}

// Warning is a problem that cost a store, a session or a record, but not the refresh.
type Warning = wire.Warning

// Result says what a refresh did.
type Result struct {
	Read, Removed int
	// Busy reports that there was work to do but another process held the index.
	Busy     bool
	Warnings []Warning
}

// ErrBusy reports that another process is refreshing.
var ErrBusy = durable.ErrBusy

// Run refreshes the index. With nothing changed it takes no lock and writes nothing.
func (r *Refresher) Run(ctx context.Context, o Options) (Result, error) {
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	p, err := r.survey(ctx, o)
	if err != nil || p.isIdle(o) && r.compareKept(p.snapshot, o).isSettled() {
		return Result{Warnings: p.warnings}, err
	}
	var result Result
	err = r.Locked(ctx, o.Patience, func() error {
		now, err := r.Index.Snapshot(ctx)
		if err != nil {
			return err
		}
		// The listing may be older than what another process stored.
		if now.Counters != p.snapshot.Counters {
			if p, err = r.survey(ctx, o); err != nil {
				return err
			}
		}
		return r.apply(ctx, p, o, &result)
	})
	result.Warnings = append(p.warnings, result.Warnings...)
	if errors.Is(err, ErrBusy) {
		result.Busy = true
		return result, nil
	}
	return result, err
}

// Locked runs work as the index's only writer, under a lock that ends with the process.
func (r *Refresher) Locked(ctx context.Context, patience time.Duration, work func() error) error {
	if r.Index.Path == "" {
		return work()
	}
	return durable.Lock(ctx, filepath.Join(filepath.Dir(r.Index.Path), "refresh.lock"), patience, func() error {
		if r.Index.Replaced() {
			return index.ErrReplaced
		}
		return work()
	})
}

func (r *Refresher) apply(ctx context.Context, p *plan, o Options, result *Result) error {
	defer p.close()
	if err := r.readAndRemove(ctx, p, o, result); err != nil {
		return err
	}
	// Sessions just read can name projects that were not known when the roots were chosen.
	var again []string
	for _, a := range r.Agents {
		if a.InProjects && result.Read > 0 && (o.Agents == nil || slices.Contains(o.Agents, a.Name)) {
			again = append(again, a.Name)
		}
	}
	if again != nil {
		p, err := r.survey(ctx, Options{Agents: again, Only: o.Only, Outline: o.Outline})
		if err != nil {
			return err
		}
		defer p.close()
		if err := r.readAndRemove(ctx, p, o, result); err != nil {
			return err
		}
	}
	if err := r.readKept(ctx, o, result); err != nil {
		return err
	}
	return r.finish(ctx, p.backlog, o, result)
}

func (r *Refresher) readAndRemove(ctx context.Context, p *plan, o Options, result *Result) error {
	if err := r.readAll(ctx, p, o, result); err != nil {
		return err
	}
	if len(p.gone) == 0 && !p.witnessesChanged() {
		return nil
	}
	result.Removed += len(p.gone)
	return r.Index.Update(ctx, func(t *index.Tx) error {
		var moved []*index.Entry
		stale := index.StaleTwins(p.snapshot.Entries)
		for _, e := range p.gone {
			isElsewhere := p.moved[e] || stale[e] != nil
			if isElsewhere {
				moved = append(moved, e)
			}
			if err := retire(t, e, isElsewhere); err != nil {
				return err
			}
		}
		if err := strike(t, moved...); err != nil {
			return err
		}
		return p.saveWitnesses(t)
	})
}

// finish does whatever the index says is left to do.
func (r *Refresher) finish(ctx context.Context, held *backlog, o Options, result *Result) error {
	if err := r.Index.IndexText(ctx, index.Talk, func(_, _ int64) {}); err != nil {
		return err
	}
	if err := r.settleAndIndexTools(ctx, held, o, result); err != nil {
		return err
	}
	if err := r.Index.Compact(ctx, false); err != nil {
		return err
	}
	return r.Index.PackCatalog(ctx)
}

// settleAndIndexTools does both at once after a large reading, since settling keeps only one core busy.
func (r *Refresher) settleAndIndexTools(ctx context.Context, held *backlog, o Options, result *Result) error {
	group, ctx := errgroup.WithContext(ctx)
	var atHand index.AtHand
	if held == nil {
		group.SetLimit(1)
	} else {
		atHand = held.textOf
	}
	group.Go(func() error { return r.settle(ctx, o, result) })
	group.Go(func() error {
		return r.Index.IndexTextAtHand(ctx, index.Tools, atHand, func(done, total int64) { o.Progress(Progress{IndexingTools, done, total}) })
	})
	return group.Wait()
}

// Continue reads what was appended to sessions that are already indexed, without listing any root.
func (r *Refresher) Continue(ctx context.Context, keys []int64, patience time.Duration) (result Result, err error) {
	o := Options{Agents: []string{}, Progress: func(Progress) {}}
	err = r.Locked(ctx, patience, func() error {
		p, err := r.planAppends(ctx, keys)
		if err != nil {
			return err
		}
		defer p.close()
		if err := r.readAll(ctx, p, o, &result); err != nil {
			return err
		}
		return r.finish(ctx, p.backlog, o, &result)
	})
	if errors.Is(err, ErrBusy) {
		result.Busy = true
		return result, nil
	}
	return result, err
}

func (r *Refresher) planAppends(ctx context.Context, keys []int64) (*plan, error) {
	reader, err := r.Index.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	snapshot, err := reader.Snapshot()
	if err != nil {
		return nil, err
	}
	p := &plan{snapshot: snapshot}
	for _, e := range snapshot.Entries {
		if !slices.Contains(keys, e.Key) || e.Erased || e.Gone || r.Agents.Find(e.Agent) == nil {
			continue
		}
		d, err := reader.Detail(e.Key)
		if err != nil {
			return nil, err
		}
		// Without a stamp, the next full refresh reads on from here and catches what only a listing shows.
		p.jobs = append(p.jobs, &job{agent: r.Agents.Find(e.Agent), source: e.Source, ref: d.Ref, old: e})
	}
	return p, nil
}

// Purge removes every trace of sessions from the index and the ledger.
func (r *Refresher) Purge(ctx context.Context, ids []wire.Identity, patience time.Duration) error {
	return r.Locked(ctx, patience, func() error {
		s, err := r.Index.Snapshot(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(r.clearUnpacked(), r.forget(ctx, ids)); err != nil {
			return err
		}
		purged := map[wire.Identity]bool{}
		for _, id := range ids {
			purged[id] = true
		}
		err = r.Index.Update(ctx, func(t *index.Tx) error {
			for _, e := range s.Entries {
				if purged[e.Identity()] || purged[e.Session()] {
					t.AddChore(choreShared + e.Agent)
					if err := t.Remove(e.Key); err != nil {
						return err
					}
				}
			}
			return t.ForgetChanges(purged)
		})
		if err != nil {
			return fmt.Errorf("clearing the index: %w", err)
		}
		if err := errors.Join(r.Index.Compact(ctx, true), r.Index.PackCatalog(ctx)); err != nil {
			return fmt.Errorf("clearing the index: %w", err)
		}
		return r.Index.Scrub(ctx)
	})
}

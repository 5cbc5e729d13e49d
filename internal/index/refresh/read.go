package refresh

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	// commitEvery is how long the writer gathers sessions before it shows them.
	commitEvery = 150 * time.Millisecond
	// The conversations of the newest firstWave sessions become searchable
	// before the rest are read; each further wave is waveGrowth times larger.
	firstWave  = 100
	waveGrowth = 4
	// waitingReads lets the readers go on while a commit waits for the disk.
	waitingReads = 64
)

// outcome is one read, ready to be written.
type outcome struct {
	job   *job
	write index.Write
	spool *spool
	held  []heldBody
	// restarted reports that the bills were read from the start, so they may repeat another session's.
	restarted bool
	// isAppend reports that the read left the session's identity and kin as they were, and only added to its oldBills.
	isAppend bool
	oldBills int
	warnings []Warning
	// retry reports a failure that may pass by itself.
	retry bool
}

func (r *Refresher) readAll(ctx context.Context, p *plan, o Options, result *Result) error {
	progress := Progress{Stage: Reading}
	isLarge := len(p.jobs) > firstWave && r.Index.Path != ""
	// Kept copies are compared with their sessions' text.
	isOutline := isLarge && o.Outline && p.snapshot.Building() && (r.Vault == nil || !r.Vault.HasKept())
	if isLarge && !isOutline && (p.snapshot.Building() || p.snapshot.LacksText()) {
		p.backlog = newBacklog(filepath.Dir(r.Index.Path))
	}
	var moved moves.Set
	if len(p.jobs) > 0 {
		moved, _ = r.loadMoves() // settling warns of it, and applies them once they can be read
	}
	for n, j := range p.jobs {
		j.moved = moved
		progress.Total += j.weight()
		if j.old == nil || j.old.Unfinished {
			j.backlog = p.backlog
			j.isOutline = isOutline && n >= firstWave
		}
	}
	done := func(out outcome) {
		if out.retry {
			delete(p.witnesses, witnessKey(out.job.source.Agent, out.job.ref.Root))
		}
		result.Read++
		result.Warnings = append(result.Warnings, out.warnings...)
		progress.Done += out.job.weight()
		o.Progress(progress)
	}
	var repositories sync.Map
	known := sync.OnceValue(func() map[wire.Identity]*index.Entry {
		byIdentity := map[wire.Identity]*index.Entry{}
		for _, e := range p.snapshot.Entries {
			if !e.Erased {
				byIdentity[e.Identity()] = e
			}
		}
		return byIdentity
	})
	store := func(t *index.Tx, out outcome) error {
		if err := write(t, out, known); err != nil {
			return err
		}
		done(out)
		return nil
	}
	for jobs, size := p.jobs, firstWave; len(jobs) > 0; size *= waveGrowth {
		wave := jobs[:min(size, len(jobs))]
		if err := r.readWave(ctx, wave, &repositories, store); err != nil {
			return err
		}
		if err := r.Index.IndexText(ctx, index.Talk, func(_, _ int64) {}); err != nil {
			return err
		}
		jobs = jobs[len(wave):]
	}
	return p.backlog.store(ctx, r.Index, o.Progress)
}

func (j *job) weight() int64 { return j.ref.Size + 4096 }

// readWave reads on every core and writes on one.
func (r *Refresher) readWave(ctx context.Context, jobs []*job, repositories *sync.Map, store func(*index.Tx, outcome) error) error {
	queue := make(chan *job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	outcomes := make(chan outcome, waitingReads)
	group, ctx := errgroup.WithContext(ctx)
	var readers sync.WaitGroup
	for range min(index.Workers(), len(jobs)) {
		readers.Add(1)
		group.Go(func() error {
			defer readers.Done()
			rec := &recorder{}
			for j := range queue {
				out, err := r.read(ctx, rec, j, repositories)
				if err != nil {
					return err
				}
				select {
				case outcomes <- out:
				case <-ctx.Done():
					out.spool.close()
					return ctx.Err()
				}
			}
			return nil
		})
	}
	go func() {
		readers.Wait()
		close(outcomes)
	}()
	group.Go(func() error { return r.writeAll(ctx, outcomes, store) })
	err := group.Wait()
	for out := range outcomes {
		out.spool.close()
	}
	return err
}

// read returns an error only if the index fails. A session that fails is an outcome with a warning.
func (r *Refresher) read(ctx context.Context, rec *recorder, j *job, repositories *sync.Map) (outcome, error) {
	var failure error
	for _, resume := range []bool{true, false} {
		if err := rec.start(ctx, r.Index, j, resume); err != nil {
			return outcome{}, err
		}
		failure = registry.Guard(func() (err error) {
			rec.progress.Cursor, err = j.agent.Adapter.Read(ctx, j.ref, rec.progress.Cursor, rec)
			return err
		})
		if failure == nil && rec.bills.needsReread {
			failure = agent.ErrReread
		}
		if failure != nil {
			rec.spool.close()
		}
		if !errors.Is(failure, agent.ErrReread) {
			break
		}
	}
	if err := errors.Join(ctx.Err(), rec.spool.err); err != nil {
		rec.spool.close()
		return outcome{}, err
	}
	if failure != nil {
		return failed(j, failure), nil
	}
	out, err := rec.finish()
	refile(out.write.Entry, j.moved)
	r.place(out.write.Entry, j.old, repositories)
	return out, err
}

// failed keeps the last good reading. The stamp is stored with the problem, so
// that a file which never parses is not tried again until it changes.
func failed(j *job, failure error) outcome {
	out := outcome{job: j, spool: &spool{}, retry: true}
	if disk.Missing(failure) {
		return out // removed or moved since it was listed
	}
	w := warningOf(j.source.Agent, j.ref.Path, failure)
	out.warnings = []Warning{w}
	if isPassing(failure) {
		return out
	}
	e := index.Entry{
		Source: j.source, Profile: j.ref.Root.Profile, NativeID: j.ref.ID,
		Gone: j.source.Kind == kindKept, Updated: index.Millis(j.ref.Modified),
	}
	out.write.FromPage = -1
	if j.old != nil {
		e = *j.old
	} else {
		out.write.Detail, _ = index.Document(index.Detail{Ref: j.ref}) // plain data
		out.write.Progress, _ = index.Document(progress{})
	}
	e.Path = j.ref.Path
	e.Stamp = j.stamp
	e.Problem = w.Message
	e.Damaged = true
	out.write.Entry = &e
	out.retry = false
	return out
}

// isPassing reports whether a failure may end without any change to the session.
func isPassing(failure error) bool {
	if _, isNetwork := errors.AsType[*net.OpError](failure); isNetwork || sqlite.IsBusy(failure) {
		return true
	}
	return errors.Is(failure, syscall.EMFILE) || errors.Is(failure, syscall.EIO) || errors.Is(failure, context.DeadlineExceeded)
}

func (r *Refresher) writeAll(ctx context.Context, outcomes <-chan outcome, store func(*index.Tx, outcome) error) error {
	for out := range outcomes {
		// An index in memory has no room for readers beside a writer, so its transactions wait for nothing.
		patience := commitEvery
		if r.Index.Path == "" {
			patience = 0
		}
		err := r.Index.Update(ctx, func(t *index.Tx) error {
			for due, more := time.After(patience), true; more; {
				err := store(t, out)
				out.spool.close()
				if err != nil {
					return err
				}
				select {
				case <-due:
					return nil
				case out, more = <-outcomes:
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// write stores one read. known gives the sessions as they were before this refresh.
func write(t *index.Tx, out outcome, known func() map[wire.Identity]*index.Entry) error {
	e, old := out.write.Entry, out.job.old
	if e == nil {
		return nil
	}
	if old != nil && old.Identity() != e.Identity() && old.Tallies != "" {
		if err := replaceAccount(t, old, e); err != nil {
			return err
		}
	}
	t.AddChore(choreLedger)
	if out.restarted || e.Shares && !out.isAppend {
		t.AddChore(choreShared + e.Agent)
	} else if e.Shares {
		t.AddChore(growth{key: e.Key, oldBills: out.oldBills, oldUpdated: old.Updated}.chore())
	}
	if out.job.isOutline {
		t.AddChore(index.ChoreText)
	}
	if old == nil {
		// A session that moved, or that lies in a second place, is no news unless it differs.
		if old = known()[e.Identity()]; old != nil {
			e.Revision = old.Revision
			if old.Digest != e.Digest {
				e.Revision++
			}
		}
	}
	if err := journal(t, old, e); err != nil {
		return err
	}
	if out.held == nil {
		return t.Put(out.write)
	}
	whole := *e
	e.Unfinished = true
	e.Stamp = 0
	err := t.Put(out.write)
	whole.Key = e.Key
	out.job.backlog.sessions = append(out.job.backlog.sessions, unfinished{whole, out.held})
	return err
}

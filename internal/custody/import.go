package custody

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/datafolder/bundle"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// The outcomes of an import for one session.
const (
	Placed    = "placed"
	Updated   = "updated"
	Unchanged = "unchanged"
	// OnlyKept is for one that no store here can take.
	OnlyKept = "kept"
	// Diverged is for one of which this machine's side stays, and the bundle's is a version.
	Diverged = "diverged"
)

// ImportRequest is the public ImportOptions.
type ImportRequest struct {
	Map    map[string]string
	Cwd    string
	DryRun bool
}

// Arrival is what became of one session.
type Arrival struct{ ID, Title, Cwd, Outcome, Reason string }

// Imported says what an import did.
type Imported struct {
	Sessions []Arrival
	// Erased counts the sessions of which only the usage was entered.
	Erased int
	Meta   fault.Meta
}

// importing is one import under way.
type importing struct {
	*Keeper
	dryRun bool
	bundle *bundle.Bundle
	dirs   *directories
	// scratch is an empty folder, and sessions the catalog before the import.
	scratch  string
	sessions *catalog.Catalog
	roster   *vault.Roster
	moved    moves.Set
	// writer is nil in a dry run.
	writer *vault.Writer

	// mutex guards the rest.
	mutex    sync.Mutex
	arrivals []*arrival
	failures []error
	meta     fault.Meta
	// claimed has the ids that this import has given to a store.
	claimed map[string]bool
	done    int64
}

// Import gives the sessions of a bundle to their agents, once all of it has been read and checked.
// If some fail, the rest are still imported, and the result comes with the first error. A second try finishes the job.
func (k *Keeper) Import(ctx context.Context, in io.Reader, o ImportRequest) (result *Imported, _ error) {
	dirs, err := newDirectories(k.setup.Env, o)
	if err != nil {
		return nil, err
	}
	im := &importing{Keeper: k, dryRun: o.DryRun, dirs: dirs, claimed: map[string]bool{}}
	err = k.receive(ctx, o.DryRun, func(dir string) error {
		im.scratch = dir
		spool, err := os.OpenFile(filepath.Join(dir, "bundle"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		defer spool.Close()
		if im.bundle, err = bundle.Open(ctx, in, spool); err != nil {
			return err
		}
		result, err = im.run(memo.Batch(ctx))
		return err
	})
	if err != nil {
		return nil, Failure("import the bundle", err)
	}
	return result, firstOf(im.failures, len(result.Sessions), "imported")
}

// receive lends work an empty folder, which for a dry run is not in the data folder.
func (k *Keeper) receive(ctx context.Context, dryRun bool, work func(dir string) error) error {
	if !dryRun {
		return k.vault.Receive(ctx, vaultPatience, work)
	}
	dir := k.setup.TempPath("import")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

func (im *importing) run(ctx context.Context) (_ *Imported, err error) {
	if !im.dryRun {
		if err := im.finishSwaps(ctx); err != nil {
			return nil, err
		}
	}
	if im.moved, err = moves.Load(im.setup.Dirs.Data); err != nil {
		return nil, err
	}
	var owed map[wire.Identity]bool
	_, err = im.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		im.sessions = v.Catalog
		im.roster = v.Roster()
		im.dirs.view = v
		im.dirs.home = im.bundle.Home
		owed, err = im.newUsage(v)
		return cmp.Or(v.LabelsProblem, err)
	})
	if err != nil {
		return nil, err
	}
	if im.dryRun {
		err := im.takeAll(ctx)
		return im.report(len(owed)), err
	}
	err = im.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		im.writer = w
		return im.takeAll(ctx)
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(im.enterLabels(ctx), im.enterUsage(ctx, owed)); err != nil {
		return nil, err
	}
	err = im.confirm(ctx)
	return im.report(len(owed)), err
}

// takeAll takes new sessions on every core. Those that are here, and forks, which need their origins in place, follow in order.
func (im *importing) takeAll(ctx context.Context) error {
	im.arrivals = make([]*arrival, im.bundle.Len())
	waits := make([]bool, im.bundle.Len())
	group, inGroup := errgroup.WithContext(ctx)
	group.SetLimit(2 * mostWorkers) // much of the time goes to waiting for the disk
	for number := range waits {
		s, err := im.bundle.Session(number, im.setup.Env.Home)
		if err := cmp.Or(err, inGroup.Err()); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		hasOrigin := slices.ContainsFunc(s.Now.Sessions, func(m native.Member) bool { return m.Origin != nil })
		waits[number] = hasOrigin || im.sessions.Find(s.Identity) != nil || !im.claim(s.Identity)
		if !waits[number] {
			group.Go(func() error { return im.take(inGroup, number, s, true) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for number := range waits {
		if !waits[number] {
			continue
		}
		s, err := im.bundle.Session(number, im.setup.Env.Home)
		if err != nil {
			return err
		}
		if err := im.take(ctx, number, s, im.claim(s.Identity)); err != nil {
			return err
		}
	}
	return nil
}

// claim reports whether a session is the bundle's first with its id. A store has room for only one.
func (im *importing) claim(id wire.Identity) bool {
	im.mutex.Lock()
	defer im.mutex.Unlock()
	isFirst := !im.claimed[id.ID()]
	im.claimed[id.ID()] = true
	return isFirst
}

// take returns only a failure that the other sessions would meet too.
func (im *importing) take(ctx context.Context, number int, s *bundle.Session, isFirst bool) error {
	a := &arrival{identity: s.Identity, labels: labelsOf(s), kept: s.Kept}
	t := &taker{importing: im, arrival: a, session: s, isFirst: isFirst, dir: filepath.Join(im.scratch, strconv.Itoa(number))}
	defer os.RemoveAll(t.dir)
	err := cmp.Or(ctx.Err(), registry.Guard(func() error { return t.run(ctx) }))
	if ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) || sqlite.IsFull(err) {
		return cmp.Or(ctx.Err(), err)
	}
	im.mutex.Lock()
	defer im.mutex.Unlock()
	im.done++
	im.setup.Progress("importing", im.done, int64(len(im.arrivals)))
	if err != nil {
		im.failures = append(im.failures, Failure("import "+s.ID(), err))
		return nil
	}
	im.arrivals[number] = a
	return nil
}

func (im *importing) warn(w fault.Warning) {
	im.mutex.Lock()
	defer im.mutex.Unlock()
	if len(im.meta.Warnings) < fault.MaxWarnings {
		im.meta.Add(w)
	}
}

// confirm checks that each session is listed, and keeps those that were kept.
func (im *importing) confirm(ctx context.Context) error {
	var toKeep []wire.Identity
	misfiled := map[*catalog.Row]string{}
	meta, err := im.local.Look(ctx, source.Settled, func(v *source.View) error {
		toKeep = nil
		for _, a := range im.arrivals {
			if a == nil {
				continue
			}
			row := v.Catalog.Find(a.identity)
			if row == nil || row.Gone && a.Outcome == Placed {
				im.warn(fault.Warning{Agent: a.identity.Agent, Message: a.ID + " was imported, but is not listed as it was"})
				continue
			}
			a.ID = row.ID()
			for _, member := range row.Family() {
				// An old format can name the directory where no edit reaches, and a subagent's can be lost on the way.
				if a.Outcome == Placed && a.Cwd != "" && member.Cwd != a.Cwd && (member == row || member.Cwd == "") {
					misfiled[member] = a.Cwd
				}
			}
			if a.kept && !v.IsKept(row) {
				toKeep = append(toKeep, row.Top().Identity())
			}
		}
		return nil
	})
	im.meta.Add(meta.Warnings...)
	if err != nil {
		return err
	}
	if err := im.noteMoves(ctx, misfiled); err != nil || toKeep == nil {
		return err
	}
	c := &copier{Keeper: im.Keeper}
	err = im.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		families, err := im.familiesOf(ctx, w, toKeep...)
		if err != nil {
			return err
		}
		c.writer = w
		return c.run(ctx, families)
	})
	im.meta.Add(slices.Concat(c.failures, c.warnings)...)
	return err
}

func (im *importing) report(erased int) *Imported {
	result := &Imported{Sessions: []Arrival{}, Erased: erased, Meta: im.meta}
	missing := map[string]bool{}
	for _, a := range im.arrivals {
		if a == nil {
			continue
		}
		result.Sessions = append(result.Sessions, a.Arrival)
		if a.Outcome != Unchanged && a.Cwd != "" && !launch.IsDir(a.Cwd) {
			missing[a.Cwd] = true
		}
	}
	if len(missing) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(missing)))
		if len(missing) > 1 {
			first += fmt.Sprintf(" and %d more", len(missing)-1)
		}
		result.Meta.Warn("this machine has no directory " + first + "; put the project there, or say where it is with: skein move OLD NEW")
	}
	return result
}

package source

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/source/price"
)

// Local is the sessions in this machine's stores, and the kept copies of those that are gone.
type Local struct {
	// AfterRefresh follows each full refresh that may change things. It is how kept copies stay up to date.
	AfterRefresh func(context.Context) []fault.Warning

	setup     *setup.Setup
	viewer    Viewer
	file      indexFile
	refreshes refreshQueue
}

var _ Source = (*Local)(nil)

// NewLocal touches nothing yet.
func NewLocal(s *setup.Setup, prices *price.Table) *Local {
	l := &Local{setup: s}
	l.viewer = Viewer{Setup: s, Prices: prices, Scope: l.scope}
	l.file.dir = s.Dirs.Cache
	l.refreshes.turn = make(chan struct{}, 1)
	return l
}

// Close releases the index.
func (l *Local) Close() error { return l.file.close() }

// MayChange implements [Source].
func (l *Local) MayChange(action string) error { return l.setup.MayChange(action) }

// Look implements [Source].
func (l *Local) Look(ctx context.Context, freshness Freshness, fn func(*View) error) (meta fault.Meta, err error) {
	if freshness == Eager || freshness == Outline {
		return l.lookEagerly(ctx, freshness, fn)
	}
	return l.look(ctx, freshness, fn)
}

func (l *Local) look(ctx context.Context, freshness Freshness, fn func(*View) error) (meta fault.Meta, err error) {
	refreshed, err := l.refresh(ctx, freshness)
	if err != nil {
		return meta, err
	}
	tries := 0
	err = l.file.use(ctx, func(file *index.File) (err error) {
		tries++
		if tries > 1 { // the index is a new one
			if freshness == AsIs {
				freshness = Fresh
			}
			if refreshed, err = l.refresh(ctx, freshness); err != nil {
				return err
			}
		}
		meta, err = l.visit(ctx, file, refreshed, func(v *View) error {
			isEmptied := freshness != AsIs && !refreshed.Busy && v.Catalog.Snapshot.Building()
			if isEmptied && (tries == 1 || l.file.isReplaced(file)) {
				return index.ErrReplaced // since the refresh
			}
			return fn(v)
		})
		return err
	})
	return meta, err
}

// LookAt is Look for an answer that is about some agents only, whose stores alone are checked if it is an [Outline].
func (l *Local) LookAt(ctx context.Context, freshness Freshness, agents []string, fn func(*View) error) (fault.Meta, error) {
	if freshness != Outline || !l.IsBuilt(ctx) {
		return l.Look(ctx, freshness, fn)
	}
	refreshed, err := l.write(ctx, patience, func(r *refresh.Refresher) (refresh.Result, error) {
		return r.Run(ctx, refresh.Options{Agents: agents, Outline: true, Patience: patience})
	})
	if err != nil {
		return fault.Meta{}, err
	}
	return l.Look(ctx, AsIs, func(v *View) error {
		v.Meta.Add(l.metaOf(refreshed).Warnings...)
		v.Meta.Partial = v.Meta.Partial || refreshed.Busy
		v.lacksOnlyText = v.lacksOnlyText && !refreshed.Busy
		return fn(v)
	})
}

// IsBuilt reports whether the index has had every session, so that a refresh is quick.
func (l *Local) IsBuilt(ctx context.Context) (built bool) {
	_, err := l.Look(ctx, AsIs, func(v *View) error {
		built = !v.Catalog.Snapshot.Building()
		return nil
	})
	return built && err == nil
}

func (l *Local) lookEagerly(ctx context.Context, freshness Freshness, fn func(*View) error) (fault.Meta, error) {
	early, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	var seen atomic.Pointer[index.Snapshot]
	var earlyMeta fault.Meta
	var earlyErr error
	running.Go(func() {
		var file *index.File
		if file, earlyErr = l.file.open(early); earlyErr != nil {
			return
		}
		earlyMeta, earlyErr = l.visit(early, file, refresh.Result{}, func(v *View) error {
			seen.Store(v.Catalog.Snapshot)
			return fn(v)
		})
	})
	return l.look(ctx, freshness, func(v *View) error {
		isOutdated := func() bool {
			snapshot := seen.Load()
			return v.Refreshed.Busy || snapshot != nil && snapshot.Counters != v.Catalog.Snapshot.Counters
		}
		if isOutdated() {
			cancel()
		}
		running.Wait()
		if earlyErr != nil || isOutdated() {
			earlyErr = context.Canceled // whatever fn left is about to be replaced
			return fn(v)
		}
		v.Meta.Add(earlyMeta.Warnings...)
		if v.lacksOnlyText {
			v.Meta.Partial = earlyMeta.Partial
		}
		return nil
	})
}

func (l *Local) visit(ctx context.Context, file *index.File, refreshed refresh.Result, fn func(*View) error) (fault.Meta, error) {
	meta := l.metaOf(refreshed)
	reader, err := file.Read(ctx)
	if err != nil {
		return meta, err
	}
	defer reader.Close()
	snapshot, err := reader.Snapshot()
	if err != nil {
		return meta, err
	}
	meta.Partial = meta.Partial || snapshot.Unindexed || snapshot.Building()
	return l.viewer.Visit(ctx, reader, snapshot, meta, func(v *View) error {
		v.Refreshed = refreshed
		v.lacksOnlyText = snapshot.LacksText() && !meta.Partial
		v.Meta.Partial = meta.Partial || snapshot.LacksText()
		return fn(v)
	})
}

// scope accepts the entries under this client's roots. The index can also hold
// those of another shell's variables or another program's adapters.
func (l *Local) scope() func(*index.Entry) bool {
	type place struct{ agent, root string }
	known := map[place]bool{}
	for _, a := range l.setup.Agents {
		known[place{a.Name, ""}] = true
		for _, root := range a.Roots() {
			known[place{a.Name, root.Path}] = true
		}
	}
	return func(e *index.Entry) bool {
		return known[place{e.Agent, e.Root}] || (e.Kind == agent.KindProject || e.Gone) && known[place{e.Agent, ""}]
	}
}

// LookUp implements [Source]. If another process holds the index, or that lacks its text, the session is read into a throwaway one.
func (l *Local) LookUp(ctx context.Context, freshness Freshness, id string, fn func(*View, *catalog.Row) error) (fault.Meta, error) {
	visit := Resolving(id, fn)
	var only func(index.Source) bool
	meta, err := l.Look(ctx, freshness, func(v *View) error {
		only = nil
		if v.lacksOnlyText && v.hasTextOf(id) {
			v.NeedsNoText(Selection{})
		}
		if !v.Meta.Partial || freshness == AsIs && !v.Catalog.Snapshot.Building() && !v.Catalog.Snapshot.LacksText() {
			return visit(v)
		}
		only = v.sourcesOf(id)
		return nil
	})
	if err != nil || only == nil {
		return meta, err
	}
	scratch, err := index.InMemory(ctx)
	if err != nil {
		return meta, err
	}
	defer scratch.Close()
	refresher := l.refresher(scratch)
	refresher.Ledger = nil
	refreshed, err := refresher.Run(ctx, refresh.Options{Only: only})
	if err != nil {
		return meta, err
	}
	meta, err = l.visit(ctx, scratch, refreshed, visit)
	if errors.Is(err, fault.NotFound) {
		return l.Look(ctx, AsIs, visit)
	}
	return meta, err
}

// hasTextOf is true of an id that names no session, since nothing would come of reading.
func (v *View) hasTextOf(id string) bool {
	row, err := v.Resolve(id)
	return err != nil || !slices.ContainsFunc(row.Top().Family(), func(member *catalog.Row) bool { return member.Unfinished })
}

// sourcesOf picks what must be read to answer for id: the sessions it may mean and their relatives.
func (v *View) sourcesOf(id string) func(index.Source) bool {
	agents, native := v.Setup.SplitID(id)
	related := map[index.Source]bool{}
	for _, row := range v.Catalog.Resolve(agents, native) {
		for _, member := range append(row.Top().Family(), v.Catalog.Relative(row, row.ForkOf), v.Catalog.Relative(row, row.Origin)) {
			if member != nil {
				related[member.Source] = true
			}
		}
	}
	return func(s index.Source) bool { return related[s] || native != "" && strings.HasPrefix(s.RefID, native) }
}

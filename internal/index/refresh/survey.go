package refresh

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// kindKept is the [index.Source] kind of a session that is read from its kept copy.
const kindKept = "kept"

// job is one session to read.
type job struct {
	agent  *registry.Agent
	source index.Source
	ref    agent.Ref
	stamp  uint64
	old    *index.Entry
	// moved are the moves that may apply to it.
	moved moves.Set
	// version, if set, is the earlier version of a session that is read.
	version *native.Member
	// backlog, if set, takes the session's tool text.
	backlog *backlog
}

// plan is the difference between the stores and the index.
type plan struct {
	snapshot *index.Snapshot
	jobs     []*job
	gone     []*index.Entry
	// moved holds those of gone whose id another root of their profile now lists.
	moved    map[*index.Entry]bool
	warnings []Warning

	oldWitnesses func() map[string]uint64
	// witnesses are the new stamps of roots that were listed without an error.
	witnesses map[string]uint64
}

func (p *plan) isIdle() bool {
	return len(p.jobs)+len(p.gone)+len(p.snapshot.Chores) == 0 && !p.snapshot.Unindexed && !p.witnessesChanged()
}

func (p *plan) witnessesChanged() bool { return len(p.witnesses) > 0 }

func (p *plan) saveWitnesses(t *index.Tx) error {
	if !p.witnessesChanged() {
		return nil
	}
	if _, moved := p.witnesses[movesWitness]; moved {
		t.AddChore(choreMoves)
	}
	all := maps.Clone(p.oldWitnesses())
	maps.Copy(all, p.witnesses)
	return t.SetNote(witnessNote, all)
}

// survey lists the stores while the index loads, and compares the two.
func (r *Refresher) survey(ctx context.Context, o Options) (*plan, error) {
	before := past{
		snapshot:  sync.OnceValues(func() (*index.Snapshot, error) { return r.Index.Snapshot(ctx) }),
		witnesses: sync.OnceValue(func() map[string]uint64 { return r.loadWitnesses(ctx) }),
	}
	agents := slices.DeleteFunc(slices.Clone(r.Agents), func(a *registry.Agent) bool {
		return o.Agents != nil && !slices.Contains(o.Agents, a.Name)
	})
	listings := make([][]listing, len(agents))
	var listers sync.WaitGroup
	for i, a := range agents {
		listers.Go(func() { listings[i] = r.listAgent(ctx, a, before) })
	}
	snapshot, err := before.snapshot()
	listers.Wait()
	p := &plan{snapshot: snapshot, moved: map[*index.Entry]bool{}, oldWitnesses: before.witnesses, witnesses: map[string]uint64{}}
	if err != nil {
		return p, err
	}

	indexed := map[string][]*index.Entry{}
	for _, e := range snapshot.Entries {
		if !e.Erased && e.Kind != kindKept {
			indexed[e.Agent] = append(indexed[e.Agent], e)
		}
	}
	for i, a := range agents {
		if !p.compare(a, listings[i], indexed[a.Name], o.Only) {
			p.compare(a, r.listAgent(ctx, a, past{snapshot: before.snapshot}), indexed[a.Name], o.Only)
		}
	}
	if o.Only == nil {
		r.watchMoves(p)
	}
	slices.SortFunc(p.jobs, func(a, b *job) int { return b.ref.Modified.Compare(a.ref.Modified) })
	return p, ctx.Err()
}

// compare adds one agent's differences to the plan. It adds nothing and returns false if a
// session is gone while a root went unlisted, since that root may hold it too.
func (p *plan) compare(a *registry.Agent, listings []listing, indexed []*index.Entry, only func(index.Source) bool) bool {
	type name struct{ profile, id string }
	entries := unseenOf(indexed)
	type place struct{ kind, path string }
	listed := make(map[name]place, len(indexed))
	isListed := func(profile, id string) bool {
		_, is := listed[name{profile, id}]
		return is
	}
	var jobs []*job
	var warnings []Warning
	present := func(e *index.Entry) {
		if e.Problem != "" {
			warnings = append(warnings, Warning{Agent: a.Name, Path: e.Path, Message: e.Problem})
		}
	}
	for _, l := range listings {
		for i := 0; i < len(indexed) && (l.unchanged || l.errs != nil); i++ {
			e := indexed[i]
			if e.Root == l.root.Path && e.Kind == l.root.Kind && !isListed(e.Profile, e.RefID) && (l.unchanged || l.spares(e)) {
				listed[name{e.Profile, e.RefID}] = place{e.Kind, e.Path}
				entries.take(e.Source)
				present(e)
			}
		}
		for _, err := range l.errs {
			warnings = append(warnings, warningOf(a.Name, l.root.Path, err))
		}
		for _, ref := range l.refs {
			source := index.Source{Agent: a.Name, Root: l.root.Path, Kind: l.root.Kind, RefID: ref.ID}
			// Of two layouts the first has the session. Of two files in one, only reading both tells which is in use.
			if first, taken := listed[name{l.root.Profile, ref.ID}]; taken {
				source = source.Twin(ref.Path)
				sameLayout := first.kind == l.root.Kind && filepath.Ext(first.path) == filepath.Ext(ref.Path)
				if !sameLayout || first.path == ref.Path || isListed(l.root.Profile, source.RefID) {
					continue
				}
			}
			listed[name{l.root.Profile, source.RefID}] = place{l.root.Kind, ref.Path}
			stamp := wire.Mix(ref.Stamp, uint64(a.Version))
			old := entries.take(source)
			if old != nil && old.Stamp == stamp && !old.Unfinished && old.Path == ref.Path {
				present(old)
			} else if only == nil || only(source) {
				ref.Root = l.root
				jobs = append(jobs, &job{agent: a, source: source, ref: ref, stamp: stamp, old: old})
			}
		}
	}

	var gone []*index.Entry
	for _, e := range entries.left {
		if e == nil {
			continue
		}
		inScope := slices.ContainsFunc(listings, func(l listing) bool { return l.root.Path == e.Root })
		// A root that only another shell's variables name is left alone while its files exist.
		if only != nil || !inScope && disk.Exists(e.Path) {
			continue
		}
		if err := unmounted(e.Path); err != nil {
			if w := warningOf(a.Name, e.Root, err); inScope && !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
			continue
		}
		gone = append(gone, e)
		p.moved[e] = inScope && isListed(e.Profile, e.ListedID())
	}
	if len(gone) > 0 && slices.ContainsFunc(listings, func(l listing) bool { return l.unchanged }) {
		return false
	}
	for _, l := range listings {
		if key := witnessKey(a.Name, l.root); l.witness != 0 && l.errs == nil && only == nil && p.oldWitnesses()[key] != l.witness {
			p.witnesses[key] = l.witness
		}
	}
	p.jobs = append(p.jobs, jobs...)
	p.gone = append(p.gone, gone...)
	p.warnings = append(p.warnings, warnings...)
	return true
}

// unseen holds the entries that no listing has named yet. Every command fills and
// empties it, so it goes by the id alone, which is much less to hash than a whole source.
type unseen struct {
	left []*index.Entry
	// first and next chain the entries that have one id. They count from 1.
	first map[string]int32
	next  []int32
}

func unseenOf(entries []*index.Entry) unseen {
	u := unseen{slices.Clone(entries), make(map[string]int32, len(entries)), make([]int32, len(entries))}
	for i, e := range entries {
		u.next[i] = u.first[e.RefID]
		u.first[e.RefID] = int32(i + 1)
	}
	return u
}

// take removes the entry of a source and returns it, or nil.
func (u unseen) take(source index.Source) *index.Entry {
	for n := u.first[source.RefID]; n > 0; n = u.next[n-1] {
		if e := u.left[n-1]; e != nil && e.Source == source {
			u.left[n-1] = nil
			return e
		}
	}
	return nil
}

// spares reports whether an error may be why the listing lacks e.
func (l listing) spares(e *index.Entry) bool {
	return slices.ContainsFunc(l.errs, func(err error) bool {
		failed, ok := errors.AsType[*fs.PathError](err)
		return !ok || project.Within(e.Path, failed.Path)
	}) && !slices.ContainsFunc(l.refs, func(ref agent.Ref) bool { return ref.ID == e.ListedID() })
}

package refresh

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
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
	// isOutline has no text stored.
	isOutline bool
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

	// backlog is made by a large reading, and lasts until the plan is closed.
	backlog *backlog
}

func (p *plan) close() { p.backlog.close() }

func (p *plan) isIdle(o Options) bool {
	isDue := func(chore string) bool { return chore != index.ChoreText || !o.Outline }
	return len(p.jobs)+len(p.gone) == 0 && !slices.ContainsFunc(p.snapshot.Chores, isDue) && !p.snapshot.Unindexed && !p.witnessesChanged()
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
	before.listed = sync.OnceValue(func() map[string][]*index.Entry { return listedByAgent(before.snapshot) })
	agents := slices.DeleteFunc(slices.Clone(r.Agents), func(a *registry.Agent) bool {
		return o.Agents != nil && !slices.Contains(o.Agents, a.Name)
	})
	differences := make([]difference, len(agents))
	var listers sync.WaitGroup
	for i, a := range agents {
		listers.Go(func() { differences[i] = r.surveyAgent(ctx, a, before, o) })
	}
	snapshot, err := before.snapshot()
	listers.Wait()
	p := &plan{snapshot: snapshot, moved: map[*index.Entry]bool{}, oldWitnesses: before.witnesses, witnesses: map[string]uint64{}}
	if err != nil {
		return p, err
	}
	for _, d := range differences {
		p.jobs = append(p.jobs, d.jobs...)
		p.gone = append(p.gone, d.gone...)
		p.warnings = append(p.warnings, d.warnings...)
		maps.Copy(p.moved, d.moved)
		maps.Copy(p.witnesses, d.witnesses)
	}
	if o.Only == nil {
		r.watchMoves(p)
	}
	slices.SortFunc(p.jobs, func(a, b *job) int { return b.ref.Modified.Compare(a.ref.Modified) })
	return p, ctx.Err()
}

// listedByAgent returns the entries that came from a store.
func listedByAgent(snapshot func() (*index.Snapshot, error)) map[string][]*index.Entry {
	s, err := snapshot()
	if err != nil {
		return nil // the survey fails with it
	}
	byAgent := map[string][]*index.Entry{}
	for _, e := range s.Entries {
		if !e.Erased && e.Kind != kindKept {
			byAgent[e.Agent] = append(byAgent[e.Agent], e)
		}
	}
	return byAgent
}

func (r *Refresher) surveyAgent(ctx context.Context, a *registry.Agent, before past, o Options) difference {
	listings := r.listAgent(ctx, a, before)
	indexed := before.listed()[a.Name]
	d := compare(a, listings, indexed, o)
	// A root that went unlisted may hold a session that seems gone, or one that lacks its text.
	needsText := !o.Outline && slices.ContainsFunc(indexed, func(e *index.Entry) bool { return e.Unfinished })
	if (len(d.gone) > 0 || needsText) && slices.ContainsFunc(listings, func(l listing) bool { return l.unchanged }) {
		listings = r.listAgent(ctx, a, past{snapshot: before.snapshot})
		d = compare(a, listings, indexed, o)
	}
	for _, l := range listings {
		if key := witnessKey(a.Name, l.root); l.witness != 0 && l.errs == nil && o.Only == nil && before.witnesses()[key] != l.witness {
			d.witnesses[key] = l.witness
		}
	}
	return d
}

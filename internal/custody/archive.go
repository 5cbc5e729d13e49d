package custody

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
)

// ArchiveRequest names sessions, or chooses the old ones of a selection.
type ArchiveRequest struct {
	IDs       []string
	Selection source.Selection
	OlderThan time.Duration
}

// Archived says what left the stores. Freed is Bytes less what the kept copies grew by.
type Archived struct {
	Deleted
	Freed int64
}

// PlanArchive says what taking sessions out of their stores would do, and changes nothing.
// One that is named and cannot go is an error; one that was chosen by its age is spared.
func (k *Keeper) PlanArchive(ctx context.Context, o ArchiveRequest) (*Plan, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	trash, _ := k.vault.Trash() // an entry that cannot be read cannot be finished either
	var a *archiving
	meta, err := k.local.Look(ctx, source.Settled, func(v *source.View) error {
		a = &archiving{planner: newPlanner(v, trash, false), ArchiveRequest: o, plan: newPlan(fault.Meta{})}
		a.sparesKept = true
		return a.choose()
	})
	if err != nil {
		return nil, err
	}
	a.plan.Meta = meta
	ctx = memo.Batch(ctx)
	for _, r := range a.removals {
		if err := a.admit(r.Session.ID, k.prepareArchive(ctx, a.plan, r)); err != nil {
			return nil, err
		}
	}
	return a.plan, ctx.Err()
}

func (o ArchiveRequest) check() error {
	switch {
	case len(o.IDs) > 0 && (o.OlderThan != 0 || o.Selection.Query != ""):
		return fault.Invalid("archive takes either ids, or an age and a query")
	case len(o.IDs) > 0:
		return nil
	case o.OlderThan < time.Hour:
		return fault.New(fault.InvalidArgument, "archive needs ids, or an age of at least an hour", "Give one such as 90d, 6mo or 1y.")
	}
	return source.RefuseMistyped(o.Selection.Query)
}

// archiving is a plan in the making.
type archiving struct {
	*planner
	ArchiveRequest
	plan     *Plan
	removals []*removal
}

// admit spares a session for a problem, or fails if it was asked for by name.
func (a *archiving) admit(id string, problem error) error {
	if problem == nil || len(a.IDs) > 0 {
		return Failure("archive "+id, problem)
	}
	a.plan.Spared = append(a.plan.Spared, Spared{id, problem.Error()})
	return nil
}

func (a *archiving) choose() error {
	tops, err := a.candidates()
	if err != nil {
		return err
	}
	// Forks go first, since they are read with their origins, and hold them back if they stay.
	slices.SortStableFunc(tops, func(x, y *catalog.Row) int { return forkDepth(a.Catalog, y) - forkDepth(a.Catalog, x) })
	leaving := map[*catalog.Row]bool{}
	for _, top := range tops {
		if len(InStore(top)) == 0 && a.unfinished[top.Identity()] == nil {
			if len(a.IDs) > 0 {
				a.plan.Spared = append(a.plan.Spared, Spared{top.ID(), "already out of its agent's store"})
			}
			continue
		}
		r, problem := a.archivalOf(top, leaving)
		if err := a.admit(top.ID(), problem); err != nil {
			return err
		}
		if problem == nil {
			leaving[top] = true
			a.removals = append(a.removals, r)
		}
	}
	return nil
}

func (a *archiving) candidates() (tops []*catalog.Row, _ error) {
	for _, id := range a.IDs {
		row, err := a.Resolve(id)
		if err != nil {
			return nil, err
		}
		if row.Above != nil || row.IsVersion() {
			return nil, fault.New(fault.UnsupportedOperation, row.ID()+" is part of another session, and is archived with it",
				"Run: skein archive "+row.Top().ID())
		}
		if !slices.Contains(tops, row) {
			tops = append(tops, row)
		}
	}
	if len(a.IDs) > 0 {
		return tops, nil
	}
	cutoff := index.Millis(a.Now.Add(-a.OlderThan))
	isRecent := func(row *catalog.Row) bool { return row.Updated > cutoff || mayBeNewer(a.View, row, cutoff) }
	rows, err := a.Matching(a.Selection)
	return slices.DeleteFunc(rows, func(row *catalog.Row) bool { return row.Above != nil || slices.ContainsFunc(row.Family(), isRecent) }), err
}

// forkDepth counts the sessions that one descends from.
func forkDepth(c *catalog.Catalog, row *catalog.Row) (depth int) {
	const deepest = 64 // damaged data can make a circle
	for row = c.Relative(row, row.ForkOf); row != nil && depth < deepest; row = c.Relative(row, row.ForkOf) {
		depth++
	}
	return depth
}

func (a *archiving) archivalOf(top *catalog.Row, leaving map[*catalog.Row]bool) (*removal, error) {
	r, err := a.removalOf(top)
	if err != nil {
		return nil, err
	}
	if r.target == trashed && !r.entry.StillKept {
		return nil, fault.New(fault.UnsupportedOperation, "its delete was interrupted", "First run: skein restore "+top.ID())
	}
	for _, row := range catalog.WithVersions(top.Family()) {
		if row.IsVersion() && !row.Gone {
			return nil, fault.New(fault.UnsupportedOperation, "a second file with its id has messages that could no longer be found: "+row.Path,
				"Save them with skein export "+present.ShellWord(row.ID())+", remove that file, and try again.")
		}
	}
	for _, fork := range dependents(a.View, top) {
		if fork.Gone || fork.Top() == top {
			continue
		}
		if !leaving[fork.Top()] {
			return nil, fault.New(fault.UnsupportedOperation, "needed by a fork that stays", "Archive it together with "+fork.Top().ID())
		}
		r.after = append(r.after, fork.Top().ID())
	}
	r.entry.StillKept = true
	return r, nil
}

func (k *Keeper) prepareArchive(ctx context.Context, plan *Plan, r *removal) error {
	if err := k.prepare(ctx, r); err != nil {
		return err
	}
	if !r.Restorable {
		return fault.New(fault.UnsupportedOperation, "its agent could not take it back", "To be rid of it, use: skein delete")
	}
	for i, note := range r.Notes {
		if note == secretsNote {
			r.Notes[i] = "Lines that may hold credentials are not kept."
		}
	}
	if r.surveyed != nil && len(r.surveyed.Databases) > 0 && len(r.surveyed.Files) == 0 {
		r.Notes = append(r.Notes, "The agent's database uses the room again, but its file does not shrink.")
	}
	plan.add(r)
	return nil
}

// Archive carries out a plan of [Keeper.PlanArchive]. One session is kept and removed before the next is
// begun, so a disk that is nearly full needs room for only one. It goes on past a failure, as a delete does.
func (k *Keeper) Archive(ctx context.Context, plan *Plan) (*Archived, error) {
	plan, err := k.beginAnew(ctx, plan)
	if err != nil {
		return nil, err
	}
	before := k.vault.KeptBytes()
	left := map[string]bool{}
	done, err := k.carryOut(ctx, plan, archiveWords, func(ctx context.Context, w *vault.Writer, r *removal) error {
		if at := slices.IndexFunc(r.after, func(fork string) bool { return !left[fork] }); at >= 0 {
			return errors.New("the fork " + r.after[at] + " needs it, and has stayed")
		}
		err := k.archive(ctx, w, r)
		left[r.Session.ID] = err == nil
		return err
	})
	if done == nil {
		return nil, err
	}
	return &Archived{*done, max(0, done.Bytes-max(0, k.vault.KeptBytes()-before))}, err
}

// beginAnew puts back the sessions whose archiving was interrupted, and plans them again.
// A refresh since then has kept only what was left of them in the store.
func (k *Keeper) beginAnew(ctx context.Context, plan *Plan) (*Plan, error) {
	anew := newPlan(plan.Meta)
	for _, r := range plan.removals {
		if r.target != trashed {
			anew.add(r)
			continue
		}
		if _, _, err := k.restoreTrashed(ctx, r.entry, func(native.Member) bool { return true }); err != nil {
			return nil, Failure("archive "+r.Session.ID, err)
		}
		again, err := k.PlanArchive(ctx, ArchiveRequest{IDs: []string{r.Session.ID}})
		if err != nil {
			return nil, err
		}
		for _, r := range again.removals {
			anew.add(r)
		}
	}
	return anew, nil
}

// archive is a delete whose trash entry is dropped, since the kept copy has just been read back and holds each of its parts.
func (k *Keeper) archive(ctx context.Context, w *vault.Writer, r *removal) error {
	if err := k.keepNow(ctx, w, r.top); err != nil {
		return err
	}
	if err := w.Holds(vault.KeyOf(r.entry.Sessions[0]), r.surveyed); err != nil {
		return err
	}
	if err := k.remove(ctx, w, r); err != nil {
		return err
	}
	return w.Drop(r.entry)
}

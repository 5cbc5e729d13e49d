package custody

import (
	"context"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/source"
)

// PruneRequest chooses old sessions.
type PruneRequest struct {
	Selection source.Selection
	OlderThan time.Duration
	Purge     bool
}

// Spared is a session that a prune leaves alone.
type Spared struct {
	ID     string
	Reason string
}

// PlanPrune is [Keeper.PlanDelete] for old sessions. It spares those that are starred, running,
// needed by a fork or impossible to delete, and kept ones unless the query has is:kept.
func (k *Keeper) PlanPrune(ctx context.Context, o PruneRequest) (*Plan, error) {
	if o.OlderThan < time.Hour {
		return nil, fault.New(fault.InvalidArgument, "prune needs an age of at least an hour",
			"Give one such as 90d, 6mo or 1y.")
	}
	if err := source.RefuseMistyped(o.Selection.Query); err != nil {
		return nil, err
	}
	trash, _ := k.vault.Trash() // an entry that cannot be read cannot be finished either
	var removals []*removal
	var plan *Plan
	meta, err := k.local.Look(ctx, source.Settled, func(v *source.View) error {
		plan = newPlan(fault.Meta{})
		removals = nil
		planner := newPlanner(v, trash, o.Purge)
		rows, err := prunable(v, o, plan)
		for _, row := range rows {
			if r, err := planner.removalOf(row); err != nil {
				plan.Spared = append(plan.Spared, Spared{row.ID(), err.Error()})
			} else {
				removals = append(removals, r)
			}
		}
		removals = append(removals, interrupted(v, trash)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	plan.Meta = meta
	ctx = memo.Batch(ctx)
	for _, r := range removals {
		if err := k.prepare(ctx, r); err != nil {
			plan.Spared = append(plan.Spared, Spared{r.Session.ID, err.Error()})
		} else {
			plan.add(r)
		}
	}
	return plan, ctx.Err()
}

// interrupted returns the deletes that got so far that no query finds their sessions.
func interrupted(v *source.View, trash []*vault.Entry) (removals []*removal) {
	for _, e := range trash {
		if e.Unfinished && v.Catalog.Find(e.Sessions[0]) == nil {
			removals = append(removals, trashedRemoval(e, false))
		}
	}
	return removals
}

// mayBeNewer reports whether a session only seems old, because its latest records were not understood.
func mayBeNewer(v *source.View, row *catalog.Row, cutoff int64) bool {
	return !row.Gone && slices.ContainsFunc(row.Entries(), func(e *index.Entry) bool {
		if e.Erased {
			return false
		}
		detail, err := v.Records.Detail(e.Key)
		if err != nil || e.Problem != "" {
			return true
		}
		return (e.Damaged || len(detail.Unknown) > 0) && index.Millis(detail.Ref.Modified) > cutoff
	})
}

func prunable(v *source.View, o PruneRequest, plan *Plan) ([]*catalog.Row, error) {
	if v.LabelsProblem != nil {
		return nil, Failure("tell which sessions are starred", v.LabelsProblem)
	}
	rows, err := v.Matching(o.Selection)
	cutoff := index.Millis(v.Now.Add(-o.OlderThan))
	takesKept := query.Parse(o.Selection.Query, false).Asks("is", "kept")
	doomed := map[*catalog.Row]bool{}
	for _, top := range rows {
		anyMember := func(test func(*catalog.Row) bool) bool { return slices.ContainsFunc(top.Family(), test) }
		switch {
		case top.Above != nil || anyMember(func(row *catalog.Row) bool { return row.Updated > cutoff }):
		case anyMember(func(row *catalog.Row) bool { return v.Label(row).Starred }):
			plan.Spared = append(plan.Spared, Spared{top.ID(), "starred"})
		case refuseLive(v, top) != nil:
			plan.Spared = append(plan.Spared, Spared{top.ID(), "running"})
		case anyMember(func(row *catalog.Row) bool { return mayBeNewer(v, row, cutoff) }):
			plan.Spared = append(plan.Spared, Spared{top.ID(), "written to lately, in a form that skein cannot read"})
		case v.IsKept(top) && !takesKept:
			plan.Spared = append(plan.Spared, Spared{top.ID(), "kept; add is:kept to the query to prune kept sessions"})
		default:
			doomed[top] = true
		}
	}
	// Sparing a fork spares its origin, which may be a fork too.
	for again := true; again; {
		again = false
		for _, top := range rows {
			if doomed[top] && slices.ContainsFunc(dependents(v, top), func(fork *catalog.Row) bool { return !doomed[fork.Top()] }) {
				doomed[top] = false
				again = true
				plan.Spared = append(plan.Spared, Spared{top.ID(), "needed by a fork"})
			}
		}
	}
	return slices.DeleteFunc(rows, func(row *catalog.Row) bool { return !doomed[row] }), err
}

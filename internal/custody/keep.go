package custody

import (
	"context"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
)

// Keep makes a compressed copy of a session and its subagents, which every refresh brings up
// to date and which stands in for them if their agent erases them. With on false it removes the copy.
func (k *Keeper) Keep(ctx context.Context, id string, on bool) (info source.Info, meta fault.Meta, err error) {
	var asked, top *catalog.Row
	var wasKept bool
	_, err = k.local.LookUp(ctx, source.Settled, id, func(v *source.View, row *catalog.Row) error {
		asked = row
		top = row.Top()
		if on {
			return nil
		}
		wasKept = slices.ContainsFunc(top.Family(), v.IsKept)
		return mayUnkeep(v, top)
	})
	if err != nil {
		return info, meta, err
	}
	c := &copier{Keeper: k, occasion: byName}
	err = k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		if !on && !wasKept {
			return unkeep(ctx, w, top, nil)
		}
		families, err := k.familiesOf(ctx, w, top.Identity())
		if err != nil {
			return err
		}
		if !on {
			return unkeep(ctx, w, top, families)
		}
		c.writer = w
		return c.run(ctx, families)
	})
	if err != nil {
		return info, meta, Failure("keep "+asked.ID(), err)
	}
	info, meta, err = k.Info(ctx, asked.Session())
	meta.Add(c.warnings...)
	if on && k.vault.Roster().Has(top.Identity()) {
		if damage := k.vault.Verify(vault.KeyOf(top.Identity())); damage != nil {
			meta.Add(k.describeDamage(ctx, damage))
		}
	}
	return info, meta, err
}

func mayUnkeep(v *source.View, top *catalog.Row) error {
	refuse := func(why, suggestion string) error {
		return fault.New(fault.UnsupportedOperation, top.ID()+why, suggestion)
	}
	for _, row := range top.Family() {
		switch {
		case row.Gone:
			return onlyCopy(top.ID(), row.ID())
		case v.Label(row).Starred:
			return refuse(" is starred, and starred sessions are always kept", "First run: skein star --off "+row.ID())
		case v.Labels.KeepAll:
			return refuse(" is kept because all sessions are", "First run: skein keep --all --off")
		}
	}
	for _, fork := range dependents(v, top) {
		if v.IsKept(fork) {
			return refuse(" has the early history of the kept fork "+fork.ID(), "First run: skein keep --off "+fork.ID())
		}
	}
	return nil
}

func onlyCopy(id, gone string) error {
	suggestion := "To be rid of it, run: skein delete " + id
	if gone != id {
		suggestion = "Give that part back with skein restore, or drop it with: skein delete --purge " + gone
	}
	return fault.New(fault.UnsupportedOperation, id+" is gone from its agent, wholly or in part, so this is its only copy", suggestion)
}

// unkeep removes a copy once it has just been seen to hold no message that the store lacks.
// It brings the copy up to date first, since that is what compares the two.
func unkeep(ctx context.Context, w *vault.Writer, top *catalog.Row, families []Family) error {
	members := identitiesOf(top.Family())
	if len(families) == 0 {
		return w.Unkeep(members...)
	}
	f := families[0]
	kept, err := f.keep(ctx, w, true)
	if err != nil {
		return err
	}
	h := w.History(vault.KeyOf(f.top))
	if h.Problem != nil {
		return h.Problem
	}
	if len(h.Versions()) > 0 {
		return fault.New(fault.UnsupportedOperation, top.ID()+" has lost messages, and its kept copy is all that has them",
			"List those versions with skein keep --list "+top.ID()+", and drop each with: skein delete --purge VERSION")
	}
	if len(h.States) > len(f.Sources) || kept.CarriesMain {
		return onlyCopy(top.ID(), top.ID())
	}
	return w.Unkeep(members...)
}

// Status says what is kept and what is in danger.
type Status struct {
	All            bool
	Sessions, Gone int
	Bytes          int64
	AtRisk         []Expiry
	// VerifiedAt is a time since which every copy has been read back, and Damaged counts those that could not be mended.
	VerifiedAt *time.Time
	Damaged    int
	Meta       fault.Meta
}

// Status reports on the kept copies.
func (k *Keeper) Status(ctx context.Context, freshness source.Freshness) (Status, error) {
	var status Status
	meta, err := k.local.Look(ctx, freshness, func(v *source.View) error {
		status = statusOf(v)
		return nil
	})
	status.Bytes = k.vault.KeptBytes()
	status.VerifiedAt, status.Damaged = k.LastVerified()
	status.Meta = meta
	return status, err
}

func statusOf(v *source.View) Status {
	status := Status{All: v.Labels.KeepAll}
	for _, row := range v.Catalog.Rows {
		if row.Above != nil || !v.IsKept(row) {
			continue
		}
		status.Sessions++
		if row.Gone {
			status.Gone++
		}
	}
	for _, a := range v.Setup.Agents {
		if expiry := ExpiryOf(v, a); expiry != nil {
			status.AtRisk = append(status.AtRisk, *expiry)
		}
	}
	return status
}

// KeepAll keeps every session from now on, and reads every copy back, or stops adding new ones.
func (k *Keeper) KeepAll(ctx context.Context, on bool) (Status, error) {
	if err := labels.Update(ctx, k.setup.Dirs.Data, func(s *labels.Set) { s.KeepAll = on }); err != nil {
		return Status{}, Failure("keep sessions", err)
	}
	if !on {
		return k.Status(ctx, source.Fresh)
	}
	check, err := k.verify(ctx, source.Settled, false)
	if err != nil {
		return Status{}, err
	}
	status, err := k.Status(ctx, source.AsIs)
	status.Meta.Add(slices.Concat(check.Problems, check.Meta.Warnings)...)
	return status, err
}

package custody

import (
	"context"
	"errors"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// Replace moves the session here, if any, to the trash and has write put another in its place. If that fails, it is given back.
// Its kept copy stays, and so keeps as a version whatever the other lacks.
func (k *Keeper) Replace(ctx context.Context, here *catalog.Row, write func(*vault.Writer) error) error {
	if here == nil {
		return k.vault.Locked(ctx, vaultPatience, write)
	}
	if _, err := k.local.Look(ctx, source.Settled, func(*source.View) error { return nil }); err != nil {
		return err
	}
	return k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		r, err := k.planSwap(ctx, here, k.unfinished())
		if err != nil {
			return err
		}
		return k.swap(ctx, w, r, func() error { return write(w) })
	})
}

// unfinished returns the deletes that were interrupted.
func (k *Keeper) unfinished() []*vault.Entry {
	trash, _ := k.vault.Trash() // an entry that cannot be read cannot be finished either
	return slices.DeleteFunc(trash, func(e *vault.Entry) bool { return !e.Unfinished })
}

// planSwap surveys a session that is to be replaced. It must still be as here describes it.
func (k *Keeper) planSwap(ctx context.Context, here *catalog.Row, unfinished []*vault.Entry) (r *removal, _ error) {
	err := k.lookAgain(ctx, func(v *source.View) (err error) {
		row := v.Catalog.Find(here.Identity())
		if row == nil || row.Digest != here.Digest {
			return native.ErrChanged
		}
		p := newPlanner(v, unfinished, false)
		p.sparesKept = true
		if r, err = p.removalOf(row); err != nil {
			return err
		}
		if len(r.Sources) == 0 {
			return native.ErrChanged
		}
		r.entry.StillKept = v.IsKept(row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.entry.AwaitsSuccessor = true
	if err := k.prepare(ctx, r); err != nil {
		return nil, err
	}
	if !r.Restorable {
		return nil, &agent.Unsupported{Reason: "the session on this machine could not be restored from the trash"}
	}
	return r, nil
}

// swap carries out a plan of planSwap. Until write has ended, the trash entry is marked, and does not expire.
func (k *Keeper) swap(ctx context.Context, w *vault.Writer, r *removal, write func() error) error {
	if r.entry.StillKept {
		if err := k.keepNow(ctx, w, r.top); err != nil {
			return err
		}
	}
	if err := k.remove(ctx, w, r); err != nil {
		return err
	}
	if err := write(); err != nil {
		return errors.Join(err, k.giveBack(context.WithoutCancel(ctx), w, r.entry))
	}
	return w.Succeed(r.entry)
}

// giveBack undoes the first half of a swap. The entry goes only if each of its parts is back.
func (k *Keeper) giveBack(ctx context.Context, w *vault.Writer, e *vault.Entry) error {
	stored, err := e.Copy()
	if err != nil || stored == nil {
		return errors.Join(err, w.Succeed(e))
	}
	differs := false
	skipped, err := k.putBack(ctx, stored, func(native.Member) bool {
		differs = true
		return true
	})
	if err != nil {
		return err
	}
	if !differs && len(skipped) == 0 {
		return w.Drop(e)
	}
	if e.Unfinished {
		if err := w.Abandon(e); err != nil {
			return err
		}
	}
	return w.Succeed(e)
}

// finishSwaps gives back the sessions that a killed command took and did not replace.
func (k *Keeper) finishSwaps(ctx context.Context) error {
	trash, _ := k.vault.Trash() // an entry that cannot be read never expires
	if !slices.ContainsFunc(trash, func(e *vault.Entry) bool { return e.AwaitsSuccessor }) {
		return nil
	}
	return k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error { return k.undoSwaps(ctx, w) })
}

func (k *Keeper) undoSwaps(ctx context.Context, w *vault.Writer) error {
	trash, _ := w.Trash() // an entry that cannot be read never expires
	seen := map[wire.Identity]bool{}
	for _, e := range trash {
		top := e.Sessions[0]
		deletedSince := seen[top]
		seen[top] = true
		if !e.AwaitsSuccessor {
			continue
		}
		var replaced bool
		_, err := k.local.Look(ctx, source.Settled, func(v *source.View) error {
			row := v.Catalog.Find(top)
			replaced = !e.Unfinished && row != nil && !row.Gone
			return nil
		})
		switch {
		case err != nil:
		case replaced || deletedSince:
			err = w.Succeed(e)
		default:
			err = k.giveBack(ctx, w, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

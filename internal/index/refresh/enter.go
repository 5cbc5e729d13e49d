package refresh

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// EnterErased counts the calls of sessions that were erased on another machine. each passes them to enter, one at a time.
// They go into the ledger, from which the next refresh takes them as a new index would.
func (r *Refresher) EnterErased(
	ctx context.Context, patience time.Duration, each func(enter func(ledger.Account, []wire.BillPage) error) error,
) error {
	return r.Locked(ctx, patience, func() error {
		// This comes first, so that no kill leaves the ledger with records that the index will never ask for.
		err := r.Index.Update(ctx, func(t *index.Tx) error {
			state, err := loadLedgerState(&t.Reader)
			if err != nil {
				return err
			}
			state.Imported = false
			t.AddChore(choreLedger)
			return t.SetNote(ledgerNote, state)
		})
		if err != nil {
			return err
		}
		var entered []wire.Identity
		err = r.Ledger.Update(ctx, func(b ledger.Book) error {
			return each(func(a ledger.Account, pages []wire.BillPage) error {
				entered = append(entered, a.Identity)
				if err := b.Forget(a.Identity); err != nil {
					return err
				}
				return b.Record(a, pages)
			})
		})
		if err != nil {
			return err
		}
		return r.dropErased(ctx, entered)
	})
}

// dropErased removes the entries that the ledger now has fuller records of.
func (r *Refresher) dropErased(ctx context.Context, ids []wire.Identity) error {
	outdated := map[wire.Identity]bool{}
	for _, id := range ids {
		outdated[id] = true
	}
	return r.Index.Update(ctx, func(t *index.Tx) error {
		entries, err := t.Entries()
		if err != nil {
			return err
		}
		for key, e := range entries {
			if !e.Erased || !outdated[e.Identity()] {
				continue
			}
			if err := t.Remove(key); err != nil {
				return err
			}
		}
		return nil
	})
}

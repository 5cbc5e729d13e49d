package refresh

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// Chores that a commit leaves for [Refresher.settle].
const (
	choreLedger = "ledger"
	choreShared = "copies:" // followed by an agent's name; the word is stored in indexes
)

const ledgerNote = "ledger"

// ledgerState is how far the ledger has been brought up to date with this index.
type ledgerState struct {
	// Imported reports that sessions known only to the ledger were added to the index.
	Imported bool
	// Generation is the last that was recorded.
	Generation int64
	// Stale are identities that turned out to be earlier readings of another session.
	Stale []wire.Identity
}

func loadLedgerState(reader *index.Reader) (state ledgerState, err error) {
	note, err := reader.Note(ledgerNote)
	if err != nil || note == nil {
		return state, err
	}
	err = json.Unmarshal(note, &state)
	return state, err
}

// retire removes a session whose source is gone. Its token counts stay, unless it only moved.
func retire(t *index.Tx, e *index.Entry, moved bool) error {
	if hasAccount(e) && !moved {
		if err := closeAccount(t, e); err != nil {
			return err
		}
	}
	if err := journalGone(t, e); err != nil {
		return err
	}
	return t.Remove(e.Key)
}

func hasAccount(e *index.Entry) bool { return e.Tallies != "" || e.Shares }

// replaceAccount deals with the bills of an entry that now reads as another session.
// Either the agent gave the id to a new one, or a fuller reading dated this one differently.
func replaceAccount(t *index.Tx, old, now *index.Entry) error {
	if old.Created != 0 && now.Created > old.Updated {
		return closeAccount(t, old)
	}
	return strike(t, old)
}

// strike takes out of the ledger entries that were only earlier readings, unless their sessions are still listed.
func strike(t *index.Tx, entries ...*index.Entry) error {
	entries = slices.DeleteFunc(entries, func(e *index.Entry) bool { return !hasAccount(e) })
	if len(entries) == 0 {
		return nil
	}
	state, err := loadLedgerState(&t.Reader)
	if err != nil {
		return err
	}
	t.AddChore(choreLedger)
	for _, e := range entries {
		t.AddChore(choreShared + e.Agent)
		state.Stale = append(state.Stale, e.Identity())
	}
	return t.SetNote(ledgerNote, state)
}

// closeAccount moves the bills of an entry that is about to be replaced or removed to an erased entry of their own.
func closeAccount(t *index.Tx, e *index.Entry) error {
	t.AddChore(choreLedger)
	t.AddChore(choreShared + e.Agent)
	pages, err := t.BillPages(e.Key, 0, 0)
	if err != nil {
		return err
	}
	rest := erasedEntry(accountOf(e))
	rest.Source = e.Source
	rest.Shares = e.Shares
	rest.Tallies = e.Tallies
	return t.Put(index.Write{Entry: rest, Bills: pages})
}

// settle credits every call to one session, then brings the ledger up to date.
// A ledger that cannot be used is a warning: the index is right without it.
func (r *Refresher) settle(ctx context.Context, o Options, result *Result) error {
	warn := func(err error) error {
		if err != nil && ctx.Err() == nil {
			result.Warnings = append(result.Warnings, Warning{Message: "the usage of erased sessions is not being kept: " + err.Error()})
		}
		return ctx.Err()
	}
	return r.Index.Update(ctx, func(t *index.Tx) error {
		state, err := loadLedgerState(&t.Reader)
		if err != nil {
			return err
		}
		if r.Ledger != nil && !r.Ledger.Exists() {
			state = ledgerState{Imported: true}
		}
		entries, err := t.Entries()
		if err != nil {
			return err
		}
		needsMoves := !state.Imported || slices.Contains(t.Chores, choreMoves)
		if r.Ledger != nil && !state.Imported {
			err := r.Ledger.Update(ctx, func(b ledger.Book) error { return importErased(t, b, entries) })
			state.Imported = err == nil
			if warn(err) != nil {
				return ctx.Err()
			}
		}
		var unmoved error
		if needsMoves {
			var moved moves.Set
			moved, unmoved = r.loadMoves()
			if err := r.refileAll(t, entries, moved); err != nil {
				return err
			}
		}
		if err := setTwinsApart(t, entries); err != nil {
			return err
		}
		if err := checkAppends(t, entries); err != nil {
			return err
		}
		for _, chore := range t.Chores {
			if agentName, ok := strings.CutPrefix(chore, choreShared); ok {
				if err := creditShared(t, entries, agentName); err != nil {
					return err
				}
			}
		}
		t.Chores = slices.DeleteFunc(t.Chores, o.finishes)
		if unmoved != nil {
			t.AddChore(choreMoves)
			result.Warnings = append(result.Warnings, Warning{Message: "moved sessions may be listed where they were: " + unmoved.Error()})
		}
		if r.Ledger != nil && state.Imported {
			if err := warn(r.record(ctx, t, entries, &state)); err != nil {
				return err
			}
		}
		return errors.Join(t.TrimJournal(), t.SetNote(ledgerNote, state))
	})
}

// finishes reports whether a refresh that has come to its end has done a chore.
func (o Options) finishes(chore string) bool {
	switch chore {
	case index.ChoreBuild:
		return o.Agents == nil
	case index.ChoreText:
		return o.Agents == nil && !o.Outline
	}
	return true
}

func identities(entries map[int64]*index.Entry) map[wire.Identity]bool {
	known := make(map[wire.Identity]bool, len(entries))
	for _, e := range entries {
		known[e.Identity()] = true
	}
	return known
}

func accountOf(e *index.Entry) ledger.Account {
	return ledger.Account{Identity: e.Identity(), Root: e.Root, RefID: e.RefID, UsageFacts: FactsOf(e)}
}

// FactsOf returns what the ledger holds of a session beside its bills.
func FactsOf(e *index.Entry) wire.UsageFacts {
	return wire.UsageFacts{
		Cwd: e.Cwd, Project: e.Project, Branch: e.Branch, Model: e.Model,
		Parent: e.Parent, ForkOf: e.ForkOf, Profile: e.Profile, Updated: e.Updated,
	}
}

// erasedEntry stands for a session of which only the account remains.
func erasedEntry(a ledger.Account) *index.Entry {
	return &index.Entry{
		Erased: true, Source: index.Source{Agent: a.Agent, Root: a.Root, RefID: a.RefID}, NativeID: a.NativeID, Created: a.Created,
		Cwd: a.Cwd, Project: a.Project, Branch: a.Branch, Model: a.Model,
		Parent: a.Parent, ForkOf: a.ForkOf, Profile: a.Profile, Updated: a.Updated,
	}
}

func importErased(t *index.Tx, b ledger.Book, entries map[int64]*index.Entry) error {
	known := identities(entries)
	return b.Missing(func(id wire.Identity) bool { return known[id] }, func(a ledger.Account, pages []wire.BillPage) error {
		e := erasedEntry(a)
		known[e.Identity()] = true
		// This makes the search for shared calls count the entry's bills afresh.
		e.Shares = true
		t.AddChore(choreShared + e.Agent)
		for _, page := range pages {
			if _, err := page.Bills(); err != nil {
				return nil //nolint:nilerr // a damaged record costs only itself
			}
		}
		err := t.Put(index.Write{Entry: e, Bills: pages})
		entries[e.Key] = e
		return err
	})
}

// record writes to the ledger what changed since it was last written.
func (r *Refresher) record(ctx context.Context, t *index.Tx, entries map[int64]*index.Entry, state *ledgerState) error {
	keys, err := t.Changed(state.Generation)
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key int64) bool { return entries[key] == nil || !hasAccount(entries[key]) })
	if len(keys)+len(state.Stale) == 0 {
		return nil
	}
	err = r.Ledger.Update(ctx, func(b ledger.Book) error {
		known := sync.OnceValue(func() map[wire.Identity]bool { return identities(entries) })
		for _, id := range state.Stale {
			if !known()[id] {
				if err := b.Forget(id); err != nil {
					return err
				}
			}
		}
		for _, key := range keys {
			pages, err := t.BillPages(key, 0, state.Generation)
			if err != nil {
				return err
			}
			if err := b.Record(accountOf(entries[key]), pages); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	state.Generation = t.Generation()
	state.Stale = nil
	return nil
}

func (r *Refresher) forget(ctx context.Context, ids []wire.Identity) error {
	if r.Ledger == nil || !r.Ledger.Exists() {
		return nil
	}
	return r.Ledger.Update(ctx, func(b ledger.Book) error {
		for _, id := range ids {
			if err := b.Forget(id); err != nil {
				return err
			}
		}
		return nil
	})
}

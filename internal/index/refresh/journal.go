package refresh

import "github.com/skein-cli/skein/internal/index"

// isShown reports whether watchers know of an entry.
func isShown(e *index.Entry) bool {
	return e != nil && !e.Erased && !e.IsVersion() && (e.Messages > 0 || e.Title != "")
}

// journal records how e differs from what watchers knew of the session, which is before.
func journal(t *index.Tx, before, e *index.Entry) error {
	change := index.Change{Identity: e.Identity(), From: 1, To: e.Messages, Revision: e.Revision}
	switch {
	case !isShown(e):
		return journalGone(t, before)
	case !isShown(before):
		change.Kind = index.Created
	case before.Identity() != e.Identity() && !gainsDate(before, e):
		if err := journalGone(t, before); err != nil {
			return err
		}
		change.Kind = index.Created
	case before.Revision != e.Revision:
		change.Kind = index.Rewritten
	case before.Messages < e.Messages:
		change.Kind = index.Appended
		change.From = before.Messages + 1
	default:
		return nil
	}
	return t.Journal(change)
}

func journalGone(t *index.Tx, e *index.Entry) error {
	if !isShown(e) {
		return nil
	}
	return t.Journal(index.Change{Identity: e.Identity(), Kind: index.Gone})
}

// gainsDate reports that a session which was just starting has its first time now, and is still the same one.
func gainsDate(before, e *index.Entry) bool {
	return before.Created == 0 && before.NativeID == e.NativeID
}

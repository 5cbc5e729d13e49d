package refresh

import (
	"cmp"
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// maxLineage bounds the walk up a session's ancestors, which damaged data can make circular.
const maxLineage = 100

// creditShared gives each call that several of an agent's sessions hold to the
// oldest of them. The result depends on the sessions alone, not on the order they were read in.
func creditShared(t *index.Tx, entries map[int64]*index.Entry, agentName string) error {
	if err := dropReturned(t, entries, agentName); err != nil {
		return err
	}
	holders, err := sharedBills(t, func(key int64) bool { return entries[key] != nil && entries[key].Agent == agentName })
	if err != nil {
		return err
	}
	f := family{entries: entries, byID: map[string]*index.Entry{}}
	sharing := map[int64]bool{}
	for _, keys := range holders {
		for _, key := range keys {
			sharing[key] = true
		}
	}
	var involved []*index.Entry
	for _, e := range entries {
		if e.Agent == agentName {
			f.byID[e.NativeID] = e
			if e.Shares || sharing[e.Key] {
				involved = append(involved, e)
			}
		}
	}
	for _, e := range involved {
		if err := f.credit(t, e, holders, sharing[e.Key]); err != nil {
			return err
		}
	}
	return nil
}

// dropReturned removes the erased entries of sessions that are back, or that are there twice.
func dropReturned(t *index.Tx, entries map[int64]*index.Entry, agentName string) error {
	best := map[wire.Identity]*index.Entry{}
	for _, e := range entries {
		if other := best[e.Identity()]; e.Agent == agentName && (other == nil || other.Erased && (!e.Erased || e.Key > other.Key)) {
			best[e.Identity()] = e
		}
	}
	for key, e := range entries {
		if e.Agent == agentName && e.Erased && best[e.Identity()] != e {
			if err := t.Remove(key); err != nil {
				return err
			}
			delete(entries, key)
		}
	}
	return nil
}

// sharedBills returns the sessions that hold each id that more than one holds.
func sharedBills(t *index.Tx, want func(key int64) bool) (map[uint64][]int64, error) {
	var ids []uint64
	if err := t.BillIDs(want, func(_ int64, id uint64) { ids = append(ids, id) }); err != nil {
		return nil, err
	}
	slices.Sort(ids)
	holders := map[uint64][]int64{}
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			holders[ids[i]] = nil
		}
	}
	if len(holders) == 0 {
		return nil, nil
	}
	return holders, t.BillIDs(want, func(key int64, id uint64) {
		if keys, shared := holders[id]; shared {
			holders[id] = append(keys, key)
		}
	})
}

// family is one agent's sessions.
type family struct {
	entries map[int64]*index.Entry
	byID    map[string]*index.Entry
}

// descends reports whether e is a fork or subagent of ancestor, at any remove.
func (f family) descends(e, ancestor *index.Entry) bool {
	for i := 0; i < maxLineage && e != nil; i++ {
		next := cmp.Or(e.ForkOf, e.Parent)
		if next == "" || next == ancestor.NativeID {
			return next != ""
		}
		e = f.byID[next]
	}
	return false
}

// precedes reports whether a has the better claim to a call that b holds too.
func (f family) precedes(a, b *index.Entry) bool {
	if a.Identity() == b.Identity() {
		return false // two entries of one session, of which lists show one
	}
	if up, down := f.descends(b, a), f.descends(a, b); up != down {
		return up
	}
	// A session that is named by its path is another once its project is renamed, and takes its calls along.
	if hasLeft := a.Erased || a.Gone; a.Created == b.Created && hasLeft != (b.Erased || b.Gone) {
		return !hasLeft
	}
	return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Updated, b.Updated), cmp.Compare(a.NativeID, b.NativeID)) < 0
}

// credit marks which of e's bills are inherited, and stores e again if that changes anything.
func (f family) credit(t *index.Tx, e *index.Entry, holders map[uint64][]int64, shares bool) error {
	pages, err := t.BillPages(e.Key, 0, 0)
	if err != nil {
		return err
	}
	updated := *e
	tallier := wire.Tallier{}
	changed := false
	leading := true
	updated.Inherited = 0
	updated.Origin = ""
	updated.Shares = shares
	for i, page := range pages {
		bills, err := page.Bills()
		if err != nil {
			return err
		}
		for k := range bills {
			bill := &bills[k]
			var origin *index.Entry
			for _, key := range holders[bill.ID] {
				other := f.entries[key]
				if f.precedes(other, cmp.Or(origin, e)) && (!bill.Lineage || f.descends(e, other)) {
					origin = other
				}
			}
			changed = changed || bill.Inherited != (origin != nil)
			bill.Inherited = origin != nil
			// Only a leading run is inherited history; a call that two sessions share later is just counted once.
			tallier.Add(*bill, 1)
			if origin != nil && leading {
				updated.Inherited = max(updated.Inherited, bill.Position)
				updated.Origin = origin.NativeID
			}
			leading = leading && (origin != nil || bill.ID == 0)
		}
		pages[i] = wire.NewBillPage(page.Number, bills)
	}
	updated.Tallies = tallier.Encode()
	if !changed && updated == *e {
		return nil
	}
	f.entries[e.Key] = &updated
	return t.Put(index.Write{Entry: &updated, Bills: pages})
}

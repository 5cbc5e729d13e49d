package refresh

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// maxLineage bounds the walk up a session's ancestors, which damaged data can make circular.
const maxLineage = 100

// growth is the chore of a session that shares calls and has grown: its key, and the bills and the latest activity that it had.
type growth struct {
	key, oldUpdated int64
	oldBills        int
}

const growthFormat = "appended:%d:%d:%d"

func (g growth) chore() string { return fmt.Sprintf(growthFormat, g.key, g.oldBills, g.oldUpdated) }

// checkAppends asks for [creditShared], whose cost is that of an agent's whole history, only where an append can change the credit.
func checkAppends(t *index.Tx, entries map[int64]*index.Entry) error {
	for _, chore := range t.Chores {
		var g growth
		if _, err := fmt.Sscanf(chore, growthFormat, &g.key, &g.oldBills, &g.oldUpdated); err != nil || entries[g.key] == nil {
			continue
		}
		matters, err := g.matters(t, entries)
		if err != nil {
			return err
		}
		if matters {
			t.AddChore(choreShared + entries[g.key].Agent)
		}
	}
	return nil
}

// matters reports whether the session is still copying history, has overtaken a copy of itself, or has gained a call that another may hold.
func (g growth) matters(t *index.Tx, entries map[int64]*index.Entry) (bool, error) {
	e := entries[g.key]
	last := max(0, g.oldBills-1)
	pages, err := t.BillPages(e.Key, last/wire.PageBills, 0)
	if err != nil {
		return false, err
	}
	var bills []index.Bill
	for _, page := range pages {
		more, err := page.Bills()
		if err != nil {
			return false, err
		}
		bills = append(bills, more...)
	}
	ids := map[uint64]bool{}
	since := e.Updated
	for _, bill := range bills[min(len(bills), last%wire.PageBills):] {
		if bill.Inherited || bill.ID == 0 {
			return true, nil
		}
		ids[bill.ID] = true
		since = min(since, bill.Time)
	}
	for _, other := range entries {
		if other == e || other.Agent != e.Agent {
			continue
		}
		isPassed := other.Updated >= min(g.oldUpdated, e.Updated) && other.Updated <= max(g.oldUpdated, e.Updated)
		if other.Shares && other.Created == e.Created && (isPassed || other.NativeID == e.NativeID) {
			return true, nil // between these two, the latest activity decides
		}
		if other.Updated < since {
			continue
		}
		holds := false
		if err := t.BillIDsOf(other.Key, func(id uint64) { holds = holds || ids[id] }); err != nil || holds {
			return holds, err
		}
	}
	return false, nil
}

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
	f := newFamily(entries, agentName)
	sharing := map[int64]bool{}
	for _, keys := range holders {
		for _, key := range keys {
			sharing[key] = true
		}
	}
	var involved []*index.Entry
	for _, e := range entries {
		if e.Agent == agentName && (e.Shares || sharing[e.Key]) {
			involved = append(involved, e)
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
	// byID has the fullest entry of each native id, and listed that of each session.
	byID   map[string]*index.Entry
	listed map[wire.Identity]*index.Entry
}

func newFamily(entries map[int64]*index.Entry, agentName string) family {
	f := family{entries, map[string]*index.Entry{}, map[wire.Identity]*index.Entry{}}
	for _, e := range entries {
		if e.Agent != agentName {
			continue
		}
		if known := f.byID[e.NativeID]; known == nil || index.IsFuller(e, known) {
			f.byID[e.NativeID] = e
		}
		if known := f.listed[e.Identity()]; known == nil || index.IsFuller(e, known) {
			f.listed[e.Identity()] = e
		}
	}
	return f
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
	// Of a session's entries only one is listed. A call that went to another would not be counted at all.
	if a.Identity() == b.Identity() || f.listed[a.Identity()].Key != a.Key {
		return false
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

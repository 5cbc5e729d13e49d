package postgres

import (
	"cmp"
	"maps"
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

// poolBills gives the entries of one session the same token counts, where they differ. A session
// can have gone on separately on two machines, and only one of them may know that it began as a fork.
func (v *Reader) poolBills(s *snapshot) error {
	if len(s.machines) < 2 {
		return nil
	}
	// Few sessions share a creation time, and numbers are quicker to compare than names.
	born := make(map[int64]int32, len(s.Entries))
	for _, e := range s.Entries {
		born[e.Created]++
	}
	namesakes := map[wire.Identity][]*index.Entry{}
	for _, e := range s.Entries {
		if born[e.Created] > 1 {
			namesakes[e.Identity()] = append(namesakes[e.Identity()], e)
		}
	}
	var groups [][]*index.Entry
	var keys []int64
	for _, group := range namesakes {
		if slices.ContainsFunc(group, func(e *index.Entry) bool { return e.Tallies != group[0].Tallies }) {
			groups = append(groups, group)
			for _, member := range group {
				keys = append(keys, member.Key)
			}
		}
	}
	if groups == nil {
		return nil
	}
	entries := maps.Clone(s.stored)
	bills, err := v.billsOf(keys)
	if err != nil {
		return err
	}
	for _, group := range groups {
		tallies := pool(group, bills)
		for _, e := range group {
			pooled := *e
			pooled.Tallies = tallies
			entries[e.Key] = &pooled
		}
	}
	s.Entries = slices.Collect(maps.Values(entries))
	return nil
}

func (v *Reader) billsOf(keys []int64) (map[int64][]wire.Bill, error) {
	all := map[int64][]wire.Bill{}
	var key int64
	var page wire.BillPage
	const query = `SELECT session, ids, data FROM skein.bills WHERE session = ANY($1)`
	return all, v.each(query, []any{keys}, []any{&key, &page.IDs, &page.Data}, func() error {
		if bills, err := page.Bills(); err == nil { // a damaged page costs only its own calls
			all[key] = append(all[key], bills...)
		}
		return nil
	})
}

// pool counts each call once, and none that any entry credits to another session.
// Calls without an id cannot be matched, so those are the latest entry's.
func pool(group []*index.Entry, bills map[int64][]wire.Bill) wire.Tallies {
	slices.SortFunc(group, func(a, b *index.Entry) int {
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), cmp.Compare(b.Messages, a.Messages), cmp.Compare(a.Key, b.Key))
	})
	tallier := wire.Tallier{}
	byID := map[uint64]wire.Bill{}
	for i, e := range group {
		for _, bill := range bills[e.Key] {
			if known, seen := byID[bill.ID]; seen {
				known.Inherited = known.Inherited || bill.Inherited
				byID[bill.ID] = known
			} else if bill.ID != 0 {
				byID[bill.ID] = bill
			} else if i == 0 {
				tallier.Add(bill, 1)
			}
		}
	}
	for _, bill := range byID {
		tallier.Add(bill, 1)
	}
	return tallier.Encode()
}

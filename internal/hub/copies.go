package hub

import (
	"cmp"
	"slices"

	"github.com/skein-cli/skein/internal/index"
)

// poolCopies gives the copies of one session the same token counts, where they differ. A session
// can have gone on separately on two machines, and only one of them may know that it began as a fork.
func (v *View) poolCopies(entries map[int64]*index.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	first, copies := make(map[index.Identity]*index.Entry, len(entries)), map[*index.Entry][]*index.Entry{}
	for _, e := range entries {
		if other := first[e.Identity()]; other == nil {
			first[e.Identity()] = e
		} else {
			copies[other] = append(copies[other], e)
		}
	}
	var groups [][]*index.Entry
	var keys []int64
	for e, others := range copies {
		if slices.ContainsFunc(others, func(other *index.Entry) bool { return other.Tallies != e.Tallies }) {
			groups = append(groups, append(others, e))
			for _, member := range groups[len(groups)-1] {
				keys = append(keys, member.Key)
			}
		}
	}
	bills, err := v.billsOf(keys)
	for _, group := range groups {
		tallies := pool(group, bills)
		for _, e := range group {
			pooled := *e
			pooled.Tallies, entries[e.Key] = tallies, &pooled
		}
	}
	return err
}

func (v *View) billsOf(keys []int64) (map[int64][]index.Bill, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	all := map[int64][]index.Bill{}
	var key int64
	var page index.BillPage
	return all, v.each(`SELECT session, ids, data FROM skein.bills WHERE session = ANY($1)`, []any{keys}, []any{&key, &page.IDs, &page.Data}, func() error {
		if bills, err := page.Bills(); err == nil { // a damaged page costs only its own calls
			all[key] = append(all[key], bills...)
		}
		return nil
	})
}

// pool counts each call once, and none that any copy credits to another session.
// Calls without an id cannot be matched, so those are the latest copy's.
func pool(group []*index.Entry, bills map[int64][]index.Bill) index.Tallies {
	slices.SortFunc(group, func(a, b *index.Entry) int {
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), cmp.Compare(b.Messages, a.Messages), cmp.Compare(a.Key, b.Key))
	})
	tallier, byID := index.Tallier{}, map[uint64]index.Bill{}
	for i, e := range group {
		for _, bill := range bills[e.Key] {
			if known, seen := byID[bill.ID]; seen {
				known.Copied = known.Copied || bill.Copied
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

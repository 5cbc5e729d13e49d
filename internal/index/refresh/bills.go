package refresh

import (
	"math"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// maxCount bounds a token count, so that a damaged record cannot overflow a total.
const maxCount = 1 << 40

// maxSearches does the same for the web searches of one call.
const maxSearches = 10_000

// billBook gathers one session's bills. It holds the last two pages open, where
// a call can still be replaced by a fuller record of itself.
type billBook struct {
	// tallier has the changes to the stored tallies.
	stored  wire.Tallies
	tallier wire.Tallier
	open    []index.Bill
	// openAt maps ids to their places among all bills.
	openAt map[uint64]int
	// firstOpen is the number of the first open page. The pages before it are in closed, or are stored and were not loaded.
	firstOpen int
	closed    []wire.BillPage
	closedIDs map[uint64]struct{}
	// unloadedUntil is the time up to which a call could repeat one on a page that was not loaded.
	unloadedUntil int64

	changed, wasEmpty, needsReread bool
}

func billOf(c agent.Call, millis int64, position int) index.Bill {
	count := func(n int64) int64 { return max(0, min(n, maxCount)) }
	scaled := func(x, scale float64) int64 {
		if !(x > 0) {
			return 0
		}
		return int64(math.Round(min(x, 1e6) * scale))
	}
	u := c.Usage
	amount := index.Amount{
		Usage: session.Usage{Input: count(u.Input), Output: count(u.Output), CacheRead: count(u.CacheRead), CacheWrite: count(u.CacheWrite)},
		Calls: 1, Reasoning: count(c.Reasoning), CacheWrite1h: count(min(c.CacheWrite1h, u.CacheWrite)),
		NanoUSD: scaled(c.CostUSD, 1e9), MilliPremium: scaled(c.PremiumRequests, 1e3),
	}
	terms := wire.Terms{Model: c.Model, Tier: c.Tier, Region: c.Region, Searches: min(c.WebSearches, maxSearches)}
	return index.Bill{
		ID: wire.CallID(c.ID), Position: position, Time: millis, Model: terms.String(), Lineage: c.Lineage, Summed: c.Summed, Amount: amount,
	}
}

func totalsOf(calls []agent.Call) wire.Tallies {
	sums := wire.Tallier{}
	for _, c := range calls {
		c.Summed = true
		sums.Add(billOf(c, 0, 0), 1)
	}
	return sums.Encode()
}

func (b *billBook) reset() {
	*b = billBook{tallier: wire.Tallier{}, openAt: map[uint64]int{}, closedIDs: map[uint64]struct{}{}, changed: true}
}

func (b *billBook) resume(reader *index.Reader, old *index.Entry, count int) error {
	b.stored = old.Tallies
	b.changed = false
	b.wasEmpty = count == 0
	b.firstOpen = max(0, (count-1)/wire.PageBills-1)
	pages, err := reader.BillPages(old.Key, b.firstOpen, 0)
	if err != nil {
		return err
	}
	for _, page := range pages {
		bills, err := page.Bills()
		if err != nil {
			return err
		}
		for _, bill := range bills {
			b.openAt[bill.ID] = b.count()
			b.open = append(b.open, bill)
		}
	}
	if b.firstOpen > 0 && len(b.open) > 0 {
		b.unloadedUntil = b.open[0].Time
	}
	return nil
}

func (b *billBook) tallies() wire.Tallies { return b.stored.Plus(b.tallier) }

func (b *billBook) count() int { return b.firstOpen*wire.PageBills + len(b.open) }

func (b *billBook) add(bill index.Bill) {
	if _, closed := b.closedIDs[bill.ID]; closed && bill.ID != 0 {
		return
	}
	if at, ok := b.openAt[bill.ID]; ok && bill.ID != 0 {
		if old := &b.open[at-b.firstOpen*wire.PageBills]; bill.Output >= old.Output {
			bill.Inherited = old.Inherited
			b.tallier.Add(*old, -1)
			b.tallier.Add(bill, 1)
			*old = bill
			b.changed = true
		}
		return
	}
	if bill.ID != 0 && b.unloadedUntil != 0 && bill.Time <= b.unloadedUntil {
		b.needsReread = true
	}
	if len(b.open) == 2*wire.PageBills {
		b.closePage()
	}
	b.openAt[bill.ID] = b.count()
	b.open = append(b.open, bill)
	b.changed = true
	b.tallier.Add(bill, 1)
}

func (b *billBook) closePage() {
	for _, bill := range b.open[:wire.PageBills] {
		delete(b.openAt, bill.ID)
		b.closedIDs[bill.ID] = struct{}{}
	}
	b.closed = append(b.closed, wire.NewBillPage(b.firstOpen, b.open[:wire.PageBills]))
	b.open = slices.Delete(b.open, 0, wire.PageBills)
	b.firstOpen++
}

// pages returns the number of stored pages that stay (-1 for all) and the pages after them.
func (b *billBook) pages() (stay int, pages []wire.BillPage) {
	if !b.changed {
		return -1, nil
	}
	stay = b.firstOpen - len(b.closed)
	pages = b.closed
	for bills := range slices.Chunk(b.open, wire.PageBills) {
		pages = append(pages, wire.NewBillPage(stay+len(pages), bills))
	}
	return stay, pages
}

func (b *billBook) lastModel() string {
	for _, bill := range slices.Backward(b.open) {
		if bill.Model != "" {
			return wire.TermsOf(bill.Model).Model
		}
	}
	return ""
}

package wire

import (
	"cmp"

	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

// PageBills is the number of bills on one stored page, so that an append rewrites only the last.
const PageBills = 1024

// Amount is what calls used. Money is in whole numbers, so that sums are exact in any order.
type Amount struct {
	session.Usage
	Calls, Reasoning, CacheWrite1h int64
	// NanoUSD is the agent's own cost figure, in billionths of a dollar.
	NanoUSD int64
	// MilliPremium counts premium requests in thousandths.
	MilliPremium int64
}

func (a *Amount) numbers() [9]*int64 {
	return [...]*int64{
		&a.Input, &a.Output, &a.CacheRead, &a.CacheWrite,
		&a.Calls, &a.Reasoning, &a.CacheWrite1h, &a.NanoUSD, &a.MilliPremium,
	}
}

// AddTimes adds n times b.
func (a *Amount) AddTimes(b Amount, n int64) {
	a.Input += b.Input * n
	a.Output += b.Output * n
	a.CacheRead += b.CacheRead * n
	a.CacheWrite += b.CacheWrite * n
	a.Calls += b.Calls * n
	a.Reasoning += b.Reasoning * n
	a.CacheWrite1h += b.CacheWrite1h * n
	a.NanoUSD += b.NanoUSD * n
	a.MilliPremium += b.MilliPremium * n
}

func (a *Amount) encode(w *pack.Writer) {
	for _, n := range a.numbers() {
		w.Int(*n)
	}
}

func (a *Amount) decode(r *pack.Reader) {
	for _, n := range a.numbers() {
		*n = r.Int()
	}
}

// Bill is one model call or, with no Calls, the id of a prompt.
type Bill struct {
	// ID is the [CallID] of the agent's id.
	ID uint64
	// Position is the number of messages up to the call's last.
	Position int
	Time     int64 // Unix milliseconds
	Model    string
	// Lineage and Summed are as in [agent.Call]. Inherited marks a call that another session is credited with.
	Lineage, Summed, Inherited bool
	Amount
}

// BillPage is a run of one session's bills, as usage.db and a hub store it.
type BillPage struct {
	Number int
	// IDs repeats the bills' ids, which are all that the search for shared calls reads.
	IDs  []byte
	Data []byte
}

// NewBillPage encodes bills.
func NewBillPage(number int, bills []Bill) BillPage {
	var ids, data pack.Writer
	var last Bill
	for _, b := range bills {
		ids.Fixed(b.ID)
		data.Flags(b.Lineage, b.Summed, b.Inherited, b.Model != last.Model, b.Time < last.Time)
		if b.Model != last.Model {
			data.Str(b.Model)
		}
		data.Int(max(b.Time-last.Time, last.Time-b.Time))
		data.Int(int64(b.Position))
		b.encode(&data)
		last = b
	}
	return BillPage{number, ids.Sealed(), data.Sealed()}
}

// Bills decodes the page.
func (p BillPage) Bills() ([]Bill, error) {
	ids := pack.Unseal(p.IDs)
	data := pack.Unseal(p.Data)
	bills := make([]Bill, 0, len(p.IDs)/8)
	for b := (Bill{}); ids.More(); bills = append(bills, b) {
		var newModel, earlier bool
		data.Flags(&b.Lineage, &b.Summed, &b.Inherited, &newModel, &earlier)
		if newModel {
			b.Model = data.Str()
		}
		step := data.Int()
		if earlier {
			step = -step
		}
		b.Time += step
		b.ID = ids.Fixed()
		b.Position = int(data.Int())
		b.decode(&data)
	}
	return bills, cmp.Or(ids.Err(), data.Err())
}

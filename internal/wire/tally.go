package wire

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/skein-cli/skein/internal/wire/pack"
)

// slotMillis is the grain of a tally. Every time zone's days begin on a quarter of an hour.
const slotMillis = 15 * 60 * 1000

// TierBoundaries are the prompt sizes, in tokens, above which some model costs more.
var TierBoundaries = [...]int64{128_000, 200_000, 256_000, 272_000}

// TallyKey groups the calls that fall on one day in every zone and have one price.
type TallyKey struct {
	Time  int64 // the start of a quarter of an hour; 0 if the calls have no time
	Model string
	// Over is the largest price-tier boundary, in tokens, that the calls' prompts exceed.
	Over int64
	// Recorded marks calls for which the agent gave a cost.
	Recorded bool
}

// Tally sums calls.
type Tally struct {
	TallyKey
	Amount
}

// Tallies is a session's own calls, summed and encoded, oldest first.
type Tallies string

// All yields the tallies.
func (t Tallies) All() iter.Seq[Tally] {
	return func(yield func(Tally) bool) {
		var tally Tally
		for r := pack.Read(string(t)); r.More(); {
			var newModel bool
			r.Flags(&tally.Recorded, &newModel)
			if newModel {
				tally.Model = r.Str()
			}
			tally.Time += r.Int() * slotMillis
			tally.Over = r.Int()
			tally.decode(&r)
			if !yield(tally) {
				return
			}
		}
	}
}

// Tallier sums bills.
type Tallier map[TallyKey]Amount

// Plus returns the tallies with more added, which can also take some back.
func (t Tallies) Plus(more Tallier) Tallies {
	keys := slices.SortedFunc(maps.Keys(more), compareTallyKeys)
	w := tallyWriter{Writer: make(pack.Writer, 0, len(t)+64)}
	for tally := range t.All() {
		for ; len(keys) > 0 && keys[0].Time <= tally.Time && compareTallyKeys(keys[0], tally.TallyKey) <= 0; keys = keys[1:] {
			if keys[0] == tally.TallyKey {
				tally.AddTimes(more[keys[0]], 1)
			} else {
				w.add(Tally{keys[0], more[keys[0]]})
			}
		}
		w.add(tally)
	}
	for _, key := range keys {
		w.add(Tally{key, more[key]})
	}
	return Tallies(w.Writer)
}

// Add counts a bill n times; -1 takes it back.
func (t Tallier) Add(b Bill, n int64) {
	if b.Calls == 0 || b.Inherited {
		return
	}
	key := TallyKey{Time: b.Time - b.Time%slotMillis, Model: b.Model, Recorded: b.NanoUSD != 0}
	for _, boundary := range TierBoundaries {
		if b.Prompt() > boundary && !b.Summed {
			key.Over = boundary
		}
	}
	sum := t[key]
	sum.AddTimes(b.Amount, n)
	t[key] = sum
}

// Encode returns the sums.
func (t Tallier) Encode() Tallies { return Tallies("").Plus(t) }

type tallyWriter struct {
	pack.Writer
	last TallyKey
}

func (w *tallyWriter) add(t Tally) {
	if t.Calls == 0 {
		return
	}
	w.Flags(t.Recorded, t.Model != w.last.Model)
	if t.Model != w.last.Model {
		w.Str(t.Model)
	}
	w.Int((t.Time - w.last.Time) / slotMillis)
	w.Int(t.Over)
	t.encode(&w.Writer)
	w.last = t.TallyKey
}

func compareTallyKeys(a, b TallyKey) int {
	order := cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Over, b.Over))
	switch {
	case order != 0 || a.Recorded == b.Recorded:
		return order
	case a.Recorded:
		return 1
	}
	return -1
}

// Package price estimates what model calls cost, offline. A model is matched by
// its name alone, in any of its usual spellings; never by a look-alike.
package price

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	// hourFactor is the price of a one-hour cache write over that of input.
	hourFactor = 2
	// usFactor is the surcharge for inference in the United States only, and searchUSD the price of a web search.
	usFactor  = 1.1
	searchUSD = 0.01
)

// Rates are in dollars per million tokens.
type Rates struct{ Input, Output, CacheRead, CacheWrite float64 }

func (r *Rates) all() [4]*float64 {
	return [...]*float64{&r.Input, &r.Output, &r.CacheRead, &r.CacheWrite}
}

// scaled returns r as it changes when base changes to other.
func (r Rates) scaled(base, other Rates) Rates {
	for i, rate := range r.all() {
		if from := *base.all()[i]; from > 0 {
			*rate *= *other.all()[i] / from
		}
	}
	return r
}

// Model is one model's prices over one period.
type Model struct {
	Name string
	Rates
	// Window is the context limit in tokens; 0 if unknown.
	Window int64
	// Long has the rates of requests whose prompts exceed a size, smallest first.
	Long []LongRates
	// Tiers has the rates of other ways of serving, by name.
	Tiers map[string]Rates
	// Until is the day on which these prices ended; zero for today's.
	Until  time.Time
	Source string

	// anyTerms marks the person's own price, which holds whatever a call's terms are.
	anyTerms bool
}

// LongRates apply to the whole of a request whose prompt exceeds Over tokens.
type LongRates struct {
	Over int64
	Rates
}

// tierName gives the two makers' words for faster service one name.
func tierName(tier string) string {
	if tier = strings.ToLower(tier); tier == "priority" {
		return "fast"
	}
	return tier
}

// Cost returns a tally's dollars: the agent's own figure, else an estimate.
// priced is false if the model, or the tier that served it, has no known price.
func (t *Table) Cost(tally index.Tally) (usd float64, priced bool) {
	if tally.Recorded {
		return float64(tally.NanoUSD) / 1e9, true
	}
	found := t.lookUp(tally.Model)
	terms := found.terms
	m := found.at(tally.Time)
	if m == nil {
		return 0, false
	}
	r, priced := m.ratesFor(terms, tally.Over)
	if !priced {
		return 0, false
	}
	usd = float64(tally.Input)*r.Input + float64(tally.Output)*r.Output + float64(tally.CacheRead)*r.CacheRead +
		float64(tally.CacheWrite-tally.CacheWrite1h)*r.CacheWrite + float64(tally.CacheWrite1h)*r.Input*hourFactor
	if terms.Region == "us" && !m.anyTerms {
		usd *= usFactor
	}
	return usd/1e6 + float64(terms.Searches*tally.Calls)*searchUSD, true
}

// Straddles reports whether a tally could hold calls on both sides of a size at which its model's
// price changes. largest is the size of the largest prompt that it could hold; 0 if unknown.
func (t *Table) Straddles(tally index.Tally, largest int64) bool {
	m := t.At(tally.Model, tally.Time)
	return m != nil && slices.ContainsFunc(m.Long, func(long LongRates) bool {
		return long.Over > tally.Over && min(tally.Prompt(), cmp.Or(largest, tally.Prompt())) > long.Over &&
			!slices.Contains(index.TierBoundaries[:], long.Over)
	})
}

func (m *Model) ratesFor(terms wire.Terms, over int64) (_ Rates, known bool) {
	r := m.Rates
	for _, long := range m.Long {
		if over >= long.Over {
			r = long.Rates
		}
	}
	if terms.Tier == "" || m.anyTerms {
		return r, true
	}
	tier, known := m.Tiers[tierName(terms.Tier)]
	return r.scaled(m.Rates, tier), known
}

package source

import (
	"cmp"
	"math"
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source/price"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// UnknownKey stands for a model, project or time that was not recorded.
const UnknownKey = "unknown"

// Account adds up calls.
type Account struct {
	index.Amount
	// USD is the cost of the calls that have a price.
	USD float64

	priced, estimated bool
	unpriced          []string
}

// Spending is an account as it is reported. It converts to the public type of that name.
type Spending struct {
	Usage           *session.Usage
	CostUSD         *float64
	CostEstimated   bool
	UnpricedModels  []string
	Calls           int64
	ReasoningTokens *int64
	PremiumRequests *float64
}

// Enter adds a tally to the account.
func (a *Account) Enter(prices *price.Table, tally index.Tally) {
	a.AddTimes(tally.Amount, 1)
	if tally.Total() == 0 && !tally.Recorded {
		return
	}
	usd, priced := prices.Cost(tally)
	a.USD += usd
	a.priced = a.priced || priced
	a.estimated = a.estimated || priced && !tally.Recorded
	if priced {
		return
	}
	terms := wire.TermsOf(tally.Model)
	name := cmp.Or(terms.Model, UnknownKey)
	if prices.Find(name) != nil {
		name += " (" + terms.Tier + ")"
	}
	a.noteUnpriced(name)
}

func (a *Account) noteUnpriced(name string) {
	if !slices.Contains(a.unpriced, name) {
		a.unpriced = append(a.unpriced, name)
	}
}

// Join adds another account's calls.
func (a *Account) Join(other *Account) {
	a.AddTimes(other.Amount, 1)
	a.USD += other.USD
	a.priced = a.priced || other.priced
	a.estimated = a.estimated || other.estimated
	for _, name := range other.unpriced {
		a.noteUnpriced(name)
	}
}

// Spending leaves nil what was not recorded.
func (a *Account) Spending() Spending {
	s := Spending{
		CostEstimated: a.estimated, UnpricedModels: append([]string{}, a.unpriced...), Calls: a.Calls,
		ReasoningTokens: positive(a.Reasoning), PremiumRequests: positive(float64(a.MilliPremium) / 1000),
	}
	slices.Sort(s.UnpricedModels)
	if a.Total() > 0 {
		s.Usage = new(a.Usage)
	}
	if a.priced {
		s.CostUSD = new(math.Round(a.USD*1e9) / 1e9)
	}
	return s
}

// Account adds up the calls of some sessions.
func (v *View) Account(rows ...*catalog.Row) *Account {
	var a Account
	for _, row := range rows {
		for tally := range v.Tallies(row) {
			a.Enter(v.Prices, tally)
		}
	}
	return &a
}

// describeSpending gives a session a cost only if all of it is known.
func (v *View) describeSpending(s *session.Session, row *catalog.Row) {
	own := v.Account(row).Spending()
	all := own
	if len(row.Below) > 0 {
		all = v.Account(row.Family()...).Spending()
	}
	s.Usage = own.Usage
	s.InclusiveUsage = all.Usage
	s.ReasoningTokens = own.ReasoningTokens
	s.PremiumRequests = own.PremiumRequests
	if len(own.UnpricedModels) == 0 {
		s.CostUSD = own.CostUSD
		s.CostEstimated = own.CostEstimated
	}
	if len(all.UnpricedModels) == 0 {
		s.InclusiveCostUSD = all.CostUSD
	}
	if s.ContextWindow != nil || s.ContextTokens == nil {
		return
	}
	if m := v.Prices.Find(row.Model); m != nil && m.Window >= *s.ContextTokens {
		s.ContextWindow = new(m.Window)
	}
}

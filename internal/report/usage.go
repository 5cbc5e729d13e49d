// Package report sums up and compares sessions, and examines their stores. Nothing in it changes anything.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/source"
)

// The groupings. A week is named by its Monday.
const (
	ByDay     = "day"
	ByWeek    = "week"
	ByMonth   = "month"
	ByAgent   = "agent"
	ByModel   = "model"
	ByProject = "project"
	BySession = "session"
	ByBranch  = "branch"
)

// UsageRequest chooses the calls to count, and how to group them.
type UsageRequest struct {
	Selection source.Selection
	Period    query.Period
	// SplitBy, if set, divides each group further.
	By, SplitBy string
	// Families puts a subagent's calls under its topmost session, where groups are sessions.
	Families bool
}

// CallGroup is some calls, added up.
type CallGroup struct {
	Key string
	// Title is a session's, when groups are sessions.
	Title string
	source.Account
	Parts []*CallGroup

	byKey map[string]*CallGroup
}

// part returns the part with a key, adding it if it is new.
func (g *CallGroup) part(key string) *CallGroup {
	if g.byKey == nil {
		g.byKey = map[string]*CallGroup{}
	}
	part := g.byKey[key]
	if part == nil {
		part = &CallGroup{Key: key}
		g.byKey[key] = part
		g.Parts = append(g.Parts, part)
	}
	return part
}

// Usage returns all the chosen calls. Its parts are the groups, in order of time or else of cost.
func Usage(v *source.View, r UsageRequest) (*CallGroup, error) {
	rows, err := v.Billed(r.Selection)
	if err != nil {
		return nil, err
	}
	by := newGrouper(r.By, r.Selection.Location())
	split := newGrouper(r.SplitBy, r.Selection.Location())
	if r.By == ByModel || r.SplitBy == ByModel {
		by.models = modelNames(v, rows)
		split.models = by.models
	}
	by.families = r.Families
	split.families = r.Families
	total := &CallGroup{}
	for _, row := range rows {
		for tally := range v.Tallies(row) {
			tally.Time = cmp.Or(tally.Time, row.Updated)
			if tally.Time < r.Period.From || tally.Time >= r.Period.To {
				continue
			}
			group := total.part(by.key(row, tally))
			group.Enter(v.Prices, tally)
			if r.By == BySession {
				group.Title = v.Title(by.sessionOf(row))
			}
			if r.SplitBy != "" {
				group.part(split.key(row, tally)).Enter(v.Prices, tally)
			}
		}
	}
	for _, group := range total.Parts {
		total.Join(&group.Account)
		slices.SortFunc(group.Parts, byKey)
	}
	order := byCost
	if r.By == ByDay || r.By == ByWeek || r.By == ByMonth {
		order = byKey
	}
	slices.SortFunc(total.Parts, order)
	return total, nil
}

func byKey(a, b *CallGroup) int { return strings.Compare(a.Key, b.Key) }

func byCost(a, b *CallGroup) int {
	return cmp.Or(cmp.Compare(b.USD, a.USD), cmp.Compare(b.Total(), a.Total()), byKey(a, b))
}

// grouper names the group of a call.
type grouper struct {
	by   string
	zone *time.Location
	// keys remembers the key of each date, since formatting one for every call is slow.
	keys map[[3]int]string
	// models are the [modelNames].
	models   map[string]string
	families bool
}

func newGrouper(by string, zone *time.Location) grouper {
	return grouper{by: by, zone: zone, keys: map[[3]int]string{}}
}

func (g grouper) key(row *catalog.Row, tally index.Tally) string {
	switch g.by {
	case ByAgent:
		return row.Agent
	case ByModel:
		return cmp.Or(g.models[tally.Model], source.UnknownKey)
	case ByBranch:
		return cmp.Or(row.Branch, row.Top().Branch, source.UnknownKey)
	case ByProject:
		return cmp.Or(row.Project, source.UnknownKey)
	case BySession:
		return g.sessionOf(row).ID()
	}
	return g.keyAt(tally.Time)
}

func (g grouper) sessionOf(row *catalog.Row) *catalog.Row {
	if g.families {
		return row.Top()
	}
	return row
}

func (g grouper) keyAt(millis int64) string {
	t := time.UnixMilli(millis).In(g.zone)
	year, month, day := t.Date()
	date := [3]int{year, int(month), day}
	if key, ok := g.keys[date]; ok {
		return key
	}
	key := t.Format(time.DateOnly)
	switch g.by {
	case ByMonth:
		key = t.Format("2006-01")
	case ByWeek:
		sinceMonday := (int(t.Weekday()) + 6) % 7
		key = time.Date(year, month, day-sinceMonday, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	g.keys[date] = key
	return key
}

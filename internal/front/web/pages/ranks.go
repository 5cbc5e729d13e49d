package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
)

const rankedRows = 8

// ranking is a table of where the tokens went.
type ranking struct {
	ID, Title, Column string
	Rows              []rank
	// Rest counts the rows that are left out, and All is the address that shows them.
	Rest int
	All  string
	// ByTokens says which column orders the rows. ToTokens and ToCost are the addresses that choose.
	ByTokens         bool
	ToTokens, ToCost string
	SomeUnpriced     bool
}

type rank struct {
	*figure
	// Folder is where a project lies.
	Name, Folder, Link string
	// Share is the row's length, in percent of the longest.
	Share float64
}

func (p *pages) rankingOf(c *census, d *dashboard, by skein.Grouping, title string) (ranking, error) {
	s := scope{since: d.since, by: by}
	figures, err := c.figures(s)
	if err != nil {
		return ranking{}, err
	}
	id := string(by) + "s"
	t := ranking{
		ID: id, Title: title, Column: strings.TrimSuffix(sentence(string(by)), "."), All: d.With("all", id) + "#" + id,
		ByTokens: d.asked.Get("rank") == "tokens" || d.asked.Get("rank") == "" && d.Total.CostUSD == nil,
		ToTokens: d.With("rank", "tokens") + "#" + id, ToCost: d.With("rank", "cost") + "#" + id,
	}
	m := costMeasure
	if t.ByTokens {
		m = tokenMeasure
	}
	ordered := slices.SortedFunc(maps.Values(figures), func(a, b *figure) int {
		return cmp.Or(m.descending(a.Spending, b.Spending), b.Sessions-a.Sessions, cmp.Compare(a.Key, b.Key))
	})
	if d.asked.Get("all") != id {
		t.Rest = max(0, len(ordered)-rankedRows)
	}
	for _, f := range ordered[:len(ordered)-t.Rest] {
		s.key = f.Key
		next := rank{figure: f, Name: p.nameOf(s), Link: s.link(), Share: 100 * m.of(f.Spending) / max(m.of(ordered[0].Spending), 1e-9)}
		if by == skein.ByProject {
			next.Name, next.Folder = splitPath(next.Name)
		}
		t.SomeUnpriced = t.SomeUnpriced || len(f.UnpricedModels) > 0
		t.Rows = append(t.Rows, next)
	}
	return t, nil
}

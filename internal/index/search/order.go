package search

import (
	"cmp"
	"slices"
	"strings"
)

// ordering sorts candidates only as far as they are asked for: a page needs a few dozen out of thousands.
type ordering struct {
	all []*candidate
	// compare is nil if they are in order already. It never finds two equal.
	compare func(a, b *candidate) int
	sorted  int
}

// order takes candidates in the catalog's order, which is the most recent first.
func (r *run) order(candidates []*candidate, byRelevance bool) *ordering {
	var by func(a, b *candidate) int
	switch {
	case byRelevance:
		by = byScore
	case r.Query.Sort == "oldest":
		slices.Reverse(candidates)
	case r.Query.Sort == "messages":
		by = func(a, b *candidate) int { return cmp.Compare(b.row.Live, a.row.Live) }
	case r.Query.Sort == "cost":
		for _, c := range candidates {
			c.score = r.Facts.Cost(c.row)
		}
		by = byScore
	case r.Query.Sort == "size":
		for _, c := range candidates {
			c.score = float64(c.row.StoreBytes())
		}
		by = byScore
	case r.Query.Sort == "title":
		titles := make([]string, len(r.catalog.Rows))
		for _, c := range candidates {
			titles[c.row.N] = strings.ToLower(r.Facts.Title(c.row))
		}
		by = func(a, b *candidate) int { return strings.Compare(titles[a.row.N], titles[b.row.N]) }
	}
	if by == nil {
		return &ordering{all: candidates, sorted: len(candidates)}
	}
	return &ordering{all: candidates, compare: func(a, b *candidate) int {
		if order := by(a, b); order != 0 {
			return order
		}
		return a.row.N - b.row.N
	}}
}

func byScore(a, b *candidate) int { return cmp.Compare(b.score, a.score) }

// reach puts the first n candidates in order.
func (o *ordering) reach(n int) {
	const least = 128
	if n <= o.sorted || o.sorted == len(o.all) {
		return
	}
	rest := o.all[o.sorted:]
	count := min(len(rest), max(n-o.sorted, 4*o.sorted, least))
	for len(rest) > 2*count {
		before := o.partition(rest)
		if before < count {
			break
		}
		rest = rest[:before]
	}
	slices.SortFunc(rest, o.compare)
	o.sorted += len(rest)
}

// partition moves the candidates that come before a middling one to the front, and counts them.
func (o *ordering) partition(list []*candidate) (before int) {
	var sample [9]*candidate
	for i := range sample {
		sample[i] = list[i*len(list)/len(sample)]
	}
	slices.SortFunc(sample[:], o.compare)
	for i, c := range list {
		if o.compare(c, sample[len(sample)/2]) < 0 {
			list[before], list[i] = c, list[before]
			before++
		}
	}
	return before
}

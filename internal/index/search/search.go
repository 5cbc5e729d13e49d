// Package search answers a query from an [index.Records]. It narrows in steps, each
// dearer than the last and applied to fewer sessions: filters on the catalog,
// postings, a first score, then the text itself for phrases, closeness and snippets.
package search

import (
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/session"
)

const (
	// confirmBudget is the text that is read to count matches beyond the page that was asked for.
	confirmBudget = 1 << 20
	// confirmBatch candidates are checked at a time.
	confirmBatch = 8
)

// Facts are what the index does not know about a session.
type Facts interface {
	// Title is the name that the person gave, else the index's.
	Title(*catalog.Row) string
	// Renamed returns the sessions that the person named.
	Renamed() []*catalog.Row
	Tags(*catalog.Row) []string
	// Is answers the is: filter.
	Is(r *catalog.Row, state string) bool
	Cost(*catalog.Row) float64
	// HadMessage reads whether a message is dated in a period.
	HadMessage(*catalog.Row, query.Period) bool
}

// Request is a query and its circumstances.
type Request struct {
	Query query.Query
	// Keep says which sessions pass the query's filters; see [Compile].
	Keep func(*catalog.Row) bool
	// Subagents makes subagents and hidden sessions results of their own.
	Subagents     bool
	Offset, Limit int // a Limit of 0 means all
	// Snippets asks for the matching messages of each result.
	Snippets bool
	// Project is the caller's own, whose sessions rank a little higher.
	Project string
	Now     time.Time
	Facts   Facts
}

// Hit is one session found.
type Hit struct {
	Row     *catalog.Row
	Matches []session.Match
	// Missing are the words that it lacks, in a forgiving search.
	Missing []string
}

// Result is one page of hits.
type Result struct {
	Hits  []Hit
	Total int
	// Estimated reports that Total counts sessions whose text was not checked for a phrase.
	Estimated bool
	// Corrections are the near spellings that a forgiving search took, and Words is a query for all that it found.
	Corrections []Correction
	Words       string
}

// Engine searches one catalog. It caches what is the same for every query, and is safe for concurrent use.
type Engine struct {
	catalog *catalog.Catalog
	docs    func() *docTable
}

// run is one search.
type run struct {
	Request
	index    index.Records
	analyser index.Analyser
	catalog  *catalog.Catalog
	docs     *docTable
	terms    []*term
	reader   textReader
	helpers  []*run
	// verbatim marks the documents that may have all the words of a forgiving search in a row.
	verbatim marks
	// known is the part of the query's words that some session has.
	known float64
	// fillersLast numbers the terms in the order in which a text is searched for them.
	fillersLast []int
}

// Search returns the sessions that match.
func (e *Engine) Search(from index.Records, request Request) (Result, error) {
	r := &run{Request: request, index: &sharedBodies{Records: from}, analyser: from.Analyser(), catalog: e.catalog}
	var candidates []*candidate
	if len(r.Query.Terms) == 0 {
		all := make([]candidate, 0, len(e.catalog.Rows))
		for _, row := range e.catalog.Rows {
			if r.isResult(row) {
				all = append(all, candidate{row: row})
				candidates = append(candidates, &all[len(all)-1])
			}
		}
	} else {
		r.docs = e.docs()
		if err := r.lookUp(); err != nil {
			return Result{}, err
		}
		if r.Query.Loose != nil {
			return r.searchLoosely()
		}
		candidates = r.gather()
	}
	byRelevance := len(r.Query.Wanted()) > 0 && (r.Query.Sort == "" || r.Query.Sort == "relevance")
	want := r.wanted(len(candidates))
	leaders := rereadCount
	if len(r.Query.Wanted()) == 1 {
		leaders = rereadForOne
	}
	found, result, err := r.confirm(r.order(candidates, byRelevance), max(want, leaders))
	if err != nil {
		return Result{}, err
	}
	if byRelevance {
		if err := r.rescore(found[:min(len(found), leaders)]); err != nil {
			return Result{}, err
		}
	}
	page := found[min(r.Offset, want, len(found)):min(want, len(found))]
	if r.Snippets && len(r.terms) > 0 {
		if err := r.each(page, (*run).readBest); err != nil {
			return Result{}, err
		}
	}
	result.Hits = r.hits(page)
	return result, nil
}

// LeftOut counts, for a request that found nothing, the sessions that would match without its filters and with subagents.
func (e *Engine) LeftOut(from index.Records, asked Request) (int, error) {
	excludes := asked.Query.Excludes()
	wider := asked
	wider.Subagents = true
	wider.Snippets = false
	wider.Offset = 0
	wider.Limit = 1
	// One that was searched is not read again, unless a word that is excluded may have been only its subagent's.
	wider.Keep = func(row *catalog.Row) bool { return !asked.isResult(row) || excludes }
	found, err := e.Search(from, wider)
	return found.Total, err
}

// wanted returns how many of the candidates reach to the end of the page.
func (r *run) wanted(candidates int) int {
	if r.Limit > 0 {
		return min(candidates, r.Offset+r.Limit)
	}
	return candidates
}

func (r *run) hits(page []*candidate) (hits []Hit) {
	for _, c := range page {
		hit := Hit{Row: c.row}
		if r.Snippets || c.read != nil && c.read.studied {
			hit.Matches = c.matches()
		}
		hits = append(hits, hit)
	}
	return hits
}

// isResult reports whether a session can be listed, whatever its text.
func (r *Request) isResult(row *catalog.Row) bool {
	return (r.Subagents || row.Above == nil && !row.Hidden) && !row.IsEmpty() && r.Keep(row)
}

// confirm checks candidates. It always finds the first need of them, in order, and counts the rest while the budget lasts.
func (r *run) confirm(candidates *ordering, need int) (found []*candidate, result Result, err error) {
	var seen, checked, passed, unchecked, spent int
	var doubtful []*candidate
	for batch := range slices.Chunk(candidates.all, confirmBatch) {
		seen += len(batch)
		if len(found) < need {
			candidates.reach(seen)
		}
		doubtful = slices.DeleteFunc(append(doubtful[:0], batch...), func(c *candidate) bool { return !c.doubtful })
		if len(found) >= need && spent > confirmBudget {
			unchecked += len(doubtful)
			doubtful = doubtful[:0]
		}
		if err := r.settleAll(doubtful); err != nil {
			return nil, result, err
		}
		for _, c := range doubtful {
			checked++
			spent += c.read.cost
			if !c.doubtful {
				passed++
			}
		}
		for _, c := range batch {
			if !c.doubtful {
				found = append(found, c)
			}
		}
	}
	result.Total = len(found)
	if unchecked > 0 {
		result.Total += max(1, unchecked*passed/checked)
		result.Estimated = true
	}
	return found, result, nil
}

package search

import (
	"sync"

	"github.com/skein-cli/skein/internal/catalog"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/postings"
	"github.com/skein-cli/skein/internal/query"
	"github.com/skein-cli/skein/internal/words"
)

// NewEngine returns the engine of a catalog.
func NewEngine(c *catalog.Catalog) *Engine {
	return &Engine{catalog: c, docs: sync.OnceValue(func() *docTable { return newDocTable(c) })}
}

// docTable numbers the documents of all segments in one sequence.
type docTable struct {
	docs []doc
	// bySegment gives each segment's range of docs.
	bySegment map[int64][2]int
	// ofRow lists each session's documents, by [catalog.Row.N].
	ofRow [][]int32
}

type doc struct {
	body int64
	row  *catalog.Row // nil if the document is dead or its session is not shown
	size int32
	part index.Part
}

func newDocTable(c *catalog.Catalog) *docTable {
	total := 0
	for _, s := range c.Snapshot.Segments {
		total += len(s.Docs)
	}
	t := &docTable{docs: make([]doc, 0, total), bySegment: map[int64][2]int{}, ofRow: make([][]int32, len(c.Rows))}
	counts := make([]int, len(c.Rows))
	for _, s := range c.Snapshot.Segments {
		t.bySegment[s.ID] = [2]int{len(t.docs), len(t.docs) + len(s.Docs)}
		var row *catalog.Row
		for _, d := range s.Docs {
			if row == nil || row.Key != d.Session {
				row = c.ByKey(d.Session)
			}
			if t.docs = append(t.docs, doc{d.Body, row, int32(d.Size), s.Part}); row != nil {
				counts[row.N]++
			}
		}
	}
	room := make([]int32, total)
	for n, count := range counts {
		t.ofRow[n], room = room[:0:count], room[count:]
	}
	for i, d := range t.docs {
		if d.row != nil {
			t.ofRow[d.row.N] = append(t.ofRow[d.row.N], int32(i))
		}
	}
	return t
}

// marks holds, for each document, the fields in which something may stand.
type marks []postings.Fields

func (m marks) keep(other marks) {
	for i := range m {
		m[i] &= other[i]
	}
}

// term is a query's term with what the index says about it.
type term struct {
	query.Term
	marks marks
	// follows marks the documents where it may come right after the term before it.
	follows marks
	rarity  float64
	weights [8]float64
}

func (r *run) lookUp() (err error) {
	var previous *term
	for _, q := range r.Query.Terms {
		t := &term{Term: q, weights: weightsFor(q)}
		if t.marks, err = r.patternMarks(q.Pattern); err != nil {
			return err
		}
		for i := range t.marks {
			t.marks[i] &= q.Fields
		}
		if r.terms = append(r.terms, t); q.Exclude || len(q.Pattern.Pieces) == 0 {
			continue
		}
		if previous != nil {
			last := previous.Pattern.Pieces[len(previous.Pattern.Pieces)-1]
			if t.follows, err = r.pairMarks(last.Text, q.Pattern.Pieces[0].Text); err != nil {
				return err
			}
		}
		previous = t
	}
	return nil
}

// patternMarks never misses a document that has the pattern, and is right about the others if the pattern is exact.
func (r *run) patternMarks(p words.Pattern) (marks, error) {
	all := make(marks, len(r.docs.docs))
	for i := range all {
		all[i] = postings.AllFields
	}
	for i, piece := range p.Pieces {
		last := i == len(p.Pieces)-1
		m, err := r.pieceMarks(piece, last && p.Prefix)
		if err != nil {
			return nil, err
		}
		// A single letter at either end can be the edge of a longer identifier, whose pair term differs.
		if all.keep(m); last || i == 0 && len(piece.Text) == 1 || i+2 == len(p.Pieces) && len(p.Pieces[i+1].Text) == 1 {
			continue
		}
		if m, err = r.pairMarks(piece.Text, p.Pieces[i+1].Text); err != nil {
			return nil, err
		}
		all.keep(m)
	}
	return all, nil
}

func (r *run) pieceMarks(piece words.Piece, prefix bool) (marks, error) {
	whole, err := r.termMarks(piece.Text, prefix, 0)
	var parts marks
	for i := 0; i < len(piece.Parts) && err == nil; i++ {
		var m marks
		if m, err = r.termMarks(piece.Parts[i], prefix && i == len(piece.Parts)-1, 0); parts == nil {
			parts = m
		}
		parts.keep(m)
	}
	for i := range parts {
		whole[i] |= parts[i]
	}
	return whole, err
}

func (r *run) pairMarks(left, right string) (marks, error) {
	return r.termMarks(postings.Pair(left, right), false, postings.AllFields)
}

// termMarks marks the documents that have a term, with the fields that it stands in and any that are given.
func (r *run) termMarks(text string, prefix bool, always postings.Fields) (marks, error) {
	first := text[:min(len(text), words.MaxTerm)]
	last := first
	if prefix {
		last += "\xff"
	}
	m := make(marks, len(r.docs.docs))
	return m, r.view.Blocks(first, last, func(segment int64, block []byte) error {
		span := r.docs.bySegment[segment]
		return postings.Scan(block, first, last, func(_ []byte, list postings.List) {
			list.Mark(m[span[0]:span[1]], list.Field.Set()|always)
		})
	})
}

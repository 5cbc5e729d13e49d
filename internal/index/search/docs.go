package search

import (
	"slices"
	"strconv"
	"sync"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/internal/wire"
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
	// ofRow lists each session's documents, by [catalog.Row.N], and ofFamily adds its subagents'.
	ofRow, ofFamily [][]int32
	headers         headers
	recent          recent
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
	t := &docTable{docs: make([]doc, 0, total), bySegment: map[int64][2]int{}, ofRow: make([][]int32, len(c.Rows)), headers: newHeaders(c)}
	counts := make([]int, len(c.Rows))
	for _, s := range c.Snapshot.Segments {
		t.bySegment[s.ID] = [2]int{len(t.docs), len(t.docs) + len(s.Docs)}
		var row *catalog.Row
		for _, d := range s.Docs {
			if row == nil || row.Key != d.Session {
				row = c.ByKey(d.Session)
			}
			t.docs = append(t.docs, doc{d.Body, row, int32(d.Size), s.Part})
			if row != nil {
				counts[row.N]++
			}
		}
	}
	room := make([]int32, total)
	for n, count := range counts {
		t.ofRow[n] = room[:0:count]
		room = room[count:]
	}
	for i, d := range t.docs {
		if d.row != nil {
			t.ofRow[d.row.N] = append(t.ofRow[d.row.N], int32(i))
		}
	}
	t.ofFamily = slices.Clone(t.ofRow)
	for _, row := range c.Rows {
		if row.Above != nil {
			top := row.Top().N
			t.ofFamily[top] = append(t.ofFamily[top], t.ofRow[row.N]...)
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

func (m marks) add(other marks) {
	for i := range m {
		m[i] |= other[i]
	}
}

func (r *run) everywhere() marks { return slices.Repeat(marks{postings.AllFields}, len(r.docs.docs)) }

// term is a query's term with what the index says about it.
type term struct {
	query.Term
	exact bool
	// marks are by document, and header by session.
	marks, header marks
	// follows marks the documents where it may come right after the term before it.
	follows marks
	rarity  float64
	weights [8]float64
	worth   [256]float64

	// patterns find it in a text.
	patterns []words.Pattern

	// The rest is for a forgiving search.

	// spelling is the word whose forms are found, and asTyped marks that word alone.
	spelling string
	asTyped  marks
	// respelled is the near spelling that stands in for the word, and share how much it counts.
	respelled string
	share     float64
	synonyms  []words.Pattern
	// having counts the sessions that may have it.
	having float64
	// matters reports that a result without it is said to lack it.
	matters bool
}

func (r *run) lookUp() (err error) {
	var previous *term
	for _, q := range r.Query.Terms {
		t := &term{Term: q, exact: q.Pattern.Exact(), weights: r.weightsFor(q), share: 1}
		if err := r.mark(t); err != nil {
			return err
		}
		r.terms = append(r.terms, t)
		if q.Exclude || len(q.Pattern.Pieces) == 0 {
			continue
		}
		if previous != nil && (r.Query.Loose == nil || q.Follows) {
			last := previous.Pattern.Pieces[len(previous.Pattern.Pieces)-1]
			row := wire.Row{Words: []string{last.Text, q.Pattern.Pieces[0].Text}}
			if t.follows, err = r.pairMarks(r.analyser.Pairs(row)); err != nil {
				return err
			}
		}
		previous = t
	}
	if r.Query.Loose != nil && len(r.Query.Loose.Verbatim.Pieces) > 0 {
		r.verbatim, err = r.patternMarks(r.Query.Loose.Verbatim)
	}
	return err
}

// mark finds the documents and the headers that may have a term.
func (r *run) mark(t *term) (err error) {
	if t.Word != "" && !t.Filler {
		return r.widen(t)
	}
	t.patterns = []words.Pattern{t.Pattern}
	defer r.markHeaders(t, t.patterns)()
	if t.marks, err = r.patternMarks(t.Pattern); err != nil {
		return err
	}
	for i := range t.marks {
		t.marks[i] &= t.Fields
	}
	if len(t.Pattern.Pieces) > 0 {
		return nil
	}
	// The postings do not say in which field punctuation stands.
	for i, doc := range r.docs.docs {
		t.marks[i] &= fieldsOfParts[doc.part&1]
	}
	return nil
}

var fieldsOfParts = [...]postings.Fields{
	index.Talk:  postings.Prompt.Set() | postings.Reply.Set() | postings.Thinking.Set() | postings.System.Set(),
	index.Tools: postings.Tool.Set() | postings.File.Set(),
}

// patternMarks never misses a document that has the pattern, and is right about the others if the pattern is exact.
func (r *run) patternMarks(p words.Pattern) (marks, error) {
	all := r.everywhere()
	for i, piece := range p.Pieces {
		// Inside a phrase, such a word rules out nothing that its pairs do not.
		if i > 0 && r.analyser.IsGlue(piece.Text) {
			continue
		}
		m, err := r.pieceMarks(piece, i == len(p.Pieces)-1 && p.Prefix)
		if err != nil {
			return nil, err
		}
		all.keep(m)
	}
	for _, pairs := range r.neededPairs(p) {
		m, err := r.pairMarks(pairs)
		if err != nil {
			return nil, err
		}
		if m != nil {
			all.keep(m)
		}
	}
	return all, nil
}

// neededPairs returns sets of pairs. A document with the pattern has one of each set that is not empty.
func (r *run) neededPairs(p words.Pattern) (needed [][]postings.Pair) {
	if len(p.Pieces) == 0 {
		for _, pair := range r.analyser.SymbolPairs(p.Symbols) {
			needed = append(needed, []postings.Pair{pair})
		}
		return needed
	}
	var texts []string
	for _, piece := range p.Pieces {
		texts = append(texts, piece.Text)
		isLast := len(texts) == len(p.Pieces)
		for from := max(0, len(texts)-3); from <= len(texts)-2; from++ {
			row := wire.Row{Words: texts[from:], IsOpenStart: from == 0, IsOpenEnd: isLast, IsPrefix: isLast && p.Prefix}
			needed = append(needed, r.analyser.Pairs(row))
		}
	}
	return needed
}

func (r *run) pieceMarks(piece words.Piece, prefix bool) (marks, error) {
	whole, err := r.termMarks(piece.Text, prefix)
	if piece.Parts == nil || err != nil {
		return whole, err
	}
	parts := r.everywhere()
	for i, part := range piece.Parts {
		m, err := r.termMarks(part, prefix && i == len(piece.Parts)-1)
		if err != nil {
			return nil, err
		}
		parts.keep(m)
	}
	parts.add(whole)
	return parts, nil
}

// pairMarks marks the documents that have any of the pairs, and is nil for no pairs.
func (r *run) pairMarks(pairs []postings.Pair) (either marks, err error) {
	for _, pair := range pairs {
		m, err := r.scan(strconv.Itoa(int(pair))+"#", pair.Term(), pair.Term(), func(m []postings.Fields, _ []byte, list postings.List) {
			pair.Mark(m, list)
		})
		if err != nil {
			return nil, err
		}
		if either == nil {
			either = make(marks, len(m))
		}
		either.add(m)
	}
	return either, nil
}

// termMarks marks the documents that have a term, with the fields that it stands in.
func (r *run) termMarks(text string, prefix bool) (marks, error) {
	first, last := r.analyser.Range(text, prefix)
	return r.scan(last, first, last, func(m []postings.Fields, _ []byte, list postings.List) { list.Mark(m) })
}

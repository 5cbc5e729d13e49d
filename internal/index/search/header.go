package search

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
)

// headers is the title, project and branch of every session as one folded text, in which a byte search rules out most of them.
type headers struct {
	text []byte
	ends []int // by [catalog.Row.N]
}

func newHeaders(c *catalog.Catalog) headers {
	size := 0
	for _, row := range c.Rows {
		size += len(row.Title) + len(project.Name(row.Project)) + len(row.Branch)
	}
	h := headers{make([]byte, 0, size+size/8), make([]int, len(c.Rows))}
	for n, row := range c.Rows {
		h.text = words.Fold(words.Fold(words.Fold(h.text, row.Title), project.Name(row.Project)), row.Branch)
		h.ends[n] = len(h.text)
	}
	return h
}

// mayHave yields the sessions whose header has every piece of a pattern somewhere.
func (h headers) mayHave(p *words.Pattern) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n, from := 0, 0; n < len(h.ends); n++ {
			if len(p.Pieces) > 0 {
				at := words.Index(h.text[from:], p.Pieces[0].Text)
				if at < 0 {
					return
				}
				for ; h.ends[n] <= from+at; n++ {
					at -= h.ends[n] - from
					from = h.ends[n]
				}
			}
			text := h.text[from:h.ends[n]]
			from = h.ends[n]
			if !slices.ContainsFunc(p.Pieces, func(piece words.Piece) bool { return words.Index(text, piece.Text) < 0 }) && !yield(n) {
				return
			}
		}
	}
}

// mayHaveAmong yields the marked sessions whose header has a text somewhere.
func (h headers) mayHaveAmong(known marks, text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		from := 0
		for n, end := range h.ends {
			if known[n] != 0 && words.Index(h.text[from:end], text) >= 0 && !yield(n) {
				return
			}
			from = end
		}
	}
}

// markHeaders sets a term's header on another core, while its postings are read. It returns the wait for that.
func (r *run) markHeaders(t *term, patterns []words.Pattern) (wait func()) {
	helper := &run{Request: r.Request, catalog: r.catalog, docs: r.docs}
	var marking sync.WaitGroup
	marking.Go(func() { t.header = helper.headerMarks(t, patterns) })
	return marking.Wait
}

// headerMarks says, for each session, whether a term stands in its title or in the name of its project or branch.
func (r *run) headerMarks(t *term, patterns []words.Pattern) marks {
	m := make(marks, len(r.catalog.Rows))
	for i := range patterns {
		m.add(r.indexedHeaderMarks(&patterns[i]))
	}
	for _, row := range r.Facts.Renamed() {
		m[row.N] &^= postings.Title.Set()
		if slices.ContainsFunc(patterns, func(p words.Pattern) bool { return r.has(r.Facts.Title(row), &p) }) {
			m[row.N] |= postings.Title.Set()
		}
	}
	for n := range m {
		m[n] &= t.Fields
	}
	return m
}

// indexedHeaderMarks goes by the titles in the index, so that later queries can share the result.
func (r *run) indexedHeaderMarks(p *words.Pattern) marks {
	key := headerKey(p)
	if m := r.docs.recent.recall(key); m != nil {
		return m
	}
	m := make(marks, len(r.catalog.Rows))
	places := map[string]bool{} // many sessions share one
	inPlace := func(name string) bool {
		has, known := places[name]
		if !known {
			has = r.has(name, p)
			places[name] = has
		}
		return has
	}
	for n := range r.mayHaveInHeader(p) {
		row := r.catalog.Rows[n]
		if r.has(row.Title, p) {
			m[n] = postings.Title.Set()
		}
		if inPlace(project.Name(row.Project)) || inPlace(row.Branch) {
			m[n] |= postings.Place.Set()
		}
	}
	r.docs.recent.remember(key, m)
	return m
}

func headerKey(p *words.Pattern) string { return fmt.Sprint(*p) }

// mayHaveInHeader goes by an earlier search for the start of the pattern's word, if there was one.
func (r *run) mayHaveInHeader(p *words.Pattern) iter.Seq[int] {
	if len(p.Pieces) != 1 {
		return r.docs.headers.mayHave(p)
	}
	word := p.Pieces[0].Text
	for size := len(word); size > 0; size-- {
		start := words.Pattern{Pieces: []words.Piece{{Text: word[:size]}}, Prefix: true}
		if known := r.docs.recent.recall(headerKey(&start)); known != nil {
			return r.docs.headers.mayHaveAmong(known, word)
		}
	}
	return r.docs.headers.mayHave(p)
}

func (r *run) has(text string, p *words.Pattern) bool {
	r.reader.finder.Reset(text)
	return r.reader.finder.Has(p)
}

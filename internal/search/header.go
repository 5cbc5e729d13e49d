package search

import (
	"fmt"
	"slices"

	"github.com/skein-cli/skein/internal/postings"
	"github.com/skein-cli/skein/internal/project"
	"github.com/skein-cli/skein/internal/words"
)

// headerMarks says, for each session, whether a term stands in its title or in the name of its project or branch.
func (r *run) headerMarks(t *term) marks {
	m := slices.Clone(r.indexedHeaderMarks(&t.Pattern))
	for _, row := range r.Facts.Renamed() {
		if m[row.N] &^= postings.Title.Set(); r.has(r.Facts.Title(row), &t.Pattern) {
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
	if m := r.docs.recall(headerKey(*p)); m != nil {
		return m
	}
	m, possible := make(marks, len(r.catalog.Rows)), r.recallStart(p)
	places := map[string]bool{} // many sessions share one
	inPlace := func(name string) bool {
		has, known := places[name]
		if !known {
			has = r.has(name, p)
			places[name] = has
		}
		return has
	}
	for n, row := range r.catalog.Rows {
		fields := postings.AllFields
		if possible != nil {
			fields = possible[n]
		}
		if fields&postings.Title.Set() != 0 && r.has(row.Title, p) {
			m[n] = postings.Title.Set()
		}
		if fields&postings.Place.Set() != 0 && (inPlace(project.Name(row.Project)) || inPlace(row.Branch)) {
			m[n] |= postings.Place.Set()
		}
	}
	r.docs.remember(headerKey(*p), m)
	return m
}

// recallStart returns the header marks of a beginning of p, which someone typing has just asked for, or nil.
func (r *run) recallStart(p *words.Pattern) (m marks) {
	if len(p.Pieces) == 0 {
		return nil
	}
	for start := p.Pieces[0].Text; start != "" && m == nil; start = start[:len(start)-1] {
		m = r.docs.recall(headerKey(words.Pattern{Pieces: []words.Piece{{Text: start}}, Prefix: true}))
	}
	return m
}

func headerKey(p words.Pattern) string { return fmt.Sprint(p) }

func (r *run) has(text string, p *words.Pattern) bool {
	r.reader.finder.Reset(text)
	return r.reader.finder.Has(p)
}

package search

import (
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
)

// Body is a stored body and its session.
type Body struct {
	ID  int64
	Row *catalog.Row
}

// Bodies returns, without reading any, those that may have a phrase in one of the fields. It misses none that has.
func (e *Engine) Bodies(from index.Records, phrase string, prefix bool, fields postings.Fields) (bodies []Body, err error) {
	r := &run{index: from, analyser: from.Analyser(), catalog: e.catalog, docs: e.docs()}
	found, err := r.patternMarks(words.Compile(phrase, prefix))
	for d, mark := range found {
		if doc := r.docs.docs[d]; mark&fields != 0 && doc.row != nil && doc.body != 0 {
			bodies = append(bodies, Body{doc.body, doc.row})
		}
	}
	return bodies, err
}

package search

import (
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
)

// How much a word counts if it is not as it was typed.
const (
	formShare    = 0.85
	spellShare   = 0.6
	synonymShare = 0.5
)

// Beyond fewTerms, a word that nothing has is more likely another word than a slip, and the others will do without it.
const fewTerms = 3

// A word of under shortestGuess letters is one slip from too many others, unless it is all that there is to go by.
// From surestGuess letters on, a near spelling counts like another form.
const shortestGuess, surestGuess = 5, 7

// widen lets a plain word match its other forms or, if nothing has any of them, a near spelling.
func (r *run) widen(t *term) error {
	isStart, err := r.isOnlyAStart(t)
	if err != nil {
		return err
	}
	if isStart {
		return r.lookUpPatterns(t, t.Word, nil)
	}
	t.synonyms = words.Synonyms(t.Word)
	if err := r.lookUpPatterns(t, t.Word, words.Forms(t.Word)); err != nil || !t.isAbsent() || t.Weight < 1 && !t.Pattern.Prefix {
		return err
	}
	if len(t.Word) < shortestGuess && len(r.Query.Terms) > 1 {
		return nil
	}
	near, err := nearest(r.index, t.Word, len(r.Query.Terms) <= fewTerms)
	if err != nil || near == t.Word {
		return err
	}
	t.share = spellShare
	if len(t.Word) >= surestGuess {
		t.share = formShare
	}
	t.respelled = near
	return r.lookUpPatterns(t, near, words.Forms(near))
}

// isOnlyAStart reports whether a prefix begins words and is none itself. It then has no forms: the stem of "timeli" is "time".
func (r *run) isOnlyAStart(t *term) (bool, error) {
	if !t.Pattern.Prefix || !words.IsEnglish(t.Word) {
		return false, nil
	}
	longer, err := r.termMarks(t.Word, true)
	if err != nil || !slices.ContainsFunc(longer, isMarked) {
		return false, err
	}
	whole, err := r.termMarks(t.Word, false)
	return !slices.ContainsFunc(whole, isMarked), err
}

// lookUpPatterns marks where a term stands as a word, as one of its forms or, if it is a prefix, as a longer word.
func (r *run) lookUpPatterns(t *term, word string, forms []words.Pattern) (err error) {
	t.spelling = word
	t.exact = true
	t.patterns = forms
	if t.Pattern.Prefix && word == t.Word {
		t.patterns = append(t.patterns, words.Pattern{Pieces: []words.Piece{{Text: word}}, Prefix: true})
	}
	widest := widestOf(t.patterns)
	defer r.markHeaders(t, widest)()
	t.marks = make(marks, len(r.docs.docs))
	for i := range widest {
		m, err := r.formMarks(&widest[i])
		if err != nil {
			return err
		}
		t.marks.add(m)
	}
	for i := range t.marks {
		t.marks[i] &= t.Fields
	}
	t.asTyped, err = r.termMarks(word, false)
	return err
}

// widestOf leaves out the forms that the last pattern finds anyway, as the start of a word does.
func widestOf(patterns []words.Pattern) []words.Pattern {
	last := patterns[len(patterns)-1]
	if !last.IsPlainPrefix() {
		return patterns
	}
	isCovered := func(p words.Pattern) bool { return strings.HasPrefix(p.Pieces[0].Text, last.Pieces[0].Text) }
	return append(slices.DeleteFunc(slices.Clone(patterns), isCovered), last)
}

// formMarks marks the documents that have a pattern of [words.Forms].
func (r *run) formMarks(p *words.Pattern) (marks, error) {
	start := p.Pieces[0].Text
	if p.Stem == "" && p.Hash == "" {
		return r.termMarks(start, p.Prefix)
	}
	first, last := r.analyser.Range(start, true)
	return r.scan(last+p.Stem+p.Hash, first, last, func(m []postings.Fields, word []byte, list postings.List) {
		if r.reader.sieve.Admits(p, word) {
			list.Mark(m)
		}
	})
}

func isMarked(f postings.Fields) bool { return f != 0 }

func (t *term) isAbsent() bool {
	return !slices.ContainsFunc(t.marks, isMarked) && !slices.ContainsFunc(t.header, isMarked)
}

package wire

import "iter"

// shortPrefix is the length in bytes up to which a prefix has lists of its own. Such a
// prefix begins every word that is typed, and stands for too many terms to look at each.
const shortPrefix = 2

// prefixTerm sorts after the pairs and before every word, the shorter prefixes first.
func prefixTerm(prefix string) string { return string(rune(1+len(prefix))) + prefix }

// Range returns the first and last term whose lists have a folded word or, with prefix, the words that begin with it.
func (Analyser) Range(word string, prefix bool) (first, last string) {
	term := word[:min(len(word), MaxTerm)]
	switch {
	case !prefix:
		return term, term
	case len(term) <= shortPrefix:
		return prefixTerm(term), prefixTerm(term)
	}
	return term, term + "\xff"
}

// writePrefixes joins the lists of the terms, which come in order, by their first size bytes.
func (b *Builder) writePrefixes(w *blockWriter, size int, terms iter.Seq2[term, []uint16]) {
	var prefix string
	var seen Fields
	var list []uint16
	marks := make([]Fields, len(b.ends))
	flush := func() {
		for field := Field(0); seen != 0; field, seen = field+1, seen>>1 {
			list = list[:0]
			for doc := 0; doc < len(marks) && seen&1 != 0; doc++ {
				if marks[doc]&field.Set() != 0 {
					list = append(list, uint16(doc))
				}
			}
			if len(list) > 0 {
				w.add([]byte(prefixTerm(prefix)), field, list)
			}
		}
		clear(marks)
	}
	for t, docs := range terms {
		if int(t.size) < size {
			continue
		}
		if start := t.bytes(b.text)[:size]; string(start) != prefix {
			flush()
			prefix = string(start)
		}
		seen |= t.field.Set()
		for _, doc := range docs {
			marks[doc] |= t.field.Set()
		}
	}
	flush()
}

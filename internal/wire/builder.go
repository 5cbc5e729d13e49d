package wire

import (
	"slices"

	"github.com/skein-cli/skein/session"
)

// MaxDocs is the most documents that one segment can cover.
const MaxDocs = 2048

// Builder makes segments, one after another, reusing its memory.
//
// Most words repeat, so the hot loop only looks up a word as it is spelt. Folding
// it and taking it apart happen once per segment, when it is first seen.
type Builder struct {
	// Pairer is a hub's if it is nil.
	Pairer Pairer

	spellings spellings
	terms     []term   // of each spelling in turn; one term can stand here several times
	text      []byte   // of the terms
	seen      []uint32 // for each document, the first term of each distinct spelling
	inDoc     []uint64 // a bit for each of terms that the current document has in seen
	ends      []int    // of each document in seen

	// pairs are the current document's, and pairLists has those of the ones before it.
	pairs     PairSet
	pairLists pairLists

	// The rest is room to work in.
	bounds [2 * batchSize]int
	found  [batchSize]slot
	missed [batchSize]uint16
	row    [batchSize + 2]Ends
	docs   []uint16
	sorter termSorter
}

// batchSize words are taken through each step together.
const batchSize = 256

type term struct {
	start uint32
	size  uint8
	field Field
	more  bool // the next term comes from the same spelling
}

func (t term) bytes(text []byte) []byte { return text[t.start : t.start+uint32(t.size)] }

// AddBody indexes the messages of a body as the next document.
func (b *Builder) AddBody(messages []session.Message) {
	b.NextDoc()
	for i := range messages {
		Searchable(&messages[i], b.Add)
	}
}

// NextDoc starts a document.
func (b *Builder) NextDoc() {
	if b.Pairer == nil {
		b.Pairer = hubPairer{}
	}
	b.endDoc()
	clear(b.inDoc)
	b.ends = append(b.ends, len(b.seen))
}

func (b *Builder) endDoc() {
	if len(b.ends) == 0 {
		return
	}
	b.ends[len(b.ends)-1] = len(b.seen)
	b.Pairer.EndDoc(&b.pairs)
	b.pairLists.take(&b.pairs, 1<<b.Pairer.Bits())
}

// Add indexes a text of the current document.
func (b *Builder) Add(field Field, text string) {
	b.Pairer.AddText(&b.pairs, text)
	row := b.row[:0]
	for at := 0; at < len(text); {
		var bounds []int
		bounds, at = appendWords(b.bounds[:0], text, at)
		found := b.lookUp(field, text, bounds)
		b.see(found)
		row = append(row[:0], row[max(0, len(row)-2):]...) // they make pairs with the next
		for i := range found {
			row = append(row, found[i].ends)
		}
		b.Pairer.AddRow(&b.pairs, row)
	}
}

// lookUp returns the slots of some words, and makes those that are new.
func (b *Builder) lookUp(field Field, text string, bounds []int) []slot {
	found := b.found[:len(bounds)/2]
	b.spellings.reserve(len(found))
	for _, i := range b.spellings.recall(found, b.missed[:], field, text, bounds) {
		key := found[i].key
		s := b.spellings.find(key)
		if s.key == 0 {
			*s = slot{key: key, term: uint32(len(b.terms))}
			s.ends = b.addTerms(text[bounds[2*i]:bounds[2*i+1]], field)
			b.spellings.used++
		}
		found[i] = *s
		*b.spellings.recentOf(key) = *s
	}
	return found
}

// see notes the spellings that the current document has for the first time.
func (b *Builder) see(found []slot) {
	count := len(b.seen)
	seen := resized(b.seen, count+len(found))
	inDoc := b.inDoc
	for i := range found {
		term := found[i].term
		word := inDoc[term/64]
		inDoc[term/64] = word | 1<<(term%64)
		seen[count] = term
		count += int(^word >> (term % 64) & 1)
	}
	b.seen = seen[:count]
}

func (b *Builder) addTerms(word string, field Field) (ends Ends) {
	wordTerms(word, func(stretch string) {
		start := len(b.text)
		b.text = Fold(b.text, stretch)
		if len(b.text) > start && len(stretch) == len(word) {
			ends = b.Pairer.Ends(word, b.text[start:])
		}
		b.text = b.text[:min(len(b.text), start+MaxTerm)]
		b.terms = append(b.terms, term{uint32(start), uint8(len(b.text) - start), field, true})
	})
	b.terms[len(b.terms)-1].more = false
	for len(b.inDoc)*64 < len(b.terms) {
		b.inDoc = append(b.inDoc, 0)
	}
	return ends
}

// resized returns a slice of this size that begins as the given one does. The rest is whatever was there.
func resized[T any](slice []T, size int) []T {
	return slices.Grow(slice, max(0, size-len(slice)))[:size]
}

// Finish returns the segment's blocks and empties the builder.
func (b *Builder) Finish() []Block {
	var w blockWriter
	b.endDoc()
	b.pairLists.write(&w)
	distinct, rank := b.sorter.sort(b.terms, b.text)

	// A counting sort turns "the terms of each document" into "the documents of each term".
	next := make([]uint32, len(distinct)+1)
	b.eachPosting(rank, func(r uint32, _ uint16) { next[r+1]++ })
	for r := range distinct {
		next[r+1] += next[r]
	}
	docs := resized(b.docs[:0], int(next[len(distinct)]))
	b.eachPosting(rank, func(r uint32, doc uint16) {
		docs[next[r]] = doc
		next[r]++
	})
	terms := func(yield func(term, []uint16) bool) {
		for r, from := 0, uint32(0); r < len(distinct) && yield(distinct[r], docs[from:next[r]]); r++ {
			from = next[r]
		}
	}
	for size := 1; size <= shortPrefix; size++ {
		b.writePrefixes(&w, size, terms)
	}
	for t, docs := range terms {
		if t.size > 0 { // a lone accent folds to nothing, which would be out of order here
			w.add(t.bytes(b.text), t.field, slices.Compact(docs))
		}
	}
	w.flush()

	if b.Pairer != nil {
		b.Pairer.EndSegment()
	}
	b.spellings.clear()
	b.terms = b.terms[:0]
	b.text = b.text[:0]
	b.seen = b.seen[:0]
	b.inDoc = b.inDoc[:0]
	b.ends = b.ends[:0]
	b.docs = docs
	return w.blocks
}

func (b *Builder) eachPosting(rank []uint32, visit func(rank uint32, doc uint16)) {
	from := 0
	for doc, end := range b.ends {
		for _, i := range b.seen[from:end] {
			for more := true; more; i++ {
				more = rank[i]&1 != 0
				visit(rank[i]>>1, uint16(doc))
			}
		}
		from = end
	}
}

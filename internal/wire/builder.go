package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/skein-cli/skein/session"
)

// MaxDocs is the most documents that one segment can cover.
const MaxDocs = 2048

// Builder makes segments, one after another, reusing its memory.
//
// Most words repeat, so the hot loop only looks up a word as it is spelt. Folding
// it and taking it apart happen once per segment, when it is first seen.
type Builder struct {
	Pairing

	slots []slot
	used  int
	// recent repeats some of slots in a table that fits the processor's cache.
	recent [1 << recentBits]slot

	terms []term   // of each spelling in turn; one term can stand here several times
	text  []byte   // of the terms
	seen  []uint32 // for each document, the first term of each distinct spelling
	inDoc []uint64 // a bit for each of terms that the current document has in seen
	ends  []int    // of each document in seen

	// pairs are the current document's, and groups the lists of those before it, by the pairs' terms.
	pairs  pairSet
	groups [][]uint16
}

const (
	recentBits = 14
	scatter    = 0x9e3779b97f4a7c15
)

// slot is one spelling in one field.
type slot struct {
	key        uint64 // the word itself if it is short, else its hash
	term       uint32
	head, tail edge
}

type term struct {
	start uint32
	size  uint8
	field Field
	more  bool // the next term comes from the same spelling
}

func (b *Builder) bytes(t term) []byte { return b.text[t.start : t.start+uint32(t.size)] }

// AddBody indexes the messages of a body as the next document.
func (b *Builder) AddBody(messages []session.Message) {
	b.NextDoc()
	for i := range messages {
		Searchable(&messages[i], b.Add)
	}
}

// NextDoc starts a document.
func (b *Builder) NextDoc() {
	if b.slots == nil {
		b.slots = make([]slot, 1<<12)
		b.groups = make([][]uint16, 1<<b.bits()/groupSize)
	}
	b.closePairs()
	b.pairs.bits = b.bits()
	clear(b.inDoc)
	b.ends = append(b.ends, len(b.seen))
}

// Add indexes a text of the current document.
func (b *Builder) Add(field Field, text string) {
	doc := len(b.ends)
	pairs := &b.pairs
	raw := unsafe.Slice(unsafe.StringData(text), len(text)) // only read
	var tail, lastTwo edge
	for start, end := NextWord(text, 0); start < len(text); start, end = NextWord(text, end) {
		var key uint64
		if size := end - start; size > 7 {
			key = xxhash.Sum64(raw[start:end])<<4 | 8
		} else if start+8 <= len(raw) {
			key = binary.LittleEndian.Uint64(raw[start:]) & (1<<(8*size) - 1) << 8
		} else {
			var padded [8]byte
			copy(padded[1:], raw[start:end])
			key = binary.LittleEndian.Uint64(padded[:])
		}
		key |= uint64(field)
		s := &b.recent[key*scatter>>(64-recentBits)]
		if s.key != key {
			stored := b.find(key)
			if stored.key == 0 {
				stored = b.insert(key, text[start:end], field)
			}
			*s = *stored
		}
		if word, bit := s.term/64, uint64(1)<<(s.term%64); b.inDoc[word]&bit == 0 {
			b.inDoc[word] |= bit
			b.seen = append(b.seen, s.term)
		}
		pairs.set(tail, s.head)
		if (tail|s.head)&hasShortPart != 0 {
			pairs.setShort(tail, s.head)
		}
		if lastTwo != 0 {
			pairs.set(lastTwo, s.head)
			pairs.setShort(lastTwo, s.head)
		}
		tail, lastTwo = s.tail, joined(tail, s.tail)
	}
	b.ends[doc-1] = len(b.seen)
}

func (b *Builder) find(key uint64) *slot {
	mask := uint64(len(b.slots) - 1)
	for i := key * scatter >> bits.LeadingZeros64(mask); ; i++ {
		if s := &b.slots[i&mask]; s.key == key || s.key == 0 {
			return s
		}
	}
}

func (b *Builder) insert(key uint64, word string, field Field) *slot {
	b.used++
	if b.used*3 > len(b.slots)*2 {
		old := b.slots
		b.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.key != 0 {
				*b.find(s.key) = s
			}
		}
	}
	s := b.find(key)
	*s = slot{key: key, term: uint32(len(b.terms))}
	wordTerms(word, func(stretch string) {
		start := len(b.text)
		b.text = Fold(b.text, stretch)
		if len(b.text) > start && len(stretch) == len(word) {
			s.head, s.tail = b.edges(word, b.text[start:])
		}
		b.text = b.text[:min(len(b.text), start+MaxTerm)]
		b.terms = append(b.terms, term{uint32(start), uint8(len(b.text) - start), field, true})
	})
	b.terms[len(b.terms)-1].more = false
	for len(b.inDoc)*64 < len(b.terms) {
		b.inDoc = append(b.inDoc, 0)
	}
	return s
}

// Finish returns the segment's blocks and empties the builder.
func (b *Builder) Finish() []Block {
	var w blockWriter
	b.writePairs(&w)
	distinct, rank := b.sortTerms()

	// A counting sort turns "the terms of each document" into "the documents of each term".
	next := make([]uint32, len(distinct)+1)
	b.eachPosting(rank, func(r uint32, _ uint16) { next[r+1]++ })
	for r := range distinct {
		next[r+1] += next[r]
	}
	docs := make([]uint16, next[len(distinct)])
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
		w.add(b.bytes(t), t.field, slices.Compact(docs))
	}
	w.flush()

	clear(b.slots)
	*b = Builder{
		Pairing: b.Pairing, slots: b.slots, terms: b.terms[:0], text: b.text[:0], seen: b.seen[:0], ends: b.ends[:0], groups: b.groups,
	}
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

// sortTerms returns the distinct terms in order and, for each of b.terms, twice its place among them plus its more flag.
func (b *Builder) sortTerms() (distinct []term, rank []uint32) {
	type keyed struct {
		start uint64 // the first eight bytes decide nearly every comparison
		i     uint32
	}
	order := make([]keyed, len(b.terms))
	for i, t := range b.terms {
		var start [8]byte
		copy(start[:], b.bytes(t))
		order[i] = keyed{binary.BigEndian.Uint64(start[:]), uint32(i)}
	}
	compare := func(x, y keyed) int {
		if x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		s, t := b.terms[x.i], b.terms[y.i]
		return cmp.Or(bytes.Compare(b.bytes(s), b.bytes(t)), cmp.Compare(s.field, t.field))
	}
	// Dealing the terms out by their first two bytes leaves only short runs to sort.
	ends := make([]uint32, 1<<16+1)
	for _, k := range order {
		ends[k.start>>48+1]++
	}
	for i := range 1 << 16 {
		ends[i+1] += ends[i]
	}
	dealt := make([]keyed, len(order))
	for _, k := range order {
		dealt[ends[k.start>>48]] = k
		ends[k.start>>48]++
	}
	order = dealt
	for i, from := 0, uint32(0); i < 1<<16; i, from = i+1, ends[i] {
		if ends[i]-from > 1 {
			slices.SortFunc(order[from:ends[i]], compare)
		}
	}
	distinct = make([]term, 0, len(order))
	rank = make([]uint32, len(order))
	for n, k := range order {
		if n == 0 || compare(order[n-1], k) != 0 {
			distinct = append(distinct, b.terms[k.i])
		}
		rank[k.i] = uint32(len(distinct)-1) << 1
		if b.terms[k.i].more {
			rank[k.i] |= 1
		}
	}
	return distinct, rank
}

// closePairs moves the current document's pairs to their lists.
func (b *Builder) closePairs() {
	first := uint16((len(b.ends) - 1) * groupSize)
	words := b.pairs.words[:1<<b.bits()/64]
	for word, set := range words {
		for ; set != 0; set &= set - 1 {
			pair := word*64 + bits.TrailingZeros64(set)
			b.groups[pair/groupSize] = append(b.groups[pair/groupSize], first+uint16(pair%groupSize))
		}
	}
	clear(words)
}

func (b *Builder) writePairs(w *blockWriter) {
	b.closePairs()
	for group, list := range b.groups {
		if len(list) > 0 {
			w.add([]byte(Pair(group*groupSize).Term()), 0, list)
			b.groups[group] = list[:0]
		}
	}
}

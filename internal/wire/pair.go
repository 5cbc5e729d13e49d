package wire

import (
	"github.com/cespare/xxhash/v2"
)

// Pair stands in for positions: it rules out most documents for a phrase before their text is read.
//
// It is a hash of how one word ends and the next begins. It looks at edgeSize
// bytes of each, so that it also holds when a phrase starts or ends inside an
// identifier.
type Pair uint32

// Pairing says which pairs some segments have. A hub's have the zero value.
type Pairing struct {
	// IsFine has numbers make pairs too, and has more hashes to hold them. Without those, a phrase with a number
	// rules out next to nothing, since agents read files with line numbers.
	IsFine bool
}

// Each further bit halves the documents that have a pair by chance, and adds 0.4% of the text to the index.
const coarseBits, fineBits = 16, 18

func (g Pairing) bits() uint {
	if g.IsFine {
		return fineBits
	}
	return coarseBits
}

const (
	edgeSize = 4
	// groupSize pairs share one term, whose list holds document*groupSize + pair%groupSize.
	groupSize = 16
	pairMark  = "\x01" // sorts these terms before every word
)

// Term returns the term under which p is listed.
func (p Pair) Term() string {
	return pairMark + string([]byte{byte(p / groupSize >> 8), byte(p / groupSize)})
}

// Mark sets marks[doc] to every field for each document that has p in the list of its term.
func (p Pair) Mark(marks []Fields, l List) {
	l.each(func(entry int) {
		if doc := uint(entry) / groupSize; Pair(entry)%groupSize == p%groupSize && doc < uint(len(marks)) {
			marks[doc] = AllFields
		}
	})
}

// edge is a hash of one end of a word. One without [outer] bits makes no pairs.
type edge uint16

// The bits of an edge that are not its hash.
const (
	// hasShortPart marks an edge that a part of an identifier does not fill, as the ID of userID.
	hasShortPart edge = 1 << iota
	// isGlue marks a word so common that its two pairs do not show that they stand together.
	// It is also joined with the word before it, and makes a pair with the next as one.
	isGlue
	outerShift = iota
	// outer stands for the outermost letter, and is never 0.
	outer edge = 15 << outerShift

	hashBits = ^(hasShortPart | isGlue | outer)
)

// short returns the edge that stands for every short part with e's outermost letter.
func (e edge) short() edge { return e & outer }

// longer returns the edge of the words that go on beyond e's bytes, which tells testing from test.
func (e edge) longer() edge { return e&^isGlue ^ 1<<15 }

func (g Pairing) edgeOf(text []byte, outermost byte) edge {
	for _, c := range text {
		if c-'0' < 10 && !g.IsFine {
			return 0
		}
	}
	e := edge(xxhash.Sum64(text))&hashBits | edge(1+outermost%15)<<outerShift
	switch string(text) {
	case "a", "an", "and", "are", "as", "at", "be", "by", "can", "for", "from", "has", "in", "is",
		"it", "no", "not", "of", "on", "or", "out", "the", "to", "was", "with":
		e |= isGlue
	}
	return e
}

func (g Pairing) endsOf(word []byte) (head, tail edge) {
	n := min(len(word), edgeSize)
	head = g.edgeOf(word[:n], word[0])
	tail = g.edgeOf(word[len(word)-n:], word[len(word)-1])
	if len(word) > edgeSize {
		return head.longer(), tail.longer()
	}
	return head, tail
}

// edges returns the two ends of a word, given as it is spelt and folded.
func (g Pairing) edges(word string, folded []byte) (head, tail edge) {
	head, tail = g.endsOf(folded)
	var room [16]int
	var buf [64]byte
	if bounds := WordParts(room[:0], word); len(bounds) > 2 {
		if len(Fold(buf[:0], word[:bounds[1]])) < edgeSize {
			head = g.withShortPart(head, folded[0])
		}
		if len(Fold(buf[:0], word[bounds[len(bounds)-2]:])) < edgeSize {
			tail = g.withShortPart(tail, folded[len(folded)-1])
		}
	}
	return head, tail
}

// withShortPart also gives an outermost letter to an edge that has none because a digit is near, as in x1ID.
func (g Pairing) withShortPart(e edge, outermost byte) edge {
	return e | g.edgeOf([]byte{outermost}, outermost).short() | hasShortPart
}

// joined returns the edge that stands for two words, or 0 unless the second is glue.
func joined(first, second edge) edge {
	if second&isGlue == 0 || first&outer == 0 {
		return 0
	}
	return edge(pairOf(first, second, coarseBits))&hashBits | first&(outer|hasShortPart)
}

func pairOf(tail, head edge, bits uint) Pair {
	return (Pair(tail&^hasShortPart)<<16 | Pair(head&^hasShortPart)) * 0x9e3779b1 >> ((32 - bits) & 31)
}

// pairSet is the pairs of one document.
type pairSet struct {
	bits  uint
	words [1 << fineBits / 64]uint64
}

func (s *pairSet) set(tail, head edge) {
	if tail&outer != 0 && head&outer != 0 {
		p := pairOf(tail, head, s.bits)
		s.words[p/64%Pair(len(s.words))] |= 1 << (p % 64)
	}
}

// setShort adds the further pairs of two edges of which at least one has a short part.
func (s *pairSet) setShort(tail, head edge) {
	if tail&hasShortPart != 0 {
		s.set(tail.short(), head)
	}
	if head&hasShortPart != 0 {
		s.set(tail, head.short())
	}
	if tail&head&hasShortPart != 0 {
		s.set(tail.short(), head.short())
	}
}

// Pairs returns pairs of which a document has at least one if it has two or three words in a row; none if pairs
// cannot tell. With openStart the first word can be the end of an identifier; with openEnd, the last the start of one.
func (a Analyser) Pairs(openStart, openEnd bool, row ...string) (pairs []Pair) {
	first := row[0]
	last := row[len(row)-1]
	_, firstTail := a.endsOf([]byte(first))
	lastHead, _ := a.endsOf([]byte(last))
	tails := firstTail.variants(openStart, len(first))
	if len(row) == 3 {
		_, middle := a.endsOf([]byte(row[1]))
		tails = joined(firstTail, middle).variants(openStart, len(first))
		if openStart && len(first) == edgeSize {
			tails[1] = joined(firstTail.longer(), middle)
		}
	}
	for _, tail := range tails {
		for _, head := range lastHead.variants(openEnd, len(last)) {
			if tail&outer == 0 || head&outer == 0 {
				return nil
			}
			pairs = append(pairs, pairOf(tail, head, a.bits()))
		}
	}
	return pairs
}

// variants returns the edges that a query's word of some size can have in a text. If open, it may be part of a longer one.
func (e edge) variants(open bool, size int) []edge {
	switch {
	case !open || size > edgeSize:
		return []edge{e}
	case size == edgeSize:
		return []edge{e, e.longer()}
	}
	return []edge{e, e.short()}
}

// IsGlue reports whether a word is one of the commonest.
func (a Analyser) IsGlue(word string) bool {
	_, tail := a.endsOf([]byte(word))
	return tail&isGlue != 0
}

// CanPairPrefix reports whether the start of a word is long enough to know its pairs by.
func (Analyser) CanPairPrefix(prefix string) bool { return len(prefix) >= edgeSize }

package postings

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/skein-cli/skein/internal/words"
)

// Pair is a hash of how one word ends and the next begins. It looks at edgeSize
// bytes of each, so that it also holds when a phrase starts or ends inside an
// identifier. Numbers make no pairs: they would fill the hashes, and are rare words anyway.
type Pair uint32

const (
	edgeSize = 4
	// Each further bit halves the documents that have a pair by chance, and adds 0.4% of the text to the index.
	pairBits = 16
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

type pairSet [1 << pairBits / 64]uint64

// edge is a hash of one end of a word; 0 for none.
type edge uint16

const (
	// hasShortPart marks an edge that a part of an identifier does not fill, as the ID of userID.
	hasShortPart edge = 1
	// anyShortPart stands in for all such parts.
	anyShortPart edge = 2
	// isGlue marks a word so common that its two pairs do not show that they stand together.
	// It is also joined with the word before it, and makes a pair with the next as one.
	isGlue edge = 1 << 15
)

func edgeOf(text []byte) edge {
	if bytes.ContainsAny(text, "0123456789") {
		return 0
	}
	e := edge(xxhash.Sum64(text))&^(hasShortPart|isGlue) | 4
	switch string(text) {
	case "a", "an", "and", "are", "as", "at", "be", "by", "can", "for", "from", "has", "in", "is", "it", "no", "not", "of", "on", "or", "out", "the", "to", "was", "with":
		e |= isGlue
	}
	return e
}

// joined returns the edge that stands for two words, or 0 unless the second is glue.
func joined(first, second edge) edge {
	if second&isGlue == 0 || first <= hasShortPart {
		return 0
	}
	return edge(pairOf(first, second))&^hasShortPart | 4
}

func tailOf(word string) edge { return edgeOf([]byte(word[max(0, len(word)-edgeSize):])) }
func headOf(word string) edge { return edgeOf([]byte(word[:min(len(word), edgeSize)])) }

// edges returns the two ends of a word, given as it is spelt and folded.
func edges(word string, folded []byte) (head, tail edge) {
	n := min(len(folded), edgeSize)
	head, tail = edgeOf(folded[:n]), edgeOf(folded[len(folded)-n:])
	var room [16]int
	var buf [64]byte
	if bounds := words.Parts(room[:0], word); len(bounds) > 2 {
		if len(words.Fold(buf[:0], word[:bounds[1]])) < edgeSize {
			head |= hasShortPart
		}
		if len(words.Fold(buf[:0], word[bounds[len(bounds)-2]:])) < edgeSize {
			tail |= hasShortPart
		}
	}
	return head, tail
}

func pairOf(tail, head edge) Pair {
	return (Pair(tail&^hasShortPart)<<16 | Pair(head&^hasShortPart)) * 0x9e3779b1 >> (32 - pairBits)
}

func (s *pairSet) set(tail, head edge) {
	if tail > hasShortPart && head > hasShortPart {
		p := pairOf(tail, head)
		s[p/64] |= 1 << (p % 64)
	}
}

// addShort adds the pairs of two words of which at least one has a short part at its edge.
func (s *pairSet) addShort(tail, head edge) {
	if tail&hasShortPart != 0 {
		s.set(anyShortPart, head)
	}
	if head&hasShortPart != 0 {
		s.set(tail, anyShortPart)
	}
	if tail&head&hasShortPart != 0 {
		s.set(anyShortPart, anyShortPart)
	}
}

// Pairs returns pairs of which a document has at least one if it has left and then right; none if
// pairs cannot tell. With inLeft, left can be the end of an identifier; with inRight, right the start of one.
func Pairs(left, right string, inLeft, inRight bool) (pairs []Pair) {
	tails, heads := []edge{tailOf(left)}, []edge{headOf(right)}
	if tails[0] == 0 || heads[0] == 0 {
		return nil
	}
	if inLeft && len(left) < edgeSize {
		tails = append(tails, anyShortPart)
	}
	if inRight && len(right) < edgeSize {
		heads = append(heads, anyShortPart)
	}
	for _, tail := range tails {
		for _, head := range heads {
			pairs = append(pairs, pairOf(tail, head))
		}
	}
	return pairs
}

// Across is [Pairs] for three words in a row.
func Across(left, middle, right string, inLeft, inRight bool) []Pair {
	tail, head := joined(tailOf(left), tailOf(middle)), headOf(right)
	if tail == 0 || head == 0 || inLeft && len(left) < edgeSize || inRight && len(right) < edgeSize {
		return nil
	}
	return []Pair{pairOf(tail, head)}
}

// CanPairPrefix reports whether the start of a word is long enough to know its pairs by.
func CanPairPrefix(prefix string) bool { return len(prefix) >= edgeSize }

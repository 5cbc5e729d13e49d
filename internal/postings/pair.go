package postings

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/skein-cli/skein/internal/words"
)

// A pair term is a hash of how one word ends and the next begins. It looks at
// edgeSize bytes of each, so that it also holds when a phrase starts or ends inside
// an identifier. Numbers make no pairs: they would fill the hashes, and are rare words anyway.
const (
	edgeSize = 4
	pairBits = 14
	pairMark = "\x01" // sorts pair terms before every word
)

type pairSet [1 << pairBits / 64]uint64

// edge is a hash of one end of a word; 0 for none.
type edge uint16

const (
	// hasShortPart marks an edge that a part of an identifier does not fill, as the ID of userID.
	hasShortPart edge = 1
	// anyShortPart stands in for all such parts.
	anyShortPart edge = 2
)

func edgeOf(text []byte) edge {
	if bytes.ContainsAny(text, "0123456789") {
		return 0
	}
	return edge(xxhash.Sum64(text))&^hasShortPart | 4
}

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

func pairBucket(tail, head edge) uint32 {
	return (uint32(tail&^hasShortPart)<<16 | uint32(head&^hasShortPart)) * 0x9e3779b1 >> (32 - pairBits)
}

func (s *pairSet) set(tail, head edge) {
	if tail > hasShortPart && head > hasShortPart {
		bucket := pairBucket(tail, head)
		s[bucket/64] |= 1 << (bucket % 64)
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

func pairTerm(bucket uint32) string {
	return pairMark + string([]byte{byte(bucket >> 8), byte(bucket)})
}

// Pairs returns terms of which a document has at least one if it has left and then right; none if
// pairs cannot tell. With inLeft, left can be the end of an identifier; with inRight, right the start of one.
func Pairs(left, right string, inLeft, inRight bool) (terms []string) {
	tails, heads := []edge{edgeOf([]byte(left[max(0, len(left)-edgeSize):]))}, []edge{edgeOf([]byte(right[:min(len(right), edgeSize)]))}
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
			terms = append(terms, pairTerm(pairBucket(tail, head)))
		}
	}
	return terms
}

// CanPairPrefix reports whether the start of a word is long enough to know its pairs by.
func CanPairPrefix(prefix string) bool { return len(prefix) >= edgeSize }

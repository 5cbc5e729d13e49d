package wire

import "github.com/cespare/xxhash/v2"

// hubPairer makes the pairs of a hub's segments. Each is a hash of how one word ends and the next begins.
// It looks at edgeSize bytes of each, so that it also holds when a phrase starts or ends inside an identifier.
type hubPairer struct{}

const hubBits, edgeSize = 16, 4

func (hubPairer) Bits() uint { return hubBits }

func (hubPairer) Ends(word string, folded []byte) Ends {
	head, tail := edges(word, folded)
	return Ends(head)<<16 | Ends(tail)
}

func (hubPairer) AddRow(pairs *PairSet, row []Ends) {
	var tail, lastTwo edge
	for _, ends := range row {
		head := edge(ends >> 16)
		addPair(pairs, tail, head)
		if (tail|head)&hasShortPart != 0 {
			addShortPairs(pairs, tail, head)
		}
		if lastTwo != 0 {
			addPair(pairs, lastTwo, head)
			addShortPairs(pairs, lastTwo, head)
		}
		lastTwo = joined(tail, edge(ends))
		tail = edge(ends)
	}
}

func (hubPairer) AddText(*PairSet, string) {}

func (hubPairer) EndDoc(*PairSet) {}

func (hubPairer) EndSegment() {}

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

func edgeOf(text []byte, outermost byte) edge {
	for _, c := range text {
		if c-'0' < 10 {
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

func endsOf(word []byte) (head, tail edge) {
	n := min(len(word), edgeSize)
	head = edgeOf(word[:n], word[0])
	tail = edgeOf(word[len(word)-n:], word[len(word)-1])
	if len(word) > edgeSize {
		return head.longer(), tail.longer()
	}
	return head, tail
}

// edges returns the two ends of a word, given as it is spelt and folded.
func edges(word string, folded []byte) (head, tail edge) {
	head, tail = endsOf(folded)
	var room [16]int
	var buf [64]byte
	if bounds := WordParts(room[:0], word); len(bounds) > 2 {
		if len(Fold(buf[:0], word[:bounds[1]])) < edgeSize {
			head = withShortPart(head, folded[0])
		}
		if len(Fold(buf[:0], word[bounds[len(bounds)-2]:])) < edgeSize {
			tail = withShortPart(tail, folded[len(folded)-1])
		}
	}
	return head, tail
}

// withShortPart also gives an outermost letter to an edge that has none because a digit is near, as in x1ID.
func withShortPart(e edge, outermost byte) edge {
	return e | edgeOf([]byte{outermost}, outermost).short() | hasShortPart
}

// joined returns the edge that stands for two words, or 0 unless the second is glue.
func joined(first, second edge) edge {
	if second&isGlue == 0 || first&outer == 0 {
		return 0
	}
	return edge(pairOf(first, second))&hashBits | first&(outer|hasShortPart)
}

func pairOf(tail, head edge) Pair {
	return (Pair(tail&^hasShortPart)<<16 | Pair(head&^hasShortPart)) * 0x9e3779b1 >> (32 - hubBits)
}

func addPair(pairs *PairSet, tail, head edge) {
	if tail&outer != 0 && head&outer != 0 {
		pairs.Add(pairOf(tail, head))
	}
}

// addShortPairs adds the further pairs of two edges of which at least one has a short part.
func addShortPairs(pairs *PairSet, tail, head edge) {
	if tail&hasShortPart != 0 {
		addPair(pairs, tail.short(), head)
	}
	if head&hasShortPart != 0 {
		addPair(pairs, tail, head.short())
	}
	if tail&head&hasShortPart != 0 {
		addPair(pairs, tail.short(), head.short())
	}
}

// Pairs returns pairs of which a document has at least one if it has a row of words; none if pairs cannot tell.
func (Analyser) Pairs(row Row) (pairs []Pair) {
	first := row.Words[0]
	last := row.Words[len(row.Words)-1]
	if row.IsPrefix && len(last) < edgeSize {
		return nil
	}
	_, firstTail := endsOf([]byte(first))
	lastHead, _ := endsOf([]byte(last))
	tails := firstTail.variants(row.IsOpenStart, len(first))
	if len(row.Words) == 3 {
		_, middle := endsOf([]byte(row.Words[1]))
		tails = joined(firstTail, middle).variants(row.IsOpenStart, len(first))
		if row.IsOpenStart && len(first) == edgeSize {
			tails[1] = joined(firstTail.longer(), middle)
		}
	}
	for _, tail := range tails {
		for _, head := range lastHead.variants(row.IsOpenEnd, len(last)) {
			if tail&outer == 0 || head&outer == 0 {
				return nil
			}
			pairs = append(pairs, pairOf(tail, head))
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
func (Analyser) IsGlue(word string) bool {
	_, tail := endsOf([]byte(word))
	return tail&isGlue != 0
}

// SymbolPairs returns none: a hub's segments know nothing of punctuation.
func (Analyser) SymbolPairs(string) []Pair { return nil }

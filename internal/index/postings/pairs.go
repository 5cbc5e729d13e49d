package postings

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/skein-cli/skein/internal/wire"
)

// A pair is a hash of how one word ends and the next begins. It looks at edgeSize bytes of each, so that it also holds
// when a phrase starts or ends inside an identifier. An identifier has further edges for its short outer parts.
// Two words of a query thus ask for one pair, and few documents have that by chance.
const edgeSize = 4

// Each further bit halves the documents that have a pair by chance, and adds 0.4% of the text to the index.
const pairBits = wire.MaxPairBits

// edge is a hash of one end of a word, in fifteen bits.
type edge = uint32

// The [wire.Ends] of most words are their head, their tail and isGlue.
const (
	// isGlue marks a word so common that its two pairs do not show that they stand together. Its neighbours make a pair across it.
	isGlue = 1 << 15
	// hasMore marks the ends of an identifier with further edges. They are only its place in [pairer.edges].
	hasMore = 1 << 31

	edgeMask = isGlue - 1
)

// pairer is the [wire.Pairer] of the local index.
type pairer struct {
	// edges has, for each such identifier, the counts of its heads and its tails, its isGlue, and then the heads and tails.
	edges   []uint16
	symbols symbolSet
}

func (*pairer) Bits() uint { return pairBits }

func (p *pairer) EndSegment() { p.edges = p.edges[:0] }

func (p *pairer) Ends(word string, folded []byte) wire.Ends {
	var boundsRoom [16]int
	var room [64]byte
	var headsRoom, tailsRoom [edgeSize + 1]uint16
	heads := append(headsRoom[:0], uint16(headOf(folded)))
	tails := append(tailsRoom[:0], uint16(tailOf(folded)))
	bounds := wire.WordParts(boundsRoom[:0], word)
	inner := bounds[1 : len(bounds)-1]
	for _, at := range inner {
		start := wire.Fold(room[:0], word[:at])
		if len(start) > edgeSize {
			break
		}
		heads = append(heads, uint16(headOf(start)))
	}
	for _, at := range slices.Backward(inner) {
		end := wire.Fold(room[:0], word[at:])
		if len(end) > edgeSize {
			break
		}
		tails = append(tails, uint16(tailOf(end)))
	}
	if len(heads) == 1 && len(tails) == 1 {
		return wire.Ends(heads[0])<<16 | wire.Ends(tails[0]) | glueBit(folded)
	}
	place := len(p.edges)
	p.edges = append(p.edges, uint16(len(heads)), uint16(len(tails)), uint16(glueBit(folded)))
	p.edges = append(p.edges, heads...)
	p.edges = append(p.edges, tails...)
	return hasMore | wire.Ends(place)
}

func headOf(word []byte) edge { return edgeOf(word[:min(len(word), edgeSize)], len(word) > edgeSize) }

func tailOf(word []byte) edge { return edgeOf(word[max(0, len(word)-edgeSize):], len(word) > edgeSize) }

// edgeOf tells a word that goes on from one that ends there: testing from test.
func edgeOf(end []byte, goesOn bool) edge {
	hash := xxhash.Sum64(end)
	if goesOn {
		hash >>= 32
	}
	return edge(hash) & edgeMask
}

func glueBit(word []byte) wire.Ends {
	switch string(word) {
	case "a", "an", "and", "are", "as", "at", "be", "by", "can", "for", "from", "has", "in", "is",
		"it", "no", "not", "of", "on", "or", "out", "the", "to", "was", "with":
		return isGlue
	}
	return 0
}

func pairOf(tail, head edge) Pair { return Pair((tail<<16 | head) * 0x9e3779b1 >> (32 - pairBits)) }

func pairAcross(tail, glue, head edge) Pair {
	return Pair(((tail<<16|head)*0x9e3779b1 + (glue+1)*0x85ebca6b) >> (32 - pairBits))
}

func (p *pairer) AddRow(pairs *wire.PairSet, row []wire.Ends) {
	var first, middle uint32
	for i, ends := range row {
		last := uint32(ends)
		switch glue := middle / isGlue & 1; {
		case i < 2 || (first*glue|middle|last)&hasMore != 0:
			p.addAll(pairs, row[max(0, i-2):i+1])
		default:
			pairs.Add(pairOf(middle&edgeMask, last>>16))
			pairs.AddIf(uint64(glue), pairAcross(first&edgeMask, middle&edgeMask, last>>16))
		}
		first = middle
		middle = last
	}
}

// addAll adds the pairs that the last of up to three words makes.
func (p *pairer) addAll(pairs *wire.PairSet, row []wire.Ends) {
	if len(row) < 2 {
		return
	}
	var rooms [3][2]uint16
	heads, _, _ := p.edgesOf(row[len(row)-1], &rooms[0])
	_, tails, glues := p.edgesOf(row[len(row)-2], &rooms[1])
	for _, head := range heads {
		for _, tail := range tails {
			pairs.Add(pairOf(edge(tail), edge(head)))
		}
	}
	if !glues || len(row) < 3 {
		return
	}
	_, firsts, _ := p.edgesOf(row[0], &rooms[2])
	for _, head := range heads {
		for _, first := range firsts {
			pairs.Add(pairAcross(edge(first), edge(tails[0]), edge(head)))
		}
	}
}

// edgesOf returns those of the whole word first.
func (p *pairer) edgesOf(ends wire.Ends, room *[2]uint16) (heads, tails []uint16, glues bool) {
	if ends&hasMore == 0 {
		*room = [2]uint16{uint16(ends >> 16), uint16(ends & edgeMask)}
		return room[:1], room[1:], ends&isGlue != 0
	}
	record := p.edges[ends&^hasMore:]
	edges := record[3:]
	return edges[:record[0]], edges[record[0]:][:record[1]], record[2] != 0
}

// Pairs returns pairs of which a document has at least one if it has two or three words in a row; none if pairs cannot tell.
// The first may be the end of an identifier and the last the start of one.
func (a Analyser) Pairs(row wire.Row) (pairs []Pair) {
	first := row.Words[0]
	last := row.Words[len(row.Words)-1]
	if row.IsPrefix && len(last) < edgeSize || len(row.Words) == 3 && !a.IsGlue(row.Words[1]) {
		return nil
	}
	heads := []edge{headOf([]byte(last))}
	if row.IsPrefix && len(last) == edgeSize {
		heads = append(heads, edgeOf([]byte(last), true))
	}
	for _, head := range heads {
		if len(row.Words) == 3 {
			pairs = append(pairs, pairAcross(tailOf([]byte(first)), tailOf([]byte(row.Words[1])), head))
		} else {
			pairs = append(pairs, pairOf(tailOf([]byte(first)), head))
		}
	}
	return pairs
}

// IsGlue reports whether a word is one of the commonest.
func (Analyser) IsGlue(word string) bool { return glueBit([]byte(word)) != 0 }

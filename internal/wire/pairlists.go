package wire

import (
	"math/bits"
)

// pairLists turns the pairs of each document into the documents of each group of pairs.
// Pairs are dealt into bands by their high bits, so that sorting a band stays within the processor's cache.
type pairLists struct {
	bands [1 << MaxPairBits / bandSize]band
	room  []uint16
}

const bandSize = 1 << 12

// band has the low bits of some pairs, one document after another, and where each document's end.
type band struct {
	pairs []uint16
	ends  []uint32
}

// take empties the first size pairs of the next document's set into the lists.
func (l *pairLists) take(set *PairSet, size int) {
	for n := range size / bandSize {
		l.bands[n].take(set[n*bandSize/64:][:bandSize/64])
	}
}

func (b *band) take(words []uint64) {
	pairs := b.pairs
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			pairs = append(pairs, uint16(i*64+bits.TrailingZeros64(word)))
		}
	}
	clear(words)
	b.pairs = pairs
	b.ends = append(b.ends, uint32(len(pairs)))
}

// write empties the lists.
func (l *pairLists) write(w *blockWriter) {
	for n := range l.bands {
		b := &l.bands[n]
		l.room = resized(l.room[:0], len(b.pairs))
		from := uint32(0)
		for group, end := range b.sortInto(l.room) {
			if end > from {
				w.add([]byte(Pair(n*bandSize+group*groupSize).Term()), 0, l.room[from:end])
			}
			from = end
		}
		b.pairs = b.pairs[:0]
		b.ends = b.ends[:0]
	}
}

// sortInto writes the lists of the band's groups one after another, and returns where each ends.
func (b *band) sortInto(lists []uint16) (next [bandSize / groupSize]uint32) {
	for _, pair := range b.pairs {
		next[uint8(pair/groupSize)]++
	}
	var start uint32
	for group, count := range next {
		next[group] = start
		start += count
	}
	from := uint32(0)
	for doc, end := range b.ends {
		for _, pair := range b.pairs[from:end] {
			group := uint8(pair / groupSize)
			lists[next[group]] = uint16(doc*groupSize) + pair%groupSize
			next[group]++
		}
		from = end
	}
	return next
}

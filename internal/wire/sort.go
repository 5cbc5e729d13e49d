package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// termSorter sorts the terms of one segment after another, reusing its memory.
type termSorter struct {
	order    []keyed
	distinct []term
	rank     []uint32
}

// keyed is a term's number with its first eight bytes, which decide nearly every comparison.
type keyed struct {
	start uint64
	i     uint32
}

// sort returns the distinct terms in order and, for each of terms, twice its place among them plus its more flag.
func (s *termSorter) sort(terms []term, text []byte) (distinct []term, rank []uint32) {
	compare := func(x, y keyed) int {
		if x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		a, b := terms[x.i], terms[y.i]
		return cmp.Or(bytes.Compare(a.bytes(text), b.bytes(text)), cmp.Compare(a.field, b.field))
	}
	// Dealing the terms out by their first two bytes leaves only short runs to sort.
	var next [1<<16 + 1]uint32
	for _, t := range terms {
		next[t.firstEight(text)>>48+1]++
	}
	for i := range 1 << 16 {
		next[i+1] += next[i]
	}
	s.order = resized(s.order[:0], len(terms))
	for i, t := range terms {
		start := t.firstEight(text)
		s.order[next[start>>48]] = keyed{start, uint32(i)}
		next[start>>48]++
	}
	from := uint32(0)
	for _, end := range next[:1<<16] {
		if end-from > 1 {
			slices.SortFunc(s.order[from:end], compare)
		}
		from = end
	}
	s.distinct = s.distinct[:0]
	s.rank = resized(s.rank[:0], len(terms))
	for n, k := range s.order {
		if n == 0 || compare(s.order[n-1], k) != 0 {
			s.distinct = append(s.distinct, terms[k.i])
		}
		s.rank[k.i] = uint32(len(s.distinct)-1) << 1
		if terms[k.i].more {
			s.rank[k.i] |= 1
		}
	}
	return s.distinct, s.rank
}

func (t term) firstEight(text []byte) uint64 {
	if int(t.start)+8 <= len(text) {
		return binary.BigEndian.Uint64(text[t.start:]) &^ (math.MaxUint64 >> (8 * uint(t.size)))
	}
	var start [8]byte
	copy(start[:], t.bytes(text))
	return binary.BigEndian.Uint64(start[:])
}

package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// termSorter sorts the terms of one segment after another, reusing its memory.
type termSorter struct {
	// order has a number for each term: as much of its start as fits, and then its place in the unsorted terms.
	order    []uint64
	distinct []term
	rank     []uint32
}

// sort returns the distinct terms in order and, for each of terms, twice its place among them plus its more flag.
func (s *termSorter) sort(terms []term, text []byte) (distinct []term, rank []uint32) {
	place := uint64(1)<<bits.Len(uint(len(terms))) - 1
	compare := func(x, y uint64) int {
		a, b := terms[x&place], terms[y&place]
		return cmp.Or(bytes.Compare(a.bytes(text), b.bytes(text)), cmp.Compare(a.field, b.field))
	}
	s.distinct = s.distinct[:0]
	s.rank = resized(s.rank[:0], len(terms))
	from := uint32(0)
	for _, end := range s.deal(terms, text, place) {
		run := s.order[from:end]
		from = end
		slices.Sort(run)
		for len(run) > 0 {
			alike := 1
			for alike < len(run) && run[alike]^run[0] <= place {
				alike++
			}
			slices.SortFunc(run[:alike], compare)
			for n, key := range run[:alike] {
				s.add(terms[key&place], key&place, n == 0 || compare(run[n-1], key) != 0)
			}
			run = run[alike:]
		}
	}
	return s.distinct, s.rank
}

// deal fills order in runs by the first two bytes, which leaves only short ones to sort. It returns where each ends.
func (s *termSorter) deal(terms []term, text []byte, place uint64) []uint32 {
	next := make([]uint32, 1<<16+1)
	for _, t := range terms {
		next[t.firstEight(text)>>48+1]++
	}
	for i := range 1 << 16 {
		next[i+1] += next[i]
	}
	s.order = resized(s.order[:0], len(terms))
	for i, t := range terms {
		start := t.firstEight(text)
		s.order[next[start>>48]] = start<<16&^place | uint64(i)
		next[start>>48]++
	}
	return slices.Compact(next)
}

func (s *termSorter) add(t term, place uint64, isNew bool) {
	if isNew {
		s.distinct = append(s.distinct, t)
	}
	s.rank[place] = uint32(len(s.distinct)-1) << 1
	if t.more {
		s.rank[place] |= 1
	}
}

func (t term) firstEight(text []byte) uint64 {
	if int(t.start)+8 <= len(text) {
		return binary.BigEndian.Uint64(text[t.start:]) &^ (math.MaxUint64 >> (8 * uint(t.size)))
	}
	var start [8]byte
	copy(start[:], t.bytes(text))
	return binary.BigEndian.Uint64(start[:])
}

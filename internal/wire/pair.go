package wire

import (
	"math/bits"
	"slices"
)

// Pair stands in for positions: it is a hash of neighbouring words, and rules out most documents for a phrase before their text is read.
type Pair uint32

// MaxPairBits is the most that a pair can have.
const MaxPairBits = 18

const (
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

// Row is two or three folded words of a query that must follow each other.
type Row struct {
	Words []string
	// With IsOpenStart the first can be the end of an identifier, and with IsOpenEnd the last can be the start of one.
	IsOpenStart, IsOpenEnd bool
	// IsPrefix lets the last end anywhere.
	IsPrefix bool
}

// Pairer decides which pairs a [Builder] records. The analyser of its segments must ask for the same.
type Pairer interface {
	// Bits is the size of its pairs.
	Bits() uint
	// Ends is asked once in a segment for each spelling that does not fold to nothing.
	Ends(word string, folded []byte) Ends
	// AddRow adds the pairs of words that follow each other, and AddText any others of the text that they are in.
	AddRow(pairs *PairSet, row []Ends)
	AddText(pairs *PairSet, text string)
	// EndDoc adds those that it has held back.
	EndDoc(pairs *PairSet)
	EndSegment()
}

// Ends is what a [Pairer] needs to know of a word. It is 0 for one that folds to nothing.
type Ends uint32

// PairSet is the pairs of one document.
type PairSet [1 << MaxPairBits / 64]uint64

// Add adds a pair.
func (s *PairSet) Add(p Pair) { s.AddIf(1, p) }

// AddIf adds a pair if bit is 1, and not if it is 0. A branch would be guessed wrong too often.
func (s *PairSet) AddIf(bit uint64, p Pair) { s[p/64%Pair(len(s))] |= bit << (p % 64) }

// pairLists gathers the pairs of a segment.
type pairLists struct {
	// entries has the pairs of each document in turn: a group above its list's entry.
	entries []uint32
}

// take empties some words of a document's set into the lists.
func (l *pairLists) take(doc int, words []uint64) {
	count := 0
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	l.entries = slices.Grow(l.entries, count)
	for i, word := range words {
		for ; word != 0; word &= word - 1 {
			pair := i*64 + bits.TrailingZeros64(word)
			l.entries = append(l.entries, uint32(pair/groupSize<<16|(doc*groupSize+pair%groupSize)))
		}
	}
	clear(words)
}

// write sorts the entries by their groups, in room that it returns, and empties the lists.
func (l *pairLists) write(w *blockWriter, room []uint16) []uint16 {
	const groups = 1 << MaxPairBits / groupSize
	var next [groups + 1]uint32
	for _, entry := range l.entries {
		next[entry>>16+1]++
	}
	for group := range groups {
		next[group+1] += next[group]
	}
	room = resized(room, len(l.entries))
	for _, entry := range l.entries {
		room[next[entry>>16]] = uint16(entry)
		next[entry>>16]++
	}
	from := uint32(0)
	for group, end := range next[:groups] {
		if end > from {
			w.add([]byte(Pair(group*groupSize).Term()), 0, room[from:end])
		}
		from = end
	}
	l.entries = l.entries[:0]
	return room
}

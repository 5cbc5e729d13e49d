package wire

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

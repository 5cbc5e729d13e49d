package postings

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/skein-cli/skein/internal/wire"
)

// Punctuation is no word, so a query of it alone would have to read all text. It is found by pairs of
// its own: one for each run of two or three ASCII signs, and one for each other character that is no letter.

// signBits number the ASCII signs and the space. Some rare ones share a number, and 0 is any other byte.
const signBits = 5

var signNumbers = func() (numbers [256]uint8) {
	for i, sign := range []byte(` !"#$%&'()*+,-./:;<=>?@[\]_{|}~` + "^`") {
		numbers[sign] = uint8(min(i+1, 1<<signBits-1))
	}
	return numbers
}()

// symbolSet has a byte for each run of three sign numbers, which is quicker to set than a bit.
type symbolSet [1 << (3 * signBits)]byte

func (p *pairer) AddText(pairs *wire.PairSet, text string) {
	seen := &p.symbols
	var run uint
	var all byte
	for i := range len(text) {
		all |= text[i]
		run = run<<signBits + uint(signNumbers[text[i]])
		seen[run%uint(len(seen))] = 1
	}
	if all >= utf8.RuneSelf {
		eachWideSign(text, pairs.Add)
	}
}

func (p *pairer) EndDoc(pairs *wire.PairSet) {
	for at := 0; at < len(p.symbols); at += 8 {
		for set := binary.LittleEndian.Uint64(p.symbols[at:]); set != 0; set &= set - 1 {
			eachSignPair(uint32(at+bits.TrailingZeros64(set)/8), pairs.Add)
		}
	}
	clear(p.symbols[:])
}

// eachSignPair visits the pairs of the signs that a run ends with.
func eachSignPair(run uint32, visit func(Pair)) {
	const mask = 1<<signBits - 1
	if run&mask == 0 || run>>signBits&mask == 0 {
		return
	}
	visit(symbolPair(run & (mask<<signBits | mask)))
	visit(symbolPair(run))
}

func eachWideSign(text string, visit func(Pair)) {
	for _, r := range text {
		if r >= utf8.RuneSelf && wire.IsSeparator(r) {
			visit(symbolPair(uint32(r) + uint32(len(symbolSet{}))))
		}
	}
}

func symbolPair(number uint32) Pair { return Pair(number * 0x85ebca6b >> (32 - pairBits)) }

// SymbolPairs returns pairs that a document has all of if it has this punctuation.
func (Analyser) SymbolPairs(symbols string) (pairs []Pair) {
	add := func(p Pair) { pairs = append(pairs, p) }
	var run uint32
	for i := range len(symbols) {
		run = (run<<signBits + uint32(signNumbers[symbols[i]])) % uint32(len(symbolSet{}))
		eachSignPair(run, add)
	}
	if utf8.ValidString(symbols) { // a stray byte matches inside any character
		eachWideSign(symbols, add)
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

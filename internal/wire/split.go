package wire

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// stride bytes are looked at in one step, a bit for each.
const stride = 64

// appendWords appends the start and the end of each word from at on, as [NextWord] finds them, until bounds is nearly full.
// It returns where to go on. Finding many at once spares the processor two wrong guesses for each.
func appendWords(bounds []int, text string, at int) (_ []int, next int) {
	for at < len(text) && len(bounds)+stride <= cap(bounds) {
		letters, size := asciiLetters(text[at:])
		size -= bits.LeadingZeros64(^letters << (stride - size)) // a word that reaches the end may go on
		if size <= 0 {
			var start int
			if start, at = NextWord(text, at); start < len(text) {
				bounds = append(bounds, start, at)
			}
			continue
		}
		letters &= 1<<size - 1
		for changes := letters ^ letters<<1; changes != 0; changes &= changes - 1 {
			bounds = append(bounds, at+bits.TrailingZeros64(changes))
		}
		at += size
	}
	return bounds, at
}

// asciiLetters has a bit for each letter and digit among the first size bytes of a text, which are ASCII or beyond its end.
func asciiLetters(text string) (letters uint64, size int) {
	if text[0] >= utf8.RuneSelf {
		return 0, 0
	}
	var block [stride]byte
	if len(text) >= stride {
		block = [stride]byte([]byte(text[:stride]))
	} else {
		copy(block[:], text)
	}
	for i := 0; i < stride; i += 8 {
		x := binary.LittleEndian.Uint64(block[i:])
		low := x &^ highs
		found := (between(low|ones*0x20, 'a', 'z') | between(low, '0', '9')) & highs
		letters |= found * 0x0002040810204081 >> 56 << (i % stride) // gathers the high bits
		if x&highs != 0 {
			return letters, i + bits.TrailingZeros64(x&highs)/8
		}
	}
	return letters, stride
}

// between sets the high bit of each of eight ASCII bytes that lies in a range.
func between(x, first, last uint64) uint64 { return (x + ones*(0x80-first)) &^ (x + ones*(0x7f-last)) }

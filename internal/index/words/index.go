package words

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Index is [bytes.Index], which in prose and code stops at every place that has the
// first letter. This tests the first and the last letter of sixteen places at a time.
func Index(text []byte, needle string) int {
	end := len(needle) - 1
	if end < 1 {
		return bytes.Index(text, []byte(needle))
	}
	first := ones * uint64(needle[0])
	last := ones * uint64(needle[end])
	at := 0
	for ; at+end+16 <= len(text); at += 16 {
		heads := (*[16]byte)(text[at:])
		tails := (*[16]byte)(text[at+end:])
		near := zeroBytes((binary.LittleEndian.Uint64(heads[:8]) ^ first) | (binary.LittleEndian.Uint64(tails[:8]) ^ last))
		far := zeroBytes((binary.LittleEndian.Uint64(heads[8:]) ^ first) | (binary.LittleEndian.Uint64(tails[8:]) ^ last))
		for from := at; near|far != 0; from, near, far = from+8, far, 0 {
			for ; near != 0; near &= near - 1 {
				if i := from + bits.TrailingZeros64(near)/8; string(text[i:i+len(needle)]) == needle {
					return i
				}
			}
		}
	}
	if i := bytes.Index(text[at:], []byte(needle)); i >= 0 {
		return at + i
	}
	return -1
}

// Contains is [Index] for a string.
func Contains(text, needle string) bool {
	return Index(unsafe.Slice(unsafe.StringData(text), len(text)), needle) >= 0
}

// zeroBytes sets the high bit of each byte of x that is 0, and may set it in a byte above one.
func zeroBytes(x uint64) uint64 { return (x - ones) &^ x & highs }

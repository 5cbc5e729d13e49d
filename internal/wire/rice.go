package wire

import (
	"encoding/binary"
	"math/bits"
)

// A rising list of numbers is stored as its gaps in a Rice code, lowest bit first: four bits for
// a width, then for each gap its high part in zeros, a one, and its low part in that width.
// At width 0 this is a plain bitmap, so one form serves dense and sparse lists.
const widthBits = 4

func appendRice(out []byte, values []uint16) []byte {
	count := len(values)
	meanGap := (int(values[count-1]) + 1 - count + count/2) / count
	width := max(0, bits.Len(uint(meanGap))-1) & 15
	pending := uint64(width)
	used := widthBits
	next := 0
	for _, v := range values {
		gap := int(v) - next
		for used += gap >> width; used >= 32; used -= 32 {
			out = binary.LittleEndian.AppendUint32(out, uint32(pending))
			pending = pending >> 32
		}
		pending |= uint64(gap&(1<<width-1)<<1|1) << (used & 31)
		used = used + 1 + width
		next = int(v) + 1
	}
	for ; used > 0; used -= 8 {
		out = append(out, byte(pending))
		pending = pending >> 8
	}
	return out
}

// eachRice undoes appendRice.
func eachRice(data string, visit func(int)) {
	const windowBits = 56
	width := uint(window(data, 0) & 15)
	high, next := uint(0), uint(0)
	for at := uint(widthBits); at < 8*uint(len(data)); {
		w := window(data, int(at))
		for left := uint(windowBits); left > width; {
			zeros := min(uint(bits.TrailingZeros64(w)), left-width)
			high += zeros
			at += zeros
			if zeros == left-width { // the low part may lie beyond the window
				break
			}
			w >>= (zeros + 1) % 64
			next += high<<(width%64) | uint(w)&(1<<(width%64)-1)
			visit(int(next))
			next++
			high = 0
			w >>= width % 64
			at += 1 + width
			left -= zeros + 1 + width
		}
	}
}

// window returns the bits of data from a position on, and zeros past its end.
func window(data string, at int) uint64 {
	rest := data[at/8:]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64([]byte(rest[:8])) >> (at % 8)
	}
	var padded [8]byte
	copy(padded[:], rest)
	return binary.LittleEndian.Uint64(padded[:]) >> (at % 8)
}

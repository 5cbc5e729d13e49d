package wire

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// spellings is a hash table of the words of a segment, as they are spelt.
type spellings struct {
	slots []slot
	used  int
	// recent repeats some of slots in a table that fits the processor's cache.
	recent [1 << recentBits]slot
}

const recentBits = 13

// slot is one spelling in one field.
type slot struct {
	key  uint64 // a hash of the word, and the field
	term uint32
	ends Ends
}

// shortKey is the size up to which a word is hashed without a loop.
const shortKey = 16

// keyMasks keep the first bytes of sixteen, by their number.
var keyMasks = func() (masks [shortKey + 1][2]uint64) {
	for size := range masks {
		masks[size] = [2]uint64{1<<(8*size) - 1, 1<<(8*max(0, size-8)) - 1}
	}
	return masks
}()

func shortHash(start *[shortKey]byte, size int) uint64 {
	mask := &keyMasks[size]
	first := binary.LittleEndian.Uint64(start[:8]) & mask[0]
	second := binary.LittleEndian.Uint64(start[8:]) & mask[1]
	high, low := bits.Mul64(first^0xa0761d6478bd642f, second^0xe7037ed1a0b428db) // no text has these bytes, so neither is 0
	return high ^ low
}

func anyHash(word string) uint64 {
	if len(word) > shortKey {
		return xxhash.Sum64String(word)
	}
	var padded [shortKey]byte
	copy(padded[:], word)
	return shortHash(&padded, len(word))
}

// recall fills found with the recent slots of some words, and lists in missed those for which it has only the key.
func (t *spellings) recall(found []slot, missed []uint16, field Field, text string, bounds []int) []uint16 {
	raw := unsafe.Slice(unsafe.StringData(text), len(text)) // only read
	count := 0
	for i := range found {
		start, end := bounds[2*i], bounds[2*i+1]
		var key uint64
		if end-start <= shortKey && start+shortKey <= len(raw) {
			key = shortHash((*[shortKey]byte)(raw[start:]), end-start)
		} else {
			key = anyHash(text[start:end])
		}
		key = key<<4 | 8 | uint64(field)
		s := t.recentOf(key)
		found[i] = slot{key, s.term, s.ends}
		missed[count] = uint16(i)
		if s.key != key {
			count++
		}
	}
	return missed[:count]
}

func (t *spellings) recentOf(key uint64) *slot { return &t.recent[key>>(64-recentBits)] }

func (t *spellings) home(key uint64) uint64 { return key >> 4 & uint64(len(t.slots)-1) }

// find returns a key's slot, or the empty one where it belongs.
func (t *spellings) find(key uint64) *slot {
	for i := t.home(key); ; i = (i + 1) & uint64(len(t.slots)-1) {
		if s := &t.slots[i]; s.key == key || s.key == 0 {
			return s
		}
	}
}

// reserve makes room for count more.
func (t *spellings) reserve(count int) {
	if (t.used+count)*4 <= len(t.slots)*3 {
		return
	}
	old := t.slots
	t.slots = make([]slot, max(2*len(old), 1<<12))
	for _, s := range old {
		if s.key != 0 {
			*t.find(s.key) = s
		}
	}
}

func (t *spellings) clear() {
	clear(t.slots)
	clear(t.recent[:])
	t.used = 0
}

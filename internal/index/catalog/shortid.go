package catalog

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/index"
)

// shortID is the least length of a short id.
const shortID = 8

// sortedID is an id with its first eight bytes as a number, which decides nearly every comparison without a look at the text.
type sortedID struct {
	start uint64
	id    string
}

func sortedIDOf(r *Row) sortedID {
	id := r.NativeID + r.suffix
	var start [8]byte
	copy(start[:], id)
	return sortedID{binary.BigEndian.Uint64(start[:]), id}
}

func (a sortedID) compare(b sortedID) int {
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return strings.Compare(a.id, b.id)
}

func (c *Catalog) sortIDs() []sortedID {
	ids := make([]sortedID, 0, len(c.Rows))
	for _, r := range c.Rows {
		if !r.IsVersion() {
			ids = append(ids, sortedIDOf(r))
		}
	}
	slices.SortFunc(ids, sortedID.compare)
	return ids
}

// ShortID returns a short text that [Catalog.Resolve] takes for r alone.
func (c *Catalog) ShortID(r *Row) string {
	if r.IsVersion() && r.Above != nil && r.suffix == "" && r.Above.suffix == "" {
		return c.ShortID(r.Above) + r.NativeID[len(r.Parent):]
	}
	id := r.NativeID + r.suffix
	ids := c.sorted()
	i, found := slices.BinarySearchFunc(ids, sortedIDOf(r), sortedID.compare)
	if !found || i+1 < len(ids) && ids[i+1].id == id || strings.Contains(id, ":") || strings.HasPrefix(id, "-") {
		return r.ID()
	}
	length := leastLength(r)
	for _, n := range []int{i - 1, i + 1} {
		if n >= 0 && n < len(ids) {
			for length < len(id) && strings.HasPrefix(ids[n].id, id[:length]) {
				length++
			}
		}
	}
	for length < len(id) && (id[length]&0xc0 == 0x80 || id[length-1] == '-') {
		length++
	}
	return id[:min(length, len(id))]
}

// leastLength is greater for a UUID of version 7 that is new. Its first digits count minutes, so sessions yet to start will share them.
func leastLength(r *Row) int {
	const tick = 1 << 16 * time.Millisecond
	if id := r.NativeID; len(id) == 36 && id[13:15] == "-7" && time.Since(index.Time(r.Created)).Abs() < tick {
		return 13
	}
	return shortID
}

package catalog

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/skein-cli/skein/internal/index"
)

// shortID is the least length of a short id.
const shortID = 8

// lotCount lots divide the ids by how they start. A page needs few of them in order.
const lotCount = 1 << 10

// idLots finds the ids that a short one must differ from.
type idLots struct {
	// rows has the lots one after another, and starts says where each starts.
	rows   []*Row
	starts [lotCount + 1]int32

	mutex  sync.Mutex
	sorted [lotCount][]string
}

func (r *Row) ownID() string { return r.NativeID + r.suffix }

func lotOf(id string) uint64 { return xxhash.Sum64String(id[:min(len(id), shortID)]) % lotCount }

func (c *Catalog) dealIDs() *idLots {
	l := &idLots{rows: make([]*Row, len(c.Rows))}
	lots := make([]uint16, len(c.Rows))
	for n, r := range c.Rows {
		lots[n] = uint16(lotOf(r.ownID()))
		l.starts[lots[n]]++
	}
	for lot := range lotCount {
		l.starts[lot+1] += l.starts[lot]
	}
	for n, r := range c.Rows {
		l.starts[lots[n]]--
		l.rows[l.starts[lots[n]]] = r
	}
	return l
}

// like returns, in order, some ids that include all that start as this one does.
func (l *idLots) like(id string) []string {
	lot := lotOf(id)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.sorted[lot] != nil {
		return l.sorted[lot]
	}
	for _, r := range l.rows[l.starts[lot]:l.starts[lot+1]] {
		if !r.IsVersion() {
			l.sorted[lot] = append(l.sorted[lot], r.ownID())
		}
	}
	slices.Sort(l.sorted[lot])
	return l.sorted[lot]
}

// ShortID returns a short text that [Catalog.Resolve] takes for r alone.
func (c *Catalog) ShortID(r *Row) string {
	if r.IsVersion() && r.Above != nil && r.suffix == "" && r.Above.suffix == "" {
		return c.ShortID(r.Above) + r.NativeID[len(r.Parent):]
	}
	id := r.ownID()
	ids := c.lots().like(id)
	i, found := slices.BinarySearch(ids, id)
	if !found || i+1 < len(ids) && ids[i+1] == id || strings.Contains(id, ":") || strings.HasPrefix(id, "-") {
		return r.ID()
	}
	length := leastLength(r)
	for _, n := range []int{i - 1, i + 1} {
		if n >= 0 && n < len(ids) {
			for length < len(id) && strings.HasPrefix(ids[n], id[:length]) {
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

package search

import (
	"cmp"
	"slices"
	"sync"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	// recentBytes bounds the marks that are remembered, and rangeBytes the blocks of each of recentRanges.
	recentBytes  = 16 << 20
	rangeBytes   = 4 << 20
	recentRanges = 4
)

// recent is what earlier look-ups found. A query that is being typed asks for most of its terms again,
// and for a last word that lies among the blocks of its shorter self. So do the forms of one word.
type recent struct {
	mutex  sync.Mutex
	marks  map[string]marks
	ranges []*blockRange
}

// blockRange has the blocks that can hold the terms from first to last, in order within each segment.
type blockRange struct {
	first, last string
	blocks      []block
}

type block struct {
	segment int64
	first   string
	data    []byte
}

// scan applies mark to the lists of a range of terms. The result is shared, and remembered under key.
func (r *run) scan(key, first, last string, mark func(m []postings.Fields, word []byte, list postings.List)) (marks, error) {
	if m := r.docs.recent.recall(key); m != nil {
		return m, nil
	}
	m := make(marks, len(r.docs.docs))
	err := r.blocks(first, last, func(segment int64, block []byte) error {
		span := r.docs.bySegment[segment]
		return r.analyser.Scan(block, first, last, func(word []byte, list postings.List) { mark(m[span[0]:span[1]], word, list) })
	})
	if err != nil {
		return nil, err
	}
	r.docs.recent.remember(key, m)
	return m, nil
}

// blocks is [index.Records.Blocks] that spares the database what a recent range covers.
func (r *run) blocks(first, last string, visit func(segment int64, block []byte) error) error {
	if known := r.docs.recent.covering(first, last); known != nil {
		return known.each(first, last, visit)
	}
	if first == last {
		return r.index.Blocks(first, last, visit)
	}
	fetched := &blockRange{first: first, last: last}
	size := 0
	err := r.index.Blocks(first, last, func(segment int64, data []byte) error {
		if size += len(data); size <= rangeBytes {
			fetched.blocks = append(fetched.blocks, block{segment, wire.FirstTerm(data), data})
		}
		return visit(segment, data)
	})
	if err == nil && size <= rangeBytes {
		r.docs.recent.keep(fetched)
	}
	return err
}

func (b *blockRange) each(first, last string, visit func(segment int64, block []byte) error) error {
	for i, block := range b.blocks {
		isBefore := i+1 < len(b.blocks) && b.blocks[i+1].segment == block.segment && b.blocks[i+1].first <= first
		if isBefore || block.first > last {
			continue
		}
		if err := visit(block.segment, block.data); err != nil {
			return err
		}
	}
	return nil
}

func (c *recent) covering(first, last string) *blockRange {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, known := range c.ranges {
		if known.first <= first && last <= known.last {
			return known
		}
	}
	return nil
}

func (c *recent) keep(fetched *blockRange) {
	slices.SortFunc(fetched.blocks, func(a, b block) int { return cmp.Or(cmp.Compare(a.segment, b.segment), cmp.Compare(a.first, b.first)) })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.ranges = append([]*blockRange{fetched}, c.ranges[:min(len(c.ranges), recentRanges-1)]...)
}

func (c *recent) recall(key string) marks {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.marks[key]
}

func (c *recent) remember(key string, m marks) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.marks == nil || len(c.marks)*len(m) > recentBytes {
		c.marks = map[string]marks{}
	}
	c.marks[key] = m
}

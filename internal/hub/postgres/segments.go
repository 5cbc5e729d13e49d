package postgres

import (
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// segmenter turns the bodies of one part into segments, reusing its memory.
type segmenter struct {
	part    wire.BodyPart
	builder wire.Builder
	docs    []wire.Doc
	size    int
}

func (s *segmenter) add(c *change, doc wire.Doc, messages []session.Message) {
	index.AddBody(&s.builder, messages)
	s.docs = append(s.docs, doc)
	s.size += doc.Size
	if len(s.docs) == wire.MaxDocs || s.size > index.SegmentSize*5/4 {
		s.finish(c)
	}
}

func (s *segmenter) finish(c *change) {
	if len(s.docs) == 0 {
		return
	}
	id := c.newID()
	c.queue(0, `INSERT INTO skein.segments (machine, id, generation, part, docs) VALUES ($1, $2, `+thisGeneration+`, $3, $4)`,
		c.machine, id, int(s.part), wire.EncodeDocs(s.docs))
	for blocks := range slices.Chunk(s.builder.Finish(), 1000) {
		lasts := make([][]byte, len(blocks))
		data := make([][]byte, len(blocks))
		size := 0
		for i, b := range blocks {
			lasts[i] = append([]byte{}, b.Last...)
			data[i] = b.Data
			size += len(b.Data)
		}
		c.queue(size, `INSERT INTO skein.blocks (segment, last, data) SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])`, id, lasts, data)
	}
	s.docs = nil
	s.size = 0
}

// segments returns the machine's segments as the change has left them so far. It drops those that cannot be read.
func (c *change) segments() (segments []*index.Segment, err error) {
	if err := c.send(); err != nil {
		return nil, err
	}
	var id int64
	var part wire.BodyPart
	var record []byte
	const query = `SELECT id, part, docs FROM skein.segments WHERE machine = $1 ORDER BY id`
	err = c.conn.each(c.ctx, query, []any{c.machine}, []any{&id, &part, &record}, func() error {
		if segment := segmentOf(id, part, record); segment != nil {
			segments = append(segments, segment)
		} else {
			c.dropSegment(id)
			// Nobody can tell whose text it covered, so the next push sends all of it again.
			c.queue(0, `UPDATE skein.sessions SET stamp = 0 WHERE machine = $1`, c.machine)
		}
		return nil
	})
	return segments, err
}

func (c *change) dropSegment(id int64) { c.queue(0, `DELETE FROM skein.segments WHERE id = $1`, id) }

// markDead takes documents out of the machine's segments. Their terms stay until [change.compact].
func (c *change) markDead(dead func(wire.Doc) bool) error {
	segments, err := c.segments()
	if err != nil {
		return err
	}
	for _, segment := range segments {
		changed := false
		for i, doc := range segment.Docs {
			if doc.Body != 0 && dead(doc) {
				segment.Docs[i] = wire.Doc{Size: doc.Size}
				changed = true
			}
		}
		if changed {
			const update = `UPDATE skein.segments SET generation = ` + thisGeneration + `, docs = $3 WHERE id = $2`
			c.queue(0, update, c.machine, segment.ID, wire.EncodeDocs(segment.Docs))
		}
	}
	return nil
}

// compact indexes the live text of small and mostly dead segments again. With thorough, no term of a dead document remains.
func (c *change) compact(thorough bool) error {
	var s segmenter
	for {
		segments, err := c.segments()
		if err != nil {
			return err
		}
		stale, live := index.Stale(segments, thorough)
		if len(stale) == 0 {
			return nil
		}
		for _, segment := range stale {
			c.dropSegment(segment.ID)
		}
		s.part = stale[0].Part
		if err := c.reindex(&s, live); err != nil {
			return err
		}
	}
}

func (c *change) reindex(s *segmenter, docs []wire.Doc) error {
	var reader wire.BodyReader
	stored := c.conn.current(c.ctx)
	for some := range slices.Chunk(docs, 256) {
		ids := make([]int64, len(some))
		for i, doc := range some {
			ids[i] = doc.Body
		}
		if err := stored.Prefetch(ids); err != nil {
			return err
		}
		for _, doc := range some {
			// Text that cannot be read cannot be found either, and must not block every later push and removal.
			if messages, err := reader.Read(stored.fetched[doc.Body]); err == nil {
				s.add(c, doc, messages)
			}
		}
	}
	s.finish(c)
	return nil
}

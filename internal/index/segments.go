package index

import (
	"context"
	"math/bits"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

const (
	// SegmentSize bounds the text of one segment, and so the memory of its builder.
	SegmentSize = 32 << 20
	// mergeCount segments of about one size are rebuilt as one.
	mergeCount = 8
)

// IndexText makes the stored text of one part searchable, and reports each
// segment's share of the work. Whoever calls it must be the only writer.
func (d *DB) IndexText(ctx context.Context, part Part, progress func(done, total int64)) error {
	return d.IndexTextAtHand(ctx, part, nil, progress)
}

// AtHand returns the text of a body that the caller still has uncompressed, or nil. It may reuse room.
type AtHand func(room []byte, body int64) []byte

// IndexTextAtHand is [DB.IndexText] that unpacks only the bodies which are not at hand.
func (d *DB) IndexTextAtHand(ctx context.Context, part Part, atHand AtHand, progress func(done, total int64)) error {
	r, err := d.Read(ctx)
	if err != nil {
		return err
	}
	docs, err := r.Unindexed(part)
	r.Close()
	if err != nil {
		return err
	}
	batches := batch(docs)
	return d.UpdateAll(ctx, len(batches), func() Preparer {
		builder := postings.NewBuilder()
		return func(ctx context.Context, n int) (func(*Tx) error, error) {
			blocks, err := d.build(ctx, builder, batches[n], atHand)
			return func(t *Tx) error { return t.PutSegment(part, batches[n], blocks) }, err
		}
	}, progress)
}

// batch divides documents into segments of equal size, enough of them to keep every worker busy.
func batch(docs []Doc) (batches [][]Doc) {
	total := 0
	for _, doc := range docs {
		total += doc.Size
	}
	count := max(total/SegmentSize, len(docs)/postings.MaxDocs) + 1
	if total > SegmentSize/8 {
		count += (Workers() - count%Workers()) % Workers()
	}
	start, size := 0, 0
	for i, doc := range docs {
		size += doc.Size
		if size > total/count || i+1-start == postings.MaxDocs || i+1 == len(docs) {
			batches = append(batches, docs[start:i+1])
			start = i + 1
			size = 0
		}
	}
	return batches
}

func (d *DB) build(ctx context.Context, builder *postings.Builder, docs []Doc, atHand AtHand) ([]postings.Block, error) {
	r, err := d.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	loader := handLoader{atHand: atHand}
	for _, doc := range docs {
		messages, err := loader.load(r, doc.Body)
		if err != nil {
			return nil, err
		}
		AddBody(builder, messages)
	}
	return builder.Finish(), nil
}

// Loader reads the bodies of one view, reusing its memory: each load invalidates the messages of the last.
type Loader struct{ reader BodyReader }

// Load returns the messages of a body.
func (l *Loader) Load(v Records, body int64) ([]session.Message, error) {
	data, err := v.Body(body)
	if err != nil {
		return nil, err
	}
	if l.reader == nil {
		l.reader = v.NewBodyReader()
	}
	return l.reader.Read(data)
}

// handLoader is a [Loader] that prefers the text at hand.
type handLoader struct {
	Loader
	atHand   AtHand
	raw      []byte
	messages []session.Message
}

func (l *handLoader) load(v Records, body int64) (_ []session.Message, err error) {
	if l.atHand != nil {
		l.raw = l.atHand(l.raw, body)
	}
	if l.raw == nil {
		return l.Load(v, body)
	}
	l.messages, err = wire.DecodeMessages(l.messages[:0], l.raw)
	return l.messages, err
}

// Compact keeps the number of segments low by indexing the live text of small
// and mostly dead ones again. With thorough, no term of a dead document remains.
func (d *DB) Compact(ctx context.Context, thorough bool) error {
	builder := postings.NewBuilder()
	for {
		s, err := d.Snapshot(ctx)
		if err != nil {
			return err
		}
		stale, docs := Stale(s.Segments, thorough)
		if len(stale) == 0 {
			return nil
		}
		blocks, err := d.build(ctx, builder, docs, nil)
		if err != nil {
			return err
		}
		err = d.Update(ctx, func(t *Tx) error {
			for _, segment := range stale {
				if err := t.RemoveSegment(segment.ID); err != nil {
					return err
				}
			}
			if len(docs) == 0 {
				return nil
			}
			return t.PutSegment(stale[0].Part, docs, blocks)
		})
		if err != nil {
			return err
		}
	}
}

// Stale picks segments to rebuild as one, and returns their live documents.
func Stale(segments []*Segment, thorough bool) (stale []*Segment, live []Doc) {
	stale = staleSegments(segments, thorough)
	for _, segment := range stale {
		live = append(live, segment.live()...)
	}
	return stale, live
}

func (s *Segment) live() (docs []Doc) {
	for _, doc := range s.Docs {
		if doc.Body != 0 {
			docs = append(docs, doc)
		}
	}
	return docs
}

// staleSegments picks one group to rebuild, which fits one segment.
func staleSegments(segments []*Segment, thorough bool) []*Segment {
	type tier struct {
		part  Part
		level int
	}
	tiers := map[tier][]*Segment{}
	for _, s := range segments {
		var live, dead, count int
		for _, doc := range s.Docs {
			if doc.Body == 0 {
				dead += doc.Size
			} else {
				live += doc.Size
				count++
			}
		}
		if dead > live || thorough && dead > 0 {
			return []*Segment{s}
		}
		if live > SegmentSize/mergeCount || count > postings.MaxDocs/mergeCount {
			continue
		}
		t := tier{s.Part, bits.Len(uint(live/(chunkSize/2))) / 2}
		tiers[t] = append(tiers[t], s)
		if len(tiers[t]) == mergeCount {
			return tiers[t]
		}
	}
	return nil
}

package provenance

import (
	"cmp"
	"iter"
	"slices"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// maxSlight is how many prompts such as "go on" are looked past for the request behind them.
const maxSlight = 5

// talk reads the conversation around edits, without unpacking the tool text.
type talk struct {
	records index.Records
	chunks  map[*catalog.Row][]talkChunk
}

type talkChunk struct {
	first, last int
	messages    []session.Message
}

func newTalk(v *source.View) *talk {
	return &talk{records: v.Records, chunks: map[*catalog.Row][]talkChunk{}}
}

func (t *talk) detail(row *catalog.Row) (*index.Detail, error) {
	if row.Live == row.Messages {
		return &index.Detail{}, nil // nothing was undone
	}
	return t.records.Detail(row.Key)
}

func (t *talk) chunk(row *catalog.Row, at int) (c talkChunk, err error) {
	if known := slices.IndexFunc(t.chunks[row], func(c talkChunk) bool { return c.first <= at && at <= c.last }); known >= 0 {
		return t.chunks[row][known], nil
	}
	bodies, err := t.records.Chunk(row.Key, at)
	if err != nil {
		return c, err
	}
	c = talkChunk{first: at, last: at}
	for _, body := range bodies {
		c.first = min(at, body.First)
		c.last = max(at, body.Last)
		if body.Part != index.Talk {
			continue
		}
		if c.messages, err = t.records.NewBodyReader().Read(body.Data); err != nil {
			return c, err
		}
	}
	t.chunks[row] = append(t.chunks[row], c)
	return c, nil
}

// from yields the conversation after a message, or for a step of -1 before it, the nearest first. It stays on that message's branch.
func (t *talk) from(row *catalog.Row, start, step int) iter.Seq2[session.Message, error] {
	return func(yield func(session.Message, error) bool) {
		detail, err := t.detail(row)
		if err != nil {
			yield(session.Message{}, err)
			return
		}
		for at := start; at >= 1 && at <= row.Messages; {
			c, err := t.chunk(row, at)
			if err != nil {
				yield(session.Message{}, err)
				return
			}
			inOrder := slices.All(c.messages)
			at = c.last + 1
			if step < 0 {
				inOrder = slices.Backward(c.messages)
				at = c.first - 1
			}
			for _, m := range inOrder {
				m.Abandoned = detail.IsAbandoned(m.Index)
				isBeyond := cmp.Compare(m.Index, start) == step
				if isBeyond && (!m.Abandoned || detail.IsAbandoned(start)) && !yield(m, nil) {
					return
				}
			}
		}
	}
}

// promptOf returns the request that led to a message, or "".
func (t *talk) promptOf(row *catalog.Row, at int) (string, error) {
	var slight []string
	for m, err := range t.from(row, at, -1) {
		switch {
		case err != nil:
			return "", err
		case !m.IsPrompt():
		case !present.IsSlight(m.Text):
			return m.Text, nil
		case len(slight) == maxSlight:
			return slight[0], nil
		default:
			slight = append(slight, m.Text)
		}
	}
	return cmp.Or(slight...), nil
}

// around returns what the agent said last before a message and first after it, in the same turn.
func (t *talk) around(row *catalog.Row, at int) (said []session.Message, err error) {
	detail, err := t.records.Detail(row.Key)
	if err != nil {
		return nil, err
	}
	for _, step := range []int{-1, 1} {
		var best *session.Message
		for m, err := range t.from(row, at, step) {
			if err != nil {
				return nil, err
			}
			if m.IsReply() || best == nil && step < 0 && m.Kind == session.KindThinking {
				m.Turn = detail.Turn(m.Index)
				best = &m
			}
			if m.IsReply() || m.IsPrompt() {
				break
			}
		}
		if best != nil {
			said = append(said, *best)
		}
	}
	return said, nil
}

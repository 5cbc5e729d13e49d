package wire

import (
	"sync"

	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

// BodyPart divides a chunk, which is any run of a session's messages, into at most two bodies.
type BodyPart int

// The parts of a chunk.
const (
	Talk BodyPart = iota
	Tools
)

// PartOf returns the part that holds a message.
func PartOf(m *session.Message) BodyPart {
	if m.Tool != nil {
		return Tools
	}
	return Talk
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// CompressBody returns a body as it is stored, given its messages as [Digest.Append] writes them.
func CompressBody(raw []byte) []byte { return CompressBodyAt(pack.Usual, raw) }

// CompressBodyAt is [CompressBody] at a level.
func CompressBodyAt(level pack.Level, raw []byte) []byte {
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	*buf = dropNumbers((*buf)[:0], raw)
	return level.Compress(*buf)
}

// ExpandBody undoes [CompressBody], reusing into.
func ExpandBody(into, data []byte) (raw []byte, err error) {
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	if *buf, err = pack.Expand(*buf, data); err != nil {
		return nil, err
	}
	if size := len(*buf) + len(*buf)/4; cap(into) < size {
		into = make([]byte, 0, size)
	}
	return restoreNumbers(into[:0], *buf), nil
}

// EncodeBody undoes [BodyReader.Read]. It also returns the size before compression.
func EncodeBody(messages []session.Message) (data []byte, size int) {
	var w pack.Writer
	for _, m := range messages {
		if m.Tool != nil && m.Text == inputText(m.Tool.Input) {
			m.Text = "" // a reader derives it
		}
		appendMessage(&w, m.Index, &m)
	}
	return CompressBody(w), len(w)
}

// BodyReader unpacks bodies, reusing its memory: each read invalidates the messages of the last.
type BodyReader struct {
	raw      []byte
	messages []session.Message
}

// Read returns the messages of a body.
func (r *BodyReader) Read(data []byte) (_ []session.Message, err error) {
	if r.raw, err = ExpandBody(r.raw, data); err != nil {
		return nil, err
	}
	r.messages, err = DecodeMessages(r.messages[:0], r.raw)
	return r.messages, err
}

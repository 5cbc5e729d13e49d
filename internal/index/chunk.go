package index

import (
	"time"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

// chunkSize is the text at which a chunk is closed. Larger chunks compress
// better; smaller ones make a page, a snippet and an append cheaper.
const chunkSize = 192 << 10

// Part divides a chunk. Talk is a twentieth of the text and matters most, so it
// is indexed first and can be read without unpacking the tool output around it.
type Part = wire.BodyPart

// The parts of a chunk.
const (
	Talk  = wire.Talk
	Tools = wire.Tools
)

// Body is one part of one chunk, and one document of the inverted index.
type Body struct {
	ID   int64
	Part Part
	// First and Last are the chunk's message indexes.
	First, Last int
	// Size is the uncompressed size.
	Size int
	// Digest covers the session's messages up to Last.
	Digest uint64
	Data   []byte
}

// Chunker cuts a session's messages into chunks. Where it cuts depends only on the messages.
type Chunker struct {
	// Digest covers all messages so far. Manifests and hubs hold it, so it must stay the same however chunks are encoded.
	wire.Digest

	held  int
	parts [2]pack.Writer
}

// Add appends a message and reports whether the chunk is full.
func (c *Chunker) Add(m *session.Message) (full bool) {
	c.held++
	c.Append(&c.parts[wire.PartOf(m)], m)
	return IsFull(len(c.parts[Talk]) + len(c.parts[Tools]))
}

// IsFull reports whether a chunk with this much text takes no more messages.
func IsFull(size int) bool { return size >= chunkSize }

// Reset starts over after count messages with the given digest.
func (c *Chunker) Reset(count int, digest uint64) {
	c.Digest = wire.Digest{Count: count, Sum: digest}
	c.Drop()
}

// Drop discards the open chunk's messages, which stay counted.
func (c *Chunker) Drop() {
	c.held = 0
	c.parts[Talk] = c.parts[Talk][:0]
	c.parts[Tools] = c.parts[Tools][:0]
}

// Reopen makes a stored chunk that is not full the open one.
func (c *Chunker) Reopen(bodies []Body) (err error) {
	for _, b := range bodies {
		if c.parts[b.Part&1], err = wire.ExpandBody(c.parts[b.Part&1], b.Data); err != nil {
			return err
		}
		c.held = b.Last - b.First + 1
	}
	return nil
}

// Cut closes the open chunk and calls visit with each part that holds anything. The text is good only during the call.
func (c *Chunker) Cut(visit func(b Body, text []byte)) {
	for part, w := range c.parts {
		if len(w) > 0 {
			visit(Body{Part: Part(part), First: c.Count - c.held + 1, Last: c.Count, Size: len(w), Digest: c.Sum}, w)
		}
	}
	c.Drop()
}

// Filled returns the body with its text compressed into Data.
func (b Body) Filled(text []byte) Body {
	b.Data = wire.CompressBodyAt(pack.Quick, text)
	return b
}

// BodyReader unpacks bodies, reusing its memory: each read invalidates the messages of the last.
type BodyReader interface {
	Read(data []byte) ([]session.Message, error)
}

// NewBodyReader implements [Records].
func (r *Reader) NewBodyReader() BodyReader { return &wire.BodyReader{} }

// Searchable calls visit with each text by which a message can be found.
func Searchable(m *session.Message, visit func(postings.Field, string)) {
	for _, file := range card.Scripted(*m) {
		visit(postings.File, file)
	}
	wire.Searchable(m, visit)
}

// AddBody indexes the messages of a body as a builder's next document.
func AddBody(builder *postings.Builder, messages []session.Message) {
	builder.NextDoc()
	for i := range messages {
		Searchable(&messages[i], builder.Add)
	}
}

// Millis returns t in Unix milliseconds, and 0 for the zero time or an impossible one.
func Millis(t time.Time) int64 { return wire.Millis(t) }

// Time undoes [Millis].
func Time(millis int64) time.Time { return wire.Time(millis) }

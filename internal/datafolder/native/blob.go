package native

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/skein-cli/skein/internal/wire"
)

var encoders, decoders sync.Pool

// frame is an offset and a length in the data stream.
type frame = [2]int64

// packer appends frames to a data stream. Without a writer it only measures.
type packer struct {
	w  io.Writer
	at int64
}

func (p *packer) Write(data []byte) (int, error) {
	n, err := p.w.Write(data)
	p.at += int64(n)
	return n, err
}

// add returns b with whatever fill writes appended.
func (p *packer) add(b Blob, fill func(io.Writer) (int64, error)) (Blob, error) {
	if p.w == nil {
		n, err := fill(io.Discard)
		return Blob{Size: b.Size + n}, err
	}
	encoder, _ := encoders.Get().(*zstd.Encoder)
	if encoder == nil {
		// The options are valid.
		encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(wire.FrameWindow))
	}
	defer encoders.Put(encoder)
	start := p.at
	encoder.Reset(p)
	n, err := fill(struct{ io.Writer }{encoder}) // its ReadFrom would start a frame for no bytes
	if err != nil || n == 0 {
		return b, err
	}
	err = encoder.Close()
	b.Size += n
	b.Frames = append(slices.Clip(b.Frames), frame{start, p.at - start})
	return b, err
}

// readFrame writes out one frame, or only its first cut bytes if cut is positive. It always reads to the
// checksum at the end, so damage cannot pass unnoticed, but never more than limit bytes of a whole frame.
func (c *Copy) readFrame(w io.Writer, f frame, cut, limit int64) (int64, error) {
	decoder, _ := decoders.Get().(*zstd.Decoder)
	if decoder == nil {
		// The options are valid.
		decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(wire.FrameWindow))
	}
	defer decoders.Put(decoder)
	if err := decoder.Reset(io.NewSectionReader(c.Data, f[0], f[1])); err != nil {
		return 0, err
	}
	if cut <= 0 {
		return io.Copy(w, io.LimitReader(decoder, limit))
	}
	n, err := io.CopyN(w, decoder, min(cut, limit))
	if err != nil {
		return n, err
	}
	most := int64(whole)
	if c.IsForeign() {
		most = maxForeign
	}
	_, err = io.Copy(io.Discard, io.LimitReader(decoder, most))
	return n, err
}

// unpack writes out a blob.
func (c *Copy) unpack(w io.Writer, b Blob) error {
	var size int64
	for i, f := range b.Frames {
		n, err := c.readFrame(w, f, b.Cuts[i], b.Size-size+1)
		if err != nil {
			return fmt.Errorf("unpacking the copy: %w", err)
		}
		size += n
	}
	if size != b.Size {
		return fmt.Errorf("the copy is damaged: a part has %d of its %d bytes", size, b.Size)
	}
	return nil
}

func (c *Copy) bytes(b Blob) ([]byte, error) {
	var buf bytes.Buffer
	err := c.unpack(&buf, b)
	return buf.Bytes(), err
}

// Verify reads the whole copy back.
func (c *Copy) Verify() error {
	for _, b := range c.blobs() {
		if err := c.unpack(io.Discard, *b); err != nil {
			return err
		}
	}
	return nil
}

// commonStart returns as much of b as other begins with, and writes those bytes to same.
// Of a blob that does not read back it returns nothing.
func (c *Copy) commonStart(b Blob, other io.Reader, same io.Writer) (start Blob) {
	m := &matcher{other: other, same: same}
	for i, f := range b.Frames {
		before := m.matched
		n, err := c.readFrame(m, f, b.Cuts[i], b.Size-before+1)
		if err != nil || n == 0 {
			return Blob{}
		}
		taken := m.matched - before
		if taken == 0 {
			break
		}
		start.Frames = append(start.Frames, f)
		if taken < n || b.Cuts[i] > 0 {
			start.Cuts = withCut(start.Cuts, i, taken)
		}
		if m.parted {
			break
		}
	}
	start.Size = m.matched
	return start
}

func withCut(cuts map[int]int64, frame int, size int64) map[int]int64 {
	all := map[int]int64{frame: size}
	maps.Copy(all, cuts)
	return all
}

// matcher counts for how long what is written to it equals what it reads from other.
type matcher struct {
	other   io.Reader
	same    io.Writer
	buffer  []byte
	matched int64
	parted  bool
}

func (m *matcher) Write(ours []byte) (int, error) {
	if m.parted {
		return len(ours), nil
	}
	m.buffer = slices.Grow(m.buffer[:0], len(ours))[:len(ours)]
	got, err := io.ReadFull(m.other, m.buffer)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, err
	}
	n := 0
	for n < got && ours[n] == m.buffer[n] {
		n++
	}
	m.matched += int64(n)
	m.parted = n < len(ours)
	_, err = m.same.Write(ours[:n])
	return len(ours), err
}

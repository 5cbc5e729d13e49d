// Package pack is the compact binary encoding of skein's own records:
// varints and strings, a checksum, and zstd for the large ones.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"
)

// ErrCorrupt reports a record that is not as it was written.
var ErrCorrupt = errors.New("damaged record")

// Writer builds a record.
type Writer []byte

// Int appends a number. Small non-negative ones take least room.
func (w *Writer) Int(n int64) { *w = binary.AppendUvarint(*w, uint64(n)) }

// Fixed appends eight bytes, for hashes.
func (w *Writer) Fixed(n uint64) { *w = binary.LittleEndian.AppendUint64(*w, n) }

// Str appends a string.
func (w *Writer) Str(s string) {
	w.Int(int64(len(s)))
	*w = append(*w, s...)
}

// Flags appends up to 64 booleans.
func (w *Writer) Flags(flags ...bool) {
	var bits int64
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	w.Int(bits)
}

// Sealed returns the record with its checksum.
func (w Writer) Sealed() []byte { return binary.LittleEndian.AppendUint32(w, crc32.ChecksumIEEE(w)) }

// Reader takes a record apart. After an error it returns zero values; check [Reader.Err] at the end.
type Reader struct {
	rest string
	bad  bool
}

// Read reads a record that has no checksum.
func Read(record string) Reader { return Reader{rest: record} }

// Unseal checks a sealed record. Strings share its memory, so it must not change afterwards.
func Unseal(record []byte) Reader {
	n := len(record) - 4
	if n < 0 || crc32.ChecksumIEEE(record[:n]) != binary.LittleEndian.Uint32(record[n:]) {
		return Reader{bad: true}
	}
	return Reader{rest: String(record[:n])}
}

// String returns b as a string without copying. b must not change while the string is in use.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// More reports whether anything is left to read.
func (r *Reader) More() bool { return r.rest != "" }

// Err reports whether the record was damaged.
func (r *Reader) Err() error {
	if r.bad {
		return ErrCorrupt
	}
	return nil
}

// Int reads a number.
func (r *Reader) Int() int64 {
	var n uint64
	for i := range min(len(r.rest), binary.MaxVarintLen64) {
		c := r.rest[i]
		n |= uint64(c&0x7f) << (7 * i)
		if c < 0x80 {
			r.rest = r.rest[i+1:]
			return int64(n)
		}
	}
	*r = Reader{bad: true}
	return 0
}

// Take reads n bytes.
func (r *Reader) Take(n int64) (s string) {
	if n < 0 || n > int64(len(r.rest)) {
		*r = Reader{bad: true}
		return ""
	}
	s, r.rest = r.rest[:n], r.rest[n:]
	return s
}

// Fixed reads eight bytes.
func (r *Reader) Fixed() uint64 {
	var b [8]byte
	copy(b[:], r.Take(8))
	return binary.LittleEndian.Uint64(b[:])
}

// Str reads a string.
func (r *Reader) Str() string { return r.Take(r.Int()) }

// Flags reads what [Writer.Flags] wrote.
func (r *Reader) Flags(flags ...*bool) {
	bits := r.Int()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// maxRecord bounds what a compressed record may claim to hold.
const maxRecord = 2 << 30

// Level says how hard to compress. Every level is read the same way.
type Level struct{ encoders *sync.Pool }

func levelOf(level zstd.EncoderLevel) Level {
	return Level{&sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // all are valid
		return e
	}}}
}

var (
	// Usual is the level of all that lasts.
	Usual = levelOf(zstd.SpeedDefault)
	// Quick takes about two thirds of the time, and a tenth more room.
	Quick = levelOf(zstd.SpeedFastest)

	decoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxRecord)) // the options are valid
		return d
	}}
)

// Compress returns data as a zstd frame, which has its own checksum.
func Compress(data []byte) []byte { return Usual.Compress(data) }

// Compress is [Compress] at a level.
func (l Level) Compress(data []byte) []byte {
	e := l.encoders.Get().(*zstd.Encoder)
	defer l.encoders.Put(e)
	return e.EncodeAll(data, make([]byte, 0, len(data)/3+64))
}

// Expand undoes [Compress], reusing buf if it is large enough.
func Expand(buf, frame []byte) ([]byte, error) {
	d := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(d)
	data, err := d.DecodeAll(frame, buf[:0])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return data, nil
}

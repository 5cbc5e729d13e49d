// Package bundle is the file in which sessions travel: a tar of native copies that ends with their checksums.
// Its names and documents are in [wire].
package bundle

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/skein-cli/skein/internal/wire"
)

// Notice is what a bundle says of itself.
const Notice = "This file is not redacted: it holds whole transcripts, with any secret that an agent saw. Read it with: skein import FILE"

// Writer streams a bundle.
type Writer struct {
	tar  *tar.Writer
	out  counter
	time time.Time
	sums bytes.Buffer
	// sessions and accounts count what it has written.
	sessions, accounts int
}

type counter struct {
	io.Writer
	size int64
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.size += int64(n)
	return n, err
}

// NewWriter begins a bundle of the machine that has this home folder.
func NewWriter(out io.Writer, home string, now time.Time) (*Writer, error) {
	w := &Writer{out: counter{Writer: out}, time: now.Truncate(time.Second)}
	w.tar = tar.NewWriter(&w.out)
	header := wire.BundleHeader{Format: wire.Format{Version: wire.BundleVersion}, Notice: Notice, Created: now.UnixMilli(), Home: home}
	text, err := encode(header)
	if err != nil {
		return nil, err
	}
	return w, w.document(wire.BundleHeaderName, text)
}

// Session adds a session, whose copies number the data. It writes nothing of one that no import would take, and returns [ErrTooLarge].
func (w *Writer) Session(s *wire.BundledSession, data []*io.SectionReader) error {
	text, err := encode(s)
	if err != nil {
		return err
	}
	if _, err := checkSession(s, len(data)); err != nil {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	if w.sessions == MaxSessions {
		return ErrTooLarge
	}
	w.sessions++
	for i, d := range data {
		if err := w.file(fmt.Sprintf(wire.BundleDataName, w.sessions, i), d.Size(), d); err != nil {
			return err
		}
	}
	return w.document(fmt.Sprintf(wire.BundleSessionName, w.sessions), text)
}

// Usage adds the calls of a session that has no copy, after all that have one.
func (w *Writer) Usage(u *wire.BundledUsage) error {
	text, err := encode(u)
	if err != nil {
		return err
	}
	if w.accounts == MaxSessions {
		return ErrTooLarge
	}
	w.accounts++
	return w.document(fmt.Sprintf(wire.BundleUsageName, w.accounts), text)
}

// Close ends the bundle and returns its size. Without that, it reads as cut short.
func (w *Writer) Close() (int64, error) {
	if err := w.document(wire.BundleSumsName, bytes.Clone(w.sums.Bytes())); err != nil {
		return 0, err
	}
	err := w.tar.Close()
	return w.out.size, err
}

func encode(document any) ([]byte, error) {
	text, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	text = append(text, '\n')
	return text, checkDocument(text)
}

func (w *Writer) document(name string, text []byte) error {
	return w.file(name, int64(len(text)), bytes.NewReader(text))
}

func (w *Writer) file(name string, size int64, content io.Reader) error {
	if err := w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: w.time}); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(w.tar, io.TeeReader(content, hash)); err != nil {
		return err
	}
	writeSum(&w.sums, hash.Sum(nil), name)
	return nil
}

func writeSum(w io.Writer, sum []byte, name string) { fmt.Fprintf(w, "%x  %s\n", sum, name) }

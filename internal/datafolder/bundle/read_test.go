package bundle

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/wire"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sealed returns a bundle that has a text for a document, under the right sums.
func sealed(t *testing.T, text []byte, isUsage bool) []byte {
	var out bytes.Buffer
	w, err := NewWriter(&out, "/home/dev", time.Unix(0, 0))
	check(t, err)
	if isUsage {
		check(t, w.document("usage/000001.json", text))
	} else {
		check(t, w.document("sessions/000001/data-0.zst", nil))
		check(t, w.document("sessions/000001/session.json", text))
	}
	_, err = w.Close()
	check(t, err)
	return out.Bytes()
}

// FuzzOpen takes its input for a bundle, and for each kind of document in one. What opens can be read, and leads nowhere outside home.
func FuzzOpen(f *testing.F) {
	spool, err := os.Create(filepath.Join(f.TempDir(), "spool"))
	check(f, err)
	defer spool.Close()
	released, err := os.ReadFile("../../../testdata/bundle-1/bundle.tar")
	check(f, err)
	f.Add(released)
	b, err := Open(f.Context(), bytes.NewReader(released), spool)
	check(f, err)
	documents := b.accounts
	for _, files := range b.sessions {
		documents = append(documents, files[len(files)-1])
	}
	for _, document := range documents {
		text, err := io.ReadAll(document)
		check(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, sealed(t, input, false), sealed(t, input, true)} {
			check(t, spool.Truncate(0))
			_, err := spool.Seek(0, io.SeekStart)
			check(t, err)
			b, err := Open(t.Context(), bytes.NewReader(file), spool)
			if refused, ok := errors.AsType[*fault.Error](err); ok && refused.Code == fault.BadBundle {
				continue
			}
			check(t, err)
			check(t, b.EachUsage(func(*wire.BundledUsage, []wire.BillPage) error { return nil }))
			for number := range b.Len() {
				checkConfined(t, b, number, filepath.Dir(spool.Name()))
			}
		}
	})
}

func checkConfined(t *testing.T, b *Bundle, number int, home string) {
	s, err := b.Session(number, home)
	check(t, err)
	for _, c := range append(s.Earlier, s.Now) {
		var paths []string
		for _, file := range c.Files {
			paths = append(paths, filepath.Join(c.Origin, file.Path))
		}
		for _, member := range c.Sessions {
			paths = append(paths, member.Ref.Path, member.Ref.Root.Path)
			for _, value := range member.Ref.Data {
				for text := range strings.SplitSeq(value, "\x00") {
					if filepath.IsAbs(text) {
						paths = append(paths, text)
					}
				}
			}
		}
		for _, path := range paths {
			if !project.Within(filepath.Clean(path), c.Origin) || !project.Within(c.Origin, home) {
				t.Errorf("%q, under %q, is outside", path, c.Origin)
			}
		}
	}
}

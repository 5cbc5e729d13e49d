package native

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
)

// CaptureLoose is [Capture] for a scratch store that is about to be restored elsewhere.
// The files stay where they lie, which spares compressing them only to unpack them again.
func CaptureLoose(ctx context.Context, sources []Source) (*Copy, error) {
	var data bytes.Buffer
	c := (&Copy{}).newCapture(ctx, &data, false)
	c.loose = true
	u, err := c.run("", sources)
	if err != nil {
		return nil, err
	}
	return &Copy{Manifest: u.Manifest, Data: bytes.NewReader(data.Bytes()), loose: true}, nil
}

// writeFile writes out a file's contents.
func (c *Copy) writeFile(w io.Writer, f File) error {
	if !c.loose {
		return c.unpack(w, f.Data)
	}
	source, err := os.Open(filepath.Join(c.Origin, f.Path))
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.Copy(w, source)
	return err
}

// sizeOf returns how much writeFile writes.
func (c *Copy) sizeOf(f File) int64 {
	if c.loose {
		return f.Size
	}
	return f.Data.Size
}

// CountContents returns the number of links, and of files that are not empty or a database's journal.
func (m *Manifest) CountContents() (count int) {
	for _, f := range m.Files {
		if f.Link != "" || f.Mode.IsRegular() && f.Size > 0 && !isVolatile(f) && !isTransient(f) {
			count++
		}
	}
	return count
}

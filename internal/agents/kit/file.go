package kit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/klauspost/compress/zstd"

	"github.com/skein-cli/skein/internal/jsonv"
)

// MaxDocument bounds a file or blob that must be held in memory whole, after decompression.
const MaxDocument = 512 << 20

var (
	errNotRegular = errors.New("not a regular file")
	errTooLarge   = fmt.Errorf("larger than the limit of %d MB", MaxDocument>>20)
	bom           = []byte("\xef\xbb\xbf")
)

// Open opens a regular file for reading. It refuses a FIFO instead of waiting for a writer.
func Open(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	}
	return f, nil
}

// ReadFile reads a whole regular file, less a byte order mark.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var buf bytes.Buffer
	if info, err := f.Stat(); err == nil {
		if info.Size() > MaxDocument {
			return nil, &fs.PathError{Op: "read", Path: path, Err: errTooLarge}
		}
		buf.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = buf.ReadFrom(io.LimitReader(f, MaxDocument))
	return bytes.TrimPrefix(buf.Bytes(), bom), err
}

// Document reads a file that is one JSON value.
func Document(path string) (jsonv.Value, error) {
	data, err := ReadFile(path)
	if err != nil {
		return jsonv.Value{}, err
	}
	v, err := jsonv.Parse(data)
	if err != nil {
		return v, &fs.PathError{Op: "parse", Path: path, Err: err}
	}
	return v, nil
}

// Sidecar reads a JSON file that a session can do without. It is a missing value if it cannot be read.
func Sidecar(path string) jsonv.Value {
	v, _ := Document(path)
	return v
}

func zstdReader(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(128<<20))
}

// Unzstd decompresses a blob of at most [MaxDocument] bytes.
func Unzstd(blob []byte) ([]byte, error) {
	// Measuring first refuses a decompression bomb without holding it.
	r, err := zstdReader(struct{ io.Reader }{bytes.NewReader(blob)})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(r, MaxDocument+1))
	if err != nil {
		return nil, err
	}
	if size > MaxDocument {
		return nil, errTooLarge
	}
	return r.DecodeAll(blob, make([]byte, 0, size))
}

// URIPath returns the path of a file: URI, or "" for any other scheme. Text with no scheme is a path already.
func URIPath(uri string) string {
	if !strings.Contains(uri, "://") {
		return uri
	}
	rest, ok := strings.CutPrefix(uri, "file://")
	if !ok {
		return ""
	}
	if path, err := url.PathUnescape(rest); err == nil {
		rest = path
	}
	if path, local := strings.CutPrefix(rest, "localhost/"); local {
		rest = "/" + path
	} else if len(rest) > 1 && rest[0] != '/' && rest[1] != ':' {
		return `\\` + strings.ReplaceAll(rest, "/", `\`) // a Windows share
	}
	if len(rest) > 2 && rest[0] == '/' && rest[2] == ':' {
		return strings.ReplaceAll(rest[1:], "/", `\`)
	}
	return rest
}

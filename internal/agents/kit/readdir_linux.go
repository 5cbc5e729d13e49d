package kit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/skein-cli/skein/internal/base/disk"
)

var dirBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// folder is one that is being listed. It asks the kernel directly: every command lists hundreds, and os.ReadDir takes twice as long.
type folder struct {
	path string
	fd   int
}

func openFolder(path string) (*folder, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	fd, err := unix.Open(path, flags, 0)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Open(path, flags, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &folder{path, fd}, nil
}

func (f *folder) close() { unix.Close(f.fd) }

// stat takes any path, and is quicker for one in the folder, which may be nil.
func (f *folder) stat(path string) (disk.File, error) {
	slash := strings.LastIndexByte(path, '/')
	if f == nil || slash < 0 || path[:slash] != f.path {
		return disk.Stat(path)
	}
	return disk.StatAt(f.fd, path[slash+1:], path)
}

func (f *folder) entries() (entries []Entry, err error) {
	buf := dirBuffers.Get().(*[32 << 10]byte)
	defer dirBuffers.Put(buf)
	for {
		switch n, err := unix.Getdents(f.fd, buf[:]); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return entries, &fs.PathError{Op: "read", Path: f.path, Err: err}
		case n == 0:
			return entries, nil
		default:
			entries = appendEntries(entries, f.path, buf[:n])
		}
	}
}

// appendEntries decodes linux_dirent64 records: an inode, an offset, the record's length, a type and a name.
func appendEntries(entries []Entry, dir string, records []byte) []Entry {
	const usualSize = 64
	entries = slices.Grow(entries, len(records)/usualSize)
	for len(records) > 0 {
		size := binary.NativeEndian.Uint16(records[16:])
		kind := records[18]
		name := records[19:size]
		name = name[:bytes.IndexByte(name, 0)]
		records = records[size:]
		if string(name) != "." && string(name) != ".." {
			path := dir + "/" + string(name)
			isDir := kind == unix.DT_DIR || (kind == unix.DT_LNK || kind == unix.DT_UNKNOWN) && linksToDir(path)
			entries = append(entries, Entry{Name: path[len(dir)+1:], Path: path, IsDir: isDir})
		}
	}
	return entries
}

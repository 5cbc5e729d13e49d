//go:build !linux

package kit

import (
	"io/fs"
	"os"

	"github.com/skein-cli/skein/internal/base/disk"
)

// folder is one that is being listed.
type folder struct{ path string }

func openFolder(path string) (*folder, error) { return &folder{path}, nil }

func (*folder) close() {}

func (*folder) stat(path string) (disk.File, error) { return disk.Stat(path) }

func (f *folder) entries() ([]Entry, error) {
	list, err := os.ReadDir(f.path)
	entries := make([]Entry, len(list))
	for i, d := range list {
		e := Entry{Name: d.Name(), Path: f.path + string(os.PathSeparator) + d.Name(), IsDir: d.IsDir()}
		if d.Type()&fs.ModeSymlink != 0 {
			e.IsDir = linksToDir(e.Path)
		}
		entries[i] = e
	}
	return entries, err
}

//go:build !linux

package kit

import (
	"io/fs"
	"os"
)

func readDir(path string) ([]Entry, error) {
	list, err := os.ReadDir(path)
	entries := make([]Entry, len(list))
	for i, d := range list {
		e := Entry{Name: d.Name(), Path: path + string(os.PathSeparator) + d.Name(), IsDir: d.IsDir()}
		if d.Type()&fs.ModeSymlink != 0 {
			e.IsDir = linksToDir(e.Path)
		}
		entries[i] = e
	}
	return entries, err
}

// Package kit holds what adapters share: listing files, reading
// JSONL logs and JSON documents, and building messages.
package kit

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/parallel"
	"github.com/skein-cli/skein/internal/wire"
)

// Scan collects the refs of one root and the errors met on the way.
// What does not exist is no error.
type Scan struct {
	Refs []agent.Ref
	errs []error
	// open is the folder whose entries are being visited, if any.
	open *folder
}

// Entry is one name in a folder. IsDir follows symbolic links.
type Entry struct {
	Name, Path string
	IsDir      bool
}

// Dir lists a folder in name order.
func (s *Scan) Dir(path string) (entries []Entry) {
	s.Within(path, func(listed []Entry) { entries = listed })
	return entries
}

// Within gives work what [Scan.Dir] returns, and holds the folder open meanwhile, which makes [Scan.Add] of its files quicker.
func (s *Scan) Within(path string, work func([]Entry)) {
	f, err := openFolder(path)
	if err != nil {
		s.Fail(err)
		return
	}
	defer f.close()
	entries, err := f.entries()
	s.Fail(err)
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	outer := s.open
	s.open = f
	work(entries)
	s.open = outer
}

// Subdirs lists the folders in a folder.
func (s *Scan) Subdirs(path string) []Entry {
	return slices.DeleteFunc(s.Dir(path), func(e Entry) bool { return !e.IsDir })
}

// Walk calls visit for each file in path and in the folders up to depth levels below it.
func (s *Scan) Walk(path string, depth int, visit func(Entry)) {
	s.Within(path, func(entries []Entry) {
		for _, e := range entries {
			if !e.IsDir {
				visit(e)
			} else if depth > 0 {
				s.Walk(e.Path, depth-1, visit)
			}
		}
	})
}

// Fork calls list for each entry, on several cores and each with a scan of its own, and then takes their results in order.
// It is for the stores that grow to thousands of files.
func (s *Scan) Fork(entries []Entry, list func(*Scan, Entry)) {
	parts := make([]Scan, len(entries))
	parallel.Each(len(entries), runtime.GOMAXPROCS(0), func(_, i int) { list(&parts[i], entries[i]) })
	count := 0
	for _, part := range parts {
		count += len(part.Refs)
	}
	s.Refs = slices.Grow(s.Refs, count)
	for _, part := range parts {
		s.Refs = append(s.Refs, part.Refs...)
		s.errs = append(s.errs, part.errs...)
	}
}

// Add lists the session whose main file is path, stamped by it and by its
// sidecars, present or not. It returns nil if path is not a regular file.
// The pointer is good until the next Add.
func (s *Scan) Add(id, path string, sidecars ...string) *agent.Ref {
	file, err := s.open.stat(path)
	if err != nil {
		s.Fail(err)
		return nil
	}
	if !file.Regular {
		s.Fail(&fs.PathError{Op: "read", Path: path, Err: disk.ErrNotRegular})
		return nil
	}
	ref := agent.Ref{ID: id, Path: path, Stamp: file.Stamp, Modified: file.Modified, Size: file.Size}
	if len(sidecars) > 0 {
		ref.Stamp = wire.Mix(ref.Stamp, disk.StampFiles(sidecars...))
	}
	if len(s.Refs) == cap(s.Refs) {
		s.Refs = slices.Grow(s.Refs, len(s.Refs)) // append's smaller steps would copy a long list five times over
	}
	s.Refs = append(s.Refs, ref)
	return &s.Refs[len(s.Refs)-1]
}

// Fail records an error, unless it is nil or says that something does not exist.
func (s *Scan) Fail(err error) {
	if err != nil && !disk.Missing(err) {
		s.errs = append(s.errs, err)
	}
}

// Result is what List returns.
func (s *Scan) Result() ([]agent.Ref, error) { return s.Refs, errors.Join(s.errs...) }

// linksToDir treats a broken link as a file, so that the adapter's own use of it reports the cause.
func linksToDir(path string) bool {
	info, err := os.Stat(path)
	name := path[strings.LastIndexByte(path, os.PathSeparator)+1:]
	return err == nil && info.IsDir() || errors.Is(err, syscall.ELOOP) && !strings.Contains(name, ".")
}

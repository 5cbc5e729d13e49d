// Package native copies a session out of its agent's store in the agent's own
// format, removes exactly what it copied, and puts it back.
//
// A [Copy] is a [Manifest] and one stream of compressed data. It names no place
// but its base folder, so it can be sent anywhere and restored under another base.
package native

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/wire"
)

// Copy is a session and its subagents as their agent stored them.
type Copy struct {
	Manifest
	Data io.ReaderAt
	// loose reports that the files are not in Data, but lie under Origin.
	loose bool
}

// Manifest lists the parts of a copy.
type Manifest wire.Manifest

// The parts of a manifest, whose encoding is frozen.
type (
	// Member is one session of a copy.
	Member = wire.Member
	// File is a file, folder or link that belongs to the session alone.
	File = wire.File
	// Shared is the session's parts of a file that others use too.
	Shared = wire.Shared
	// Database is the session's rows in a database that others use too.
	Database = wire.Database
	// Table is one member's rows in one table.
	Table = wire.Table
	// Blob is a run of bytes in the data stream.
	Blob = wire.Blob
)

var (
	// ErrChanged reports that the agent wrote to a session after it was copied.
	ErrChanged = errors.New("it was written to meanwhile")
	// ErrEmpty reports that a session has nothing on this machine to copy.
	ErrEmpty = errors.New("nothing of it is stored on this machine")
	// ErrOccupied reports that a restore would have to overwrite something.
	ErrOccupied = errors.New("something else is in its place")
)

// BaseIn returns the folder that the copy belongs in under a home folder.
func (m *Manifest) BaseIn(home string) string {
	if rest, ok := strings.CutPrefix(m.Base, "~/"); ok {
		return filepath.Join(home, filepath.FromSlash(rest))
	}
	return filepath.FromSlash(m.Base)
}

// RefUnder returns a member's ref as it is once the copy lies under base.
func (m *Manifest) RefUnder(base string, member Member) agent.Ref {
	move := func(paths string) string {
		list := strings.Split(paths, "\x00") // how adapters put several in one value
		for i, path := range list {
			if name, err := relative(m.Origin, path); err == nil {
				list[i] = filepath.Join(base, name)
			}
		}
		return strings.Join(list, "\x00")
	}
	ref := member.Ref
	ref.Path = move(ref.Path)
	ref.Root.Path = move(ref.Root.Path)
	ref.Data = maps.Clone(ref.Data)
	for key, value := range ref.Data {
		ref.Data[key] = move(value)
	}
	return ref
}

// Valid refuses a manifest that names no session, or rows of one that it does not name.
func (m *Manifest) Valid() error {
	if len(m.Sessions) == 0 {
		return errors.New("it names no session")
	}
	for _, d := range m.Databases {
		if slices.ContainsFunc(d.Tables, func(t Table) bool { return t.Member < 0 || t.Member >= len(m.Sessions) }) {
			return errors.New("it has rows of no session")
		}
	}
	return nil
}

// IsEmpty reports whether there is nothing to put back.
func (m *Manifest) IsEmpty() bool { return len(m.Files)+len(m.Shared)+len(m.Databases) == 0 }

// blobs returns everything that the manifest has in the data stream.
func (m *Manifest) blobs() (all []*Blob) {
	for i := range m.Files {
		all = append(all, &m.Files[i].Data)
	}
	for _, s := range m.Shared {
		for i := range s.Parts {
			all = append(all, &s.Parts[i].Data)
		}
	}
	for i, d := range m.Databases {
		all = append(all, &m.Databases[i].Schema)
		for k := range d.Tables {
			all = append(all, &d.Tables[k].Rows)
		}
	}
	return all
}

func relative(base, path string) (string, error) {
	name, err := filepath.Rel(base, path)
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the agent's folder %s", path, base)
	}
	return filepath.ToSlash(name), nil
}

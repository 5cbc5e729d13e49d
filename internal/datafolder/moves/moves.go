// Package moves stores the directories that sessions were moved to. Not every store can be told, nor can a kept copy or the ledger.
package moves

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/wire"
)

const patience = 30 * time.Second

// Set is the contents of moves.json.
type Set map[wire.Identity]wire.Move

// Path returns the file in a data folder.
func Path(dir string) string { return filepath.Join(dir, "moves.json") }

// Load reads the moves in a data folder. On an error the set is empty.
func Load(dir string) (Set, error) {
	var d wire.Moves
	err := durable.LoadJSON(Path(dir), wire.MovesVersion, &d)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Set{}, err
	}
	s := make(Set, len(d.Sessions))
	for _, m := range d.Sessions {
		s[m.Identity] = m.Move
	}
	return s, nil
}

// Cwd returns the directory of a session that is said to be in cwd.
func (s Set) Cwd(id wire.Identity, cwd string) string {
	if m, moved := s[id]; moved && slices.Contains(m.Was, cwd) {
		return m.Cwd
	}
	return cwd
}

// Add files a session under to, wherever it is said to be in from or in a directory that it had before.
func (s Set) Add(id wire.Identity, from, to string) {
	m, moved := s[id]
	if !moved && from == to {
		return
	}
	// An empty from is a store that has lost the directory on its way here.
	for _, dir := range []string{cmp.Or(m.Cwd, from), from} {
		if dir != to && !slices.Contains(m.Was, dir) {
			m.Was = append(m.Was, dir)
		}
	}
	m.Cwd = to
	s[id] = m
}

// Update changes the moves. A file that cannot be read is never replaced, and one that would stay the same is not written.
func Update(ctx context.Context, dir string, change func(Set)) error {
	return durable.Lock(ctx, filepath.Join(dir, "moves.lock"), patience, func() error {
		s, err := Load(dir)
		if err != nil {
			return err
		}
		before := s.document()
		change(s)
		after := s.document()
		isSame := func(a, b wire.Moved) bool {
			return a.Identity == b.Identity && a.Cwd == b.Cwd && slices.Equal(a.Was, b.Was)
		}
		if slices.EqualFunc(before.Sessions, after.Sessions, isSame) {
			return nil
		}
		return durable.SaveJSON(Path(dir), after)
	})
}

func (s Set) document() wire.Moves {
	d := wire.Moves{Format: wire.Format{Version: wire.MovesVersion}, Sessions: []wire.Moved{}}
	for id, m := range s {
		d.Sessions = append(d.Sessions, wire.Moved{Identity: id, Move: m})
	}
	slices.SortFunc(d.Sessions, func(a, b wire.Moved) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.NativeID, b.NativeID))
	})
	return d
}

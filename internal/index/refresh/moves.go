package refresh

import (
	"sync"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/index"
)

const (
	// movesWitness is the key of moves.json among the witnesses, so that a command pays only a stat for it.
	movesWitness = "moves"
	choreMoves   = "moves"
)

// watchMoves gives the plan work if moves.json has changed.
func (r *Refresher) watchMoves(p *plan) {
	if r.Vault == nil || !disk.Exists(moves.Path(r.Vault.Dir)) {
		return
	}
	if stamp := disk.StampFiles(moves.Path(r.Vault.Dir)); p.oldWitnesses()[movesWitness] != stamp {
		p.witnesses[movesWitness] = stamp
	}
}

func (r *Refresher) loadMoves() (moves.Set, error) {
	if r.Vault == nil {
		return nil, nil
	}
	return moves.Load(r.Vault.Dir)
}

// refile gives an entry the directory that it was moved to, and reports whether that is another.
func refile(e *index.Entry, moved moves.Set) bool {
	cwd := moved.Cwd(e.Session(), e.Cwd)
	if cwd == e.Cwd {
		return false
	}
	e.LastCwd, _ = project.Rebase(e.LastCwd, e.Cwd, cwd)
	if e.LastCwd == cwd {
		e.LastCwd = ""
	}
	e.Cwd = cwd
	return true
}

// refileAll applies the moves to what was read before them, erased sessions included.
func (r *Refresher) refileAll(t *index.Tx, entries map[int64]*index.Entry, moved moves.Set) error {
	var known sync.Map
	for key, old := range entries {
		e := *old
		if !refile(&e, moved) {
			continue
		}
		r.place(&e, nil, &known)
		entries[key] = &e
		if err := t.Put(index.Write{Entry: &e, FromPage: -1}); err != nil {
			return err
		}
	}
	return nil
}

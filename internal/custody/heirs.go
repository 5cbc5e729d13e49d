package custody

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// heirsOf returns, by their old selves, the sessions whose stores went along with the project and whose ids are made of their paths.
func (m *moving) heirsOf(v *source.View) map[*catalog.Row]*catalog.Row {
	heirs := map[*catalog.Row]*catalog.Row{}
	for old, to := range m.targets {
		a := m.setup.Agents.Find(old.Agent)
		if a == nil || !a.InProjects || !old.Gone && !old.Erased || old.Created == 0 {
			continue
		}
		at := slices.IndexFunc(v.Catalog.Rows, func(row *catalog.Row) bool {
			return row.Agent == old.Agent && row.Created == old.Created && row.Cwd == to && !row.Gone
		})
		if at >= 0 && v.Catalog.Rows[at].Identity() != old.Identity() {
			heirs[old] = v.Catalog.Rows[at]
		}
	}
	return heirs
}

// bequeath gives heirs the labels of their old selves, and kept copies in place of theirs.
func (m *moving) bequeath(ctx context.Context) error {
	var heirs map[*catalog.Row]*catalog.Row
	var kept []*catalog.Row
	var toKeep []wire.Identity
	var sessions *catalog.Catalog
	meta, err := m.local.Look(ctx, source.Settled, func(v *source.View) error {
		sessions = v.Catalog
		heirs = m.heirsOf(v)
		m.warnOfUnlisted(v)
		kept = nil
		toKeep = nil
		for old, heir := range heirs {
			if old.Gone && old.Above == nil {
				kept = append(kept, old)
				toKeep = append(toKeep, heir.Identity())
			}
		}
		return nil
	})
	m.result.Meta.Add(meta.Warnings...)
	if err != nil || len(heirs) == 0 {
		return err
	}
	m.reportHeirs(heirs)
	// An undo finds them by this.
	err = moves.Update(ctx, m.setup.Dirs.Data, func(s moves.Set) {
		for old, heir := range heirs {
			s.Add(heir.Session(), old.Cwd, heir.Cwd)
		}
	})
	if err != nil {
		return err
	}
	err = labels.Update(ctx, m.setup.Dirs.Data, func(s *labels.Set) {
		for old, heir := range heirs {
			s.Sessions[heir.Identity()] = joinLabels(s.Sessions[heir.Identity()], s.Sessions[old.Identity()])
			delete(s.Sessions, old.Identity())
		}
	})
	if err != nil {
		return err
	}
	return m.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		if err := m.keepNow(ctx, w, toKeep...); err != nil {
			return err
		}
		w.SaveRoster()
		for _, old := range kept {
			err := w.Scratch(func(dir string) error {
				return dropIfHeld(ctx, w, newReadings(m.Keeper, m.setup.Agents.Find(old.Agent), dir, sessions, w.Roster()), old, heirs[old])
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *moving) reportHeirs(heirs map[*catalog.Row]*catalog.Row) {
	olds := slices.SortedFunc(maps.Keys(heirs), func(a, b *catalog.Row) int { return cmp.Compare(a.Created, b.Created) })
	for _, old := range olds {
		heir := heirs[old]
		// One that is kept has been reported, and so has an heir that an undo files anew.
		if old.Erased && !slices.ContainsFunc(m.result.Sessions, func(s Move) bool { return s.ID == heir.ID() }) {
			m.result.Sessions = append(m.result.Sessions, Move{ID: heir.ID(), Title: heir.Title, From: old.Cwd, To: heir.Cwd})
		}
	}
}

// projectStorer is an adapter whose agent has a store inside each project, and its own list of those.
type projectStorer interface {
	ProjectStore(dir string) string
}

// warnOfUnlisted names the stores that went along with the project, and that their agents' lists have yet to learn of.
func (m *moving) warnOfUnlisted(v *source.View) {
	for _, a := range m.setup.Agents {
		storer, ok := a.Adapter.(projectStorer)
		if !ok {
			continue
		}
		unlisted := map[string]bool{storer.ProjectStore(m.to): true}
		for _, to := range m.targets {
			unlisted[storer.ProjectStore(to)] = true
		}
		for _, row := range v.Catalog.Rows {
			if !row.Gone {
				delete(unlisted, row.Path)
			}
		}
		for _, path := range slices.Sorted(maps.Keys(unlisted)) {
			if disk.Exists(path) {
				message := "has moved with the project; its sessions are listed again once " + a.Title + " has been started there"
				m.result.Meta.Add(fault.Warning{Agent: a.Name, Path: path, Message: message})
			}
		}
	}
}

// dropIfHeld removes a kept copy if that of its heir, which has just been made, has all its messages.
func dropIfHeld(ctx context.Context, w *vault.Writer, r readings, old, heir *catalog.Row) error {
	if h := w.History(keyOf(old)); h.Problem != nil || len(h.States) != 1 {
		return h.Problem
	}
	had, oldErr := r.kept(ctx, keyOf(old))
	has, newErr := r.kept(ctx, keyOf(heir))
	if err := cmp.Or(oldErr, newErr); err != nil || native.LossOf(had, has, native.Completes).Lacking > 0 {
		return err
	}
	return w.Unkeep(old.Identity())
}

package custody

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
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
	var families []Family
	var sessions *catalog.Catalog
	meta, err := m.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		sessions = v.Catalog
		heirs = m.heirsOf(v)
		kept = nil
		var toKeep []*catalog.Row
		for old, heir := range heirs {
			if old.Gone && old.Above == nil {
				kept = append(kept, old)
				toKeep = append(toKeep, heir)
			}
		}
		families, err = withOrigins(v, toKeep)
		return err
	})
	m.result.Meta.Add(meta.Warnings...)
	if err != nil || len(heirs) == 0 {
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
		if err := keepAll(ctx, w, families); err != nil {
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

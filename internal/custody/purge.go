package custody

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/wire"
)

// purge clears all that skein itself has of sessions. Their entries go last, so that another try can find them.
func (k *Keeper) purge(ctx context.Context, w *vault.Writer, done []*removal) error {
	purged := map[wire.Identity]bool{}
	for _, r := range done {
		for _, id := range r.entry.Sessions {
			purged[id] = r.purge
		}
	}
	maps.DeleteFunc(purged, func(_ wire.Identity, is bool) bool { return !is })
	if len(purged) == 0 {
		return nil
	}
	ids := slices.Collect(maps.Keys(purged))
	if err := w.Unkeep(ids...); err != nil {
		return err
	}
	err := labels.Update(ctx, k.setup.Dirs.Data, func(s *labels.Set) {
		maps.DeleteFunc(s.Sessions, func(id wire.Identity, _ labels.Label) bool { return purged[id] })
	})
	if err != nil {
		return err
	}
	if disk.Exists(moves.Path(k.setup.Dirs.Data)) {
		err := moves.Update(ctx, k.setup.Dirs.Data, func(s moves.Set) {
			maps.DeleteFunc(s, func(id wire.Identity, _ wire.Move) bool { return purged[id] })
		})
		if err != nil {
			return err
		}
	}
	if err := k.forgetJobs(ids); err != nil {
		return err
	}
	if err := k.local.Purge(ctx, ids); err != nil {
		return err
	}
	entries, _ := w.Trash() // nobody can tell whose an unreadable entry is
	for _, e := range slices.Backward(entries) {
		if !purged[e.Sessions[0]] {
			continue
		}
		if err := w.Drop(e); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) forgetJobs(ids []wire.Identity) error {
	names := map[string]bool{}
	for _, id := range ids {
		names[id.ID()] = true
		names[id.ID()+id.Suffix()] = true
	}
	return k.setup.Jobs().Forget(func(j wire.Job) bool { return j.SessionID != nil && names[*j.SessionID] })
}

// tracesOf returns the purge of what outlives a session and its stay in the trash: its token counts and labels.
// It is nil unless id names one such session, or several that had one native id in turn.
func (p *planner) tracesOf(id string) *removal {
	agents, text := p.Setup.SplitID(id)
	known := identitiesOf(p.Catalog.Erased)
	for labelled := range p.Labels.Sessions {
		if p.Catalog.Find(labelled) == nil && !slices.Contains(known, labelled) {
			known = append(known, labelled)
		}
	}
	named := slices.DeleteFunc(known, func(i wire.Identity) bool {
		return text == "" || agents != nil && !slices.Contains(agents, i.Agent) || !strings.HasPrefix(i.NativeID+i.Suffix(), text)
	})
	if len(named) == 0 {
		return nil
	}
	top := slices.MinFunc(named, func(a, b wire.Identity) int { return len(a.NativeID) - len(b.NativeID) })
	e := &vault.Entry{Sessions: slices.DeleteFunc(slices.Clone(named), func(i wire.Identity) bool { return i.ID() != top.ID() })}
	for i := 0; i < len(e.Sessions); i++ {
		for _, row := range p.Catalog.Erased {
			if row.Agent == top.Agent && row.Parent == e.Sessions[i].NativeID && !slices.Contains(e.Sessions, row.Identity()) {
				e.Sessions = append(e.Sessions, row.Identity())
			}
		}
	}
	isOther := func(i wire.Identity) bool { return !slices.Contains(e.Sessions, i) }
	if text != top.NativeID && slices.ContainsFunc(named, isOther) {
		return nil
	}
	e.Title = p.Labels.Sessions[top].Name
	r := trashedRemoval(e, true)
	r.target = traces
	return r
}

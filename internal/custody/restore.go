package custody

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// Restore gives a session back to its agent: from the trash, or from its kept copy if the agent
// erased it. It never overwrites, and a second try finishes one that was interrupted.
// A version takes the place of what its session is now, which then is a version itself.
// The trash comes first, since a kept copy that went on meanwhile stays as a version.
func (k *Keeper) Restore(ctx context.Context, id string) (source.Info, fault.Meta, error) {
	trash, problems := k.vault.Trash()
	return k.restore(ctx, id, trash, problems)
}

// Revive is [Keeper.Restore] from the kept copy, whatever the trash holds of the session.
func (k *Keeper) Revive(ctx context.Context, id string) (source.Info, fault.Meta, error) {
	return k.restore(ctx, id, nil, nil)
}

func (k *Keeper) restore(
	ctx context.Context, id string, trash []*vault.Entry, problems []error,
) (info source.Info, meta fault.Meta, err error) {
	entry, notTrashed := findTrashed(k.setup, purgesLast(trash), id)
	if errors.Is(notTrashed, fault.Ambiguous) {
		return info, meta, notTrashed
	}
	var sessions *catalog.Catalog
	var asked *catalog.Row
	_, err = k.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		sessions = v.Catalog
		asked, err = v.Resolve(id)
		switch {
		case entry != nil && asked != nil && v.IsKept(asked) && yields(entry, id, asked):
			entry = nil
		case entry != nil:
		case errors.Is(err, fault.NotFound) && problems != nil:
			return Failure("read all of the trash", problems[0])
		case errors.Is(err, fault.NotFound):
			return notTrashed
		case err != nil:
			return err
		case asked.IsVersion() && !asked.Gone:
			return twinRefusal(asked)
		case !v.IsKept(asked):
			return fault.New(fault.UnsupportedOperation, asked.ID()+" is in its agent's store, and there is no copy to restore",
				"Open it with: skein resume "+asked.ID())
		}
		return nil
	})
	switch {
	case err != nil:
		return info, meta, err
	case entry != nil:
		info, meta, err = k.restoreTrashed(ctx, entry, func(m native.Member) bool {
			row := sessions.Find(m.Identity)
			return row != nil && !row.Gone && (row.Digest == m.Digest || entry.Unfinished)
		})
		return info, meta, Failure("restore "+entry.Sessions[0].ID(), err)
	case asked.IsVersion():
		info, meta, err = k.restoreVersion(ctx, asked, sessions)
	default:
		info, meta, err = k.restoreKept(ctx, asked, sessions)
	}
	return info, meta, Failure("restore "+asked.ID(), err)
}

// purgesLast puts the entries of interrupted purges, which hold nothing, behind the others.
func purgesLast(trash []*vault.Entry) []*vault.Entry {
	var copies, purges []*vault.Entry
	for _, e := range trash {
		if e.Purge {
			purges = append(purges, e)
		} else {
			copies = append(copies, e)
		}
	}
	return append(copies, purges...)
}

// yields reports whether an entry gives way to the kept session that id also names.
func yields(e *vault.Entry, id string, kept *catalog.Row) bool {
	if e.Purge {
		return true
	}
	// What replaced it is the session now. The entry answers to the id that the trash lists.
	top := e.Sessions[0]
	return e.StillKept && !e.Unfinished && kept.Gone && kept.Identity() == top && !strings.HasSuffix(id, top.Suffix())
}

// restoreTrashed takes inPlace's word for which sessions, although their bytes differ, are no obstacle.
func (k *Keeper) restoreTrashed(
	ctx context.Context, e *vault.Entry, inPlace func(native.Member) bool,
) (info source.Info, meta fault.Meta, err error) {
	id := e.Sessions[0]
	var stored *vault.Stored
	var skipped []string
	differs := false
	err = k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) (err error) {
		if e, stored, err = restorable(e); err != nil {
			return err
		}
		if stored != nil {
			if err = k.checkVacant(ctx, stored.Sessions[0]); err == nil {
				skipped, err = k.putBack(ctx, stored, func(m native.Member) bool {
					differs = true
					return inPlace(m)
				})
			}
			if errors.Is(err, native.ErrOccupied) {
				return k.occupied(ctx, w, e, stored, err)
			}
			if err != nil {
				return err
			}
		}
		if e.Unfinished {
			if err := w.Abandon(e); err != nil {
				return err
			}
		}
		return w.ReturnKept(e)
	})
	if err != nil {
		return info, meta, err
	}
	if info, meta, err = k.restored(ctx, id, skipped); err != nil {
		return info, meta, err
	}
	// The entry goes only if each of its parts was just written, or was found there byte for byte.
	if differs || len(skipped) > 0 || !e.Restorable || stored != nil && !k.listsAll(ctx, stored.Sessions) {
		meta.Warn("not all of it could be put back as it was, so its copy stays in the trash")
		return info, meta, nil
	}
	if err := k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error { return w.Drop(e) }); err != nil {
		return info, meta, err
	}
	if stored == nil || stored.Sessions[0].Header.Cwd == info.Session.Cwd {
		return info, meta, nil
	}
	if err := k.followMove(ctx, id); err != nil {
		meta.Warn("it is back, but its agent may not find it in " + info.Session.Cwd + ": " + err.Error())
	}
	info, _, err = k.Info(ctx, id)
	return info, meta, err
}

// occupied refuses a restore, and saves the session's text: its place may never be free again, and the entry expires.
func (k *Keeper) occupied(ctx context.Context, w *vault.Writer, e *vault.Entry, stored *vault.Stored, cause error) error {
	a, err := k.setup.Agent(e.Sessions[0].Agent)
	if err != nil {
		return cause
	}
	err = w.SaveTranscript(ctx, e, stored, func(dir string) ([]byte, error) {
		f := Family{Agent: a}
		for _, member := range stored.Sessions {
			member.Ref = stored.RefUnder(dir, member)
			f.Sources = append(f.Sources, native.Source{Member: member})
		}
		return f.transcript(ctx)
	})
	if err != nil {
		return cause
	}
	return fault.New(fault.Occupied, "cannot restore "+e.Sessions[0].ID()+": "+cause.Error(),
		"skein never overwrites. Move or delete what is there and try again, or read the session in "+e.Transcript())
}

// restorable returns an entry as it is now, with its copy if it has one.
func restorable(planned *vault.Entry) (*vault.Entry, *vault.Stored, error) {
	id := planned.Sessions[0].ID()
	e, err := planned.Reload()
	if err != nil {
		return nil, nil, err
	}
	if e == nil {
		return nil, nil, fault.New(fault.NotFound, id+" has just left the trash", "Look for it with: skein show "+id)
	}
	stored, err := e.Copy()
	if err != nil || !e.Purge && (e.Restorable || stored != nil && !stored.IsEmpty()) {
		return e, stored, err
	}
	refusal := fault.New(fault.UnsupportedOperation, id+" cannot be given back to its agent", "Its text is in "+e.Transcript())
	if e.Purge {
		refusal.Suggestion = "It was being purged. Finish that with: skein delete " + id
	}
	return nil, nil, refusal
}

// listsAll reports whether the agent's store now has every session where skein reads it.
func (k *Keeper) listsAll(ctx context.Context, members []native.Member) (all bool) {
	_ = k.lookAgain(ctx, func(v *source.View) error { // in doubt, the answer is no
		all = !slices.ContainsFunc(members, func(m native.Member) bool {
			row := v.Catalog.Find(m.Identity)
			return row == nil || row.Gone
		})
		return nil
	})
	return all
}

func (k *Keeper) putBack(ctx context.Context, s *vault.Stored, inPlace func(native.Member) bool) (skipped []string, _ error) {
	top := s.Sessions[0]
	base := s.BaseIn(k.setup.Env.Home)
	a, err := k.setup.Agent(top.Agent)
	if err != nil {
		return nil, err
	}
	if top.ReadOnly != nil {
		return nil, notWritable(top.ReadOnly)
	}
	o := native.RestoreOptions{InPlace: inPlace, Renewer: RenewerFor(a, s.RefUnder(base, top).Root.Path, top.Updated)}
	err = s.With(func(copied *native.Copy) (err error) {
		skipped, err = copied.Restore(ctx, base, o)
		return err
	})
	for i := range skipped {
		skipped[i] = filepath.Join(base, skipped[i])
	}
	return skipped, err
}

func notWritable(why *agent.Unsupported) error {
	return fault.New(fault.UnsupportedOperation, "skein does not write to this store: "+why.Reason,
		"Continue elsewhere with: skein handoff ID --to AGENT")
}

func (k *Keeper) restored(ctx context.Context, id wire.Identity, skipped []string) (source.Info, fault.Meta, error) {
	info, meta, err := k.Info(ctx, id)
	for _, path := range skipped {
		meta.Add(fault.Warning{Agent: id.Agent, Path: path, Message: "differs from the copy, and was left as it is"})
	}
	return info, meta, err
}

package custody

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// revival is the return of sessions from their kept copies.
type revival struct {
	*Keeper
	writer *vault.Writer
	finder *vault.Finder
	// sessions is the catalog before the restore, and replaced has those that have left the store since.
	sessions *catalog.Catalog
	replaced map[wire.Identity]bool
	claimed  map[listing]bool
	skipped  []string
	// moved is loaded when it is first needed.
	moved moves.Set
}

// through gives the revival the writer that it runs under.
func (r *revival) through(w *vault.Writer) *revival {
	r.writer = w
	return r
}

// isListed reports whether the agent has a session. A file that a crash emptied does not count.
func (r *revival) isListed(m native.Member) bool {
	row := r.sessions.Find(m.Identity)
	return row != nil && !row.Gone && !r.replaced[m.Identity] && (row.Messages > 0 || m.Messages == 0)
}

// restoreKept gives back a session with all that its agent has erased of its family.
func (k *Keeper) restoreKept(ctx context.Context, asked *catalog.Row, sessions *catalog.Catalog) (source.Info, fault.Meta, error) {
	r := &revival{Keeper: k, sessions: sessions}
	err := k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		return r.through(w).bringBack(ctx, vault.KeyOf(asked.Identity()))
	})
	if errors.Is(err, errShrunk) && len(asked.Versions) > 0 {
		err = fault.New(fault.Occupied, asked.Path+" has fewer messages than the copy, and skein does not overwrite it unasked",
			"To put the fuller one in its place, run: skein restore "+asked.Versions[0].ID())
	}
	if err != nil {
		return source.Info{}, fault.Meta{}, err
	}
	return r.outcome(ctx, asked.Identity())
}

func (k *Keeper) restoreVersion(ctx context.Context, version *catalog.Row, sessions *catalog.Catalog) (source.Info, fault.Meta, error) {
	r := &revival{Keeper: k, sessions: sessions, replaced: map[wire.Identity]bool{}}
	state, err := k.vault.Finder(k.vault.Roster()).Find(keyOf(version))
	if err == nil && state.ReadOnly != nil {
		err = notWritable(state.ReadOnly)
	}
	if err != nil {
		return source.Info{}, fault.Meta{}, err
	}
	here := version.Above
	if here != nil && here.Gone {
		here = nil
	}
	if here != nil {
		for _, row := range here.Family() {
			r.replaced[row.Identity()] = true
		}
	}
	if err := k.Replace(ctx, here, func(w *vault.Writer) error { return r.through(w).bringBack(ctx, keyOf(version)) }); err != nil {
		return source.Info{}, fault.Meta{}, err
	}
	info, meta, err := r.outcome(ctx, version.Session())
	if err != nil {
		return info, meta, err
	}
	// This finds that the version's messages are the session's again.
	info, _, err = k.Keep(ctx, info.Session.ID, true)
	return info, meta, err
}

var errShrunk = fmt.Errorf("its agent has fewer messages than the copy: %w", native.ErrOccupied)

// bringBack puts back one state, the origins that it needs, and what is missing of its family.
func (r *revival) bringBack(ctx context.Context, key vault.Key) error {
	r.writer.SaveRoster()
	r.finder = r.vault.Finder(r.vault.Roster())
	asked, err := r.finder.Find(key)
	if err != nil {
		return err
	}
	if err := r.claim(asked.Member); err != nil {
		return err
	}
	h := r.finder.HistoryOf(key)
	latest := h.Copies[len(h.Copies)-1]
	for _, origin := range r.finder.Origins(asked.Member) {
		if r.isListed(origin.Sessions[0]) {
			continue
		}
		if err := r.put(ctx, origin, r.isListed); err != nil {
			return err
		}
	}
	// Each session comes from the copy that stands in for it. One that is in the store gets only the side files that it lacks.
	chosen := map[*vault.Stored]map[wire.Identity]bool{}
	for _, s := range h.States {
		if s.Identity == asked.Identity {
			s = asked
		} else if s.IsVersion {
			continue
		}
		if r.isListed(s.Member) && s.Copy != latest {
			continue
		}
		if chosen[s.Copy] == nil {
			chosen[s.Copy] = map[wire.Identity]bool{}
		}
		chosen[s.Copy][s.Identity] = true
	}
	// Only the asked session's own place can stand in the way, so it goes first.
	inPlace := func(m native.Member) bool { return m.Identity != asked.Identity || r.isListed(m) }
	for _, s := range slices.Insert(slices.Clone(h.Copies), 0, asked.Copy) {
		part := s.Select(func(m native.Member) bool { return chosen[s][m.Identity] })
		delete(chosen, s)
		if part == nil {
			continue
		}
		if err := r.put(ctx, part, inPlace); err != nil {
			return err
		}
	}
	if r.isListed(asked.Member) && asked.Copy != latest {
		return errShrunk
	}
	return nil
}

func (r *revival) put(ctx context.Context, s *vault.Stored, inPlace func(native.Member) bool) error {
	skipped, placed, err := r.refile(ctx, s, inPlace)
	if err == nil && !placed {
		skipped, err = r.putBack(ctx, s, inPlace)
	}
	r.skipped = append(r.skipped, skipped...)
	return err
}

// refile places a copy that cannot go back as it is: it came from elsewhere, or its project has been moved since.
// One of this machine's own that cannot be placed whole is left to the caller.
func (r *revival) refile(ctx context.Context, s *vault.Stored, inPlace func(native.Member) bool) (skipped []string, placed bool, _ error) {
	top := s.Sessions[0]
	a, err := r.setup.Agent(top.Agent)
	if err != nil {
		return nil, false, err
	}
	if top.ReadOnly != nil {
		return nil, false, notWritable(top.ReadOnly)
	}
	if r.moved == nil {
		if r.moved, err = moves.Load(r.setup.Dirs.Data); err != nil {
			return nil, false, err
		}
	}
	request := stageRequest{agent: a, top: top.NativeID, from: top.Header.Cwd, to: r.moved.Cwd(top.Identity, top.Header.Cwd)}
	ref := s.RefUnder(s.BaseIn(r.setup.Env.Home), top)
	// Putting it back there would make the old directory anew.
	storeMoved := !canRelocate(a) && project.Within(ref.Path, request.from) && !disk.Exists(request.from)
	if (a.InProjects || storeMoved) && request.from != request.to && !r.isListed(top) {
		return nil, false, &agent.Unsupported{Reason: "its project has moved, and its copy fits only the old directory"}
	}
	request.anyhow = s.IsForeign()
	if !s.IsForeign() {
		// A fork points to bytes of its origin, which a move shifts.
		originMoved := top.Origin != nil && r.moved[*top.Origin].Cwd != ""
		if request.from == request.to && !originMoved || !canRelocate(a) || r.isListed(top) {
			return nil, false, nil
		}
		request.store = ref.Root
		request.isOwn = true
	}
	place := func(dir string) error {
		p, err := r.stageHere(ctx, dir, request)
		if !s.IsForeign() && (isUnsupported(err) || err == nil && !p.isWhole()) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := r.settle(ctx, p, r.moved); err != nil {
			return err
		}
		o := native.RestoreOptions{InPlace: inPlace, Renewer: RenewerFor(a, p.store.Path, top.Updated)}
		placed = true
		skipped, err = p.write(ctx, o)
		return err
	}
	err = s.With(func(c *native.Copy) error {
		request.copy = c
		return r.writer.Scratch(place)
	})
	return skipped, placed, err
}

// outcome describes the session as it now is, and warns of what is still missing.
func (r *revival) outcome(ctx context.Context, id wire.Identity) (source.Info, fault.Meta, error) {
	info, meta, err := r.restored(ctx, id, r.skipped)
	if err != nil {
		return info, meta, err
	}
	if info.Session.Gone {
		return info, meta, errors.New("its files are back, but not under any folder that skein reads")
	}
	for _, child := range info.Subagents {
		if child.Gone {
			meta.Add(fault.Warning{Agent: id.Agent, Path: child.Path, Message: child.ID + " could not be put back, and stays in the kept copy"})
		}
	}
	return info, meta, nil
}

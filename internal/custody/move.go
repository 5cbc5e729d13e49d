package custody

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// MoveRequest is the public MoveOptions.
type MoveRequest struct {
	From, To     string
	Undo, DryRun bool
}

// Move is what became of one session and its subagents. Reason says why its agent's store still has the old directory.
type Move struct{ ID, Title, From, To, Reason string }

// Moved says what a move did.
type Moved struct {
	Sessions []Move
	// Folders are those that agents have for the project itself, at their new places.
	Folders []string
	Spared  []Spared
	Meta    fault.Meta
}

// moving is one move under way.
type moving struct {
	*Keeper
	undo, dryRun bool
	// from has the spellings of the old directory.
	from []string
	to   string
	// known are the earlier moves, and targets the directories that this one gives.
	known   moves.Set
	targets map[*catalog.Row]string
	// untold has the directories that stores still have after an interrupted try.
	untold map[*catalog.Row]string
	// tops are the sessions whose stores are to be told, each after those that it cannot be opened without.
	tops []*catalog.Row
	// heirs are those that are listed before the move.
	heirs map[*catalog.Row]*catalog.Row
	// staying has the directories in which a session stays.
	staying  map[string]bool
	result   *Moved
	failures []error
}

// Move files the sessions in and below one directory under another. skein's own note of that comes
// first, and then each store that can be told is. A second try finishes one that was interrupted.
func (k *Keeper) Move(ctx context.Context, o MoveRequest) (*Moved, error) {
	m, err := k.newMoving(o)
	if err != nil {
		return nil, err
	}
	if err := m.run(ctx); err != nil {
		return nil, Failure("move the sessions of "+m.from[0], err)
	}
	return m.result, firstOf(m.failures, len(m.result.Sessions), "moved")
}

// followMove tells the store of a session that was in the trash while its project moved.
func (k *Keeper) followMove(ctx context.Context, id wire.Identity) (err error) {
	m := &moving{Keeper: k, result: &Moved{}}
	if m.known, err = moves.Load(k.setup.Dirs.Data); err != nil {
		return err
	}
	_, err = k.local.Look(ctx, source.Settled, func(v *source.View) error {
		m.tops = nil
		row := v.Catalog.Find(id)
		if row == nil || row.Above != nil {
			return nil
		}
		m.to = row.Cwd
		if m.stillIn(v, row) != "" {
			m.tops = []*catalog.Row{row}
			m.addForks(v)
		}
		return nil
	})
	if err != nil || m.tops == nil {
		return err
	}
	err = k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error { return m.tellStores(memo.Batch(ctx), w) })
	return cmp.Or(err, errors.Join(m.failures...))
}

func (k *Keeper) newMoving(o MoveRequest) (*moving, error) {
	if o.From == "" || o.To == "" {
		return nil, fault.Invalid("move needs the project's old directory and its new one")
	}
	from := k.spellingsOf(o.From)
	to := k.spellingsOf(o.To)
	if o.Undo {
		from, to = to, from
	}
	m := &moving{Keeper: k, undo: o.Undo, dryRun: o.DryRun, from: from, to: to[len(to)-1]}
	m.result = &Moved{Sessions: []Move{}, Folders: []string{}, Spared: []Spared{}}
	if o.Undo {
		return m, nil
	}
	m.to = disk.RealPath(m.to)
	if slices.Contains(from, m.to) {
		return nil, fault.Invalid("the old directory and the new are both %s", m.to)
	}
	return m, needsDirectory(m.to, "Rename the project's folder first; skein moves only its sessions.")
}

// spellingsOf returns a directory of any system as it was given, and with the links above it resolved. It need not exist.
func (k *Keeper) spellingsOf(dir string) []string {
	if project.IsAbs(dir) && !filepath.IsAbs(dir) {
		return []string{dir}
	}
	dir = k.setup.Env.Abs(dir)
	return slices.Compact([]string{dir, filepath.Join(disk.RealPath(filepath.Dir(dir)), filepath.Base(dir))})
}

func (m *moving) run(ctx context.Context) (err error) {
	if !m.dryRun {
		if err := m.finishSwaps(ctx); err != nil {
			return err
		}
	}
	if m.known, err = moves.Load(m.setup.Dirs.Data); err != nil {
		return err
	}
	if m.result.Meta, err = m.local.Look(ctx, source.Settled, m.choose); err != nil {
		return err
	}
	if m.dryRun {
		for _, top := range m.tops {
			m.report(top, m.whyNotTold(top))
		}
		m.reportHeirs(m.heirs)
		return m.carryFolders()
	}
	err = m.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		// The folders go first, since a second try finds them by the sessions.
		if err := m.carryFolders(); err != nil {
			return err
		}
		if err := m.noteMoves(ctx, m.targets); err != nil {
			return err
		}
		return m.tellStores(memo.Batch(ctx), w)
	})
	if err != nil {
		return err
	}
	// A project's own store is looked for where the index has sessions, which this refresh tells it.
	if _, err := m.local.Look(ctx, source.Settled, func(*source.View) error { return nil }); err != nil {
		return err
	}
	return m.bequeath(ctx)
}

// targetOf returns a session's new directory, if it is one of those that move.
func (m *moving) targetOf(row *catalog.Row) (string, bool) {
	for _, from := range m.from {
		to, below := project.Rebase(row.Cwd, from, m.to)
		// A project can move into a folder of its own.
		hasArrived := !m.undo && project.Within(m.to, from) && project.Within(row.Cwd, m.to)
		if !below || hasArrived {
			continue
		}
		if !m.undo {
			return to, true
		}
		was := m.known[row.Session()].Was
		if i := slices.IndexFunc(was, func(dir string) bool { return project.Key(dir) == project.Key(to) }); i >= 0 {
			return was[i], true
		}
	}
	return "", false
}

func (m *moving) choose(v *source.View) error {
	m.targets = map[*catalog.Row]string{}
	m.untold = map[*catalog.Row]string{}
	m.staying = map[string]bool{}
	m.tops = nil
	m.result.Spared = []Spared{}
	for _, row := range slices.Concat(v.Catalog.Rows, v.Catalog.Erased) {
		to, goes := m.targetOf(row)
		isTop := row.Above == nil && !row.Erased && !row.IsVersion()
		if !goes && isTop {
			to = row.Cwd
			m.untold[row] = m.stillIn(v, row)
			goes = m.untold[row] != ""
		}
		if !goes {
			m.staying[row.Cwd] = m.staying[row.Cwd] || isTop
			continue
		}
		if open := refuseLive(v, row.Top()); open != nil {
			m.staying[row.Cwd] = true
			if isTop {
				m.result.Spared = append(m.result.Spared, Spared{row.ID(), "open in a running agent; close it, and move again"})
			}
			continue
		}
		m.targets[row] = to
		if isTop {
			m.tops = append(m.tops, row)
		}
	}
	m.addForks(v)
	m.heirs = m.heirsOf(v)
	return nil
}

// addForks has forks filed anew even if they stay: they point to bytes of their origins, which a move shifts.
func (m *moving) addForks(v *source.View) {
	for i := 0; i < len(m.tops); i++ {
		for _, fork := range dependents(v, m.tops[i]) {
			if !fork.Gone && !slices.Contains(m.tops, fork.Top()) {
				m.tops = append(m.tops, fork.Top())
			}
		}
	}
	slices.SortStableFunc(m.tops, func(a, b *catalog.Row) int { return forkDepth(v.Catalog, a) - forkDepth(v.Catalog, b) })
}

// stillIn returns the old directory of a session that an interrupted try has noted, if its store has yet to be told.
func (m *moving) stillIn(v *source.View, row *catalog.Row) string {
	if _, noted := m.known[row.Identity()]; !noted || !project.Within(row.Cwd, m.to) || m.whyNotTold(row) != "" || row.Gone {
		return ""
	}
	_, target, err := v.Target(row)
	if err != nil || target.Header.Cwd == row.Cwd {
		return ""
	}
	return target.Header.Cwd
}

func (m *moving) whyNotTold(top *catalog.Row) string {
	a := m.setup.Agents.Find(top.Agent)
	switch {
	case a.InProjects || top.Kind == agent.KindProject:
		return "" // its store has moved with the project
	case !canRelocate(a):
		return a.Title + " cannot be told the new directory"
	case slices.ContainsFunc(top.Versions, func(version *catalog.Row) bool { return !version.Gone }):
		return "a second file has its id, and other messages"
	}
	return ""
}

// noteMoves has sessions listed in other directories, whatever their stores say.
func (k *Keeper) noteMoves(ctx context.Context, targets map[*catalog.Row]string) error {
	if len(targets) == 0 {
		return nil
	}
	return moves.Update(ctx, k.setup.Dirs.Data, func(s moves.Set) {
		// A version can be in another directory than its session, whose own has the last word.
		for _, versions := range []bool{true, false} {
			for row, to := range targets {
				if row.IsVersion() == versions {
					s.Add(row.Session(), row.Cwd, to)
				}
			}
		}
	})
}

func (m *moving) report(top *catalog.Row, reason string) {
	if to, goes := m.targets[top]; goes {
		m.result.Sessions = append(m.result.Sessions, Move{top.ID(), top.Title, cmp.Or(m.untold[top], top.Cwd), to, reason})
	}
}

func (m *moving) tellStores(ctx context.Context, w *vault.Writer) error {
	unfinished := m.unfinished()
	for i, top := range m.tops {
		m.setup.Progress("moving", int64(i), int64(len(m.tops)))
		a := m.setup.Agents.Find(top.Agent)
		if reason := m.whyNotTold(top); reason != "" || top.Gone || !canRelocate(a) {
			m.report(top, reason)
			continue
		}
		err := w.Scratch(func(dir string) error { return m.tell(ctx, w, top, dir, unfinished) })
		switch {
		case ctx.Err() != nil || errors.Is(err, syscall.ENOSPC):
			return cmp.Or(ctx.Err(), err)
		case err == nil:
			m.report(top, "")
		case isUnsupported(err):
			m.report(top, err.Error())
		default:
			m.failures = append(m.failures, Failure("move "+top.ID(), err))
		}
	}
	return nil
}

// tell replaces a session by itself, filed under its new directory. The old files leave the trash
// at once, since the new ones have been read and have every message, or else a kept copy holds them.
func (m *moving) tell(ctx context.Context, w *vault.Writer, top *catalog.Row, dir string, unfinished []*vault.Entry) error {
	r, err := m.planSwap(ctx, top, unfinished)
	if err != nil {
		return err
	}
	data, err := os.Create(filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer data.Close()
	manifest, err := native.Capture(ctx, m.setup.Env.Home, r.Sources, data)
	if err != nil {
		return err
	}
	if !native.Same(manifest, r.surveyed) {
		return native.ErrChanged
	}
	p, err := stage(ctx, dir, stageRequest{
		agent: r.Agent, copy: &native.Copy{Manifest: *manifest, Data: data}, top: top.NativeID,
		store: r.Sources[0].Ref.Root, isOwn: true, from: r.Sources[0].Header.Cwd, to: cmp.Or(m.targets[top], top.Cwd),
	})
	if err != nil {
		return err
	}
	if err := p.readsAs(ctx, r.Sources); err != nil {
		return err
	}
	if !p.isWhole() {
		r.entry.StillKept = true
	}
	var skipped []string
	err = m.swap(ctx, w, r, func() (err error) {
		skipped, err = p.write(ctx, p.dated())
		return err
	})
	if err != nil {
		return err
	}
	if len(skipped) > 0 || !p.isWhole() && w.Holds(vault.KeyOf(top.Identity()), r.surveyed) != nil {
		m.result.Meta.Warn("not all of " + top.ID() + " could be moved, so its old files stay in the trash")
		return nil
	}
	return w.Drop(r.entry)
}

// readsAs refuses a placement that lacks a message of the sessions that it was made from.
func (p *placement) readsAs(ctx context.Context, sources []native.Source) error {
	placed := p.own.ByIdentity()
	changes := &agent.Unsupported{Reason: "filed anew, it would not read as it does now"}
	for _, s := range sources {
		member, has := placed[s.Identity]
		if !has {
			return changes
		}
		before, oldErr := gistsOf(ctx, p.agent, s.Ref)
		after, newErr := gistsOf(ctx, p.agent, member.Ref)
		if err := cmp.Or(oldErr, newErr); err != nil {
			return err
		}
		if native.LossOf(before, after, native.Completes).Lacking > 0 {
			return changes
		}
	}
	return nil
}

package custody

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/bundle"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// arrival is what an import remembers of a session.
type arrival struct {
	Arrival
	identity wire.Identity
	labels   []wire.Labelled
	kept     bool
}

// taker imports one session.
type taker struct {
	*importing
	*arrival
	session *bundle.Session
	agent   *registry.Agent
	// here is the session on this machine, or nil.
	here *catalog.Row
	// isFirst is false if a namesake in the bundle has its place.
	isFirst  bool
	dir      string
	readings readings
}

func (t *taker) run(ctx context.Context) error {
	s := t.session
	t.agent = t.setup.Agents.Find(s.Agent)
	if t.agent == nil || t.agent.Name != s.Agent {
		return fault.New(fault.InvalidSource, fmt.Sprintf("this machine has no agent %.40q, so its sessions were left out", s.Agent),
			"Give config.toml the other machine's table for it, or upgrade skein, and import the bundle again.")
	}
	t.here = t.sessions.Find(s.Identity)
	t.Arrival = Arrival{ID: s.ID(), Title: present.Clip(s.Title, maxName), Cwd: t.dirs.of(s.Cwd, s.Project, t.here), Outcome: Unchanged}
	if err := t.checkMembers(); err != nil {
		return err
	}
	t.readings = newReadings(t.Keeper, t.agent, t.dir, t.sessions, t.roster)
	earlier, err := t.readings.lacking(ctx, s.Earlier...)
	if err != nil {
		return err
	}
	if t.here == nil {
		return t.takeNew(ctx, earlier)
	}
	return t.join(ctx, earlier)
}

// home returns the session under which all of this one is kept.
func (t *taker) home() wire.Identity {
	if t.here != nil {
		return t.here.Top().Identity()
	}
	return t.identity
}

// checkMembers refuses a copy that would make another session of this machine a part of this one.
func (t *taker) checkMembers() error {
	for _, c := range append([]*native.Copy{t.session.Now}, t.session.Earlier...) {
		for _, member := range c.Sessions {
			row := t.sessions.Find(member.Identity)
			if row == nil || row.Top().Identity() == t.home() {
				continue
			}
			if isOrphan := row.Top().Parent != ""; !isOrphan {
				return errors.New("its copy holds " + row.ID() + ", which is another session here")
			}
		}
	}
	return nil
}

// takeNew adds the versions last. After a kill, one of them would otherwise pass for the session.
func (t *taker) takeNew(ctx context.Context, earlier []*native.Copy) error {
	if err := t.placeOrKeep(ctx, nil); err != nil {
		return err
	}
	return t.adopt(ctx, earlier, false)
}

// join brings a session that is here up to date, or keeps the bundle's side beside it.
func (t *taker) join(ctx context.Context, earlier []*native.Copy) error {
	lead, err := t.readings.compare(ctx, t.session.Now)
	if err != nil {
		return err
	}
	if lead.theirs && !lead.ours && t.here.Above == nil {
		return t.update(ctx, earlier)
	}
	if t.Cwd != t.here.Cwd {
		t.Cwd = t.here.Cwd
		t.Reason = "it stays in the directory that it has here; to change that, use skein move"
	}
	if !lead.theirs && earlier == nil {
		return nil
	}
	if lead.theirs {
		return t.keepBeside(ctx, earlier, Diverged, "it has gone on differently here, so the bundle's side is a version")
	}
	t.Outcome = Updated
	t.Reason = "only versions or erased subagents were added"
	return t.addVersions(ctx, earlier)
}

func (t *taker) update(ctx context.Context, earlier []*native.Copy) error {
	if err := t.addVersions(ctx, earlier); err != nil {
		return err
	}
	if t.here.Gone {
		return t.placeOrKeep(ctx, nil)
	}
	return t.placeOrKeep(ctx, t.here)
}

// keepBeside makes a version of the bundle's side, unless one has all of it.
func (t *taker) keepBeside(ctx context.Context, earlier []*native.Copy, outcome, reason string) error {
	side, err := t.readings.lacking(ctx, t.session.Now)
	if err != nil || len(earlier)+len(side) == 0 {
		return err
	}
	t.Outcome = outcome
	t.Reason = reason
	return t.addVersions(ctx, append(earlier, side...))
}

// addVersions first keeps what is in the store, since a version is known by the later copy.
func (t *taker) addVersions(ctx context.Context, copies []*native.Copy) error {
	if t.dryRun || copies == nil {
		return nil
	}
	if err := t.keepNow(ctx, t.writer, t.home()); err != nil {
		return err
	}
	return t.adopt(ctx, copies, false)
}

// placeOrKeep gives the session to its agent, in the place of old if that is not nil.
func (t *taker) placeOrKeep(ctx context.Context, old *catalog.Row) error {
	err := t.place(ctx, old)
	if err == nil {
		t.Outcome = Placed
		if old != nil {
			t.Outcome = Updated
		}
		return nil
	}
	if !isUnsupported(err) && !errors.Is(err, native.ErrOccupied) && !errors.Is(err, fault.ProgramMissing) {
		return err
	}
	if old != nil {
		t.Cwd = old.Cwd
		return t.keepBeside(ctx, nil, OnlyKept, err.Error())
	}
	t.Outcome = OnlyKept
	t.Reason = err.Error()
	for i := range t.session.Now.Sessions {
		t.session.Now.Sessions[i].Continued = false
	}
	return t.adopt(ctx, []*native.Copy{t.session.Now}, true)
}

func (t *taker) place(ctx context.Context, old *catalog.Row) error {
	if err := t.obstacle(old); err != nil {
		return err
	}
	request := stageRequest{
		agent: t.agent, copy: t.session.Now, top: t.identity.NativeID, store: storeOf(t.agent, old, t.session.Now),
		from: t.session.Cwd, to: t.Cwd, anyhow: true, dryRun: t.dryRun,
	}
	p, err := t.stageHere(ctx, t.dir, request)
	if _, canMake := t.agent.Adapter.(agent.StoreMaker); t.dryRun && canMake && errors.Is(err, native.ErrNoDatabase) && t.hasProgram(t.agent) {
		return nil
	}
	if err != nil {
		return err
	}
	if was := cmp.Or(p.own.Sessions[0].Header.Cwd, t.session.Cwd); !p.refiled && was != "" && was != t.Cwd {
		t.Reason = t.agent.Title + " cannot be told the new directory, and may look for the session only in " + was
	}
	write := func() error {
		if err := t.settle(ctx, p, t.moved); err != nil {
			return err
		}
		skipped, err := p.write(ctx, p.dated())
		for _, path := range skipped {
			t.warn(fault.Warning{Agent: t.agent.Name, Path: path, Message: "differs from the bundle's copy, and was left as it is"})
		}
		return err
	}
	if old == nil && t.dryRun {
		return nil
	}
	if old == nil {
		return write()
	}
	r, err := t.planSwap(ctx, old, t.unfinished())
	if err != nil || t.dryRun {
		return err
	}
	// A subagent that only this machine has would otherwise expire with the trash.
	members := p.own.ByIdentity()
	if slices.ContainsFunc(r.Sources, func(s native.Source) bool { return members[s.Identity].NativeID == "" }) {
		r.entry.StillKept = true
	}
	return t.swap(ctx, t.writer, r, write)
}

// obstacle says why the agent cannot be given the session, if that is known without a look at its files.
func (t *taker) obstacle(old *catalog.Row) error {
	top := t.session.Now.Sessions[0]
	if top.ReadOnly != nil {
		return top.ReadOnly
	}
	store, err := storeFor(t.agent, &t.session.Now.Manifest)
	if err != nil || old != nil {
		return err
	}
	if !disk.Exists(store.Path) && !t.hasProgram(t.agent) {
		return &agent.Unsupported{Reason: t.agent.Title + " is not installed"}
	}
	asked := &catalog.Row{Entry: &index.Entry{Source: index.Source{Agent: t.agent.Name}, Profile: store.Profile, Created: math.MaxInt64}}
	if other := t.sessions.Relative(asked, top.NativeID); !t.isFirst || other != nil && !other.Gone {
		return &agent.Unsupported{Reason: "another session has its id in the agent's store"}
	}
	return nil
}

// adopt keeps copies, which are in order. With latest, the last stands in for the session.
func (t *taker) adopt(ctx context.Context, copies []*native.Copy, latest bool) error {
	if t.dryRun {
		return nil
	}
	var generations []vault.Generation
	for _, c := range copies {
		t.refile(c)
		data := c.Data.(*io.SectionReader)
		if len(generations) == 0 || generations[len(generations)-1].Data != data {
			generations = append(generations, vault.Generation{Data: data})
		}
		g := &generations[len(generations)-1]
		g.Manifests = append(g.Manifests, &c.Manifest)
	}
	// Each goes before those that are there.
	for _, g := range slices.Backward(generations) {
		a := vault.Adoption{Top: t.home(), Generation: g, Latest: latest, Reader: Family{Agent: t.agent}.messages}
		if err := t.writer.Adopt(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// refile gives a copy's headers, by which a kept session is listed, this machine's directories.
func (t *taker) refile(c *native.Copy) {
	from := t.session.Now.Sessions[0].Header.Cwd
	c.Sessions = slices.Clone(c.Sessions)
	for i := range c.Sessions {
		h := &c.Sessions[i].Header
		was := h.Cwd
		h.Cwd, _ = project.Rebase(h.Cwd, from, t.Cwd)
		if c.Sessions[i].Identity == t.identity {
			h.Cwd = t.Cwd
		}
		h.LastCwd, _ = project.Rebase(h.LastCwd, was, h.Cwd)
	}
}

package custody

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/datafolder/moves"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// stageRequest asks for a copy to be made ready for a store of this machine.
type stageRequest struct {
	agent *registry.Agent
	copy  *native.Copy
	// top is the native id of the session to take, with its subagents.
	top string
	// store is empty for the agent's first of the copy's kind. isOwn reports that the copy was made of it.
	store agent.Root
	isOwn bool
	// from is the session's directory, unless its files say otherwise. With an empty to, it stays there.
	from, to string
	// anyhow takes a session that its agent cannot refile as it is.
	anyhow bool
	// dryRun creates nothing in the store.
	dryRun bool
}

// placement is a session in a scratch store, as it is to lie in the real one.
type placement struct {
	stageRequest
	own *native.Copy
	// base is the folder that own belongs in.
	base string
	// refiled reports that its files name the new directory. The headers in own never do.
	refiled bool
}

// staging is a placement in the making. root stands for the store.
type staging struct {
	stageRequest
	root    agent.Root
	refiled bool
	// headers are by the ids that the adapter lists, and are read once.
	headers map[string]agent.Header
}

func canRelocate(a *registry.Agent) bool {
	_, can := a.Adapter.(agent.Relocator)
	return can
}

// storeFor returns the place that an agent has on this machine for a copy.
func storeFor(a *registry.Agent, m *native.Manifest) (agent.Root, error) {
	kind := m.Sessions[0].Ref.Root.Kind
	if kind == agent.KindProject || a.InProjects {
		return agent.Root{}, &agent.Unsupported{Reason: a.Title + " keeps sessions inside the project, where a copy from elsewhere is never put"}
	}
	for _, root := range a.Roots() {
		if root.Kind == kind {
			return root, nil
		}
	}
	return agent.Root{}, &agent.Unsupported{Reason: a.Title + " has no store of that kind on this machine"}
}

// storeOf returns the store that a session is in, so that its successor joins no other profile. It is empty for nil.
func storeOf(a *registry.Agent, here *catalog.Row, successor *native.Copy) agent.Root {
	for _, root := range a.Roots() {
		if here != nil && root.Path == here.Root && root.Kind == successor.Sessions[0].Ref.Root.Kind {
			return root
		}
	}
	return agent.Root{}
}

// stage is the one way by which a session reaches another machine or directory: for a pull, an import and a move.
//
// The copy's own list of files is not believed: it could name the agent's settings. It is laid out in a
// scratch store in dir, where this machine's adapter finds the session and says what belongs to it. Only that is placed.
func stage(ctx context.Context, dir string, r stageRequest) (p *placement, err error) {
	if r.store.Path == "" {
		if r.store, err = storeFor(r.agent, &r.copy.Manifest); err != nil {
			return nil, err
		}
	}
	s := &staging{stageRequest: r, root: r.store, headers: map[string]agent.Header{}}
	err = registry.Guard(func() (err error) {
		p, err = s.run(ctx, filepath.Join(dir, "store"))
		return err
	})
	return p, err
}

func (s *staging) run(ctx context.Context, scratch string) (_ *placement, err error) {
	var base string
	if s.root.Path, base, err = s.copy.Stage(ctx, scratch, s.store.Path, s.isOwn); err != nil {
		return nil, err
	}
	if err := s.relocate(ctx); err != nil {
		return nil, err
	}
	f, err := s.find(ctx)
	if err != nil {
		return nil, err
	}
	ask := f.AskPortable
	if s.isOwn {
		ask = f.Ask
	}
	if err := ask(ctx); err != nil {
		return nil, err
	}
	if refusal := f.Sources[0].ReadOnly; refusal != nil {
		return nil, refusal
	}
	own, err := native.CaptureLoose(ctx, f.Sources)
	if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(scratch, own.Origin)
	if err != nil || !filepath.IsLocal(inside) || own.IsEmpty() {
		return nil, &agent.Unsupported{Reason: "a session of " + s.agent.Title + " has parts outside the agent's own folder"}
	}
	return &placement{s.stageRequest, own, filepath.Join(base, inside), s.refiled}, nil
}

// members returns every session in the scratch store, as the adapter sees it.
func (s *staging) members(ctx context.Context) (members []native.Member, _ error) {
	refs, err := s.agent.Adapter.List(ctx, s.root)
	if err != nil {
		return nil, err
	}
	created := map[string]int64{}
	for _, m := range s.copy.Sessions {
		created[m.NativeID] = m.Created
	}
	// Of two files with one id, the copy says which was in use.
	inUse := func(ref agent.Ref) bool { return s.copy.Lists(s.root.Path, ref.Path) }
	for _, ref := range slices.Concat(slices.DeleteFunc(slices.Clone(refs), func(ref agent.Ref) bool { return !inUse(ref) }),
		slices.DeleteFunc(refs, inUse)) {
		ref.Root = s.root
		header, known := s.headers[ref.ID]
		if !known {
			var sink registry.Skimmer
			if _, err := s.agent.Adapter.Read(ctx, ref, nil, &sink); err != nil {
				return nil, err
			}
			header = *sink.Header()
			s.headers[ref.ID] = header
		}
		id := cmp.Or(header.ID, ref.ID)
		members = append(members, native.Member{
			Identity: wire.Identity{Agent: s.agent.Name, NativeID: id, Created: created[id]}, Ref: ref, Header: header,
		})
	}
	return members, nil
}

// find returns the session and its subagents.
func (s *staging) find(ctx context.Context) (Family, error) {
	f := Family{Agent: s.agent}
	members, err := s.members(ctx)
	if err != nil {
		return f, err
	}
	taken := map[wire.Identity]bool{}
	take := func(wanted func(native.Member) bool) {
		for _, m := range members {
			if wanted(m) && !taken[m.Identity] {
				taken[m.Identity] = true
				f.Sources = append(f.Sources, native.Source{Member: m})
			}
		}
	}
	take(func(m native.Member) bool { return m.NativeID == s.top })
	for i := 0; i < len(f.Sources); i++ {
		take(func(m native.Member) bool { return m.Header.Parent == f.Sources[i].NativeID })
	}
	if len(f.Sources) == 0 {
		return f, &agent.Unsupported{Reason: "its native copy does not hold it in a form that this machine's store has"}
	}
	return f, nil
}

func (s *staging) relocate(ctx context.Context) error {
	if !canRelocate(s.agent) || s.to == "" {
		return nil
	}
	f, err := s.find(ctx)
	if err != nil {
		return err
	}
	from := cmp.Or(f.Sources[0].Header.Cwd, s.from) // a hub's copy can come from another machine than its session
	// Subagents go first, since they can lie in their parent's folder.
	for i, member := range slices.Backward(f.Sources) {
		plan, err := s.plan(agent.RelocateRequest{Target: member.Target(), Store: s.store, From: from, To: s.to})
		if isUnsupported(err) && s.anyhow {
			continue
		}
		if err != nil {
			return err
		}
		if err := native.Relocate(ctx, s.root.Path, plan); err != nil {
			return err
		}
		s.refiled = i == 0 && len(plan.Logs)+len(plan.Updates)+len(plan.Moves) > 0
	}
	return nil
}

func isUnsupported(err error) bool {
	_, is := errors.AsType[*agent.Unsupported](err)
	return is
}

// planning is held from an adapter's choice of a free folder until the files that claim it are there.
var planning sync.Mutex

func (s *staging) plan(r agent.RelocateRequest) (agent.Relocation, error) {
	planning.Lock()
	defer planning.Unlock()
	plan, err := s.agent.Adapter.(agent.Relocator).Relocate(r)
	if err != nil || s.dryRun {
		return plan, err
	}
	_, err = act.Create(slices.DeleteFunc(slices.Clone(plan.Files), func(f agent.File) bool { return disk.Exists(f.Path) }))
	return plan, err
}

// isWhole reports whether every file and link of the copy is placed. A stale twin or a link is not.
func (p *placement) isWhole() bool { return p.own.CountContents() >= p.copy.CountContents() }

// sharing is held while a placement writes to a file or database that another may be writing to.
var sharing sync.Mutex

// write puts the session into the store, whole or not at all. It returns the lesser paths that it left as they were.
func (p *placement) write(ctx context.Context, o native.RestoreOptions) ([]string, error) {
	if len(p.own.Shared)+len(p.own.Databases) > 0 {
		sharing.Lock()
		defer sharing.Unlock()
	}
	o.TakeBack = true
	skipped, err := p.own.Restore(context.WithoutCancel(ctx), p.base, o) // stopping halfway would help nobody
	for i, name := range skipped {
		skipped[i] = filepath.Join(p.base, name)
	}
	return skipped, err
}

// settle notes where a session is filed if its store will not say so, or an earlier move says otherwise. It comes before write.
func (k *Keeper) settle(ctx context.Context, p *placement, known moves.Set) error {
	top := p.own.Sessions[0]
	from := cmp.Or(top.Header.Cwd, p.from)
	if _, moved := known[top.Identity]; p.to == "" || !moved && (p.refiled || from == p.to) {
		return nil
	}
	return moves.Update(ctx, k.setup.Dirs.Data, func(s moves.Set) {
		for _, member := range p.own.Sessions {
			was := cmp.Or(member.Header.Cwd, from)
			if to, below := project.Rebase(was, from, p.to); below {
				s.Add(member.Identity, was, to)
			}
		}
	})
}

// dated gives the files the session's own time, by which agents order their pickers, unless a clean-up would then take it.
func (p *placement) dated() native.RestoreOptions {
	updated := p.copy.Sessions[0].Updated
	if renewer := RenewerFor(p.agent, p.store.Path, updated); renewer != nil || updated <= 0 || updated > time.Now().UnixMilli() {
		return native.RestoreOptions{Renewer: renewer}
	}
	return native.RestoreOptions{Modified: index.Time(updated)}
}

// stageHere is stage, for an agent that may first have to be asked for its database.
func (k *Keeper) stageHere(ctx context.Context, dir string, r stageRequest) (*placement, error) {
	p, err := stage(ctx, filepath.Join(dir, "first"), r)
	maker, canMake := r.agent.Adapter.(agent.StoreMaker)
	if !errors.Is(err, native.ErrNoDatabase) || !canMake || r.dryRun || !k.hasProgram(r.agent) {
		return p, err
	}
	store, _ := storeFor(r.agent, &r.copy.Manifest) // staging has found it
	if !k.makeStore(ctx, r.agent, maker.MakeStore(cmp.Or(r.store, store))) {
		return nil, err
	}
	return stage(ctx, filepath.Join(dir, "second"), r)
}

// makeStore runs an agent's command once in a keeper's life, and reports whether it ended well.
func (k *Keeper) makeStore(ctx context.Context, a *registry.Agent, command agent.Command) bool {
	once, _ := k.storesMade.LoadOrStore(a.Name, sync.OnceValue(func() bool {
		ctx, cancel := context.WithTimeout(ctx, deleteTimeout)
		defer cancel()
		_, err := k.launcher.Run(ctx, a, k.launcher.Of(a, command, k.setup.Env.Home), "")
		return err == nil
	}))
	return once.(func() bool)()
}

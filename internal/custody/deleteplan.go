package custody

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// Plan is what [Keeper.Delete] will do. Changing its fields has no effect.
type Plan struct {
	Sessions []Deletion
	Bytes    int64
	// Spared are the sessions that a prune leaves although they match.
	Spared []Spared
	Meta   fault.Meta

	removals []*removal
}

// Deletion is the delete of one session with its subagents.
type Deletion struct {
	Session session.Session
	Steps   []Step
	Bytes   int64
	// Restorable reports that [Keeper.Restore] can undo it.
	Restorable bool
	// Notes say what stays behind and what else is affected. Show them before asking.
	Notes []string
}

// Step is one change.
type Step struct {
	// Action is "remove" for a file, folder or kept copy, "rewrite" for a shared
	// file, "sql" for rows, "command" for the agent's program or "request" for its API.
	Action string
	Target string
	Bytes  int64
}

// target is what a removal finds of its session.
type target int

const (
	// listed is a session in its store, or one that only its kept copy has.
	listed target = iota
	// trashed is an entry that an earlier delete left in the trash, finished or not.
	trashed
	// keptState is a version, or an erased subagent, inside a copy that stays.
	keptState
	// traces are the token counts and labels of a session that is nowhere else.
	traces
)

// removal is a deletion and what it takes to carry it out.
type removal struct {
	Deletion
	Family
	target
	// entry names the sessions. It is what goes into the trash, or is there already.
	entry *vault.Entry
	purge bool
	// sparesKept leaves the kept copy where it is, for a session that is about to be replaced.
	sparesKept bool
	// surveyed is what the plan found in the store, and all that may be taken.
	surveyed *native.Manifest
	// others are the listed sessions by their paths, none of which may be taken along.
	others func() map[string][]*catalog.Row
	// turn is the native id that a send to the session locks.
	turn    string
	request *agent.Request
	// superseded are the entries that interrupted tries left with nothing to restore.
	superseded []*vault.Entry
	// after has the ids of the forks that must have left before an archive.
	after []string
	// family and state are the keys of a keptState.
	family, state vault.Key
}

// planner makes removals from one view.
type planner struct {
	*source.View
	trash             []*vault.Entry
	unfinished        map[wire.Identity][]*vault.Entry
	purge, sparesKept bool
	byPath            func() map[string][]*catalog.Row
}

func newPlanner(v *source.View, trash []*vault.Entry, purge bool) *planner {
	p := &planner{View: v, purge: purge, unfinished: map[wire.Identity][]*vault.Entry{}}
	for _, e := range trash {
		if e.Unfinished {
			p.unfinished[e.Sessions[0]] = append(p.unfinished[e.Sessions[0]], e)
		}
		if e.Unfinished || purge {
			p.trash = append(p.trash, e)
		}
	}
	p.byPath = sync.OnceValue(func() map[string][]*catalog.Row {
		rows := map[string][]*catalog.Row{}
		for _, row := range v.Catalog.Rows {
			if !row.Gone && !row.IsEmpty() && !row.IsVersion() {
				rows[row.Path] = append(rows[row.Path], row)
			}
		}
		return rows
	})
	return p
}

// PlanDelete says what deleting sessions would do, and changes nothing. It refuses a running session.
// For one whose delete was interrupted, it plans the rest; a purge also takes a session from the trash.
func (k *Keeper) PlanDelete(ctx context.Context, ids []string, purge bool) (*Plan, error) {
	if len(ids) == 0 {
		return nil, fault.Invalid("name the sessions to delete")
	}
	return k.plan(ctx, purge, func(p *planner) ([]*removal, error) { return p.removalsOf(ids) })
}

func (k *Keeper) plan(ctx context.Context, purge bool, choose func(*planner) ([]*removal, error)) (*Plan, error) {
	trash, _ := k.vault.Trash() // an entry that cannot be read cannot be finished either
	var removals []*removal
	meta, err := k.local.Look(ctx, source.Settled, func(v *source.View) (err error) {
		removals, err = choose(newPlanner(v, trash, purge))
		return err
	})
	if err != nil {
		return nil, err
	}
	plan := newPlan(meta)
	ctx = memo.Batch(ctx)
	for _, r := range removals {
		if err := k.prepare(ctx, r); err != nil {
			return nil, Failure("delete "+r.Session.ID, err)
		}
		plan.add(r)
	}
	return plan, nil
}

func newPlan(meta fault.Meta) *Plan {
	return &Plan{Sessions: []Deletion{}, Spared: []Spared{}, Meta: meta}
}

func (p *Plan) add(r *removal) {
	p.Sessions = append(p.Sessions, r.Deletion)
	p.removals = append(p.removals, r)
	p.Bytes += r.Bytes
}

func (p *planner) removalsOf(ids []string) (removals []*removal, _ error) {
	var rows []*catalog.Row
	named := map[wire.Identity]bool{}
	for _, id := range ids {
		row, unlisted, err := p.find(id)
		switch {
		case err != nil:
			return nil, err
		case unlisted != nil && !named[unlisted.entry.Sessions[0]]:
			named[unlisted.entry.Sessions[0]] = true
			removals = append(removals, unlisted)
		case unlisted == nil && !named[row.Identity()]:
			named[row.Identity()] = true
			rows = append(rows, row)
		}
	}
	doomed := map[*catalog.Row]bool{}
	for _, row := range rows {
		for _, member := range row.Family() {
			doomed[member] = true
		}
	}
	for _, row := range rows {
		if doomed[row.Above] {
			continue
		}
		r, err := p.removalOf(row)
		if err != nil {
			return nil, err
		}
		for _, fork := range dependents(p.View, row) {
			if !doomed[fork] {
				r.Notes = append(r.Notes, "The fork "+fork.ID()+" reads its early history from this session, and cannot be resumed without it.")
			}
		}
		removals = append(removals, r)
	}
	return removals, nil
}

// find returns the session that id names or, if it is not listed, the removal of what is left of it.
func (p *planner) find(id string) (*catalog.Row, *removal, error) {
	row, err := p.Resolve(id)
	missing := errors.Is(err, fault.NotFound)
	if e, _ := findTrashed(p.Setup, p.trash, id); e != nil && (missing || p.isRemnant(id, e)) {
		return nil, trashedRemoval(e, p.purge), nil
	}
	if missing && p.purge {
		if r := p.tracesOf(id); r != nil {
			return nil, r, nil
		}
	}
	return row, nil, err
}

// isRemnant reports whether all that id names is subagents left by the interrupted delete of their parent.
func (p *planner) isRemnant(id string, e *vault.Entry) bool {
	rows := p.Catalog.Resolve(p.Setup.SplitID(id))
	isOther := func(row *catalog.Row) bool { return !slices.Contains(e.Sessions[1:], row.Identity()) }
	return len(rows) > 0 && !slices.ContainsFunc(rows, isOther)
}

func trashedRemoval(e *vault.Entry, purge bool) *removal {
	id := e.Sessions[0]
	s := session.Session{
		ID: id.ID(), ShortID: id.ID(), Agent: id.Agent, NativeID: id.NativeID, Title: e.Title, Cwd: e.Cwd,
		CreatedAt: index.Time(id.Created), Status: session.StatusUnknown,
	}
	return &removal{Deletion: Deletion{Session: s, Notes: []string{}}, target: trashed, entry: e, purge: purge || e.Purge}
}

func (p *planner) removalOf(top *catalog.Row) (r *removal, err error) {
	r = &removal{
		Deletion: Deletion{Session: p.Describe(top), Notes: []string{}}, purge: p.purge, sparesKept: p.sparesKept,
		entry:  &vault.Entry{Sessions: identitiesOf(top.Family()), Title: p.Title(top), Cwd: top.Cwd, Purge: p.purge},
		others: p.byPath, turn: top.Top().NativeID,
	}
	holder := p.Roster().Places[keyOf(top)].Family
	isOwn := func(id wire.Identity) bool { return vault.KeyOf(id) == holder }
	if top.IsVersion() || holder != 0 && !p.sparesKept && !slices.ContainsFunc(r.entry.Sessions, isOwn) {
		return r, p.takeFromCopy(r, top)
	}
	if err := refuseLive(p.View, top); err != nil {
		return nil, err
	}
	if lost := len(catalog.WithVersions(top.Family())) - len(top.Family()); lost > 0 && !p.sparesKept {
		r.Notes = append(r.Notes, "This also takes "+present.Plural(lost, "version")+", with messages that the session no longer has.")
	}
	for _, e := range p.unfinished[top.Identity()] {
		switch {
		case !e.Restorable:
			r.superseded = append(r.superseded, e)
		case p.purge: // it takes the session as it is now, and at its end that entry
			isNamed := func(id wire.Identity) bool { return slices.Contains(r.entry.Sessions, id) }
			r.entry.Sessions = append(r.entry.Sessions, slices.DeleteFunc(slices.Clone(e.Sessions), isNamed)...)
		default: // its copy has parts that the store has lost since, so that delete is finished
			r.entry = e
			r.target = trashed
			return r, nil
		}
	}
	r.Family, err = FamilyOf(p.View, top)
	return r, err
}

// takeFromCopy aims a removal at what lies inside another session's kept copy. The trash cannot hold that.
func (p *planner) takeFromCopy(r *removal, row *catalog.Row) error {
	onlyThere := row.Gone && len(row.Below) == 0
	switch {
	case row.IsVersion() && !row.Gone:
		return twinRefusal(row)
	case onlyThere && p.purge:
		r.target = keptState
		r.state = keyOf(row)
		r.family = p.Roster().Places[r.state].Family
		return nil
	case onlyThere:
		return fault.New(fault.UnsupportedOperation, row.ID()+" is only in the kept copy of "+row.Top().ID()+", and cannot go to the trash alone",
			"To remove it for good, add --purge.")
	}
	return fault.New(fault.UnsupportedOperation, row.ID()+" is part of its parent's kept copy, which would list it again",
		"Delete the parent, or first run: skein keep --off "+row.Top().ID())
}

func refuseLive(v *source.View, top *catalog.Row) error {
	for _, row := range append(top.Family(), top.Top()) {
		if v.IsHeld(row) {
			return fault.New(fault.SessionOpen, row.ID()+" is open in a running agent",
				"Close it there first.")
		}
	}
	return nil
}

func twinRefusal(version *catalog.Row) error {
	return fault.New(fault.UnsupportedOperation, version.ID()+" is a second file with its session's id, and is kept and deleted with it",
		"It lies in "+version.Path+". To go on from it in a new session, use skein handoff.")
}

package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/hub/postgres"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// PushRequest chooses what to push, as the public HubPushOptions do.
type PushRequest struct {
	Selection             source.Selection
	Native, Again, DryRun bool
}

// Pushed says what a push did.
type Pushed struct {
	Machine                                            string
	Pushed, NativeCopies, Unchanged, Excluded, Removed int
	Bytes                                              int64
	Redacted                                           bool
	Sessions                                           []session.Session
	Meta                                               fault.Meta
}

// Push sends the hub what it lacks of this machine's sessions.
func (h *Hub) Push(ctx context.Context, freshness source.Freshness, r PushRequest) (*Pushed, error) {
	if err := source.RefuseMistyped(r.Selection.Query); err != nil {
		return nil, err
	}
	db, err := h.open()
	if err != nil {
		return nil, err
	}
	settings := h.setup.Config
	excludes, err := settings.HubExcludes(h.setup.Env)
	if err != nil {
		return nil, fault.BadConfig(err)
	}
	machine, err := settings.Machine(h.setup.Env)
	if err != nil {
		return nil, fault.BadConfig(err)
	}
	push := &postgres.Push{
		Machine: machine, Home: h.setup.Env.Home, Again: r.Again,
		Redact: settings.Hub.Redact == nil || *settings.Hub.Redact, Progress: h.setup.Progress,
	}
	r.Native = r.Native || settings.Hub.Native
	if freshness != source.AsIs {
		freshness = source.Settled
	}
	var result *Pushed
	meta, err := h.local.Look(ctx, freshness, func(v *source.View) error {
		excluded, err := choose(v, push, r, excludes)
		if err != nil {
			return err
		}
		pushed := &postgres.Pushed{}
		if r.DryRun {
			pushed.Plan, err = db.Plan(ctx, push)
		} else {
			pushed, err = db.Push(ctx, push)
		}
		if err != nil {
			return failure(err)
		}
		result = reportPush(v, push, pushed, r.DryRun)
		result.Excluded = len(excluded)
		warnOfExcluded(v, slices.DeleteFunc(excluded, func(row *catalog.Row) bool { return !pushed.Has(row.Identity()) }), excludes)
		if !push.Redact {
			return nil
		}
		unmasked, err := db.Unmasked(ctx, pushed.Plan)
		warnOfUnmasked(v, unmasked)
		return failure(err)
	})
	if err != nil {
		return nil, err
	}
	result.Meta = meta
	return result, nil
}

// choose gives a push its items, and returns the sessions that are held back.
func choose(v *source.View, push *postgres.Push, r PushRequest, excludes func(dir string) bool) (excluded []*catalog.Row, _ error) {
	rows, err := v.Billed(r.Selection)
	if err != nil {
		return nil, err
	}
	// A subagent and its parent quote each other, so they stay together.
	private := map[*catalog.Row]bool{}
	for _, row := range slices.Concat(v.Catalog.Rows, v.Catalog.Erased) {
		dirs, err := directoriesOf(v, row)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(dirs, excludes) {
			private[row.Top()] = true
		}
	}
	push.Source = v.Records.(*index.Reader)
	push.Items = nil
	for _, row := range rows {
		switch {
		case private[row.Top()]:
			excluded = append(excluded, row)
		case !row.Unfinished && (!row.IsEmpty() || row.Tallies != ""):
			item := postgres.Item{Entry: row.Entry, Name: v.Title(row), Top: row.Top().Identity()}
			if a := v.Setup.Agents.Find(row.Agent); a != nil {
				item.Reader = a.Version
			}
			if r.Native && row.Above == nil && !row.Erased && !row.Gone {
				item.Native = nativeOf(v, row)
			}
			push.Items = append(push.Items, item)
		}
	}
	return excluded, nil
}

// directoriesOf returns every directory that a session has worked in, if any is excluded.
func directoriesOf(v *source.View, row *catalog.Row) (dirs []string, _ error) {
	if len(v.Setup.Config.Hub.Exclude) == 0 {
		return nil, nil
	}
	for _, e := range row.Entries() {
		dirs = append(dirs, e.Cwd, e.LastCwd, e.Project)
		if e.Erased {
			continue
		}
		detail, err := v.Records.Detail(e.Key)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, detail.Visited...)
	}
	return dirs, nil
}

func nativeOf(v *source.View, top *catalog.Row) *postgres.Native {
	n := &postgres.Native{}
	for _, row := range custody.InStore(top) {
		n.Stamp = wire.Mix(n.Stamp, row.Digest, uint64(row.Size), uint64(row.Updated), wire.Hash(row.Path, row.Title))
	}
	n.Sources = func(ctx context.Context) ([]native.Source, error) {
		f, err := custody.FamilyOf(v, top)
		if err != nil {
			return nil, err
		}
		err = f.AskPortable(ctx)
		_, unsupported := errors.AsType[*agent.Unsupported](err)
		// A copy that no machine could put back would only spread unredacted text.
		if unsupported || err == nil && (f.Sources[0].ReadOnly != nil || f.Agent.InProjects) {
			return nil, nil
		}
		return f.Sources, err
	}
	return n
}

func reportPush(v *source.View, push *postgres.Push, pushed *postgres.Pushed, dryRun bool) *Pushed {
	result := &Pushed{
		Machine: push.Machine, Pushed: len(pushed.Texts), NativeCopies: pushed.NativeCopies, Unchanged: pushed.Unchanged,
		Removed: pushed.Removed, Bytes: pushed.Bytes, Redacted: push.Redact,
	}
	for id, problem := range pushed.Problems {
		if len(v.Meta.Warnings) < fault.MaxWarnings {
			v.Meta.Add(fault.Warning{Agent: id.Agent, Message: "no native copy of " + id.NativeID + " was sent: " + problem.Error()})
		}
	}
	if !dryRun {
		return result
	}
	result.NativeCopies = len(pushed.Natives)
	result.Sessions = []session.Session{}
	listed := map[int64]bool{}
	for _, s := range slices.Concat(pushed.Texts, pushed.Natives) {
		if row := v.Catalog.ByKey(s.Key); row != nil && !listed[s.Key] {
			listed[s.Key] = true
			result.Sessions = append(result.Sessions, v.Describe(row))
		}
	}
	return result
}

// warnOfExcluded names the way to remove what was pushed before it was excluded.
func warnOfExcluded(v *source.View, left []*catalog.Row, excludes func(dir string) bool) {
	if len(left) == 0 {
		return
	}
	what := present.ShellWord(left[0].Top().ID())
	if dir := left[0].Cwd; excludes(dir) {
		what = "--query " + present.ShellWord(`dir:"`+dir+`"`)
	}
	v.Meta.Warn("the hub still has " + present.Plural(len(left), "excluded session") + " pushed earlier; run: skein hub remove " + what)
}

// warnOfUnmasked names what was pushed while redaction was off, and is no longer here to be pushed again.
func warnOfUnmasked(v *source.View, left []*index.Entry) {
	if len(left) == 0 {
		return
	}
	var ids []string
	for _, e := range left {
		if e.Parent == "" || e.IsVersion() {
			ids = append(ids, present.ShellWord(e.Identity().ID()))
		} else {
			ids = append(ids, present.ShellWord(e.Agent+":"+e.Parent))
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	v.Meta.Warn(fmt.Sprintf("the hub still has %s pushed without redaction, which this push could not replace; run: skein hub remove %s",
		present.Plural(len(ids), "session"), strings.Join(ids[:min(len(ids), fault.MaxWarnings)], " ")))
}

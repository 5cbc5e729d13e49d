package skein

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/catalog"
	"github.com/skein-cli/skein/internal/durable"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/labels"
	"github.com/skein-cli/skein/internal/native"
	"github.com/skein-cli/skein/internal/refresh"
	"github.com/skein-cli/skein/internal/vault"
)

// KeepStatus says what is kept and what is in danger.
type KeepStatus struct {
	// All reports that every session is kept, future ones included.
	All bool `json:"all"`
	// Sessions counts those with a kept copy, without subagents; Gone, those that their agent no longer has.
	Sessions int `json:"sessions"`
	Gone     int `json:"gone"`
	// Bytes is the room that the copies take.
	Bytes  int64    `json:"bytes"`
	AtRisk []Expiry `json:"at_risk"`
	Meta   Meta     `json:"-"`
}

// Keeping reports on the kept copies.
func (c *Client) Keeping(ctx context.Context) (*KeepStatus, error) {
	if c.OnHub() {
		return &KeepStatus{AtRisk: []Expiry{}, Meta: Meta{Warnings: []Warning{}}}, nil // nothing there is ever erased
	}
	var status *KeepStatus
	meta, err := c.look(ctx, func(v *view) error {
		status = &KeepStatus{All: v.labels.KeepAll, AtRisk: []Expiry{}}
		for _, row := range v.catalog.Rows {
			if row.Above == nil && v.label(row).kept {
				if status.Sessions++; row.Kept {
					status.Gone++
				}
			}
		}
		for _, a := range c.agents {
			if expiry := v.expiry(a); expiry != nil {
				status.AtRisk = append(status.AtRisk, *expiry)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	status.Bytes, status.Meta = c.vault().KeptBytes(), meta
	return status, nil
}

// KeepAll keeps every session from now on, or stops adding new ones. It never removes a copy.
func (c *Client) KeepAll(ctx context.Context, on bool) (*KeepStatus, error) {
	if err := c.mayChange("keep sessions"); err != nil {
		return nil, err
	}
	if err := labels.Update(ctx, c.dirs.Data, func(s *labels.Set) { s.KeepAll = on }); err != nil {
		return nil, failure("keep sessions", err)
	}
	return c.withRefresh().Keeping(ctx)
}

// Keep makes a compressed copy of a session and its subagents, which every refresh brings up
// to date and which stands in for them if their agent erases them. With on false it removes the copy.
func (c *Client) Keep(ctx context.Context, id string, on bool) (*SessionInfo, error) {
	if err := c.mayChange("keep a session"); err != nil {
		return nil, err
	}
	var families []family
	var asked index.Identity
	var members []index.Identity
	_, err := c.withRefresh().lookUp(ctx, id, func(v *view, row *catalog.Row) (err error) {
		if id, asked, members = row.ID(), row.Identity(), identitiesOf(row.Top().Family()); !on {
			return v.mayUnkeep(row.Top())
		}
		families, err = v.withOrigins([]*catalog.Row{topInStore(row)})
		return err
	})
	if err != nil {
		return nil, err
	}
	var warnings []refresh.Warning
	err = c.vault().Locked(ctx, vaultPatience, func() (err error) {
		if !on {
			return c.vault().Unkeep(members...)
		}
		warnings, err = c.copyAll(ctx, families, true)
		return err
	})
	if err != nil {
		return nil, failure("keep "+id, err)
	}
	info, err := c.infoOf(ctx, asked)
	for i := 0; i < len(warnings) && err == nil; i++ {
		info.Meta.warn(Warning(warnings[i]))
	}
	return info, err
}

func identitiesOf(rows []*catalog.Row) []index.Identity {
	ids := make([]index.Identity, len(rows))
	for i, row := range rows {
		ids[i] = row.Identity()
	}
	return ids
}

// topInStore returns the highest ancestor that the agent still has.
func topInStore(row *catalog.Row) *catalog.Row {
	for row.Above != nil && !row.Above.Kept {
		row = row.Above
	}
	return row
}

func (v *view) mayUnkeep(top *catalog.Row) error {
	refuse := func(why, suggestion string) error {
		return &Error{Code: CodeUnsupportedOperation, Message: top.ID() + why, Suggestion: suggestion}
	}
	for _, row := range top.Family() {
		switch {
		case row.Kept:
			return refuse(" is gone from its agent, wholly or in part, so this is its only copy", "To be rid of it, run: skein delete "+top.ID())
		case v.label(row).starred:
			return refuse(" is starred, and starred sessions are always kept", "First run: skein star --off "+row.ID())
		case v.labels.KeepAll:
			return refuse(" is kept because all sessions are", "First run: skein keep --all --off")
		}
	}
	for _, fork := range v.dependents(top) {
		if v.label(fork).kept {
			return refuse(" has the early history of the kept fork "+fork.ID(), "First run: skein keep --off "+fork.ID())
		}
	}
	return nil
}

// dependents returns the forks that cannot be opened without a session.
func (v *view) dependents(origin *catalog.Row) (forks []*catalog.Row) {
	for _, row := range v.catalog.Rows {
		if row.ForkOf == origin.NativeID && v.catalog.Relative(row, row.ForkOf) == origin {
			if detail, err := v.index.Detail(row.Key); err != nil || detail.Header.NeedsOrigin {
				forks = append(forks, row)
			}
		}
	}
	return forks
}

// withOrigins returns the families of these sessions, and of those that they need in order to be opened.
func (v *view) withOrigins(tops []*catalog.Row) (families []family, _ error) {
	for i := 0; i < len(tops); i++ {
		if tops[i].Kept {
			continue
		}
		f, err := v.family(tops[i])
		if err != nil {
			return nil, err
		}
		families = append(families, f)
		for _, s := range f.sources {
			if s.Origin != nil && !v.kept().Has(*s.Origin) {
				if top := topInStore(v.catalog.Find(*s.Origin)); !slices.Contains(tops, top) {
					tops = append(tops, top)
				}
			}
		}
	}
	return families, nil
}

// outdated returns the sessions that are to be kept and whose copy lacks something. It runs
// on every command, and so looks at nothing but the catalog and the roster.
func (v *view) outdated() (tops []*catalog.Row) {
	changed := map[*catalog.Row]bool{}
	for _, row := range v.catalog.Rows {
		place := v.kept().Places[vault.KeyOf(row.Identity())]
		if !row.Kept && place.Stamp != vault.StampOf(row.Entry) && row.Problem == "" {
			changed[topInStore(row)] = true
		}
	}
	for top := range changed {
		wanted := slices.ContainsFunc(top.Family(), func(row *catalog.Row) bool {
			l := v.label(row)
			return l.kept || l.starred || v.labels.KeepAll && !row.IsEmpty()
		})
		if wanted {
			tops = append(tops, top)
		}
	}
	slices.SortFunc(tops, func(a, b *catalog.Row) int { return b.N - a.N }) // the oldest are nearest to being erased
	return tops
}

// tendVault follows each refresh: it brings kept copies up to date and lets old trash expire.
// If another process is at it, that one does the work, or else the next refresh.
func (c *Client) tendVault(ctx context.Context) (warnings []refresh.Warning) {
	store := c.vault()
	var families []family
	var err error
	var rebuilt bool
	if c.keepsAnything() {
		_, err = c.WithoutRefresh().look(ctx, func(v *view) (err error) {
			warnings, rebuilt = nil, v.kept().Rebuilt && v.kept().Problems == nil
			for _, problem := range v.kept().Problems {
				warnings = append(warnings, refresh.Warning{Message: "a kept copy is not listed: " + problem.Error()})
			}
			families, err = v.withOrigins(v.outdated())
			return err
		})
	}
	if expired := store.Expired(time.Now()); err == nil && (len(families)+len(expired) > 0 || rebuilt) {
		err = store.Locked(ctx, 0, func() error {
			for _, e := range expired {
				if err := store.Drop(e); err != nil {
					return err
				}
			}
			more, err := c.copyAll(ctx, families, false)
			warnings = append(warnings, more...)
			return err
		})
	}
	if err != nil && !errors.Is(err, durable.ErrBusy) && ctx.Err() == nil {
		warnings = append(warnings, refresh.Warning{Message: "kept copies are not up to date: " + err.Error()})
	}
	return warnings
}

func (c *Client) keepsAnything() bool {
	if c.vault().HasKept() {
		return true
	}
	set, _ := labels.Load(c.dirs.Data) // every look warns of it
	for _, l := range set.Sessions {
		set.KeepAll = set.KeepAll || l.Starred
	}
	return set.KeepAll
}

// copyAll updates kept copies on every core. Unless they were asked for by name, a session that fails costs only a warning.
func (c *Client) copyAll(ctx context.Context, families []family, asked bool) (warnings []refresh.Warning, _ error) {
	store := c.vault()
	roster, progress := store.Roster().Clone(), Progress{Stage: "keeping copies", Total: int64(len(families))}
	// If another process has updated a copy since, an older description would look like a session that shrank.
	families = slices.DeleteFunc(families, func(f family) bool { return !asked && f.overtaken(roster) })
	if len(families) == 0 && !roster.Rebuilt {
		return nil, nil
	}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // half the time goes to waiting for the disk
	for _, f := range families {
		group.Go(func() error {
			var stored *vault.Stored
			var shrunk bool
			err := ctx.Err()
			if err == nil {
				err = f.ask(ctx)
			}
			if err == nil {
				stored, shrunk, err = store.Keep(ctx, f.sources, asked)
			}
			mutex.Lock()
			defer mutex.Unlock()
			warn := func(message string) {
				warnings = append(warnings, refresh.Warning{Agent: f.agent.Name, Path: f.sources[0].Ref.Path, Message: message})
			}
			_, unsupported := errors.AsType[*agent.Unsupported](err)
			switch {
			case err == nil:
				if roster.Enter(stored); shrunk {
					warn("it has less than before, so its fuller copy is kept beside the new one")
				}
			case asked || ctx.Err() != nil || errors.Is(err, syscall.ENOSPC):
				return err
			case unsupported || errors.Is(err, native.ErrEmpty):
				roster.Pass(f.sources)
			default:
				warn("cannot keep a copy: " + err.Error())
			}
			if progress.Done++; c.options.Progress != nil {
				c.options.Progress(progress)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return warnings, err // the roster is rebuilt from whatever was written
	}
	return warnings, store.SaveRoster(roster)
}

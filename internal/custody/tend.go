package custody

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
)

// outdated returns the sessions that are to be kept and whose copy lacks something. It runs
// on every command, and so looks at nothing but the catalog and the roster.
func outdated(v *source.View, roster *vault.Roster) []*catalog.Row {
	changed := map[*catalog.Row]bool{}
	for _, row := range v.Catalog.Rows {
		place := roster.Places[vault.KeyOf(row.Identity())]
		if !row.Gone && !row.IsVersion() && place.Stamp != row.CopyStamp() && row.Problem == "" {
			changed[row.Top()] = true
		}
	}
	maps.DeleteFunc(changed, func(top *catalog.Row, _ bool) bool { return !isWanted(v, top) })
	// The oldest are nearest to being erased.
	return slices.SortedFunc(maps.Keys(changed), func(a, b *catalog.Row) int { return b.N - a.N })
}

func isWanted(v *source.View, top *catalog.Row) bool {
	return slices.ContainsFunc(top.Family(), func(row *catalog.Row) bool {
		// Before its first message a session may have no time yet, and so not its lasting identity.
		return v.IsKept(row) || v.Label(row).Starred || v.Labels.KeepAll && (row.Messages > 0 || !row.Undated && !row.IsEmpty())
	})
}

// tend follows each refresh: it brings kept copies up to date and lets old trash expire.
// If another process is at it, that one does the work, or else the next refresh.
func (k *Keeper) tend(ctx context.Context) []fault.Warning {
	warnings, err := k.catchUp(ctx)
	if err != nil && !errors.Is(err, durable.ErrBusy) && ctx.Err() == nil {
		warnings = append(warnings, fault.Warning{Message: "kept copies are not up to date: " + err.Error()})
	}
	return warnings
}

func (k *Keeper) catchUp(ctx context.Context) (warnings []fault.Warning, _ error) {
	var isBehind bool
	if k.keepsAnything() {
		_, err := k.local.Look(ctx, source.AsIs, func(v *source.View) error {
			roster := v.Roster()
			warnings = problemsOf(roster)
			isBehind = roster.Rebuilt && roster.Problems == nil || len(outdated(v, roster)) > 0
			return nil
		})
		if err != nil {
			return warnings, err
		}
	}
	expired := k.vault.Expired(time.Now())
	if len(expired) == 0 && !isBehind {
		return warnings, nil
	}
	c := &copier{Keeper: k}
	err := k.vault.Locked(ctx, 0, func(w *vault.Writer) error {
		for _, e := range expired {
			if err := w.Drop(e); err != nil {
				return err
			}
		}
		w.SettleRoster()
		if !isBehind {
			return nil
		}
		c.writer = w
		return c.runOutdated(ctx)
	})
	if err == nil && c.setAside {
		err = k.local.ListVersions(ctx)
	}
	return slices.Concat(warnings, c.failures, c.warnings), err
}

// runOutdated looks again, since another process may have done the work before this one had the lock.
func (c *copier) runOutdated(ctx context.Context) error {
	var families []Family
	_, err := c.local.Look(ctx, source.AsIs, func(v *source.View) (err error) {
		families, err = toCopy(v, c.writer, outdated(v, v.Roster()))
		return err
	})
	if err != nil {
		return err
	}
	return c.run(ctx, families)
}

func problemsOf(roster *vault.Roster) (warnings []fault.Warning) {
	for _, problem := range roster.Problems {
		warnings = append(warnings, fault.Warning{Message: "a kept copy is not listed: " + problem.Error()})
	}
	return warnings
}

// keepsAnything is true too if the labels, which would say, cannot be read.
func (k *Keeper) keepsAnything() bool {
	if k.vault.HasKept() {
		return true
	}
	set, err := labels.Load(k.setup.Dirs.Data)
	for _, l := range set.Sessions {
		set.KeepAll = set.KeepAll || l.Starred
	}
	return set.KeepAll || err != nil
}

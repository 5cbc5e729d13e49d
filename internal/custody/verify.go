package custody

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// shares is how many partial checks make a round: a week, on a daily schedule.
const shares = 7

// Check says what reading the kept copies back found.
type Check struct {
	// Read counts the sessions whose copies were read back, and Mended those that were made whole from the store.
	Read, Mended int
	// Problems are what leaves a session unprotected.
	Problems []fault.Warning
	Meta     fault.Meta
}

// Verify brings the kept copies up to date, reads all of them back or the next share, and mends
// what it can from the stores. It fails if any session is left without a sound copy.
func (k *Keeper) Verify(ctx context.Context, freshness source.Freshness, share bool) (*Check, error) {
	if freshness != source.AsIs {
		freshness = source.Settled
	}
	check, err := k.verify(ctx, freshness, share)
	if err != nil || len(check.Problems) == 0 {
		return check, err
	}
	failure := fault.New(fault.Failed, "not everything is safely kept: "+present.Plural(len(check.Problems), "problem"),
		"A backup of the data folder may have what is damaged.")
	problems := make([]string, len(check.Problems))
	for i, w := range check.Problems {
		problems[i] = w.String()
		if i < fault.MaxWarnings {
			failure.Message += "\n  " + problems[i]
		}
	}
	failure.Detail = map[string]any{"read": check.Read, "mended": check.Mended, "problems": problems}
	return check, failure
}

func (k *Keeper) verify(ctx context.Context, freshness source.Freshness, share bool) (check *Check, err error) {
	check = &Check{Meta: fault.Meta{Warnings: []fault.Warning{}}}
	if !k.keepsAnything() {
		return check, nil
	}
	if check.Meta, err = k.local.Look(ctx, freshness, func(*source.View) error { return nil }); err != nil {
		return nil, err
	}
	err = k.vault.Locked(ctx, vaultPatience, func(w *vault.Writer) error {
		round := &verification{copier: copier{Keeper: k, writer: w}, check: check, state: w.Verified()}
		return round.run(ctx, share)
	})
	if err != nil {
		return nil, Failure("verify the kept copies", err)
	}
	return check, nil
}

// LastVerified returns a time since which every copy has been read back, or nil, and how many could not be mended.
func (k *Keeper) LastVerified() (at *time.Time, damaged int) {
	state := k.vault.Verified()
	if state.At != 0 {
		at = new(index.Time(state.At))
	}
	return at, len(state.Damaged)
}

// verification is one check under way.
type verification struct {
	copier
	check *Check
	state wire.Verified
}

func (r *verification) run(ctx context.Context, share bool) error {
	roster := r.writer.RebuildRoster()
	due := r.due(roster, share)
	damaged, err := r.readBack(ctx, due)
	if err != nil {
		return err
	}
	r.check.Read = len(due)
	r.check.Mended = len(damaged)
	if err := r.mend(ctx, roster, damaged); err != nil {
		return err
	}
	if damaged, err = r.readBack(ctx, slices.Collect(maps.Keys(damaged))); err != nil {
		return err
	}
	r.check.Mended -= len(damaged)
	r.state.Damaged = slices.Sorted(maps.Keys(damaged))
	r.check.Problems = append(r.check.Problems, r.failures...)
	if r.setAside {
		r.writer.SaveRoster()
		if err := r.local.ListVersions(ctx); err != nil {
			return err
		}
	}
	for _, family := range r.state.Damaged {
		r.check.Problems = append(r.check.Problems, r.describeDamage(ctx, damaged[family]))
	}
	r.check.Meta.Add(r.warnings...)
	for _, dir := range r.writer.Leftovers() {
		r.check.Meta.Add(fault.Warning{Path: dir, Message: "this scratch folder cannot be removed, and may hold a session's text"})
	}
	return r.writer.SaveVerified(r.state)
}

// due returns the families to read back, and moves the round on. Those known to be unsound are always due.
func (r *verification) due(roster *vault.Roster, share bool) []vault.Key {
	all := map[vault.Key]bool{}
	due := map[vault.Key]bool{}
	for _, place := range roster.Places {
		if place.Family != 0 {
			all[place.Family] = true
			due[place.Family] = due[place.Family] || place.Stamp == 0
		}
	}
	for _, family := range r.writer.Families() {
		due[family] = due[family] || !all[family] || slices.Contains(r.state.Damaged, family)
		all[family] = true
	}
	families := slices.Sorted(maps.Keys(all))
	count := (len(families) + shares - 1) / shares
	if !share {
		r.state.Next = 0
		count = len(families)
	}
	if r.state.Next == 0 {
		r.state.Begun = time.Now().UnixMilli()
	}
	from, _ := slices.BinarySearch(families, r.state.Next)
	to := min(from+count, len(families))
	for _, family := range families[from:to] {
		due[family] = true
	}
	if to < len(families) {
		r.state.Next = families[to]
	} else {
		r.state = wire.Verified{At: r.state.Begun}
	}
	return slices.DeleteFunc(families, func(family vault.Key) bool { return !due[family] })
}

func (r *verification) readBack(ctx context.Context, families []vault.Key) (map[vault.Key]*vault.Damage, error) {
	damaged := map[vault.Key]*vault.Damage{}
	var mutex sync.Mutex
	var done int64
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, family := range families {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			problem := r.writer.Verify(family)
			mutex.Lock()
			defer mutex.Unlock()
			if problem != nil {
				damaged[family] = problem
			}
			done++
			r.setup.Progress("reading copies back", done, int64(len(families)))
			return nil
		})
	}
	return damaged, group.Wait()
}

// mend copies again what is damaged or out of date.
func (r *verification) mend(ctx context.Context, roster *vault.Roster, damaged map[vault.Key]*vault.Damage) error {
	var families []Family
	var unknown error
	_, err := r.local.Look(ctx, source.AsIs, func(v *source.View) (err error) {
		unknown = v.LabelsProblem
		tops := map[*catalog.Row]bool{}
		for _, top := range outdated(v, roster) {
			tops[top] = true
		}
		for _, row := range v.Catalog.Rows {
			if family := roster.Places[keyOf(row)].Family; damaged[family] != nil {
				tops[row.Top()] = true
			}
		}
		families, err = toCopy(v, r.writer, slices.Collect(maps.Keys(tops)))
		return err
	})
	if err != nil {
		return err
	}
	if unknown != nil {
		r.failures = append(r.failures, fault.Warning{Message: "new sessions are not being kept: " + unknown.Error()})
	}
	r.occasion = mending
	return r.copier.run(ctx, families)
}

// describeDamage offers to give up only what is nowhere else, so that following the advice never costs a session in its store.
func (k *Keeper) describeDamage(ctx context.Context, damage *vault.Damage) fault.Warning {
	var lost []string
	_, _ = k.local.Look(ctx, source.AsIs, func(v *source.View) error { // the cause has the path
		lost = nil
		for _, row := range v.Catalog.Rows {
			if len(InStore(row)) == 0 && slices.Contains(damage.States, keyOf(row)) {
				lost = append(lost, present.ShellWord(row.ID()))
			}
		}
		return nil
	})
	message := "a kept copy is damaged or lost: " + damage.Cause.Error()
	if lost != nil {
		message += "; to give it up, run: skein delete --purge " + strings.Join(lost, " ")
	}
	return fault.Warning{Message: present.Line(message)}
}

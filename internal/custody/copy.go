package custody

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// occasion is why copies are being updated.
type occasion int

const (
	// inPassing follows a refresh. A session that fails costs only a warning.
	inPassing occasion = iota
	// mending takes again from the store whatever does not read back.
	mending
	// byName is mending for sessions that the person asked for, whose failure is the command's.
	byName
)

// toCopy returns the families of these sessions, and of those that they need in order to be opened.
// It takes the writer since a description from before the lock can be older than the copy, and would misname its bytes.
func toCopy(v *source.View, w *vault.Writer, tops []*catalog.Row) (families []Family, _ error) {
	for i := 0; i < len(tops); i++ {
		f, err := FamilyOf(v, tops[i])
		if err != nil {
			return nil, err
		}
		if len(f.Sources) == 0 {
			continue
		}
		families = append(families, f)
		for _, s := range f.Sources {
			if s.Origin == nil || w.PlaceOf(*s.Origin).Family != 0 {
				continue
			}
			if top := v.Catalog.Find(*s.Origin).Top(); !slices.Contains(tops, top) {
				tops = append(tops, top)
			}
		}
	}
	return families, nil
}

// familiesOf is toCopy for sessions that were chosen before the lock.
func (k *Keeper) familiesOf(ctx context.Context, w *vault.Writer, ids ...wire.Identity) (families []Family, _ error) {
	err := k.lookAgain(ctx, func(v *source.View) (err error) {
		tops := make([]*catalog.Row, len(ids))
		for i, id := range ids {
			if tops[i] = v.Catalog.Find(id); tops[i] == nil {
				return native.ErrChanged
			}
		}
		families, err = toCopy(v, w, tops)
		return err
	})
	return families, err
}

// keepNow brings copies up to date and mends them, for a change that must not go ahead without them.
func (k *Keeper) keepNow(ctx context.Context, w *vault.Writer, ids ...wire.Identity) error {
	families, err := k.familiesOf(ctx, w, ids...)
	if err != nil {
		return err
	}
	for _, f := range families {
		if _, err := f.keep(ctx, w, true); err != nil {
			return err
		}
	}
	return nil
}

// keep updates the family's copy. If thorough, it reads that back, and takes from the store again whatever is damaged.
func (f Family) keep(ctx context.Context, w *vault.Writer, thorough bool) (vault.Kept, error) {
	if err := ctx.Err(); err != nil {
		return vault.Kept{}, err
	}
	if err := f.Ask(ctx); err != nil {
		return vault.Kept{}, err
	}
	return w.Keep(ctx, vault.KeepRequest{Top: f.top, Sources: f.Sources, Reader: f.messages, Thorough: thorough})
}

// copier updates kept copies, and gathers what the person should know of them.
type copier struct {
	*Keeper
	writer *vault.Writer
	occasion

	mutex       sync.Mutex
	warnings    []fault.Warning
	failures    []fault.Warning
	done, total int64
	// setAside reports that there is a new version.
	setAside bool
}

// run updates kept copies on every core.
func (c *copier) run(ctx context.Context, families []Family) error {
	c.total += int64(len(families))
	group, ctx := errgroup.WithContext(memo.Batch(ctx))
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // half the time goes to waiting for the disk
	for _, f := range families {
		group.Go(func() error {
			isNew := c.writer.PlaceOf(f.top).Family == 0
			kept, err := f.keep(ctx, c.writer, c.occasion != inPassing)
			if err != nil && (c.occasion == byName || ctx.Err() != nil || errors.Is(err, syscall.ENOSPC)) {
				return err
			}
			c.report(f, kept, isNew, err)
			return nil
		})
	}
	return group.Wait()
}

func (c *copier) report(f Family, kept vault.Kept, isNew bool, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.done++
	c.setup.Progress("keeping copies", c.done, c.total)
	agentName := f.Agent.Name
	_, unsupported := errors.AsType[*agent.Unsupported](err)
	if unsupported || errors.Is(err, native.ErrEmpty) {
		c.writer.Pass(f.Sources)
		if isNew {
			c.warn(fault.Warning{Agent: agentName, Message: "a session cannot be kept: " + err.Error()})
		}
		return
	}
	if err != nil {
		failure := fault.Warning{Agent: agentName, Path: f.Sources[0].Ref.Path, Message: "cannot keep a copy: " + err.Error()}
		c.failures = append(c.failures, failure)
		return
	}
	for _, lost := range kept.Lost {
		c.setAside = true
		message := "it has lost messages, so its fuller copy is kept as a version; see: skein keep --list " + lost.ID()
		c.warn(fault.Warning{Agent: agentName, Path: lost.Ref.Path, Message: message})
	}
	if !isNew && c.occasion != byName {
		return
	}
	if refusal := f.Sources[0].ReadOnly; refusal != nil {
		c.warn(fault.Warning{Agent: agentName, Message: "kept copies can be read and handed off, but not restored: " + refusal.Reason})
	} else if err := kept.Reachable(kept.BaseIn(c.setup.Env.Home)); err != nil {
		c.warn(fault.Warning{Agent: agentName, Message: "a kept copy can be read, but not restored: " + err.Error()})
	}
}

func (c *copier) warn(w fault.Warning) {
	if len(c.warnings) < fault.MaxWarnings && !slices.Contains(c.warnings, w) {
		c.warnings = append(c.warnings, w)
	}
}

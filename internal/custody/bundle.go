package custody

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/memo"
	"github.com/skein-cli/skein/internal/datafolder/bundle"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/refresh"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// BundleRequest names sessions, or chooses them.
type BundleRequest struct {
	IDs       []string
	All       bool
	Selection source.Selection
}

// Bundled says what a bundle holds.
type Bundled struct {
	// Sessions are at the top of their families, and Erased counts those of which it has only the usage.
	Sessions, Erased int
	Bytes            int64
	Spared           []Spared
	Meta             fault.Meta
}

// Bundle streams sessions with all that skein has of them. It changes nothing.
// If some cannot be read, the bundle is whole without them, and the result comes with the first error.
func (k *Keeper) Bundle(ctx context.Context, out io.Writer, o BundleRequest) (*Bundled, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	result := &Bundled{Spared: []Spared{}}
	var b *bundling
	meta, err := k.local.Look(ctx, source.Settled, func(v *source.View) error {
		if b != nil {
			return errors.New("the index was replaced meanwhile")
		}
		tops, erased, err := o.choose(v)
		if err := cmp.Or(err, v.LabelsProblem); err != nil {
			return err
		}
		w, err := bundle.NewWriter(out, k.setup.Env.Home, v.Now)
		if err != nil {
			return err
		}
		b = &bundling{Keeper: k, view: v, writer: w, result: result, erased: erased, strict: len(o.IDs) > 0}
		return b.run(memo.Batch(ctx), tops)
	})
	if err != nil {
		return nil, Failure("write the bundle", err)
	}
	result.Meta = meta
	return result, firstOf(b.failures, result.Sessions, "bundled")
}

// WriteFile gives a bundle its name once it is whole and on the disk, so that a failure leaves the last backup as it was.
func WriteFile(path string, write func(io.Writer) error) error {
	path = disk.RealPath(path)
	if err := mayReplace(path); err != nil {
		return Failure("write "+path, err)
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return Failure("write "+path, err)
	}
	defer root.Close()
	name := filepath.Base(path)
	return Failure("write "+path, durable.Write(root, name, 0o600, write, func(temp string) error { return root.Rename(temp, name) }))
}

// mayReplace lets only an older bundle be overwritten. Anything else could be a session's only copy.
func mayReplace(path string) error {
	info, err := os.Stat(path)
	switch {
	case disk.Missing(err):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fault.New(fault.InvalidArgument, path+" is not a regular file", "Name a file, or - for stdout.")
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !bundle.Begins(file) {
		return fault.New(fault.Occupied, path+" exists and is not a bundle", "Name another file, or remove this one first.")
	}
	return nil
}

func (o BundleRequest) check() error {
	chooses := o.Selection.Query != ""
	if named := len(o.IDs) > 0; named == (o.All || chooses) || o.All && chooses {
		return fault.New(fault.InvalidArgument, "bundle takes either ids, a query, or all sessions", "See: skein bundle --help")
	}
	return source.RefuseMistyped(o.Selection.Query)
}

// choose returns the sessions, each after those that it cannot be opened without, and the erased ones that count with them.
func (o BundleRequest) choose(v *source.View) (tops, erased []*catalog.Row, err error) {
	var rows []*catalog.Row
	for _, id := range o.IDs {
		row, err := v.Resolve(id)
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, row)
	}
	if len(o.IDs) == 0 {
		if rows, err = v.Billed(o.Selection); err != nil {
			return nil, nil, err
		}
	}
	taken := map[*catalog.Row]bool{}
	var take func(*catalog.Row)
	take = func(row *catalog.Row) {
		if taken[row] {
			return
		}
		taken[row] = true
		for _, member := range row.Family() {
			if origin := v.Catalog.Relative(member, member.ForkOf); origin != nil && slices.Contains(dependents(v, origin), member) {
				take(origin.Top())
			}
		}
		tops = append(tops, row)
	}
	for _, row := range rows {
		if row.Erased {
			taken[row] = true
		} else if top := row.Top(); len(o.IDs) > 0 || !top.IsEmpty() || top.Below != nil || top.Tallies != "" {
			take(top)
		}
	}
	for _, row := range v.Catalog.Erased {
		if parent := v.Catalog.Relative(row, row.Parent); taken[row] || parent != nil && taken[parent.Top()] {
			erased = append(erased, row)
		}
	}
	if len(tops)+len(erased) == 0 && len(v.Catalog.Rows) == 0 {
		return nil, nil, fault.New(fault.NotFound, "there are no sessions to bundle", "See where skein looks with: skein doctor")
	}
	if len(tops)+len(erased) == 0 {
		return nil, nil, fault.New(fault.NotFound, "no session matches, so there is nothing to bundle", "Try the query with: skein list")
	}
	return tops, erased, nil
}

// bundling is one bundle under way.
type bundling struct {
	*Keeper
	view   *source.View
	writer *bundle.Writer
	result *Bundled
	// erased are the sessions of which only the usage goes.
	erased []*catalog.Row
	// strict fails for a session that can have no copy.
	strict   bool
	failures []error
}

// run copies a few sessions ahead, on every core, of the one that it writes.
func (b *bundling) run(ctx context.Context, tops []*catalog.Row) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	var ahead []chan *parcel
	defer func() {
		cancel()
		for _, ready := range ahead {
			(<-ready).close()
		}
	}()
	for done := range tops {
		for len(ahead) < 2*min(runtime.GOMAXPROCS(0), mostWorkers) && done+len(ahead) < len(tops) {
			p := b.describe(tops[done+len(ahead)])
			ready := make(chan *parcel, 1)
			ahead = append(ahead, ready)
			go func() {
				if p.err == nil {
					p.err = registry.Guard(func() error { return b.pack(ctx, p) })
				}
				ready <- p
			}()
		}
		p := <-ahead[0]
		ahead = ahead[1:]
		if err := b.write(p); err != nil {
			return err
		}
		b.setup.Progress("bundling", int64(done+1), int64(len(tops)))
	}
	if err := b.writeUsage(); err != nil {
		return err
	}
	b.result.Bytes, err = b.writer.Close()
	return err
}

// mostWorkers bounds the memory that compressors take on a machine with many cores.
const mostWorkers = 4

func (b *bundling) describe(top *catalog.Row) *parcel {
	v := b.view
	p := &parcel{row: top, roster: v.Roster()}
	p.BundledSession = wire.BundledSession{
		Identity: top.Identity(), Title: v.Title(top), Cwd: top.Cwd, Project: top.Project, Kept: v.IsKept(top),
	}
	for _, row := range catalog.WithVersions(top.Family()) {
		// A session without messages names no directory, but its subagents do.
		if p.Cwd == "" && top.IsEmpty() {
			p.Cwd = row.Cwd
			p.Project = row.Project
		}
		if label, has := v.Labels.Sessions[row.Identity()]; has {
			p.Labels = append(p.Labels, wire.Labelled{Identity: row.Identity(), Label: label})
		}
	}
	p.family, p.err = FamilyOf(v, top)
	return p
}

func (b *bundling) write(p *parcel) error {
	defer p.close()
	err := p.err
	if err == nil {
		err = b.writer.Session(&p.BundledSession, p.data)
	}
	if err == nil {
		b.result.Sessions++
		return nil
	}
	hasNoCopy := isUnsupported(err) || errors.Is(err, native.ErrEmpty) || errors.Is(err, bundle.ErrTooLarge)
	if b.strict || p.err == nil && !hasNoCopy || errors.Is(err, context.Canceled) || errors.Is(err, syscall.ENOSPC) {
		return Failure("bundle "+p.row.ID(), err)
	}
	if !hasNoCopy {
		b.failures = append(b.failures, Failure("bundle "+p.row.ID(), err))
	}
	b.result.Spared = append(b.result.Spared, Spared{p.row.ID(), err.Error()})
	b.erased = append(b.erased, p.row.Family()...)
	return nil
}

func (b *bundling) writeUsage() error {
	for _, row := range b.erased {
		pages, err := b.view.Records.BillPages(row.Key, 0, 0)
		if err != nil {
			return err
		}
		if len(pages) == 0 {
			continue
		}
		u := &wire.BundledUsage{Identity: row.Identity(), UsageFacts: refresh.FactsOf(row.Entry)}
		for _, page := range pages {
			u.Pages = append(u.Pages, wire.BundledPage{IDs: page.IDs, Data: page.Data})
		}
		if err := b.writer.Usage(u); err != nil {
			return err
		}
		b.result.Erased++
	}
	return nil
}

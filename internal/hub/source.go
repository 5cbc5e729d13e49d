package hub

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/hub/postgres"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// remote is the sessions on the hub. Every look sees the hub as it is, so freshness makes no difference.
type remote struct {
	hub *Hub
	// machine, if set, is the only one whose sessions are seen.
	machine string
	viewer  source.Viewer
}

func (h *Hub) remoteOf(machine string) *remote {
	everything := func() func(*index.Entry) bool {
		return func(*index.Entry) bool { return true }
	}
	return &remote{hub: h, machine: strings.ToLower(machine), viewer: source.Viewer{Setup: h.setup, Prices: h.prices, Scope: everything}}
}

func (r *remote) MayChange(action string) error { return source.NotHere(action, "ID") }

func (r *remote) LookUp(
	ctx context.Context, freshness source.Freshness, id string, fn func(*source.View, *catalog.Row) error,
) (fault.Meta, error) {
	return r.Look(ctx, freshness, source.Resolving(id, fn))
}

func (r *remote) Look(ctx context.Context, _ source.Freshness, fn func(*source.View) error) (fault.Meta, error) {
	meta := fault.Meta{Warnings: []fault.Warning{}}
	db, err := r.hub.open()
	if err != nil {
		return meta, err
	}
	reader, err := db.Read(ctx)
	if err != nil {
		return meta, failure(err)
	}
	defer reader.Close()
	snapshot, err := reader.Snapshot()
	if err != nil {
		return meta, failure(err)
	}
	if n := reader.Damaged(); n > 0 {
		const remedy = ", so sessions may be missing; on their machine, run: skein hub push --again"
		meta.Warn("the hub has " + present.Plural(n, "damaged record") + remedy)
	}
	meta, err = r.viewer.Visit(ctx, reader, r.narrow(snapshot), meta, fn)
	if errors.Is(err, pack.ErrCorrupt) {
		err = db.Damaged(err)
	}
	return meta, failure(err)
}

func (r *remote) narrow(all *index.Snapshot) *index.Snapshot {
	if r.machine == "" {
		return all
	}
	some := *all
	some.Entries = slices.DeleteFunc(slices.Clone(all.Entries), func(e *index.Entry) bool { return e.Machine != r.machine })
	return &some
}

// readerOf returns the transaction behind a view of the hub.
func readerOf(v *source.View) *postgres.Reader { return v.Records.(*postgres.Reader) }

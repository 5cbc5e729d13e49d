package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// RemoveOptions are the public HubRemoveOptions.
type RemoveOptions struct {
	IDs     []string
	Query   string
	Machine string
	DryRun  bool
}

// Remove takes sessions off the hub for good, and returns them.
func (h *Hub) Remove(ctx context.Context, o RemoveOptions) (removed []session.Session, meta fault.Meta, err error) {
	if len(o.IDs) == 0 && strings.TrimSpace(o.Query) == "" && o.Machine == "" {
		return nil, meta, fault.Invalid("name the sessions to remove, a query or a machine")
	}
	if err := source.RefuseMistyped(o.Query); err != nil {
		return nil, meta, err
	}
	db, err := h.open()
	if err != nil {
		return nil, meta, err
	}
	if err := h.local.MayChange("remove from the hub"); err != nil && !o.DryRun {
		return nil, meta, err
	}
	removed = []session.Session{}
	var entries []*index.Entry
	meta, err = h.remoteOf(o.Machine).Look(ctx, source.Fresh, func(v *source.View) error {
		tops, err := toRemove(v, o)
		for _, top := range tops {
			removed = append(removed, v.Describe(top))
			for _, row := range catalog.WithVersions(top.Family()) {
				entries = append(entries, row.Entries()...)
			}
		}
		return err
	})
	if err != nil || o.DryRun || len(entries) == 0 {
		return removed, meta, err
	}
	return removed, meta, failure(db.Remove(ctx, entries, o.Machine == ""))
}

func toRemove(v *source.View, o RemoveOptions) (_ []*catalog.Row, err error) {
	var rows []*catalog.Row
	chosen := map[*catalog.Row]bool{}
	if strings.TrimSpace(o.Query) != "" || len(o.IDs) == 0 {
		if rows, err = v.Billed(source.Selection{Query: o.Query}); err != nil {
			return nil, err
		}
	}
	for _, id := range o.IDs {
		row, err := v.Resolve(id)
		if err != nil {
			return nil, err
		}
		if row.Above != nil && !row.IsVersion() {
			return nil, fault.New(fault.UnsupportedOperation, row.ID()+" is a subagent, and its parent has some of its text",
				"Remove both with: skein hub remove "+row.Top().ID())
		}
		chosen[row] = true
	}
	for _, row := range rows {
		chosen[row.Top()] = true
	}
	return slices.DeleteFunc(slices.Concat(v.Catalog.Rows, v.Catalog.Erased), func(row *catalog.Row) bool {
		return !chosen[row] || row.Above != nil && chosen[row.Top()]
	}), nil
}

package skein

import (
	"context"
	"time"

	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/session"
)

// ArchiveOptions choose sessions: either by IDs, or by their age.
type ArchiveOptions struct {
	IDs []string
	// OlderThan is the least time since a session or its subagents were active, and at least an hour.
	OlderThan time.Duration
	// Query and Agents narrow the choice by age, as in [ListOptions].
	Query  string
	Agents []string
}

// ArchivePlan is what [Client.Archive] will take out of the agents' stores. Changing its fields has no effect.
type ArchivePlan DeletePlan

// PlanArchive says what archiving sessions would do, and changes nothing. A session that is running, is needed by a fork
// that stays, or could not be given back is an error if it was named, and is spared if it was chosen by its age.
func (c *Client) PlanArchive(ctx context.Context, o ArchiveOptions) (_ *ArchivePlan, err error) {
	defer publish(&err)
	if err := c.mayPlan(); err != nil {
		return nil, err
	}
	selection := c.selection(ListOptions{Query: o.Query, Agents: o.Agents})
	plan, err := deletePlanOf(c.keeper.PlanArchive(ctx, custody.ArchiveRequest{IDs: o.IDs, Selection: selection, OlderThan: o.OlderThan}))
	return (*ArchivePlan)(plan), err
}

// ArchiveResult says what was archived.
type ArchiveResult struct {
	Archived []Deletion `json:"archived"`
	// Bytes left the stores. Freed is that less what the kept copies grew by.
	Bytes int64 `json:"bytes"`
	Freed int64 `json:"freed"`
	Meta  Meta  `json:"-"`
}

// Archive takes sessions out of their agents' stores and leaves them kept: listed, searchable and counted, until
// [Client.Restore] or a resume gives them back. Each goes only once its kept copy has been read back and holds all of it.
// If some fail, the rest are still archived, and the result comes with the first error.
func (c *Client) Archive(ctx context.Context, plan *ArchivePlan) (_ *ArchiveResult, err error) {
	defer publish(&err)
	if err := c.source.MayChange("archive a session"); err != nil {
		return nil, err
	}
	done, err := c.keeper.Archive(ctx, &plan.plan)
	if done == nil {
		return nil, err
	}
	archived := convert(done.Deleted.Deleted, deletionOf)
	return &ArchiveResult{Archived: archived, Bytes: done.Bytes, Freed: done.Freed, Meta: metaOf(done.Meta)}, err
}

// RestoreResult says what [Client.RestoreAll] did.
type RestoreResult struct {
	Sessions []session.Session `json:"sessions"`
	// Spared are the sessions that no store can take, such as an editor's. They stay kept.
	Spared []Spared `json:"spared"`
	Meta   Meta     `json:"-"`
}

// RestoreAll gives back every session that only its kept copy has, or those of some agents. The trash stays as it is.
// If some fail, the rest are still restored, and the result comes with the first error.
func (c *Client) RestoreAll(ctx context.Context, agents ...string) (_ *RestoreResult, err error) {
	defer publish(&err)
	if err := c.source.MayChange("restore a session"); err != nil {
		return nil, err
	}
	done, err := c.keeper.RestoreAll(ctx, c.selection(ListOptions{Agents: agents}))
	if done == nil {
		return nil, err
	}
	spared := convert(done.Spared, sparedOf)
	return &RestoreResult{Sessions: done.Sessions, Spared: spared, Meta: metaOf(done.Meta)}, err
}

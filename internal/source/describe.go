package source

import (
	"cmp"

	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/session"
)

// Describe returns a session as callers see it.
func (v *View) Describe(row *catalog.Row) session.Session {
	label := v.Label(row)
	s := session.Session{
		ID: row.ID(), ShortID: v.Catalog.ShortID(row), Agent: row.Agent, NativeID: row.NativeID, Title: v.Title(row),
		Cwd: row.Cwd, LastCwd: row.LastCwd, Project: row.Project, Branch: row.Branch, Model: row.Model,
		CreatedAt: index.Time(cmp.Or(row.Began, row.Created, row.Updated)), UpdatedAt: index.Time(row.Updated),
		MessageCount: row.Live, AbandonedCount: row.Messages - row.Live, TurnCount: row.Turns, SubagentCount: len(row.Below),
		Tags: append([]string{}, label.Tags...), Starred: label.Starred, Kept: v.IsKept(row), Gone: row.Gone,
		Archived: row.Archived, Damaged: row.Damaged, Headless: row.Top().Headless,
		ContextTokens: positive(row.ContextTokens), ContextWindow: positive(row.ContextWindow),
		Path: row.Path, Machine: row.Machine,
	}
	if row.Above != nil {
		s.ParentID = row.Above.ID()
	}
	if origin := v.Catalog.Relative(row, cmp.Or(row.ForkOf, row.Origin)); origin != nil && origin != row.Above {
		s.ForkedFrom = origin.ID()
	}
	s.HandedFrom = row.HandedFrom
	if row.Taker != nil {
		s.HandedTo = row.Taker.ID()
	}
	v.describeState(&s, row)
	v.describeSpending(&s, row)
	return s
}

// Info is one session and its own subagents.
type Info struct {
	Session   session.Session
	Subagents []session.Session
	// Versions are those of the session and of its subagents.
	Versions []session.Session
}

// Info describes a session and its subagents, and warns of the records that it lost.
func (v *View) Info(row *catalog.Row) (Info, error) {
	info := Info{Session: v.Describe(row), Subagents: []session.Session{}, Versions: []session.Session{}}
	for _, member := range row.Family() {
		for _, version := range member.Versions {
			info.Versions = append(info.Versions, v.Describe(version))
		}
	}
	for _, child := range row.Below {
		info.Subagents = append(info.Subagents, v.Describe(child))
	}
	_, err := v.Detail(row)
	return info, err
}

// positive returns nil for a count that was not recorded.
func positive[N int | int64 | float64](n N) *N {
	if n <= 0 {
		return nil
	}
	return &n
}

// Label returns what the person has attached to a session.
func (v *View) Label(row *catalog.Row) labels.Label { return v.Labels.Sessions[row.Identity()] }

// IsKept reports whether a session has a kept copy.
func (v *View) IsKept(row *catalog.Row) bool { return row.Gone || v.Roster().Has(row.Identity()) }

// Title, Renamed, Tags, Is and Cost are the facts that a search asks of a view.

// Title returns the name that the person gave a session, or else its own title.
func (v *View) Title(row *catalog.Row) string { return cmp.Or(v.Label(row).Name, row.Title) }

// Renamed returns the sessions that the person gave a name.
func (v *View) Renamed() (rows []*catalog.Row) {
	for id, label := range v.Labels.Sessions {
		if row := v.Catalog.Find(id); row != nil && label.Name != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// Tags returns a session's tags.
func (v *View) Tags(row *catalog.Row) []string { return v.Label(row).Tags }

// Is answers the is: filter.
func (v *View) Is(row *catalog.Row, state string) bool {
	switch state {
	case "starred":
		return v.Label(row).Starred
	case "kept":
		return v.IsKept(row)
	case "gone":
		return row.Gone
	case "live":
		return v.Status(row).Live()
	case "waiting", "working":
		return v.Status(row) == session.Status(state)
	case "headless":
		return row.Top().Headless
	}
	return row.Parent != "" || row.Hidden
}

// Cost returns what a session's priced calls cost.
func (v *View) Cost(row *catalog.Row) float64 { return v.Account(row).USD }

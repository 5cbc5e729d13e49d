package source

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/setup"
)

// Selection chooses sessions, as the public ListOptions do.
type Selection struct {
	Query         string
	Agents        []string
	Subagents     bool
	Typing        bool
	Exclude       []string
	Limit, Offset int
	// Zone is the one whose days the query's dates name; nil means the machine's.
	Zone *time.Location
}

// Location returns the selection's time zone.
func (s Selection) Location() *time.Location { return cmp.Or(s.Zone, time.Local) }

// needsText reports whether the catalog alone cannot tell which sessions are chosen.
func (s Selection) needsText() bool {
	q := query.Parse(s.Query, s.Typing)
	return len(q.Terms) > 0 || slices.ContainsFunc(q.Filters, func(f query.Filter) bool { return f.Key == "date" || f.Key == "commit" })
}

// Parse joins the query and the options into one tree, and checks it without touching the disk.
func (s Selection) Parse(set *setup.Setup) (q query.Query, err error) {
	if s.Limit < 0 || s.Offset < 0 {
		return q, fault.Invalid("limit and offset cannot be negative")
	}
	q = query.Parse(s.Query, s.Typing)
	if len(s.Agents) > 0 {
		q.Add(query.Filter{Key: "agent", Values: s.Agents})
	}
	for i, filter := range q.Filters {
		if filter.Key != "agent" {
			continue
		}
		if q.Filters[i].Values, err = set.Answering(filter.Values); err != nil {
			return q, err
		}
	}
	return q, nil
}

func (v *View) request(s Selection) (search.Request, error) {
	q, err := s.Parse(v.Setup)
	if err != nil {
		return search.Request{}, err
	}
	env := v.Setup.Env
	now := v.Now.In(s.Location())
	passes, err := search.Compile(q.Filters, env, now, v)
	if err != nil {
		return search.Request{}, fault.New(fault.InvalidArgument, err.Error(), "Write date:2026-03, date:2026-03-02, date:<7d or date:>30d.")
	}
	hasCommits, err := v.commitTest(q.Filters)
	if err != nil {
		return search.Request{}, err
	}
	var excluded []*catalog.Row
	for _, id := range s.Exclude {
		if row, err := v.Resolve(id); err == nil {
			excluded = append(excluded, row)
		}
	}
	request := search.Request{
		Query: q, Subagents: s.Subagents || q.Asks("is", "subagent"), Offset: s.Offset, Limit: s.Limit, Now: now, Facts: v,
		Keep: func(row *catalog.Row) bool {
			if row.IsVersion() && row.Above != nil && len(q.Terms) == 0 {
				return false // only words lead to a version
			}
			return passes(row) && hasCommits(row) && (excluded == nil || !slices.Contains(excluded, row) && !slices.Contains(excluded, row.Top()))
		},
	}
	if len(q.Terms) > 0 {
		request.Project = project.Of(env.Cwd, env.Home)
	}
	return request, nil
}

// Matching returns every session that the selection chooses, in the order of a list.
func (v *View) Matching(s Selection) ([]*catalog.Row, error) {
	request, err := v.request(s)
	if err != nil {
		return nil, err
	}
	v.warnOfMistyped(s)
	return v.matching(request)
}

// warnOfMistyped is for the answers that have no place for notes.
func (v *View) warnOfMistyped(s Selection) {
	for _, note := range query.Notes(s.Query, s.Typing) {
		v.Meta.Warn(note)
	}
}

// RefuseMistyped guards a query that chooses what to change or send. As text, -is:stared would
// exclude nothing; and a bare dir:, from an unset variable, would narrow nothing.
func RefuseMistyped(text string) error {
	if part := query.Mistyped(text); part != "" {
		return fault.New(fault.InvalidArgument, `"`+part+`" is not a filter`, "Correct it, or put it in double quotes to find it as text.")
	}
	return nil
}

func (v *View) matching(request search.Request) ([]*catalog.Row, error) {
	found, err := v.engine.Search(v.Records, request)
	if err != nil {
		return nil, err
	}
	rows := make([]*catalog.Row, len(found.Hits))
	for i, hit := range found.Hits {
		rows[i] = hit.Row
	}
	return rows, nil
}

// Billed returns the sessions whose calls a selection counts: those that match with their
// subagents, and those that no list shows, erased ones among them, if it has no words.
func (v *View) Billed(s Selection) ([]*catalog.Row, error) {
	request, err := v.request(s)
	if err != nil {
		return nil, err
	}
	v.warnOfMistyped(s)
	if len(request.Query.Terms) == 0 {
		return slices.DeleteFunc(slices.Concat(v.Catalog.Rows, v.Catalog.Erased), func(row *catalog.Row) bool {
			return !request.Keep(row) && !request.Keep(row.Top())
		}), nil
	}
	found, err := v.matching(request)
	if err != nil || request.Subagents {
		return found, err
	}
	var rows []*catalog.Row
	for _, row := range found {
		rows = append(rows, catalog.WithVersions(row.Family())...)
	}
	return rows, nil
}

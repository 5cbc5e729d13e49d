package pages

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// unknownKey is what a usage report calls a project or model that was not recorded.
const unknownKey = "unknown"

// scope says what a figure of the dashboard counts: the days from since to until, of which
// either can be empty, and if by is set, only the agent, model or project named key.
type scope struct {
	since, until string
	by           skein.Grouping
	key          string
}

func (s scope) values() url.Values {
	values := url.Values{"since": {s.since}, "until": {s.until}, string(s.by): {s.key}}
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	return values
}

// link leads to the sessions behind the figure.
func (s scope) link() string { return withQuery("/dashboard/sessions", s.values()) }

func (r *request) scope() (scope, error) {
	s := scope{since: r.FormValue("since"), until: r.FormValue("until")}
	for _, day := range []string{s.since, s.until} {
		if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
			return s, &skein.Error{Code: skein.CodeInvalidArgument, Message: fmt.Sprintf("%q is not a day such as 2026-03-02", day)}
		}
	}
	for _, by := range []skein.Grouping{skein.ByAgent, skein.ByModel, skein.ByProject} {
		if key := r.FormValue(string(by)); key != "" {
			s.by = by
			s.key = key
		}
	}
	return s, nil
}

// figure is what some calls came to, and the sessions that made them.
type figure struct {
	skein.Spending
	Key string
	// Sessions counts those that can be opened. shares has the erased ones too, by id.
	Sessions int
	shares   map[string]skein.Spending
}

// census counts sessions for the dashboard and for the lists that it leads to, so that the two agree.
// A session belongs to the days on which it or a subagent called a model, and to that of its last message.
type census struct {
	r        *request
	sessions map[string]*session.Session
	meta     skein.Meta
}

func takeCensus(r *request) (*census, error) {
	list, err := r.view.List(r.Context(), skein.ListOptions{Subagents: true})
	if err != nil {
		return nil, err
	}
	c := &census{r, make(map[string]*session.Session, len(list.Sessions)), r.view.Meta(list.Meta)}
	for i, s := range list.Sessions {
		c.sessions[s.ID] = &list.Sessions[i]
	}
	return c, c.addEmptyParents(list.Sessions)
}

// addEmptyParents adds the sessions that lists leave out for having no messages, but whose subagents made calls.
func (c *census) addEmptyParents(listed []session.Session) error {
	for _, s := range listed {
		if s.ParentID == "" || c.sessions[s.ParentID] != nil {
			continue
		}
		parent, err := c.r.view.Get(c.r.Context(), s.ParentID)
		if known, ok := errors.AsType[*skein.Error](err); ok && known.Code == skein.CodeNotFound {
			continue
		}
		if err != nil {
			return err
		}
		c.sessions[s.ParentID] = &parent.Session
	}
	return nil
}

// figures returns those of a scope's days, by its grouping's keys. With no grouping there is one, under "".
func (c *census) figures(s scope) (map[string]*figure, error) {
	figures, err := c.billed(s)
	if err != nil {
		return nil, err
	}
	for id, member := range c.sessions {
		key, belongs := s.keyOf(member, c.r.location)
		if !belongs {
			continue
		}
		if figures[key] == nil {
			figures[key] = &figure{Key: key, shares: map[string]skein.Spending{}}
		}
		if _, billed := figures[key].shares[id]; !billed {
			figures[key].shares[id] = skein.Spending{}
		}
	}
	for _, f := range figures {
		for id := range f.shares {
			if c.sessions[id] != nil {
				f.Sessions++
			}
		}
	}
	return figures, nil
}

func (c *census) billed(s scope) (map[string]*figure, error) {
	o := skein.UsageOptions{By: s.by, SplitBy: skein.BySession, Families: true, Since: s.since, Until: s.until}
	if s.by == "" {
		o.By = skein.BySession
		o.SplitBy = ""
	}
	usage, err := c.r.view.Usage(c.r.Context(), o)
	if err != nil {
		return nil, err
	}
	if s.by == "" {
		all := &figure{Spending: usage.Total, shares: map[string]skein.Spending{}}
		for _, row := range usage.Rows {
			all.shares[row.Key] = row.Spending
		}
		return map[string]*figure{"": all}, nil
	}
	figures := map[string]*figure{}
	for _, row := range usage.Rows {
		figures[row.Key] = &figure{Spending: row.Spending, Key: row.Key, shares: map[string]skein.Spending{}}
		for _, part := range row.Parts {
			figures[row.Key].shares[part.Key] = part.Spending
		}
	}
	return figures, nil
}

// keyOf returns the figure that a session belongs to by its last message. Some agents record no calls at all.
func (s scope) keyOf(member *session.Session, zone *time.Location) (key string, belongs bool) {
	day := member.UpdatedAt.In(zone).Format(time.DateOnly)
	isBlank := member.MessageCount == 0 && member.Title == ""
	belongs = member.ParentID == "" && !isBlank && day >= s.since && day <= cmp.Or(s.until, day)
	switch s.by {
	case skein.ByDay:
		return day, belongs
	case skein.ByAgent:
		return member.Agent, belongs
	case skein.ByProject:
		return cmp.Or(member.Project, unknownKey), belongs
	case skein.ByModel:
		return "", false
	}
	return "", belongs
}

// behind is one page of the sessions behind a figure, the costliest first.
type behind struct {
	frame
	*figure
	Meta         skein.Meta
	Name, Period string
	Erased       int
	Total        int
	Rows         []row
	More         string
}

func (p *pages) behindFigure(r *request) error {
	s, err := r.scope()
	if err != nil {
		return err
	}
	offset, limit, err := r.paging()
	if err != nil {
		return err
	}
	c, err := takeCensus(r)
	if err != nil {
		return err
	}
	figures, err := c.figures(s)
	if err != nil {
		return err
	}
	b := &behind{figure: cmp.Or(figures[s.key], &figure{}), Meta: c.meta, Name: p.nameOf(s), Period: s.period()}
	b.frame = p.frame(r, "figure", b.Name)
	b.Total = len(b.shares)
	b.Erased = b.Total - b.Sessions
	ids := slices.SortedFunc(maps.Keys(b.shares), func(x, y string) int {
		return cmp.Or(costMeasure.descending(b.shares[x], b.shares[y]), cmp.Compare(x, y))
	})
	end := min(offset+limit, len(ids))
	for _, id := range ids[min(offset, end):end] {
		b.Rows = append(b.Rows, c.rowOf(id, b.shares[id]))
	}
	if end < len(ids) {
		values := s.values()
		values.Set("offset", strconv.Itoa(end))
		b.More = withQuery(r.URL.Path, values)
	}
	return p.render(r, "figure", b)
}

func (c *census) rowOf(id string, share skein.Spending) row {
	s := c.sessions[id]
	if s == nil {
		return row{Session: session.Session{ID: id}, Share: &share}
	}
	return row{Session: *s, Heading: marked(title(*s), nil), Link: link(id), Share: &share}
}

func (p *pages) nameOf(s scope) string {
	switch s.by {
	case "":
		return "All agents"
	case skein.ByAgent:
		return p.badge(s.key).Title
	case skein.ByProject:
		return present.Path(s.key, p.home)
	}
	return present.Line(s.key)
}

func (s scope) period() string {
	spell := func(day string) string {
		t, _ := time.Parse(time.DateOnly, day) // it has been checked
		return t.Format("Jan 2, 2006")
	}
	switch {
	case s.since == "" && s.until == "":
		return "All time"
	case s.since == s.until:
		return spell(s.since)
	case s.until == "":
		return "Since " + spell(s.since)
	case s.since == "":
		return "Until " + spell(s.until)
	}
	return spell(s.since) + " to " + spell(s.until)
}

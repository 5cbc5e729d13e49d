package pages

import (
	"cmp"
	"errors"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const pageOfResults = 25

// filterKeys are the query's filters that have a menu, and a parameter of the same name.
var filterKeys = []string{"agent", "project", "date", "in", "is", "sort"}

// results is one page of a search.
type results struct {
	*skein.SessionList
	Query string
	// Marks is the query whose words were found, which differs by their other forms and spellings.
	Marks  string
	Offset int
	Rows   []row
	// WaysOut are for a search that found nothing.
	WaysOut []wayOut
	// More is the address of the next page.
	More    string
	Problem *skein.Error
}

type row struct {
	session.Session
	// Period heads the first row of each stretch of time, in a list that is in order of time.
	Period  string
	Heading template.HTML
	// Link is empty for a session of which only the calls are left.
	Link string
	// Share is the session's part of a figure.
	Share *skein.Spending
}

func (p *pages) search(r *request) error {
	found, err := p.find(r)
	if err != nil {
		return err
	}
	menus, err := p.menus(r)
	if err != nil {
		return err
	}
	return p.render(r, "search", struct {
		frame
		Menus   []menu
		Results *results
	}{p.frame(r, "search", cmp.Or(present.Line(found.Query), "Sessions")), menus, found})
}

func (p *pages) results(r *request) error {
	found, err := p.find(r)
	if err != nil {
		return err
	}
	return p.render(r, "results", found)
}

// paging returns which rows of a list are asked for.
func (r *request) paging() (offset, limit int, err error) {
	if offset, err = r.number("offset"); err != nil {
		return 0, 0, err
	}
	limit, err = r.number("limit")
	return offset, max(limit, pageOfResults), err
}

// asked returns the typed query and the menus' choices.
func (r *request) asked() url.Values {
	asked := url.Values{}
	for _, key := range append([]string{"q", "match"}, filterKeys...) {
		if value := r.FormValue(key); value != "" {
			asked.Set(key, value)
		}
	}
	return asked
}

func (p *pages) ask(r *request, asked url.Values, o skein.ListOptions) (*skein.SessionList, error) {
	for _, key := range filterKeys {
		if asked.Has(key) {
			o.Query += key + ":" + asked.Get(key) + " "
		}
	}
	// The typed words come last, so that the last of them counts as unfinished.
	o.Query += asked.Get("q")
	o.Typing = true
	o.Match = cmp.Or(skein.MatchMode(asked.Get("match")), skein.MatchBest)
	return p.index.Search(r.Context(), r.view.Client, o)
}

// find shows a bad filter in place of the results, since it may be half typed.
func (p *pages) find(r *request) (*results, error) {
	offset, limit, err := r.paging()
	if err != nil {
		return nil, err
	}
	asked := r.asked()
	found := &results{Query: asked.Get("q"), Offset: offset, SessionList: &skein.SessionList{}}
	list, err := p.ask(r, asked, skein.ListOptions{Offset: offset, Limit: limit})
	found.Problem = queryProblem(err)
	if found.Problem != nil {
		return found, nil
	}
	if err != nil {
		return nil, err
	}
	list.Meta = r.view.Meta(list.Meta)
	found.SessionList = list
	found.Marks = cmp.Or(list.Words, found.Query)
	for _, respelling := range list.Respelled {
		found.Marks = respelling.To + " " + found.Marks
	}
	if next := offset + len(list.Sessions); next < list.Total && len(list.Sessions) > 0 {
		asked.Set("offset", strconv.Itoa(next))
		found.More = withQuery("/", asked)
	}
	if list.Total == 0 {
		found.WaysOut, err = p.waysOut(r, asked)
		return found, err
	}
	found.addRows(found.Query == "" && cmp.Or(r.FormValue("sort"), "recent") == "recent", r.now())
	return found, nil
}

func (f *results) addRows(byTime bool, now time.Time) {
	last := ""
	for _, s := range f.Sessions {
		s.Matches = slices.CompactFunc(s.Matches, func(a, b session.Match) bool { return a.Snippet == b.Snippet })
		name := title(s)
		next := row{Session: s, Heading: marked(name, skein.Highlights(name, f.Marks, true)), Link: link(s.ID)}
		if len(s.Matches) > 0 {
			next.Link = linkAt(s.Matches[0].SessionID, s.Matches[0].Index, f.Marks)
		}
		if its := period(s.UpdatedAt, now); byTime && its != last {
			next.Period, last = its, its
		}
		f.Rows = append(f.Rows, next)
	}
}

func period(t, now time.Time) string {
	year, month, day := now.Date()
	switch today := time.Date(year, month, day, 0, 0, 0, 0, now.Location()); {
	case t.IsZero():
		return "Undated"
	case !t.Before(today):
		return "Today"
	case !t.Before(today.AddDate(0, 0, -1)):
		return "Yesterday"
	case !t.Before(today.AddDate(0, 0, -6)):
		return "Past week"
	}
	return t.In(now.Location()).Format("January 2006")
}

// queryProblem returns an error that the person can mend by typing on, or nil.
func queryProblem(err error) *skein.Error {
	known, ok := errors.AsType[*skein.Error](err)
	if ok && (known.Code == skein.CodeInvalidArgument || known.Code == skein.CodeInvalidSource) {
		return known
	}
	return nil
}

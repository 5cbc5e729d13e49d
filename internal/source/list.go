package source

import (
	"slices"

	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/session"
)

// List is one page of sessions.
type List struct {
	Sessions  []session.Session
	Total     int
	Estimated bool
	// Respelled holds the words that were searched in place of the query's.
	Respelled []search.Correction
	// LeftOut counts, for an empty list, the sessions that only the filters kept out.
	LeftOut int
	// Words is a query for what a forgiving search found.
	Words string
}

// Searching says what a search does beyond a list.
type Searching struct {
	// Snippets adds the matching messages.
	Snippets bool
	// Forgiving ranks by evidence, and requires no plain word.
	Forgiving bool
}

// List returns the sessions that have all of a selection's words.
func (v *View) List(s Selection) (List, error) {
	request, err := v.request(s)
	if err != nil {
		return List{}, err
	}
	return v.list(request)
}

// Search is [View.List] that tries harder before it finds nothing.
func (v *View) Search(s Selection, how Searching) (list List, err error) {
	request, err := v.request(s)
	if err != nil {
		return list, err
	}
	request.Snippets = how.Snippets
	loose := request
	loose.Query = query.ParseLoose(s.Query, s.Typing, request.Now)
	forgiving := how.Forgiving && loose.Query.Loose != nil
	if !forgiving || loose.Query.Loose.ExactFirst {
		if list, err = v.list(request); err != nil || list.isAnswer() {
			return list, err
		}
	}
	if forgiving {
		return v.list(loose)
	}
	return v.respell(request)
}

func (l List) isAnswer() bool { return l.Total > 0 || l.LeftOut > 0 }

func (v *View) list(request search.Request) (List, error) {
	found, err := v.engine.Search(v.Records, request)
	if err != nil {
		return List{}, err
	}
	list := v.describeFound(found)
	if found.Total == 0 {
		list.LeftOut, err = v.engine.LeftOut(v.Records, request)
	}
	return list, err
}

func (v *View) describeFound(found search.Result) List {
	list := List{
		Sessions: []session.Session{}, Total: found.Total, Estimated: found.Estimated, Respelled: found.Corrections, Words: found.Words,
	}
	for _, hit := range found.Hits {
		described := v.Describe(hit.Row)
		described.Matches = hit.Matches
		described.Missing = hit.Missing
		list.Sessions = append(list.Sessions, described)
	}
	return list
}

// respell searches again as if a word were misspelt, and then as if one were in another form.
func (v *View) respell(request search.Request) (List, error) {
	near, corrections, err := search.Respell(v.Records, request.Query)
	if err != nil {
		return List{}, err
	}
	forms, more := search.OtherForms(near)
	for _, attempt := range []struct {
		query       query.Query
		differs     bool
		corrections []search.Correction
	}{{near, len(corrections) > 0, corrections}, {forms, len(more) > 0, slices.Concat(corrections, more)}} {
		if !attempt.differs {
			continue
		}
		request.Query = attempt.query
		found, err := v.engine.Search(v.Records, request)
		if err != nil || found.Total > 0 {
			found.Corrections = attempt.corrections
			return v.describeFound(found), err
		}
	}
	return v.describeFound(search.Result{}), nil
}

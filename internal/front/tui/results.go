package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// question is all that decides which rows the list has.
type question struct {
	// query is what was typed, after the filters of the tab.
	query   string
	groupBy string
	sort    string
	isLive  bool
}

// row is a session or a group.
type row struct {
	session *session.Session
	group   *skein.Group
	// rank is the place in the results of the session, or of the one that it is unfolded under, depth levels down.
	rank, depth int
}

func (r row) key() string {
	switch {
	case r.session != nil:
		return r.session.ID
	case r.group != nil:
		return r.group.Key
	}
	return ""
}

// results are the first rows that answer a question.
type results struct {
	question question
	answered bool
	problem  error

	rows []row
	// more reports that there are further rows, and toEnd that the cursor is bound for the last of them.
	more, toEnd bool
	total       int
	estimated   bool
	leftOut     int
	respelled   []skein.Respelling
	notes       []string
	// words is the query to highlight, or "" if it has only filters.
	words string
	// allowances stand above the board.
	allowances []*present.Allowance
}

// ask joins the query with the tab's filters. They come first, since the last word is a prefix and a later sort: wins.
func (b *browser) ask() question {
	parts := []string{tabs[b.tab].filter}
	if b.sort > 0 {
		parts = append(parts, "sort:"+sorts[b.sort])
	}
	text := b.query.text()
	if b.here {
		text = "project:. " + text
	}
	for _, group := range b.within {
		// A second filter on the same key would widen the group instead of narrowing it.
		parts = append(parts, group.Filter)
		text = withoutFilter(text, tabs[group.tab].groupBy)
	}
	return question{strings.TrimLeft(strings.Join(append(parts, text), " "), " "), tabs[b.tab].groupBy, sorts[b.sort], b.tab == liveTab}
}

// splitQuery cuts a query after each space outside quotes.
func splitQuery(query string) (parts []string) {
	from, quoted := 0, false
	for i, r := range query {
		quoted = quoted != (r == '"')
		if r == ' ' && !quoted {
			parts = append(parts, query[from:i+1])
			from = i + 1
		}
	}
	return append(parts, query[from:])
}

func withoutFilter(query, key string) string {
	return strings.Join(slices.DeleteFunc(splitQuery(query), func(part string) bool { return strings.HasPrefix(part, key+":") }), "")
}

// wordsOf returns a query if it has words to find, as shown by their being found in itself.
func wordsOf(query string) string {
	if len(skein.Highlights(query, query, true)) == 0 {
		return ""
	}
	return query
}

// asTyped makes the last word a prefix, for a read, which knows nothing of typing.
func asTyped(query string) string {
	parts := splitQuery(query)
	switch last := parts[len(parts)-1]; {
	case strings.Count(last, `"`) == 1 && last[0] == '"':
		return strings.TrimSuffix(query, last) + asTyped(last[1:])
	case last == "" || last[0] == '-' || strings.ContainsAny(last, `":`):
		return query
	}
	return query + "*"
}

func (u *ui) listOptions(q question) skein.ListOptions {
	o := skein.ListOptions{Query: q.query, Typing: true, Subagents: u.List.Subagents, Match: cmp.Or(u.List.Match, skein.MatchBest)}
	if !slices.ContainsFunc(splitQuery(q.query), func(part string) bool { return strings.HasPrefix(part, "agent:") }) {
		o.Agents = u.List.Agents
	}
	return o
}

// answer runs in the background.
func (u *ui) answer(ctx context.Context, q question, limit int, unfolded map[string]bool) (found results, err error) {
	o := u.listOptions(q)
	if q.groupBy != "" {
		return u.answerWithGroups(ctx, q)
	}
	if q.isLive {
		return u.answerWithBoard(ctx, q, unfolded)
	}
	o.Limit = limit
	o.Quick = true
	list, err := u.index.Search(ctx, o)
	if err != nil {
		return found, err
	}
	found.words = cmp.Or(list.Words, wordsOf(q.query))
	found.notes = list.Notes
	found.total = list.Total
	found.estimated = list.TotalEstimated
	found.leftOut = list.LeftOut
	found.respelled = list.Respelled
	found.more = len(list.Sessions) == limit && limit < list.Total
	for _, near := range list.Respelled {
		found.words = near.To + " " + found.words
	}
	found.rows = u.rowsOf(ctx, list.Sessions, unfolded)
	return found, nil
}

// rowsOf puts the subagents of unfolded sessions below them.
func (u *ui) rowsOf(ctx context.Context, sessions []session.Session, unfolded map[string]bool) (rows []row) {
	var add func(s *session.Session, rank, depth int)
	add = func(s *session.Session, rank, depth int) {
		rows = append(rows, row{session: s, rank: rank, depth: depth})
		if !unfolded[s.ID] {
			return
		}
		if info, err := u.index.Get(ctx, s.ID); err == nil { // else it has just been removed, and the next fetch says so
			for i := range info.Subagents {
				add(&info.Subagents[i], rank, depth+1)
			}
		}
	}
	for i := range sessions {
		add(&sessions[i], i, 0)
	}
	return rows
}

func (u *ui) answerWithGroups(ctx context.Context, q question) (found results, err error) {
	list, err := u.index.Groups(ctx, skein.Grouping(q.groupBy), u.listOptions(q))
	if err != nil {
		return found, err
	}
	slices.SortStableFunc(list.Groups, func(a, b skein.Group) int {
		switch q.sort {
		case "messages":
			return b.Messages - a.Messages
		case "cost":
			return cmp.Compare(*cmp.Or(b.CostUSD, new(0.0)), *cmp.Or(a.CostUSD, new(0.0)))
		case "title":
			return strings.Compare(a.Key, b.Key)
		}
		return 0
	})
	for i := range list.Groups {
		found.rows = append(found.rows, row{group: &list.Groups[i]})
	}
	found.total = len(found.rows)
	return found, nil
}

// Package query parses skein's one query language. Whatever is not a filter is
// text, so the only errors are an impossible date and an unknown agent.
package query

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
)

// Query is a parsed query. All its filters must hold, and all its terms that are not optional.
type Query struct {
	Terms   []Term
	Filters []Filter
	// Sort is one of Values["sort"], or empty.
	Sort string
	// Loose is set for a forgiving search.
	Loose *Loose
}

// Term is a word or phrase to find in the text.
type Term struct {
	Text    string
	Pattern words.Pattern
	// Fields are where it may stand.
	Fields  postings.Fields
	Exclude bool
	Quoted  bool
	Wish

	// plus marks a +word, and open one that is still being typed.
	plus, open bool
}

// Filter is a condition on a session. It holds if any of Values does.
type Filter struct {
	Key     string
	Values  []string
	Exclude bool
}

// Keys are the names of the filters.
var Keys = []string{"agent", "dir", "project", "branch", "model", "date", "tag", "is", "file", "in", "sort", "machine", "commit"}

// Values lists the values of the filters that have a fixed set.
var Values = map[string][]string{
	"is":   {"starred", "live", "waiting", "working", "headless", "kept", "gone", "subagent"},
	"in":   {"title", "prompt", "reply", "tool"},
	"sort": {"relevance", "recent", "oldest", "messages", "cost", "size", "title"},
}

var fieldsIn = map[string]postings.Fields{
	"title":  postings.Title.Set(),
	"prompt": postings.Prompt.Set(),
	"reply":  postings.Reply.Set(),
	"tool":   postings.Tool.Set() | postings.File.Set(),
}

// Parse reads a query. With typing, a last word that may be unfinished is a prefix.
func Parse(text string, typing bool) Query { return parse(split(text, false), typing) }

func parse(tokens []token, typing bool) Query {
	var q Query
	var fields postings.Fields
	for i, t := range tokens {
		if t.key == "" || !q.addFilter(t, &fields) {
			open := typing && i == len(tokens)-1 && t.open && !t.exclude
			q.addTerm(t.text(), t, postings.AllFields, open)
		}
	}
	for i := range q.Terms {
		if q.Terms[i].Fields == postings.AllFields && fields != 0 {
			q.Terms[i].Fields = fields
		}
	}
	return q
}

func (q *Query) addTerm(text string, t token, fields postings.Fields, open bool) {
	prefix := open
	if stem := strings.TrimRight(text, "*"); stem != text && stem != "" && !t.quoted {
		text = stem
		prefix = true
		open = false
	}
	if p := words.Compile(text, prefix); len(p.Pieces) > 0 || p.Symbols != "" {
		q.Terms = append(q.Terms, Term{Text: text, Pattern: p, Fields: fields, Exclude: t.exclude, Quoted: t.quoted, plus: t.plus, open: open})
	}
}

// addFilter returns false if the token only looks like a filter.
func (q *Query) addFilter(t token, fields *postings.Fields) bool {
	if t.value == "" {
		return true // still being typed
	}
	values := []string{t.value}
	if !t.quoted && t.key != "dir" && t.key != "project" && t.key != "file" {
		values = strings.FieldsFunc(t.value, func(r rune) bool { return r == ',' || r == '|' })
	}
	if fixed := Values[t.key]; fixed != nil {
		for i := range values {
			values[i] = strings.ToLower(values[i])
			if !slices.Contains(fixed, values[i]) {
				return false
			}
		}
	}
	switch {
	case len(values) == 0, t.key == "date" && !looksLikeDate(t.value), t.key == "commit" && !takeCommits(values):
		return false
	case t.key == "sort":
		q.Sort = values[0]
	case t.key == "file":
		q.addTerm(t.value, t, postings.File.Set(), false)
	case t.key == "in":
		var named postings.Fields
		for _, value := range values {
			named |= fieldsIn[value]
		}
		if t.exclude {
			named = ^named
		}
		*fields |= named
	default:
		q.Add(Filter{Key: t.key, Values: values, Exclude: t.exclude})
	}
	return true
}

// Add adds a filter. A session has only one agent, directory, branch, model and
// machine, so repeating one of those offers an alternative.
func (q *Query) Add(f Filter) {
	if f.Key != "tag" && f.Key != "is" && f.Key != "date" {
		for i, other := range q.Filters {
			if other.Key == f.Key && other.Exclude == f.Exclude {
				q.Filters[i].Values = slices.Concat(other.Values, f.Values)
				return
			}
		}
	}
	q.Filters = append(q.Filters, f)
}

// Asks reports whether the query has a filter that includes this value.
func (q Query) Asks(key, value string) bool {
	return slices.ContainsFunc(q.Filters, func(f Filter) bool { return f.Key == key && !f.Exclude && slices.Contains(f.Values, value) })
}

// Wanted returns the terms that are not excluded.
func (q Query) Wanted() []Term {
	return slices.DeleteFunc(slices.Clone(q.Terms), func(t Term) bool { return t.Exclude })
}

// Excludes reports whether any term is excluded.
func (q Query) Excludes() bool {
	return slices.ContainsFunc(q.Terms, func(t Term) bool { return t.Exclude })
}

// token is one space-separated part of a query.
type token struct {
	key, value            string
	exclude, plus, quoted bool
	// open reports that the query ends inside the token.
	open bool
}

func (t token) text() string {
	if t.key == "" {
		return t.value
	}
	return t.key + ":" + t.value
}

// split with plus takes a leading + as a sign.
func split(text string, plus bool) (tokens []token) {
	text = strings.NewReplacer("“", `"`, "”", `"`).Replace(strings.ToValidUTF8(text, " "))
	for {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return tokens
		}
		var t token
		// --force is a word to find, and so are -> and a dash on its own.
		if len(text) > 1 && (text[0] == '-' || plus && text[0] == '+') {
			if start, _ := words.Next(text, 1); start == 1 && start < len(text) || text[1] == '"' {
				t.exclude = text[0] == '-'
				t.plus = !t.exclude
				text = text[1:]
			}
		}
		if key, rest, ok := strings.Cut(text, ":"); ok && slices.Contains(Keys, key) && !strings.HasPrefix(rest, "//") {
			t.key, text = key, rest
		}
		if rest, ok := strings.CutPrefix(text, `"`); ok {
			var closed bool
			t.value, text, closed = strings.Cut(rest, `"`)
			t.quoted = true
			t.open = !closed && !strings.HasSuffix(t.value, " ")
		} else {
			end := strings.IndexFunc(text, unicode.IsSpace)
			t.open = end < 0
			if t.open {
				end = len(text)
			}
			t.value, text = text[:end], text[end:]
		}
		tokens = append(tokens, t)
	}
}

// Quote returns a filter's value as it must be written in a query.
func Quote(value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '|' }) {
		return `"` + value + `"`
	}
	return value
}

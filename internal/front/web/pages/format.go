package pages

import (
	"cmp"
	"html"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/web/api"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// hues is the number of colours in the style sheet's palette.
const hues = 12

// functions are what templates can call.
func (p *pages) functions(z *zone) template.FuncMap {
	return template.FuncMap{
		"static": p.assets.link, "agent": p.badge, "link": link, "linkAt": linkAt, "title": title, "snippet": snippet,
		"spent": spent, "sentence": sentence,
		"line": present.Line, "cost": present.Cost, "plural": present.Plural, "project": present.Project,
		"speaker": present.Speaker, "tokens": present.Tokens, "count": present.Count,
		"isStuck": present.IsStuck,
		"state":   present.State, "stateInFull": present.StateInFull, "pane": present.Pane, "context": present.Context, "attach": attachCommand,
		"waited":  func(since time.Time) string { return waited(since, z.now()) },
		"exact":   func(n int) string { return present.Exact(int64(n)) },
		"path":    func(path string) string { return present.Path(path, p.home) },
		"ago":     func(t time.Time) string { return ago(t, z.now()) },
		"clock":   func(t time.Time) string { return clock(t.In(z.location), z.now()) },
		"day":     func(t time.Time) string { return t.In(z.location).Format(time.DateOnly) },
		"instant": func(t time.Time) string { return t.In(z.location).Format("2006-01-02 15:04:05 MST") },
		"apiLink": func(id string) string { return api.Prefix + link(id) },
	}
}

// badge is how an agent is shown.
type badge struct {
	Title, Mark string
	Hue         int
}

func (p *pages) badge(name string) badge {
	at := slices.IndexFunc(p.agents, func(a skein.Agent) bool { return a.Name == name })
	if at < 0 {
		return badge{Title: name, Mark: "??", Hue: hues - 1}
	}
	return badge{cmp.Or(p.agents[at].Title, name), p.agents[at].Mark, at % (hues - 1)}
}

func link(id string) string { return "/sessions/" + url.PathEscape(id) }

// linkAt opens a session at a message, with a query's words marked.
func linkAt(id string, index int, query string) string {
	values, fragment := url.Values{}, ""
	if query != "" {
		values.Set("q", query)
	}
	if index > 0 {
		values.Set("at", strconv.Itoa(index))
		fragment = "#m" + strconv.Itoa(index)
	}
	return withQuery(link(id), values) + fragment
}

func withQuery(path string, values url.Values) string {
	return strings.TrimSuffix(path+"?"+values.Encode(), "?")
}

// filterValue returns a value as a filter takes it.
func filterValue(value string) string {
	if strings.ContainsAny(value, " \t,|") {
		return `"` + value + `"`
	}
	return value
}

// splitPath parts a project's name, which tells it from others and must never be cut off, from its folder.
func splitPath(path string) (name, folder string) {
	at := strings.LastIndexAny(path, `/\`)
	if at <= 0 || at == len(path)-1 {
		return path, ""
	}
	return path[at+1:], path[:at]
}

func title(s session.Session) string { return cmp.Or(present.Line(s.Title), "Untitled session") }

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + present.Safe(strings.TrimSuffix(text[size:], ".")) + "."
}

func ago(t, now time.Time) string {
	t = t.In(now.Location())
	switch age := now.Sub(t); {
	case t.IsZero():
		return ""
	case age < time.Minute:
		return "just now"
	case age < 7*24*time.Hour:
		return present.Age(t, now) + " ago"
	case t.Year() == now.Year():
		return t.Format("Jan 2")
	}
	return t.Format("Jan 2, 2006")
}

// clock has the year only if it is not this one.
func clock(t, now time.Time) string {
	if t.Year() == now.Year() {
		return t.Format("Jan 2, 15:04")
	}
	return t.Format("Jan 2, 2006, 15:04")
}

// waited has no seconds, which a page would not keep up with.
func waited(since, now time.Time) string {
	if now.Sub(since) < time.Minute {
		return "just now"
	}
	return "for " + present.Age(since, now)
}

func spent(s skein.Spending) string {
	return present.Spent(s.CostUSD, s.CostEstimated, len(s.UnpricedModels) > 0)
}

func snippet(m session.Match) template.HTML { return marked(m.Snippet, m.Highlights) }

// marked escapes text piece by piece, so that only our own marks are tags.
func marked(text string, ranges [][2]int) template.HTML {
	var out strings.Builder
	escape := func(piece string) string { return html.EscapeString(present.Safe(piece)) }
	at := 0
	for _, r := range ranges {
		out.WriteString(escape(text[at:r[0]]) + "<mark>" + escape(text[r[0]:r[1]]) + "</mark>")
		at = r[1]
	}
	return template.HTML(out.String() + escape(text[at:]))
}

// markHTML marks a query's words in the output of the markup package, where every < starts a tag.
func markHTML(markup, query string) template.HTML {
	var out strings.Builder
	for markup != "" {
		text, rest, hasTag := strings.Cut(markup, "<")
		if plain := html.UnescapeString(text); strings.TrimSpace(plain) != "" {
			text = string(marked(plain, skein.Highlights(plain, query, true)))
		}
		out.WriteString(text)
		if hasTag {
			var tag string
			tag, rest, _ = strings.Cut(rest, ">")
			out.WriteString("<" + tag + ">")
		}
		markup = rest
	}
	return template.HTML(out.String())
}

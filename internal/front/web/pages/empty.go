package pages

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein"
)

// maxSuspects bounds the searches that explain an empty one.
const maxSuspects = 10

// queryPart is a word, a phrase or a filter of a typed query.
var queryPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?(?:\w+:)?["“][^"”]*["”]?|\S+`) })

// suspect is a menu's choice, or a typed filter or exclusion, that may be why a search finds nothing.
type suspect struct {
	// Either Menu, which is a label, or Typed is set.
	Menu, Typed string
	key         string
}

// wayOut is a search that finds sessions by doing without some suspects.
type wayOut struct {
	Without  []suspect
	Link     string
	Sessions int
}

// waysOut tries an empty search without each suspect, or else without all. If there is none, the words are at fault.
func (p *pages) waysOut(r *request, asked url.Values) ([]wayOut, error) {
	suspects, err := suspectsOf(r, asked)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	widest, err := p.tryWithout(r, asked, suspects)
	if err != nil || widest.Sessions == 0 {
		return nil, err
	}
	if len(suspects) == 1 || len(suspects) > maxSuspects {
		return []wayOut{widest}, nil
	}
	var ways []wayOut
	for _, s := range suspects {
		way, err := p.tryWithout(r, asked, []suspect{s})
		if err != nil {
			return nil, err
		}
		if way.Sessions > 0 {
			ways = append(ways, way)
		}
	}
	if ways == nil {
		return []wayOut{widest}, nil
	}
	return ways, nil
}

func suspectsOf(r *request, asked url.Values) (suspects []suspect, _ error) {
	for _, m := range fixedMenus() {
		if asked.Has(m.Key) && m.Key != "sort" {
			suspects = append(suspects, suspect{Menu: m.Label, key: m.Key})
		}
	}
	filters, err := r.view.Complete(r.Context(), "")
	if err != nil {
		return nil, err
	}
	for _, part := range queryPart().FindAllString(asked.Get("q"), -1) {
		key, _, hasKey := strings.Cut(strings.TrimPrefix(part, "-"), ":")
		excludes := len(part) > 1 && part[0] == '-' && part[1] != '-'
		if excludes || hasKey && key != "sort" && slices.Contains(filters, key+":") {
			suspects = append(suspects, suspect{Typed: part})
		}
	}
	return suspects, nil
}

func (p *pages) tryWithout(r *request, asked url.Values, suspects []suspect) (wayOut, error) {
	wider := maps.Clone(asked)
	for _, s := range suspects {
		wider.Del(s.key)
	}
	parts := slices.DeleteFunc(queryPart().FindAllString(asked.Get("q"), -1), func(part string) bool {
		return slices.Contains(suspects, suspect{Typed: part})
	})
	wider.Del("q")
	if len(parts) > 0 {
		wider.Set("q", strings.Join(parts, " "))
	}
	list, err := p.ask(r, wider, skein.ListOptions{Limit: 1, Quick: true})
	if err != nil {
		return wayOut{}, err
	}
	return wayOut{suspects, withQuery("/", wider), list.Total}, nil
}

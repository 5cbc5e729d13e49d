package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/words"
)

// Mistyped returns the first part of a query that looks like a filter but does not act as one, or "".
func Mistyped(text string) string {
	for _, t := range split(text, false) {
		name, rest, colon := strings.Cut(t.value, ":")
		unknown := t.key == "" && !t.quoted && colon && name != "" && !strings.HasPrefix(rest, "//") &&
			!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
		if unknown || t.key != "" && (t.value == "" || !new(Query).addFilter(t, new(postings.Fields))) {
			return t.text()
		}
	}
	return ""
}

// Notes says of each near miss of a filter that it is taken as text. Other words with a colon, as in
// an error message, pass without remark, and with typing so does a filter that can still be finished.
func Notes(text string, typing bool) (notes []string) {
	for _, t := range split(text, false) {
		var advice string
		switch name, value, _ := strings.Cut(t.value, ":"); {
		case t.key == "":
			key := nearestOf(Keys, strings.ToLower(name))
			isValue := value != "" && value[0] != ':' && new(Query).addFilter(token{key: key, value: value}, new(postings.Fields))
			if t.quoted || key == "" || !isValue {
				continue
			}
			advice = fmt.Sprintf("Did you mean %s:%s?", key, value)
		case t.value == "" || new(Query).addFilter(t, new(postings.Fields)):
			continue
		case typing && t.open && canBecomeFilter(t):
			continue
		default:
			advice = adviceOn(t)
		}
		notes = append(notes, fmt.Sprintf("%q is not a filter, so it is taken as text to find. %s", t.text(), advice))
	}
	return notes
}

func valuesOf(key string) []string {
	if key == "date" {
		return []string{"today", "yesterday", "2026-03", "<7d"}
	}
	return Values[key]
}

func canBecomeFilter(t token) bool {
	if t.key == "commit" {
		return isHex(t.value) || strings.HasPrefix("HEAD", t.value)
	}
	start := strings.ToLower(t.value[strings.LastIndexAny(t.value, ",|")+1:])
	return slices.ContainsFunc(valuesOf(t.key), func(value string) bool { return strings.HasPrefix(value, start) })
}

func adviceOn(t token) string {
	if t.key == "commit" {
		return "Give it at least four digits of a hash, or HEAD."
	}
	values := valuesOf(t.key)
	if near := nearestOf(values, strings.ToLower(t.value)); near != "" {
		return fmt.Sprintf("Did you mean %s:%s?", t.key, near)
	}
	if values == nil {
		return "Give it a value."
	}
	return fmt.Sprintf("Write %s:%s.", t.key, strings.Join(values, ", "+t.key+":"))
}

// nearestOf returns the name that is at most one slip from word, or "". The shortest are that near to too much.
func nearestOf(names []string, word string) string {
	const shortest = 3
	for _, name := range names {
		if name == word || min(len(name), len(word)) >= shortest && words.Distance([]rune(word), []rune(name), 1) <= 1 {
			return name
		}
	}
	return ""
}

package markup

import (
	"html"
	"regexp"
	"strings"
	"testing"
)

func TestBareAddressesAreLinksAndLoseNoText(t *testing.T) {
	targets := regexp.MustCompile(`href="([^"]*)"`)
	tags := regexp.MustCompile(`<[^>]*>`)
	for text, want := range map[string]string{
		"https://example.org/a_b_c?x=1&y=2.":          "https://example.org/a_b_c?x=1&y=2",
		"on http://localhost:3000, then":              "http://localhost:3000",
		"(see https://example.org/wiki/Go_(game))":    "https://example.org/wiki/Go_(game)",
		`<https://a.org> and "https://b.org/"`:        "https://a.org https://b.org/",
		"one\nhttps://a.org/größe。":                   "https://a.org/größe",
		"git@example.org:a/b ftp://a.org or https://": "",
	} {
		for _, page := range []string{Markdown(text), typed(text)} {
			var found []string
			for _, match := range targets.FindAllStringSubmatch(page, -1) {
				found = append(found, html.UnescapeString(match[1]))
			}
			if shown := html.UnescapeString(tags.ReplaceAllString(page, "")); strings.Join(found, " ") != want || shown != text+"\n" {
				t.Errorf("%q became %s", text, page)
			}
		}
	}
	if page := Markdown("[https://a.org](https://b.org) `https://c.org` **https://d.org**"); strings.Count(page, "<a ") != 2 {
		t.Error(page)
	}
}

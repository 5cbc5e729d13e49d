package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var wednesday = time.Date(2026, 6, 17, 15, 0, 0, 0, time.UTC)

func TestLooseTerms(t *testing.T) {
	for text, want := range map[string]string{
		"why didn't Ann's build work?":    "not~ ann build work~",
		"+cache -flaky \"a b\" file:x.go": "cache! flaky! a b! x.go!",
		"cross-browser auth/token.go":     "cross browser auth/token.go",
		"logs with logs":                  "logs with~",
		"to be":                           "to be",
		"数据库":                             "数据 据库",
		"a => b":                          "a~ b",
	} {
		var got []string
		for _, term := range ParseLoose(text, false, wednesday).Terms {
			name := term.Word
			if name == "" {
				name = term.Text
			}
			if !term.Optional {
				name += "!"
			} else if term.Weight < 1 {
				name += "~"
			}
			got = append(got, name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"", "dir:.", "-flaky", `"a b" "c"`, "=>", "auth/token.go", "C++", "getRefreshToken"} {
		if ParseLoose(text, false, wednesday).Loose != nil {
			t.Errorf("%q has nothing to forgive", text)
		}
	}
}

func TestHints(t *testing.T) {
	for text, want := range map[string]string{
		"in March": "2026-03-01 2026-04-01", "march 2024": "2024-03-01 2024-04-01", "on 8 May, 2023": "2023-05-08 2023-05-09",
		"Sept 2nd": "2026-09-02 2026-09-03", "in may": "2026-05-01 2026-06-01", "in 2025": "2025-01-01 2026-01-01",
		"yesterday": "2026-06-16 2026-06-17", "last night": "2026-06-16 2026-06-17", "on Monday": "2026-06-15 2026-06-16",
		"last week": "2026-06-08 2026-06-15", "this week": "2026-06-15 2026-06-22", "in the last week": "2026-06-11 2026-06-18",
		"last month": "2026-05-01 2026-06-01", "last year": "2025-01-01 2026-01-01", "3 days ago": "2026-06-14 2026-06-15",
		"two weeks ago": "2026-05-31 2026-06-07", "a few days ago": "2026-06-13 2026-06-17",
		"on 2026-03-02?": "2026-03-02 2026-03-03", "in 2026-03": "2026-03-01 2026-04-01", "this morning": "2026-06-17 2026-06-18",
		"the day before yesterday": "2026-06-15 2026-06-16", "2026-03-02 failed": "", "on 2026-13-02": "", "this may fail": "",
		"it may fail": "", "dec to hex": "", "port 2025": "", "the last days": "", "long ago": "", `"in March"`: "", "+march": "",
	} {
		got := ""
		if hint := ParseLoose("boiler "+text, false, wednesday).Loose.When; hint != nil {
			day := func(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.DateOnly) }
			got = day(hint.Periods[0].From) + " " + day(hint.Periods[0].To)
		}
		if got != want {
			t.Errorf("%s: %q, want %q", text, got, want)
		}
	}
}

func TestEveryWordOfATimeBelongsToIt(t *testing.T) {
	for _, text := range []string{
		"last Tuesday", "in early March", "around mid-March", "earlier today", "yesterday evening", "the day before yesterday", "on 2026-03-02",
	} {
		q := ParseLoose(text, false, wednesday)
		for _, term := range q.Terms {
			if !term.Filler && !term.NamesTime {
				t.Errorf("%s: %q is taken for a subject", text, term.Text)
			}
		}
	}
}

func TestNotesNameNearMissesOfFilters(t *testing.T) {
	for text, want := range map[string]string{
		"is:asleep": "Write is:starred, is:live", "-is:stared": "Did you mean is:starred?", "agnet:codex": "Did you mean agent:codex?",
		"Dir:~/src": "Did you mean dir:~/src?", "date:march": "date:2026-03", "is:sta ": "Write is:starred",
		"is:sta": "", "is:live dir:": "", "error: TypeError:x a:b http://x std::dir": "", `"agnet:codex"`: "", "data:image/png": "",
	} {
		got := fmt.Sprint(Notes(text, true))
		if !strings.Contains(got, want) || want == "" && got != "[]" {
			t.Errorf("%s: %s, want %q", text, got, want)
		}
	}
}

// FuzzParseLoose holds that forgiving a query loses none of its demands, and gives the ranking only figures that it can use.
func FuzzParseLoose(f *testing.F) {
	for _, text := range []string{
		"what did we do the day before yesterday night", `why didn't +cache -flaky "a b" file:x.go work 3 days ago`, "数据库 cross-browser",
		"early last March 2nd 2026 agnet:x is:kpet commit:^abcd", "in 2026-03 on tuesday the last week", "a few years ago, this month",
	} {
		f.Add(text, false)
		f.Add(text, true)
	}
	demands := func(q Query) string {
		q.Terms = slices.DeleteFunc(slices.Clone(q.Terms), func(t Term) bool { return !t.Exclude && !t.Quoted && !t.plus && !t.isFile() })
		return describe(q)
	}
	f.Fuzz(func(t *testing.T, text string, typing bool) {
		q := ParseLoose(text, typing, wednesday)
		plain := parse(split(text, true), typing)
		if demands(q) != demands(plain) || len(q.Terms) == 0 && len(plain.Terms) > 0 {
			t.Errorf("%q: %s became %s", text, describe(plain), describe(q))
		}
		for _, term := range q.Terms {
			if term.Weight <= 0 || term.Weight > 1 || term.Optional && (term.Exclude || term.Quoted) {
				t.Errorf("%q has the term %+v", text, term)
			}
		}
		if notes := Notes(text, true); len(notes) > len(Notes(text, false)) {
			t.Errorf("%q has more notes while it is typed: %q", text, notes)
		}
		if q.Loose == nil || q.Loose.When == nil {
			return
		}
		for _, p := range q.Loose.When.Periods {
			if p.From >= p.To || q.Loose.When.Fit(p.From, p.To) != 1 {
				t.Errorf("%q names the period %v", text, p)
			}
		}
	})
}

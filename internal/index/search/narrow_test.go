package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/session"
)

func engineOf(from index.Records) *search.Engine {
	return search.NewEngine(catalog.New(must(from.Snapshot()), func(*index.Entry) bool { return true }))
}

func prompts(texts ...string) (sessions []said) {
	for i, text := range texts {
		e := &index.Entry{NativeID: fmt.Sprint(i), Title: text[:min(len(text), 30)], Messages: 1, Updated: int64(i)}
		sessions = append(sessions, said{e, []session.Message{{Index: 1, Role: session.RoleUser, Kind: session.KindText, Text: text}}})
	}
	return sessions
}

// Every stretch of the text is tried as a phrase. The filler puts the text across the builder's batches.
func FuzzTheIndexMissesNoPhrase(f *testing.F) {
	for _, seed := range []string{"toA1B of getXY aN userID", "x := <-ch; %%%% ^` §→ │", "testing the HTTPServer in Straße 数据 12 7"} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(220))
	}
	f.Fuzz(func(t *testing.T, text string, filler uint8) {
		text = text[:min(len(text), 60)]
		whole := strings.Repeat("z ", int(filler)) + text
		for _, open := range []func(*testing.T, []said) index.Records{localIndex, frozenIndex} {
			from := open(t, prompts(whole))
			engine := engineOf(from)
			has := func(phrase string, isPrefix bool) bool {
				return must(engine.Bodies(from, phrase, isPrefix, postings.AllFields)) != nil
			}
			var finder words.Finder
			finder.Reset(whole)
			for start := range len(text) {
				for end := start + 1; end <= len(text); end++ {
					phrase := text[start:end]
					isPrefix := (start+end)%2 == 0
					pattern := words.Compile(phrase, isPrefix)
					if finder.Has(&pattern) && hasEachWord(has, phrase, isPrefix) && !has(phrase, isPrefix) {
						t.Fatalf("%q (prefix %t) is missed in %q", phrase, isPrefix, text)
					}
				}
			}
		}
	})
}

// hasEachWord is false for one that spans three parts of a longer identifier, which the index cannot know.
func hasEachWord(has func(string, bool) bool, phrase string, isPrefix bool) bool {
	for start, end := words.Next(phrase, 0); start < len(phrase); start, end = words.Next(phrase, end) {
		next, _ := words.Next(phrase, end)
		if !has(phrase[start:end], isPrefix && next == len(phrase)) {
			return false
		}
	}
	return true
}

func TestHardPhrasesRuleOutTextThatHasTheirParts(t *testing.T) {
	from := localIndex(t, prompts("of the indexOf 12 13 7 8 % %% = > →"))
	for _, phrase := range []string{"of of", "12 7", "%%%", "=>", "§"} {
		if bodies := must(engineOf(from).Bodies(from, phrase, false, postings.AllFields)); bodies != nil {
			t.Errorf("%q would be looked for in the text", phrase)
		}
	}
}

// The engine reuses the blocks and titles that it found for the start of a word.
func TestTypingFindsWhatAFreshEngineDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	word := func() (text string) {
		for range 4 + random.IntN(6) {
			text += string("abes"[random.IntN(4)])
		}
		return text
	}
	texts := make([]string, 70)
	for i := range texts {
		for range 1500 {
			texts[i] += word() + " "
		}
	}
	from := localIndex(t, prompts(texts...))
	find := func(engine *search.Engine, text string) (ids []string) {
		request := search.Request{Query: query.Parse(text, true), Facts: noFacts{}, Keep: func(*catalog.Row) bool { return true }}
		for _, hit := range must(engine.Search(from, request)).Hits {
			ids = append(ids, hit.Row.NativeID)
		}
		return ids
	}
	typedInto := engineOf(from)
	for range 20 {
		typed := word()
		for end := 1; end <= len(typed); end++ {
			for _, text := range []string{typed[:end], typed[:end] + " ", typed[:end] + "* in:title"} {
				if got, want := find(typedInto, text), find(engineOf(from), text); !slices.Equal(got, want) {
					t.Fatalf("%q:\n got %v\nwant %v", text, got, want)
				}
			}
		}
	}
}

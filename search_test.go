package skein_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

func TestSearchFindsTextHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("code").Prompt("start").Reply("call getRefreshTokenAsync in auth/session_store.go, then parseHTTPHeader for the userID field")
	h.Session("cpp").Prompt("start").Reply("port it to C++ with foo-bar, a:b and NOT this; see https://example.com/x?y=1 => done --force")
	h.Session("long").Prompt("start").Reply("shouldFailWhenTheCartIsEmptyAndTheBuyerHasSignedOutOfTheShop")
	h.Session("c").Prompt("start").Reply("plain C, bar before foo")
	h.Session("cjk").Prompt("start").Reply("请修复数据库连接的retryLimit问题 🎉")
	h.Session("accents").Prompt("start").Reply("Le RÉSUMÉ de la Straße, cafe\u0301")
	h.Session("output").Prompt("start").
		Run("make\nlint", "3f9a1c07b2d4e5f60718293a4b5c6d7e8f901234 ECONNREFUSED 404\n"+strings.Repeat("filler ", 400_000)+"lastword")
	c := h.Client()
	for query, want := range map[string]string{
		"token": "code", "refreshtoken": "code", "RefreshTokenAsync": "code", "GETREFRESHTOKENASYNC": "code", "store": "code",
		"session_store.go": "code", "http": "code", "header": "code", "refre*": "code", "refre": "", `"ID field"`: "code",
		`"for the user"`: "code",
		"C++":            "cpp", "foo-bar": "cpp", "a:b": "cpp", "NOT": "cpp", "https://example.com/x?y=1": "cpp", "=>": "cpp", "--force": "cpp",
		`"port it`: "cpp",
		"foo bar":  "c cpp", `"bar before"`: "c", `"before bar"`: "", "foo -plain": "cpp", `foo -"foo bar"`: "c", "is:plain": "", "(": "",
		`"`:           "accents c cjk code cpp long output",
		"CartIsEmpty": "long", "signedout": "long", "CartIsSigned": "",
		"数据": "cjk", "据数": "", "limit": "cjk", "的retry": "cjk", "🎉": "cjk",
		"resume": "accents", "strasse": "accents", "café": "accents",
		"econnrefused": "output", "404": "output", "3f9a1c0": "output", "lint": "output", "lastword": "output",
		"econnrefused in:tool": "output", "econnrefused in:reply": "", "token in:reply,prompt": "code", "token in:title": "",
	} {
		testhome.Equal(t, query, sorted(testhome.Found(t, c, query)), want)
	}
}

func sorted(ids string) string { return strings.Join(slices.Sorted(strings.FieldsSeq(ids)), " ") }

// The index may only ever narrow the search: it must agree with a look at every text.
func TestSearchAgreesWithReadingEverything(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	vocabulary := strings.Fields("a I of the to ID x1ID toA with withUser users get user token Token userID getUser getUserID aToken " +
		"HTTPServer x1 42 v2Beta é École naïve 数 据 库 İx ﬁn " + strings.Repeat("long", 14))
	separators := []string{" ", " ", " ", "_", ".", "\n", "/", ", ", ""}
	sentence := func(n int) string {
		var b strings.Builder
		for range n {
			b.WriteString(vocabulary[random.IntN(len(vocabulary))] + separators[random.IntN(len(separators))])
		}
		return b.String()
	}
	h := testhome.New(t)
	h.Write(".config/skein/config.toml", "[hub]\nredact = false") // a random word after "token" looks like a secret
	texts := map[string]string{}
	for i := range 30 {
		id := fmt.Sprintf("s%02d", i)
		texts[id] = sentence(12)
		if i%2 == 0 {
			h.Session(id).Prompt("start").Reply(texts[id])
		} else {
			h.Session(id).Prompt("start").Run("start", texts[id])
		}
	}
	c := h.Client()
	testhome.Found(t, c, "")
	hits := 0
	for range 1000 {
		text := texts[fmt.Sprintf("s%02d", random.IntN(len(texts)))]
		spans := skein.Highlights(text, strings.Join(vocabulary, " "), false)
		if len(spans) == 0 {
			continue
		}
		i := random.IntN(len(spans))
		query := `"` + text[spans[i][0]:spans[min(len(spans)-1, i+random.IntN(5))][1]] + `"`
		cut := len(query) - 1 - random.IntN(12)
		// As a prefix, userID would have to find the three parts user, I and Dof, which is a documented limit.
		typing := cut > 1 && utf8.RuneStart(query[cut]) && random.IntN(3) == 0 && !strings.Contains(query, "userID")
		if typing {
			query = query[:cut]
		}
		var want []string
		for id, text := range texts {
			if len(skein.Highlights(text, query, typing)) > 0 {
				want = append(want, id)
			}
		}
		hits += len(want)
		list, err := c.WithoutRefresh().List(t.Context(), skein.ListOptions{Query: query, Typing: typing})
		testhome.Check(t, err)
		var got []string
		for _, s := range list.Sessions {
			got = append(got, s.NativeID)
		}
		testhome.Equal(t, query, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	}
	if hits < 500 {
		t.Errorf("only %d hits were compared", hits)
	}
}

func TestRankingPutsTheMeantSessionFirst(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("tool").Prompt("start").Run("ls", "walrus")
	h.Session("reply").Prompt("start").Reply("walrus")
	h.Session("prompt").Prompt("start").Prompt("walrus")
	h.Session("title").Prompt("start").Title("walrus")
	h.Session("far").Prompt("start").Reply("flaky " + strings.Repeat("and so on ", 50) + "upload")
	h.Session("near").Prompt("start").Reply("the upload is flaky")
	h.Session("mentions").Prompt("what is in auth/token.go?")
	h.Session("edits").Prompt("start").Edit("/home/dev/src/shop/auth/token.go")
	h.Session("elsewhere").Prompt("quince")
	here := h.Session("here")
	recent := h.Session("recent")
	here.Cwd = h.Dir
	recent.Now = time.Now()
	here.Prompt("quince")
	recent.Prompt("quince")
	c := h.Client()
	for query, want := range map[string]string{
		"walrus": "title prompt reply tool", "flaky upload": "near far", "token.go": "edits mentions", "file:token.go": "edits",
		"quince": "recent here elsewhere",
	} {
		testhome.Equal(t, query, testhome.Found(t, c, query), want)
	}
}

func TestMatchesNameTheMessage(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	parent := h.Session("parent").Prompt("start").
		Reply(strings.Repeat("before ", 50) + "the\n\x1b[31mPelican</mark> flew" + strings.Repeat(" after", 50))
	parent.Subagent("x").Prompt("delegate").Run("ls", "cormorant")
	parent.Fork("fork").Prompt("onwards, heron")
	c := h.Client()
	search := func(o skein.ListOptions) *skein.SessionList {
		list, err := c.Search(t.Context(), o)
		testhome.Check(t, err)
		return list
	}

	list := search(skein.ListOptions{Query: "pelican"})
	testhome.Equal(t, "copied history is one hit", list.Total, 1)
	m := list.Sessions[0].Matches[0]
	testhome.Equal(t, "match", []any{m.Index, m.Role, m.Snippet[m.Highlights[0][0]:m.Highlights[0][1]],
		strings.ContainsAny(m.Snippet, "\n\x1b")}, "[2 assistant Pelican false]")
	testhome.Equal(t, "a fork is found by what it added", testhome.Found(t, c, "pelican heron"), "fork")

	s := search(skein.ListOptions{Query: "cormorant"}).Sessions[0]
	testhome.Equal(t, "a subagent's hit", []any{s.ID, s.Matches[0].SessionID, s.Matches[0].Role}, "[claude:parent claude:agent-x tool]")
	testhome.Equal(t, "as a session of its own", search(skein.ListOptions{Query: "cormorant", Subagents: true}).Sessions[0].ParentID,
		"claude:parent")
	testhome.Equal(t, "the caller left out", search(skein.ListOptions{Query: "cormorant", Exclude: []string{"parent"}}).Total, 0)

	for _, typo := range []string{"pelicna", "pelcan", "belican", "eplican", "elican"} {
		list = search(skein.ListOptions{Query: typo})
		testhome.Equal(t, typo, []any{list.Total, list.Respelled}, "[1 [{"+typo+" pelican}]]")
	}
	list = search(skein.ListOptions{Query: "pelicaning"})
	testhome.Equal(t, "another form", []any{list.Total, list.Respelled}, "[1 [{pelicaning pelican*}]]")
	list = search(skein.ListOptions{Query: "pelican branch:other"})
	testhome.Equal(t, "what a filter left out", []any{list.Total, list.LeftOut, list.Respelled}, "[0 1 []]")
	testhome.Equal(t, "typing", search(skein.ListOptions{Query: "flew pel", Typing: true}).Total, 1)
}

func TestCommonPhrasePagesWithoutGaps(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	for i := range 90 {
		h.Session(fmt.Sprint("s", i)).Prompt("start").
			Run("cat", strings.Repeat("pad ", 20_000)+[]string{"red green blue", "red green, green blue"}[i%3/2])
	}
	c := h.Client()
	all := testhome.Found(t, c, `"red green blue"`)
	var paged []string
	for offset := 0; offset < 70; offset += 7 {
		list, err := c.List(t.Context(), skein.ListOptions{Query: `"red green blue"`, Offset: offset, Limit: 7})
		testhome.Check(t, err)
		for _, s := range list.Sessions {
			paged = append(paged, s.NativeID)
		}
		if list.Total != 60 && !list.TotalEstimated {
			t.Errorf("a total of %d is not labelled as an estimate", list.Total)
		}
	}
	testhome.Equal(t, "pages", strings.Join(paged, " "), all)
	testhome.Equal(t, "count", len(paged), 60)
}

func TestFilters(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Write("src/app/.git/HEAD", "")
	h.Write("trees/fix/.git", "gitdir: "+filepath.Join(h.Dir, "src/app/.git/worktrees/fix")+"\n")
	main := h.Session("main")
	tree := h.Session("tree")
	long := h.Session("long")
	main.Cwd = filepath.Join(h.Dir, "src/app/web")
	tree.Cwd = filepath.Join(h.Dir, "trees/fix")
	tree.Branch = "fix/login"
	tree.Model = "claude-opus-4-5"
	tree.Now = time.Now()
	main.Prompt("b").Reply("x")
	tree.Prompt("c").Reply("x")
	long.Now = time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
	long.Prompt("a").Reply("x").Now = time.Date(2026, 4, 10, 12, 0, 0, 0, time.UTC)
	long.Reply("x")
	c := h.Client()
	for query, want := range map[string]string{
		"dir:~/src": "main", "dir:.": "tree main", "dir:~/src/ap": "", "dir:trees": "tree", "project:app": "tree main",
		"dir:~/src/app": "tree main",
		"branch:fix/*":  "tree", "-branch:main": "tree", "model:opus": "tree", "agent:cc": "tree long main", "agent:codex": "",
		"agent:codex agent:claude branch:main": "long main", "date:<7d": "tree",
		"date:>7d": "long main", "date:2026-01": "long", "date:2026-04-10": "long", "date:2026-03": "main",
		"sort:oldest": "main long tree", "sort:title": "long main tree", "sort:messages": "long tree main", "sort:cost": "long tree main",
	} {
		testhome.Equal(t, query, testhome.Found(t, c, query), want)
	}
	testhome.Check(t, os.RemoveAll(tree.Cwd))
	tree.Reply("more")
	testhome.Equal(t, "a removed worktree stays with its project", testhome.Found(t, c, "project:app"), "tree main")
	cases := map[string]skein.Code{
		"date:2026-02-30": skein.CodeInvalidArgument, "date:<7x": skein.CodeInvalidArgument, "agent:nope": skein.CodeInvalidSource,
	}
	for query, code := range cases {
		if _, err := c.List(t.Context(), skein.ListOptions{Query: query}); !errors.Is(err, code) {
			t.Errorf("%s: %v, want %s", query, err, code)
		}
	}
	completions, err := c.Complete(t.Context(), "-branch:f")
	testhome.Equal(t, "completions", []any{completions, err}, "[[-branch:fix/login] <nil>]")
}

// A query uses what earlier ones found out, which a rename must not outdate.
func TestTitlesNamesAndPlacesAreSearched(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("titled").Prompt("x").Title("Parser rewrite")
	h.Session("renamed").Prompt("x").Title("Parking")
	h.Session("said").Prompt("x").Reply("parsley")
	branch := h.Session("branch")
	branch.Branch = "fix/parse"
	branch.Prompt("x")
	c := h.Client()
	expect := func(query, want string) {
		t.Helper()
		testhome.Equal(t, query, sorted(testhome.Found(t, c, query)), want)
	}
	expect("p*", "branch renamed said titled")
	expect("pa*", "branch renamed said titled")
	expect("park*", "renamed")
	_, err := c.Rename(t.Context(), "renamed", "Sparse parsers")
	testhome.Check(t, err)
	expect("park*", "")
	expect("pars*", "branch renamed said titled")
	expect("parser* in:title", "renamed titled")
	expect("parse", "branch")
	expect(`"parser rewrite"`, "titled")
}

func TestBoilerplateRanksLastAndNoEntrypointIsHidden(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("said").Raw(`{"type":"user","entrypoint":"sdk-ts","message":{"content":"start"}}` + "\n").Reply("a walrus")
	for _, id := range []string{"a", "b", "c"} {
		h.Session(id).Prompt("<system-reminder>" + strings.Repeat("mind the walrus. ", 20) + "</system-reminder>").Prompt("start")
	}
	found := strings.Fields(testhome.Found(t, h.Client(), "walrus"))
	testhome.Equal(t, "the first of how many", []any{found[0], len(found)}, "[said 4]")
}

// Some agents keep what was said in a place where their readers would not look.
func TestWordsInOddPlacesAreFound(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	earlier := h.Session("earlier").Prompt("sort those two out").Reply("Both are fixed.")
	h.Session("later").Raw(fmt.Sprintf(`{"type":"summary","summary":"Beehive sensors","leafUuid":%q}`+"\n", earlier.Last)).Prompt("go on")
	h.Session("heir").Raw(`{"type":"summary","summary":"Apiary roof","leafUuid":"erased"}` + "\n").Prompt("go on")
	h.Write(".copilot/session-state/shell/events.jsonl", `{"type":"user.message","data":{"content":"morning"}}
{"type":"tool.user_requested","data":{"toolCallId":"c","toolName":"local_shell","arguments":{"command":"wc damsons.csv"}}}
`)
	c := h.Client()
	for query, want := range map[string]string{"beehive": "earlier", "apiary": "heir", "damsons in:tool": "shell"} {
		testhome.Equal(t, query, testhome.Found(t, c, query), want)
	}
	earlier.Prompt("one more thing")
	testhome.Equal(t, "after an append", testhome.Found(t, c, "beehive"), "earlier")
}

func TestALongForkIsFoundOnlyForWhatItAdded(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	origin := h.Session("origin").Prompt("start")
	bulk := strings.Repeat("walrus heron ", 16_000)
	for range 6 {
		origin.Reply(bulk)
	}
	origin.Fork("copy")
	origin.Fork("short").Prompt("and the walrus?").Reply("yes")
	long := origin.Fork("long").Prompt("go on")
	for range 3 {
		long.Reply(strings.Repeat("other ", 40_000))
	}
	long.Reply("a heron")
	for query, want := range map[string]string{"walrus": "origin short", "heron": "long origin", `"walrus heron"`: "origin"} {
		for _, match := range []skein.MatchMode{skein.MatchAll, skein.MatchBest} {
			list, err := c.Search(t.Context(), skein.ListOptions{Query: query, Match: match})
			testhome.Check(t, err)
			testhome.Equal(t, query, strings.Join(slices.Sorted(slices.Values(nativeIDs(list))), " "), want)
		}
	}
}

func TestLeftOutCountsWhatSubagentsWouldChange(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("top").Prompt("herons nest here").Subagent("helper").Title("egret census").Prompt("walrus")
	c := h.Client()
	for query, want := range map[string]int{`"egret census"`: 1, "herons -walrus": 1, `"here herons"`: 0} {
		list, err := c.List(t.Context(), skein.ListOptions{Query: query})
		testhome.Check(t, err)
		testhome.Equal(t, query, []int{list.Total, list.LeftOut}, []int{0, want})
	}
}

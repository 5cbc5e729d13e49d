package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
	"github.com/skein-cli/skein/session"
)

// has checks that a page holds each text, and none of those that start with "!".
func has(t *testing.T, page answer, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(page.body, absent) == negated {
			t.Errorf("want %q in a page of status %d:\n%.3000s", text, page.status, page.body)
		}
	}
}

func TestPagesExplainWhatIsWrong(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /"), "No sessions yet")
	has(t, s.call("GET /dashboard"), "Nothing was recorded", "!NaN")

	h.Session("twin1").Prompt("a giraffe")
	h.Session("twin2").Prompt("b")
	s.call("GET /api/v1/sessions", "Cache-Control", "no-cache")
	has(t, s.call("GET /?q=agent:nobody"), "nobody", "!class=\"row\"")
	has(t, s.call("GET /?q=girafe+"), "near spelling", "<mark>giraffe</mark>")
	has(t, s.call("GET /?q=why+giraffes+wobble"), "<mark>giraffe</mark>", "lacks <s>wobble</s>")
	has(t, s.call("GET /?q=giraffe+wobble&match=all"), "No sessions match")
	has(t, s.call("GET /?q=giraffe+is:waitng"), "is not a filter", "<mark>giraffe</mark>")
	has(t, s.call("GET /?q=giraffe&is=starred"), "1 session without the State menu")
	has(t, s.call("GET /sessions/twin"), `href="/sessions/claude:twin1"`, `href="/sessions/claude:twin2"`)
	for path, want := range map[string]int{
		"/nowhere": 404, "/sessions/none": 404, "/sessions/twin1?at=x": 400, "/sessions/twin1?at=99": 200,
		"/sessions/twin1?at=0": 200, "/sessions/twin1/text/2": 404,
		"/sessions/twin1/part?after=1-0": 409, "/dashboard?span=x": 400, "/?offset=-1": 400, "/static/none.js": 404,
		"/sessions/twin1/raw/2": 404, "/sessions/twin1/hit?q=zebra": 204, "/dashboard/sessions?since=x": 400,
		"/dashboard/sessions?model=none&offset=99": 200,
	} {
		equal(t, path, s.call("GET "+path).status, want)
	}
}

func TestHugeResultIsShortenedAroundTheHit(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	filler := strings.Repeat("línea de relleno\n", 300_000)
	h.Session("big").Prompt("go").Run("cat log", filler+"the needle\n"+filler).Reply("done")
	s := serve(t, h.Client(), web.Options{})
	page := s.call("GET /sessions/big?at=3&q=needle")
	has(t, page, `id="m3"`, "the <mark>needle</mark>", "Open all 10.8 MB as text", "!\uFFFD")
	equal(t, "the page is small", len(page.body) < 64<<10, true)
	whole := s.call("GET /sessions/big/text/3")
	equal(t, "the whole text",
		[]any{whole.header.Get("Content-Type"), len(whole.body)}, []any{"text/plain; charset=utf-8", 2*len(filler) + 11})
}

func TestLinkIntoAnUndoneTurnShowsIt(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	log := h.Session("s").Prompt("first").Reply("ok")
	fork := log.Last
	log.Prompt("a dead end").Reply("ok").Last = fork
	log.Prompt("second try").Reply("ok")
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /sessions/s"), "second try", "!a dead end")
	has(t, s.call("GET /sessions/s?at=3"), "second try", "a dead end", `undone" id="m3"`)
}

func TestDashboardAgreesWithUsage(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	for i, age := range []int{0, 2, 2, 60} {
		log := h.Session(fmt.Sprint("s", i))
		log.Now = time.Now().AddDate(0, 0, -age).Add(-3 * time.Second)
		log.Cwd = fmt.Sprint("/src/p", age)
		log.Prompt("go").Billed("ok", session.Usage{Output: 1_000_000})
	}
	s := serve(t, h.Client(), web.Options{})
	for span, sessions := range map[string]int{"7d": 3, "30d": 3, "90d": 4, "1y": 4, "all": 4} {
		page := s.call("GET /dashboard?by=model&span=" + span)
		page.body = regexp.MustCompile(` href="[^"]*"`).ReplaceAllString(page.body, "")
		has(t, page, fmt.Sprintf(`id="sessions">%d<`, sessions), fmt.Sprintf(`id="tokens">%d.00M<`, sessions),
			fmt.Sprintf(`id="cost">~$%d.00<`, 15*sessions), "3 active days", "!NaN")
		equal(t, span+" has the old project", strings.Contains(page.body, "/src/p60"), sessions == 4)
	}
	has(t, s.call("GET /dashboard"), time.Now().AddDate(0, 0, -2).Format("Jan 2, 2006")+": ~$30.00\nClaude Code: ~$30.00")
}

func TestDatesOfAnotherYearSayWhich(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	for _, month := range []time.Month{time.March, time.October} {
		log := h.Session(month.String())
		log.Now = time.Date(2024, month, 15, 12, 0, 0, 0, time.Local)
		log.Prompt("go").Billed("ok", session.Usage{Output: 1_000_000})
	}
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /sessions/March"), ">Mar 15, 2024, 12:00<")
	labels := strings.Count(s.call("GET /dashboard?span=all").body, " ’24</text>")
	equal(t, "labels of two charts, as many as a phone has room for", labels, 2*4)
}

func TestAssetsOfAnotherReleaseAreNeverUsed(t *testing.T) {
	s := serve(t, testhome.New(t).Client(), web.Options{})
	page := s.call("GET /")
	script := regexp.MustCompile(`/static/[0-9a-f]{12}/main.js`).FindString(page.body)
	equal(t, "the page is asked for each time", page.header.Get("Cache-Control"), "no-store")
	equal(t, "its script, under the hash of the assets", s.call("GET "+script).status, 200)
	equal(t, "under another hash", s.call("GET /static/000000000000/main.js").status, 404)
}

func TestPagesOfTheHubHaveNoBoard(t *testing.T) {
	t.Parallel()
	testhome.ThroughHub(t)
	h, _ := shop(t)
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /dashboard"), "Top projects", ">2</a>", `!href="/live"`)
	has(t, s.call("GET /dashboard/sessions?model=claude-opus-4-1"), "The cart loses its token", "!refresh race")
	has(t, s.call("GET /live"), "does not know what is running")
}

package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
	"github.com/skein-cli/skein/session"
)

// spenders returns a home with every kind of session whose calls a plain filter would miss or overcount.
func spenders(t testing.TB) *testhome.Home {
	h := testhome.New(t)
	noon := func(age int) time.Time {
		year, month, day := time.Now().Date()
		return time.Date(year, month, day-age, 12, 0, 0, 0, time.Local)
	}
	start := func(id, project, model string, age int) *testhome.Log {
		log := h.Session(id)
		log.Cwd = "/home/dev/a/rather/long/way/down/to/the/projects/" + project
		log.Model = model
		log.Now = noon(age)
		return log.Prompt(id)
	}
	start("dear", "shop-api", "claude-opus-4-1", 1).Billed("ok", session.Usage{Output: 122_000})
	start("cheap", "shop-web", "claude-sonnet-4-5", 1).Billed("ok", session.Usage{CacheRead: 2_000_000})
	start("unpriced", "shop-web", "homemade-7b", 1).Billed("ok", session.Usage{Output: 5_000_000})
	start("old", "shop-api", "claude-sonnet-4-5", 60).Reply("ok")
	start("nameless", "blog", "", 2).Reply("ok")
	start("unanswered", "blog", "", 9)

	switched := start("switched", "blog", "claude-haiku-4-5", 6).Reply("ok")
	helper := switched.Subagent("helper")
	helper.Cwd = switched.Cwd
	helper.Now = noon(4)
	helper.Prompt("alone on its day").Reply("ok")
	switched.Model = "claude-opus-4-1"
	switched.Now = noon(3)
	switched.Prompt("again").Reply("ok")
	return h
}

// everyFigure lists the links whose page disagrees with what they say, after the number of links.
const everyFigure = `(async () => {
	const links = all("main a[href^='/dashboard/sessions']"), wrong = [];
	for (const link of links) {
		const page = new DOMParser().parseFromString(await (await fetch(link.getAttribute("href"))).text(), "text/html");
		const told = (id) => page.getElementById(id)?.textContent.split(" ")[0] ?? "-";
		const rows = String(page.querySelectorAll(".row .title").length);
		const cells = [...(link.closest("tr")?.querySelectorAll("td") ?? [])].map((cell) => cell.textContent).join();
		const bar = link.closest(".chart")?.ariaLabel.split(" ")[0].toLowerCase();
		const [said, found] = cells ? [cells, [rows, told("tokens"), told("cost")].join()]
			: link.dataset.day ? [link.title.split(" ")[1], rows]
			: bar ? [link.textContent.split("\n")[0].split(": ")[1], told(bar)]
			: [link.textContent, told(link.id)];
		if (said !== found || rows === "0" || rows !== told("sessions")) wrong.push(link.getAttribute("href") + ": " + said + " but " + found);
	}
	return (links.length > 15) + " " + wrong.join("; ");
})()`

func TestBrowserFindsTheSessionsBehindEveryFigure(t *testing.T) {
	h := spenders(t)
	s := serve(t, h.Client(), web.Options{})
	b := browse(t, s)
	for _, query := range []string{"span=7d&by=model", "span=1y", "span=all", "span=30d"} {
		b.open("/dashboard?" + query)
		equal(t, query, b.value(everyFigure), "true ")
	}
	equal(t, "projects", b.value(`[texts("#projects thead th"), texts("#projects [aria-sort]"), texts("#projects .name")]`),
		"Project|Sessions|Tokens|Cost,Cost,shop-api|shop-web|blog")
	equal(t, "their costs", b.value(`texts("#projects td:last-child").split("|").slice(0, 2)`), "~$9.15,~$1.20+")
	equal(t, "agents", b.value(`[texts("#agents .name"), texts("#agents td")]`), "Claude Code,6|7.12M|~$10.35+")
	equal(t, "yesterday's tip", b.value(`$(".chart [tabindex='0']").textContent.split(": ").slice(1)`), "~$10.35+\nClaude Code,~$10.35+")

	behind := func(link string) string {
		b.open("/dashboard")
		b.leave(link + `.dispatchEvent(new MouseEvent("click", {bubbles: true}))`)
		return b.value(`texts(".title")`)
	}
	for model, want := range map[string]string{"claude-sonnet-4-5": "cheap|switched", "claude-haiku-4-5": "switched", "unknown": "nameless"} {
		equal(t, model, behind(`$("[data-id='`+model+`'] a")`), want)
	}
	subagentsDay := time.Now().AddDate(0, 0, -4).Format(time.DateOnly)
	equal(t, "a subagent's day", behind(`$("[data-day='`+subagentsDay+`']")`), "switched")
	equal(t, "and its bar", behind(`$(".chart [data-id='`+subagentsDay+`']")`), "switched")

	b.open("/dashboard")
	b.leave(`$("#projects th:nth-child(3) a").click()`)
	equal(t, "by tokens", b.value(`[texts("#projects [aria-sort]"), texts("#projects .name")]`), "Tokens,shop-web|shop-api|blog")
	b.do(chromedp.EmulateViewport(390, 700))
	b.await(`all("#projects .name").every((name) =>
		name.getBoundingClientRect().right <= name.closest("th").getBoundingClientRect().right)`, true)

	// What an erased session cost still counts, and the list says where it went.
	check(t, os.Remove(h.Dir+"/.claude/projects/p/dear.jsonl"))
	b.open("/dashboard/sessions?model=claude-opus-4-1")
	b.await(`[texts("header .about span").split("|").slice(1, 3), texts(".title"), texts(".share strong").split("|")[0]]`,
		"1 session,1 erased,switched,~$9.15")
}

func TestBrowserKeepsTheDashboardCurrentAndReachesItByKeys(t *testing.T) {
	h := spenders(t)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/dashboard")
	day := func(age int) string { return time.Now().AddDate(0, 0, -age).Format(time.DateOnly) }
	b.value(`$("#usage .tabs a:last-child").focus()`)
	b.press(kb.Tab)
	b.await(`[document.activeElement.dataset.id, $(".readout").innerText.split("\n")[1]]`, day(1)+",Claude Code: ~$10.35+")
	b.press(kb.ArrowLeft)
	b.await(`document.activeElement.dataset.id`, day(2))
	b.press(kb.Tab + kb.Tab + kb.ArrowUp + kb.ArrowLeft)
	b.await(`[document.activeElement.dataset.day, texts("#activity .readout")]`, fmt.Sprintf("%s,%[1]s: 1 session", day(9)))

	log := h.Session("new")
	log.Cwd = "/src/fresh"
	log.Now = time.Now().Add(-2 * time.Second)
	log.Prompt("go").Billed("ok", session.Usage{Output: 1_000_000})
	b.await(`[texts("#sessions"), texts("#cost"), texts("#projects .name").split("|")[0]]`, "7,~$25.35+,fresh")
	b.press(kb.Enter)
	b.await(`texts(".title")`, "unanswered")
}

func TestLongRankingsSayWhatTheyLeaveOut(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	for i := range 11 {
		log := h.Session(fmt.Sprint("s", i))
		log.Cwd = fmt.Sprint("/src/p", i)
		log.Model = "homemade-7b"
		log.Prompt("go").Reply("ok")
	}
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /dashboard"), "3 more", "have no known price", `aria-sort="descending"><a href="/dashboard?rank=tokens`)
	equal(t, "all of them", strings.Count(s.call("GET /dashboard?all=projects").body, `data-id="/src/p`), 11)
}

func TestSessionOfOnlySubagentsIsNotCalledErased(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("blank").Subagent("warmup").Prompt("Warm up").Reply("Ready.")
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call("GET /dashboard/sessions?model=claude-sonnet-4-5"), `href="/sessions/claude:blank"`, ">1 session<", "!erased")
	has(t, s.call("GET /dashboard"), "1 active day")
	has(t, s.call("GET /sessions/blank"), "Warm up")
}

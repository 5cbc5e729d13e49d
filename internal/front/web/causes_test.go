package web_test

import (
	"os"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

func TestBrowserTellsAStoppedServerFromANewToken(t *testing.T) {
	h, _ := shop(t)
	c := h.Client()
	first := serve(t, c, web.Options{})
	restart := func(token string) *site {
		server, err := web.Listen(web.Options{Addr: first.Addr().String(), Token: token})
		check(t, err)
		return start(t, server, c)
	}
	b := browse(t, first)
	const signs = `[seen("#offline"), seen("#signed-out")]`
	first.stop()
	b.await(signs, "true,false")
	b.press("cart")
	b.await(`[texts(".title"), texts("#results h2")]`, ",The server cannot be reached. Is skein serve still running?")

	second := restart(first.Token())
	b.await(`[texts(".title"), `+signs+`]`, "The cart loses its token,false,false")
	second.stop()
	third := restart("")
	b.await(signs, "false,true")
	b.press(" ")
	b.await(`texts("#results h2")`, "You are signed out. Open the link that skein serve printed.")

	b.click("#signed-out")
	b.await(`[texts("h1"), document.activeElement.name]`, "Sign in to skein,token")
	b.press(first.LoginURL() + kb.Enter)
	b.await(`[seen("#problem"), document.activeElement.name]`, "true,token")
	b.press(third.LoginURL() + kb.Enter)
	b.await(`[ready(), texts(".title")]`, "true,The cart loses its token")
	b.expectProblems("status of 401", "net::ERR_")
}

func TestBrowserExportsASessionUntilItIsRemoved(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("s").Prompt("go").Reply("Return a **new** Vec<String>.")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	downloads := t.TempDir()
	allowed := cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, allowed)
	check(t, err)
	b.open("/sessions/s")
	export := func() {
		b.click("#export summary")
		b.click("[value=md]")
	}
	export()
	eventually(t, "the download", func() bool {
		text, _ := os.ReadFile(downloads + "/claude-s.md")
		return strings.HasSuffix(string(text), "UTC\n\nReturn a **new** Vec\\<String>.\n")
	})

	check(t, os.Remove(log.Path))
	b.await(`seen("#gone")`, true)
	b.value(`new MutationObserver(() => (window.said ||= texts("#toast"))).observe($("#toast"), {childList: true})`)
	export()
	b.await(`[said, texts("h1")]`, "This session has been removed, so it cannot be exported.,go")
	b.expectProblems("status of 404")
}

func TestBrowserNamesWhatKeepsSessionsOut(t *testing.T) {
	h, _ := shop(t)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	for query, want := range map[string]string{
		"q=cookie+agent:codex":               "1 session without agent:codex",
		"q=cookie+tag:none&agent=claude":     "1 session without tag:none",
		"q=cookie+in:tool":                   "1 session without in:tool",
		"q=cookie+-scoped":                   "1 session without -scoped",
		"q=cookie+branch:main&in=tool":       "1 session without the Search in menu",
		"q=cookie+zebra&match=all":           "1 session without the Words menu",
		"q=cookie+tag:none&is=starred":       "1 session without the State menu and tag:none",
		`q="cookie+agent:codex"&sort=recent`: "Try other words.",
		"q=zebra&is=starred":                 "Try other words.",
	} {
		b.open("/?" + query)
		equal(t, query, b.value(`$(".empty p").innerText`), want)
		if strings.HasPrefix(want, "1 session") {
			b.leave(`$(".empty a").click()`)
			equal(t, query+" leads to", b.value(`texts(".title")`), "The cart loses its token")
		}
	}
	b.open("/?q=why+was+the+cookie+eaten+by+zebras+in+the+cart")
	equal(t, "the words that are missing", b.value(`[texts(".title"), texts(".missing s")]`), "The cart loses its token,eaten|zebras")
}

func TestBrowserSavesNameAndTagsOrNeither(t *testing.T) {
	h, _ := shop(t)
	c := h.Client()
	_, err := c.Tag(t.Context(), "race", []string{"old"}, nil)
	check(t, err)
	b := browse(t, serve(t, c, web.Options{}))
	b.open("/sessions/race")
	b.press("#")
	for fields, want := range map[string]string{`"n".repeat(300), "new"`: "at most 200 characters", `"Renewal", "bad!"`: "one short word"} {
		b.value(`[$("[name=name]").value, $("[name=tags]").value] = [` + fields + `]`)
		b.press(kb.Enter)
		b.await(`texts("#labels [role=alert]").includes("`+want+`")`, true)
		info, err := c.Get(t.Context(), "race")
		check(t, err)
		equal(t, fields, []any{info.Session.Title, info.Session.Tags}, "[Fix the token refresh race [old]]")
	}
	b.expectRefusals(2, "400")
}

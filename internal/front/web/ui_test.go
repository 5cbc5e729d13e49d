package web_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

func TestBrowserSearchesAsYouType(t *testing.T) {
	h, _ := shop(t)
	for i := range 60 {
		h.Session(fmt.Sprint("filler", i)).Prompt(fmt.Sprint("Filler ", i))
	}
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.await(`(scrollTo(0, 1e6), new Set(all(".row").map((row) => row.dataset.id)).size + " of " + all(".row").length)`, "62 of 62")

	b.press("tok")
	b.await(`texts(".title").split("|").sort()`, "Fix the token refresh race,The cart loses its token")
	b.value(`($("[name=project]").value = '"/home/dev/src/store front"',
		$("[name=project]").dispatchEvent(new Event("input", {bubbles: true})))`)
	b.await(`texts(".title")`, "The cart loses its token")
	b.await(`[...new URLSearchParams(location.search)].join(" ")`, `q,tok project,"/home/dev/src/store front"`)
	b.do(chromedp.Reload())
	b.await(`[ready(), $("[name=q]").value, $("[name=project]").selectedOptions[0].text, texts(".title")]`,
		"true,tok,store front (/home/dev/src),The cart loses its token")

	// The keys alone lead to a hit inside a folded tool result, and back.
	b.open("/")
	b.press("connection refu" + kb.Enter)
	b.await(`document.activeElement.textContent`, "Fix the token refresh race")
	b.press(kb.Enter)
	b.await(`[$(".current").id, seen("#m3 mark"), texts("#m3 mark")]`, "m3,true,connection|refused")
	b.value(`history.back()`)
	b.await(`[$("[name=q]").value, texts(".title")]`, "connection refu,Fix the token refresh race")

	b.open("/?q=middleware")
	b.click(".match")
	b.await(`[texts("h1"), $(".current").id]`, "List the callers of Renew,m2")
}

func TestBrowserReadsATranscript(t *testing.T) {
	h, _ := shop(t)
	c := h.Client()
	s := serve(t, c, web.Options{})
	b := browse(t, s)
	b.open("/sessions/race")
	b.await(`[texts("#m6 strong"), texts("#m6 .keyword"), texts("#m4 .removed"), texts("#m4 .added"), texts("#m4 .gist")]`,
		"renew at once,func,-return exchange(id),+return flight(id),auth/store.go")
	b.await(`[seen("#m4 .added"), seen("#m3"), $("#m2").matches(".failed")]`, "true,false,true")
	b.await(`texts("#outline a")`, "Fix the token refresh race|Does this picture match?")

	b.watchClipboard()
	b.click("#m6 .copy")
	b.await(`copied`, "func Renew() {}")
	b.value(`scrollTo(0, 0)`)
	b.press("jjo")
	b.await(`[$(".current").id, seen("#m3")]`, "m2,true")
	b.press("l")
	b.await(`copied`, s.URL()+"/sessions/claude:race?at=2#m2")
	b.press("n")
	b.await(`[$(".current").id, $("#m8 img").naturalWidth]`, "m7,1")
	b.press("r")
	plan, err := c.PlanResume(t.Context(), "race", skein.ResumeOptions{Preview: true})
	check(t, err)
	b.await(`copied`, plan.String())

	b.press("g")
	b.click(".menu summary")
	b.await(`[seen("[name=format]"),
		await fetch($(".popup").action + "?" + new URLSearchParams(new FormData($(".popup"), $("[name=format]"))))
			.then((r) => r.text()).then((md) => md.split("\n")[0])]`,
		"true,# Fix the token refresh race")
	b.press(kb.Escape + "s")
	b.await(`$("#star").ariaPressed`, true)
	b.press("#")
	b.value(`($("[name=name]").value = "Renewal", $("[name=tags]").value = "auth, bad!")`)
	b.press(kb.Enter)
	b.await(`texts("#labels [role=alert]").includes("cannot be a tag")`, true)
	b.expectRefusals(1, "400")
	b.value(`$("[name=tags]").value = "auth, Bug"`)
	b.press(kb.Enter)
	b.await(`[texts("h1"), texts("#heading .tag")]`, "Renewal,#auth|#bug")
	equal(t, "stored", testhome.Found(t, c, "is:starred tag:bug in:title renewal"), "race")

	b.click(".subagent")
	b.await(`texts("h1")`, "List the callers of Renew")
	b.click(".origin")
	b.await(`[ready(), texts("h1")]`, "true,Renewal")
	b.press("?")
	b.await(`[seen("#keys"), texts("#keys dd").includes("Next turn")]`, "true,true")
}

// longSession writes turns of a prompt, a call, its result and a reply. The result of the turn numbered hit holds "needle".
func longSession(h *testhome.Home, turns, hit int) {
	log := h.Session("long")
	for turn := 1; turn <= turns; turn++ {
		output := strings.Repeat(fmt.Sprintf("ok  example.org/shop/part%d  0.%03ds\n", turn, turn%1000), 12)
		if turn == hit {
			output += "needle"
		}
		answer := fmt.Sprintf("The **answer** to `%d`:\n\n```go\nreturn %[1]d, nil\n```", turn)
		log.Prompt(fmt.Sprint("Question ", turn)).Run("go test ./...", output).Reply(answer)
	}
}

func TestBrowserPagesThroughALongSession(t *testing.T) {
	h := testhome.New(t)
	longSession(h, 500, 300)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/?q=needle")
	b.click(".title")
	b.await(`[$(".current").id, seen("#m1199 mark"), all("[id^=m]").length < 400,
		all("#outline a").length, texts("#outline [aria-current]")]`, "m1199,true,true,500,Question 300")
	equal(t, "turns that their group cuts off", b.value(`all(".turns > *").flatMap((group) =>
		[...group.children].filter((turn) => top(turn) + 20 > group.getBoundingClientRect().bottom)).length`), 0)

	// Growing upwards leaves what is being read where it is.
	b.value(`(window.first = $("#messages article"), scrollTo(0, 0), window.place = first.getBoundingClientRect().top)`)
	b.await(`[$("#messages article") !== first, Math.abs(first.getBoundingClientRect().top - place) < 2]`, "true,true")
	b.await(`(scrollTo(0, 1e7), $("#later").hidden)`, true)
	const indexes = `all("#messages [id^=m]").map((message) => Number(message.id.slice(1)))`
	b.await(indexes+`.every((index, i, list) => index === 2000 - (list.length - 1 - i))`, true)
	b.await(`all("[data-result-of]").length <= 1`, true)

	b.value(`$("#outline [data-index='5']").click()`)
	b.await(`[$(".current").id, seen("#m5")]`, "m5,true")
	b.open("/dashboard")
	b.open("/sessions/long#m1502")
	b.await(`[ready(), $(".current").id, seen("#m1502")]`, "true,m1502,true")
	b.press("G")
	b.await(`seen("#m2000")`, true)
}

func TestBrowserFollowsChanges(t *testing.T) {
	h, race := shop(t)
	s := serve(t, h.Client(), web.Options{})
	b := browse(t, s)
	h.Session("new").Prompt("Brand new").Now = race.Now
	b.await(`texts(".title").includes("Brand new")`, true)

	b.open("/dashboard")
	b.await(`texts("#running .title")`, "")
	h.Write(".claude/sessions/1.json", fmt.Sprintf(`{"pid":%d,"sessionId":"race","status":"busy"}`, os.Getpid()))
	race.Prompt("Go on")
	b.await(`[texts("#running .title"), texts("#running .chip")]`, "Fix the token refresh race,working")

	b.click("#running .title")
	b.await(`[ready(), seen("#m10")]`, "true,true")
	b.value(`window.samePage = true`)
	race.Reply(strings.Repeat("More.\n\n", 60)).Prompt("And then?")
	b.await(`[seen("#m12"), all("#outline a").length, texts("#heading .about").includes("12 messages")]`, "true,4,true")

	// A result joins its call, and a reader who has scrolled up is left there.
	b.value(`scrollTo(0, 0)`)
	race.Raw(`{"type":"assistant","uuid":"c","parentUuid":"` + race.Last + `","message":{"id":"c","role":"assistant",` +
		`"content":[{"type":"tool_use","id":"slow","name":"Bash","input":{"command":"make"}}]}}` + "\n")
	b.await(`[texts("#m13 .gist"), seen("#news"), scrollY]`, "make,true,0")
	race.Raw(`{"type":"user","uuid":"r","parentUuid":"c","message":{"role":"user",` +
		`"content":[{"type":"tool_result","tool_use_id":"slow","content":"no rule","is_error":true}]}}` + "\n").Last = "r"
	b.await(`[texts("#m13.failed #m14"), samePage]`, "no rule,true")
	b.click("#news")
	b.await(`[seen("#m13"), $("#news").hidden]`, "true,true")

	// After a rewind the undone turn goes.
	race.Prompt("A dead end")
	b.await(`seen("#m15")`, true)
	race.Last = "r"
	race.Prompt("Another way")
	b.await(`[ready(), texts("#messages").includes("A dead end"), texts("#messages").includes("Another way")]`, "true,false,true")
	b.expectProblems("status of 409")

	s.stop()
	b.await(`seen("#offline")`, true)
	b.do(chromedp.Navigate("about:blank"))
	b.takeProblems()
}

func TestBrowserShowsHostileTextAsText(t *testing.T) {
	const attack = `"'></title></pre></textarea><script>window.hacked=1</script>` +
		`<img src=/hacked onerror="window.hacked=1"><mark id=hacked>fake</mark>{{.}}`
	h := testhome.New(t)
	s := serve(t, h.Client(), web.Options{})
	log := h.Session("evil")
	log.Cwd = "/src/" + attack
	log.Branch = attack
	log.Model = attack
	log.Prompt("victim "+attack).Title("victim "+attack).
		Tool(attack, map[string]any{attack: attack, "file_path": attack, "command": attack}, "victim \x1b[2J"+attack).
		Tool("Edit", map[string]any{"file_path": attack, "old_string": attack, "new_string": "victim " + attack}, attack).
		Reply("victim [run](javascript:window.hacked=1) ![p](/hacked) ![p](" + s.URL() + "/hacked) " +
			"[t](" + s.URL() + "/\"onfocus=\"window.hacked=1)\n\n" +
			"````md\n```\n" + attack + "\n```\n````\n\n```" + attack + "\ncode\n```\n\n" +
															"<iframe src=/hacked></iframe><style>*{display:none}</style>").
		Image("PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIG9ubG9hZD0id2luZG93LmhhY2tlZD0xIi8+") // an SVG with a script
	log.Subagent("sub").Prompt(attack)
	b := browse(t, s)
	harmless := func(selector string) {
		b.t.Helper()
		b.await(`texts(`+strconv.Quote(selector)+`).includes(`+strconv.Quote(attack)+`)`, true)
		b.await(`[window.hacked,
		all("#hacked, body script, body style, iframe, img[src*=hacked], [href^=javascript], [onerror], [onfocus], [style]").length]`, ",0")
	}
	harmless(".title")
	b.press("victim")
	b.await(`[...new Set(texts("mark").split("|"))]`, "victim")
	harmless(".title")
	b.open("/?q=" + strings.NewReplacer(" ", "+", `"`, "%22").Replace(attack))
	b.await(`[$("[name=q]").value, window.hacked, $("#hacked")]`, attack+",,")

	b.open("/sessions/evil?q=victim+script")
	b.press("e")
	for _, selector := range []string{"title", "h1", ".about", "#m1", "#m3", "#m4 .added", "#m6 pre", ".facts", ".popup a"} {
		harmless(selector)
	}
	b.await(`texts("#m6 pre").split("|")[0]`, "```\n"+attack+"\n```")
	b.value(`$("#m7").scrollIntoView()`)
	b.expectRefusals(1, "404")
	b.await(`texts("#m7 .body")`, "The picture could not be read from the agent's store.")
	log.Prompt(attack)
	harmless("#m8")
	b.await(`texts("#outline a").includes("<script>")`, true)
	b.open("/dashboard?by=model")
	harmless(".legend")
	b.click("#models tbody a")
	harmless("h1")
	log.Call("Bash", map[string]any{"command": attack}).Mark("waiting", "permission prompt")
	b.open("/live")
	harmless(".asking")

	// Should escaping ever fail, the policy still runs nothing.
	b.value(`document.body.insertAdjacentHTML("beforeend", '<svg><animate onbegin="window.hacked=1" attributeName="x" dur="1s"/></svg>')`)
	eventually(t, "the policy's report", func() bool { return strings.Contains(fmt.Sprint(b.takeProblems()), "Content Security Policy") })
	b.await(`window.hacked`, "undefined")
}

func TestBrowserSignsInThroughAPortForward(t *testing.T) {
	h, _ := shop(t)
	s := serve(t, h.Client(), web.Options{})
	b := launch(t, fmt.Sprint("http://localhost:", forward(t, s.Addr())))
	b.do(chromedp.Navigate(b.base + "/sessions/race?at=6"))
	b.await(`[texts("h1"), document.activeElement.name, getComputedStyle($("form")).display]`, "Sign in to skein,token,flex")
	b.press("wrong" + kb.Enter)
	b.await(`[seen("#problem"), document.activeElement.name]`, "true,token")
	b.expectRefusals(2, "401")
	b.press(s.Token() + kb.Enter)
	b.await(`[ready(), $(".current").id, document.cookie]`, "true,m6,")
	b.press("s")
	b.await(`$("#star").ariaPressed`, true)
}

func TestBrowserFitsAPhoneAndSwitchesColours(t *testing.T) {
	h, race := shop(t)
	wide := strings.Repeat("unbroken", 60)
	race.Cwd, race.Branch = "/"+wide, wide
	race.Title(wide).Prompt(wide).Run(wide, wide).Reply("| " + wide + " | b |\n|---|---|\n| 1 | 2 |\n\n```\n" + wide + "\n```")
	race.Call("Bash", map[string]any{"command": wide}).Mark("waiting", "permission prompt")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.do(chromedp.EmulateViewport(360, 700))
	for _, path := range []string{"/", "/?q=unbroken", "/sessions/race?at=11", "/live", "/dashboard", "/dashboard/sessions?project=/" + wide} {
		b.open(path)
		equal(t, path+" overflows by", b.value(`document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)
	}
	const background = `getComputedStyle(document.body).backgroundColor`
	before := b.value(background)
	b.press("t")
	after := b.value(background)
	b.open("/")
	equal(t, "changed, and remembered", []bool{before != after, b.value(background) == after}, "[true true]")
}

func TestBrowserSeesItsOwnTimeZone(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("noon")
	log.Now = time.Now().UTC().Truncate(24 * time.Hour).Add(-60 * time.Hour)
	there := log.Now.Format(time.DateOnly)
	here := log.Now.Add(14 * time.Hour)
	log.Prompt("at noon in Greenwich").Reply("yes")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Kiritimati"})
	check(t, err)
	b.do(chromedp.Navigate(b.base + "/sessions/noon"))
	b.await(`/`+here.Format("Jan 2")+`(, \d{4})?, 02:00/.test(document.body.innerText)`, true)
	b.open("/?q=date:" + here.Format(time.DateOnly))
	b.await(`document.body.innerText.includes("at noon in Greenwich")`, true)
	b.open("/dashboard?span=all")
	linked := fmt.Sprintf(`[%q, %q].map((day) => $("a[data-day='" + day + "']") !== null)`, here.Format(time.DateOnly), there)
	b.await(linked, "true,false")
}

package web_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/skein-cli/skein/internal/dev/chromium"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

func axeSource(t *testing.T) string {
	source, err := os.ReadFile("node_modules/axe-core/axe.min.js")
	if err != nil && os.Getenv(chromium.Required) == "" {
		t.Skip("axe is not installed; run .ci/web")
	}
	if err != nil {
		t.Fatal(chromium.Required + " is set, but axe is not installed; run .ci/web")
	}
	return string(source)
}

// violations lists what axe finds wrong with the page, by its default rules.
const violations = `axe.run({resultTypes: ["violations"]}).then(({violations}) => violations.flatMap(({id, nodes}) =>
	nodes.slice(0, 3).map((node) => id + " at " + node.target + ": " + node.failureSummary)).join("\n"))`

// everyKind adds to a session what shop's lacks.
func everyKind(log *testhome.Log) {
	fork := log.Last
	log.Prompt("A dead end").Run("ls", "a").Reply("Quite.").Last = fork
	wide := strings.Repeat("wide", 90)
	log.Prompt(strings.Repeat("A long prompt, see https://example.org.\n", 50))
	parallelCalls(log, "run", 4)
	log.Tool("Plan", map[string]any{"steps": strings.Repeat("one\n", 60)}, strings.Repeat("planned\n", 3000)).
		Reply("# A heading\n\n- [x] done\n- [ ] not yet\n\n| a | b |\n|---|---|\n| " + wide + " | 2 |\n\n" +
			"```go\nreturn \"" + wide + "\" // 1\n```")
}

func TestBrowserPagesPassAxe(t *testing.T) {
	axe := axeSource(t)
	h, race := shop(t)
	race.Now = time.Now().Add(-time.Hour)
	everyKind(race)
	race.Mark("busy", "")
	h.Session("done").Prompt("Tidy up").Reply("Done.").Mark("idle", "")
	h.Session("asking").Prompt("Deploy").Call("Bash", map[string]any{"command": "deploy"}).Mark("waiting", "permission prompt")
	s := serve(t, h.Client(), web.Options{})
	b := launch(t, s.URL())
	examine := func(what string) {
		t.Helper()
		if b.value(`typeof axe`) == "undefined" {
			_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](axe+";true"))
			check(t, err)
		}
		for _, theme := range []string{"light", "dark"} {
			b.value(`document.documentElement.dataset.theme = "` + theme + `"`)
			b.await(`(await frames(), document.getAnimations().length)`, 0) // what is fading in has little contrast
			if found := b.value(violations); found != "" {
				t.Errorf("%s, %s:\n%s", what, theme, found)
			}
		}
	}
	b.do(chromedp.Navigate(s.URL()))
	examine("signing in")
	b.expectRefusals(1, "401")
	b.open(strings.TrimPrefix(s.LoginURL(), s.URL()))
	for _, path := range []string{"/", "/?q=token+zebra", "/?q=token&is=starred", "/live", "/dashboard", "/dashboard/sessions", "/nowhere"} {
		b.open(path)
		examine(path)
	}
	b.expectRefusals(1, "404")
	b.open("/sessions/race?branches=1&q=token")
	b.press("e")
	b.await(`all("#outline a").length > 0`, true)
	examine("a transcript")
	b.click("#facts summary")
	examine("its details")
	b.press(kb.Escape + "#")
	examine("name and tags")
	b.press(kb.Escape + "?")
	examine("the help")
}

func TestBrowserReadsATranscriptByKeysAlone(t *testing.T) {
	h, race := shop(t)
	everyKind(race)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	const unfolded = `$("#m14 .body").scrollHeight === $("#m14 .body").clientHeight`
	b.open("/sessions/race?at=9")
	b.await(`all("#outline a").length`, 3)
	b.press("n")
	b.await(`[$(".current").id, `+unfolded+`]`, "m14,false")
	b.press("o")
	b.await(unfolded, true)

	// Wherever Tab stops, it can be seen.
	b.open("/sessions/race")
	b.watchClipboard()
	b.value(`$("#m1").focus()`)
	const shows = `(await frames(), document.activeElement.checkVisibility({opacityProperty: true}) &&
		getComputedStyle(document.activeElement).outlineStyle !== "none" && seen(":focus") ?
		"" : document.activeElement.outerHTML + " in " + document.activeElement.closest("[id]").id)`
	stops := map[string]bool{}
	for b.press(kb.Tab); b.value(`$("#messages :focus") !== null`) == "true"; b.press(kb.Tab) {
		b.await(shows, "")
		stops[b.value(`document.activeElement.className || document.activeElement.parentElement.classList[0]`)] = true
		if b.value(`$("#m6 .copy:focus") !== null`) == "true" {
			b.press(kb.Enter)
		}
	}
	equal(t, "stops", []bool{stops["message"], stops["unfold"], stops["copy"], stops["raw"], stops["index"]}, "[true true true true true]")
	b.await(`copied`, "func Renew() {}")
}

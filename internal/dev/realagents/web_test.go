//go:build unix

package realagents

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/skein-cli/skein/internal/dev/chromium"
	"github.com/skein-cli/skein/internal/dev/mockmodel"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// serving runs skein serve, and returns its login link.
func (m *machine) serving() string {
	cmd := m.command("skein", "serve", "--addr", "127.0.0.1:0")
	out, err := cmd.StdoutPipe()
	testhome.Check(m, err)
	cmd.Stderr = cmd.Stdout
	testhome.Check(m, cmd.Start())
	m.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	for words := bufio.NewScanner(out); words.Scan(); {
		if _, link, found := strings.Cut(words.Text(), "Web UI"); found {
			return strings.TrimSpace(link)
		}
	}
	m.Fatal("skein serve printed no link")
	return ""
}

// page is a browser's tab beside an agent's pane.
type page struct {
	pane *pane
	ctx  context.Context
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.pane.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	testhome.Check(p.pane, chromedp.Do(ctx, steps...))
}

// holds waits until a script's expression is true.
func (p page) holds(expression string) {
	p.pane.Helper()
	p.pane.until(expression, func() bool {
		ctx, cancel := context.WithTimeout(p.ctx, patience)
		defer cancel()
		isTrue, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](expression)) // a page that is loading has no answer yet
		return isTrue
	})
}

// shows waits until the last element of a kind has a text.
func (p page) shows(selector, text string) {
	p.pane.Helper()
	p.holds(fmt.Sprintf(`[...document.querySelectorAll(%q)].at(-1).textContent.includes(%q)`, selector, text))
}

func TestTheWebPageFollowsAnAgent(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		// The suite's sandbox has no room for the browser's own.
		tab := chromium.Start(t, chromedp.NoSandbox)
		m := newMachine(t, a)
		_, release := m.acting()
		m.startTmux()
		agent := m.window(asksFirst[a.name]...)
		p := page{agent, tab}
		const ready = `"ready" in document.body.dataset`
		p.do(chromedp.Navigate(m.serving() + "&next=/live"))
		p.holds(ready)
		p.shows(".empty", "No session is running")

		agent.submit("Think " + mockmodel.CueSlow + " about __cart__.py.")
		p.shows("#census", "1 working")
		p.do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".title").click()`))
		p.holds(ready + ` && document.body.dataset.page === "transcript" && (window.samePage = true)`)
		p.shows("article.user", "about __cart__.py.")
		release()
		p.shows("article.assistant", "Done.")
		p.shows("#heading .live", "done")

		agent.submit("Do something " + mockmodel.CueApproval + " now.")
		p.shows("article.user", "Do something")
		p.shows(".tool-call .gist", mockmodel.RiskyCommand)
		p.shows("#heading .live", "approval")
		p.shows("#outline a", "Do something")
		p.holds(`window.samePage && document.querySelectorAll("article.user").length === 2`)

		p.do(chromedp.KeyEvent("b"))
		p.shows(".asking", mockmodel.RiskyCommand)
		p.shows(".attach", "tmux work:")
		p.holds(ready + ` && Boolean(navigator.clipboard.writeText = async (text) => { window.copied = text })`)
		p.do(chromedp.KeyEvent("ja"))
		p.holds(fmt.Sprintf(`window.copied === %q`, "skein attach "+m.skein("status").Sessions[0].ID))
		if a.name == "codex" { // the other tells its limits only to a status line
			p.shows(".gauge", fmt.Sprintf("5h %d%%", mockmodel.UsedPercent))
		}
		agent.press("Escape")
		p.shows("#census", "1 done")
	}, "claude", "codex")
}

package web_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/skein-cli/skein/internal/dev/chromium"
)

// browser is a headless Chromium that has followed a site's login link.
type browser struct {
	t    testing.TB
	ctx  context.Context
	base string

	mutex sync.Mutex
	// problems are the console's errors, and requests to anywhere but the site.
	problems []string
	expected []string
}

func browse(t testing.TB, s *site) *browser {
	b := launch(t, s.URL())
	b.open(strings.TrimPrefix(s.LoginURL(), s.URL()))
	return b
}

func launch(t testing.TB, base string) *browser {
	b := &browser{t: t, base: base}
	t.Cleanup(func() { equal(t, "the browser's problems", b.takeProblems(), "[]") })
	ctx := chromium.Start(t)
	b.ctx = ctx
	console := chromedp.Console(ctx)
	requests := chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range console {
			if err == nil && (message.Type == "error" || message.Exception != nil) {
				b.note(message.Text)
			}
		}
	}()
	go func() {
		for e, err := range requests {
			if err == nil && !strings.HasPrefix(e.Request.URL, base+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
				b.note("requested " + e.Request.URL)
			}
		}
	}()
	return b
}

func (b *browser) note(problem string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.problems = append(b.problems, problem)
}

func (b *browser) takeProblems() (problems []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	problems, b.problems = b.problems, nil
	return slices.DeleteFunc(problems, func(problem string) bool {
		return slices.ContainsFunc(b.expected, func(text string) bool { return strings.Contains(problem, text) })
	})
}

// expectRefusals accepts the console's report of this many failed requests.
func (b *browser) expectRefusals(count int, status string) {
	b.t.Helper()
	var problems []string
	eventually(b.t, "the console", func() bool {
		problems = append(problems, b.takeProblems()...)
		return len(problems) >= count
	})
	for _, problem := range problems {
		if !strings.Contains(problem, "status of "+status) {
			b.note(problem)
		}
	}
}

// expectProblems accepts, to the end of the test, any number of those that hold one of these texts.
func (b *browser) expectProblems(texts ...string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.expected = append(b.expected, texts...)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
	b.await(`ready()`, true)
}

func (b *browser) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

func (b *browser) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// wheel turns the mouse's wheel over the middle of the page.
func (b *browser) wheel(pixels float64) {
	b.t.Helper()
	// The library's own parameters leave out a deltaX of 0, which the browser demands.
	turn := cdp.Command[map[string]any, cdp.Empty]{Method: input.CommandDispatchMouseEvent}
	_, err := chromedp.Call(b.ctx, turn, map[string]any{"type": "mouseWheel", "x": 500, "y": 400, "deltaX": 0, "deltaY": pixels})
	check(b.t, err)
}

// leave runs an expression that loads another page, and waits for that page.
func (b *browser) leave(expression string) {
	b.t.Helper()
	b.value(`(delete document.body.dataset.ready, ` + expression + `)`)
	b.await(`ready()`, true)
}

// helpers are what the tests' expressions can call.
const helpers = `
	const $ = (selector) => document.querySelector(selector), all = (selector) => [...document.querySelectorAll(selector)];
	const texts = (selector) => all(selector).map((element) => element.textContent.trim()).join("|");
	const ready = () => "ready" in document.body.dataset;
	const top = (element) => Math.round(element.getBoundingClientRect().top);
	// A page scrolls by whole pixels, and its rows have fractions.
	const isAt = (element, was) => Math.abs(top(element) - was) <= 1 || top(element) + " instead of " + was;
	const frames = async () => { await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame); };
	const seen = (selector) => {
		const element = $(selector), box = element.getBoundingClientRect();
		const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + Math.min(box.height / 2, 20));
		return element.checkVisibility() && element.contains(onTop);
	};`

func (b *browser) value(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	script := "(async () => {" + helpers + "return String(await (" + expression + "))})()"
	got, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil {
		return err.Error()
	}
	return got
}

// await waits until an expression has a value.
func (b *browser) await(expression string, want any) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	for got := b.value(expression); got != fmt.Sprint(want); got = b.value(expression) {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s\n got %.500s\nwant %v\n  at %s", expression, got, want, b.value("location"))
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// watchClipboard makes what the page copies readable as the expression "copied".
func (b *browser) watchClipboard() {
	b.value(`navigator.clipboard.writeText = async (text) => { window.copied = text }`)
}

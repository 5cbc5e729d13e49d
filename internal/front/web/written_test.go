package web_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

const typedPrompt = "Open __init__.py: 2*3*4 in C:\\Users\\me\\.config, see https://example.org/a_b_c.\n" +
	"# not a heading\n\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    x = y[0]"

func TestBrowserShowsWhatWasWritten(t *testing.T) {
	h := testhome.New(t)
	const reply = "See http://localhost:3000/x.\n\n| n | words |\n|---|---|\n| 1200 | "
	h.Session("s").Prompt(typedPrompt).Reply(reply + strings.Repeat("some words ", 40) + strings.Repeat("x", 200) + " |")
	s := serve(t, h.Client(), web.Options{})
	b := browse(t, s)
	b.do(chromedp.EmulateViewport(390, 700))
	looksRight := func() {
		t.Helper()
		b.await(`$("#m1 .body").innerText.trim()`, typedPrompt)
		b.await(`all(".body a").map((link) => link.href)`, "https://example.org/a_b_c,http://localhost:3000/x")
		const lines = `((range) => (range.selectNodeContents($("td")), range.getClientRects().length))(new Range())`
		b.await(`[`+lines+`, $("table").scrollWidth > $("table").clientWidth, document.documentElement.scrollWidth]`, "1,true,390")
	}
	b.open("/sessions/s")
	looksRight()
	b.press("jjv")
	b.await(`document.contentType + " " + document.body.textContent.startsWith(`+strconv.Quote(reply)+`)`, "text/plain true")

	file := filepath.Join(t.TempDir(), "export.html")
	check(t, os.WriteFile(file, []byte(s.call("GET /api/v1/sessions/s/export?format=html").body), 0o600))
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(file)))
	looksRight()
	b.expectProblems("requested file://", "status of 404") // the export itself, and the icon of a text
}

func TestBrowserCopiesWholeBlocksAndSignedDiffs(t *testing.T) {
	h := testhome.New(t)
	output := strings.Repeat("a line of output\n", 5000) + "the end"
	const patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n"
	h.Session("s").Prompt("go").Run("cat log", output).
		Tool("Edit", map[string]any{"file_path": "/home/dev/src/shop/a.go", "old_string": "same\nold", "new_string": "same\nnew"}, "done").
		Reply("```sh\nfirst\n```\n\n```diff\n" + patch + "```")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/sessions/s?at=3")
	b.watchClipboard()
	b.click("#m3 .copy")
	b.await(`[copied.length, copied.endsWith("the end")]`, strconv.Itoa(len(output))+",true")
	b.click("#m4 .copy")
	b.await(`copied`, " same\n-old\n+new\n")
	b.await(`(getSelection().selectAllChildren($("#m4 .diff")), getSelection().toString().trimEnd())`, " same\n-old\n+new")

	b.open("/sessions/s?at=6")
	b.watchClipboard()
	b.press("c")
	b.await(`copied`, "first")
	b.press("c")
	b.await(`copied`, patch)

	// On plain HTTP, a page has no navigator.clipboard.
	b.value(`(delete Navigator.prototype.clipboard, window.copied = "",
		addEventListener("copy", (event) => { window.copied = event.clipboardData.getData("text/plain") }))`)
	b.click("#m6 .corner:has(+ .diff) .copy")
	b.await(`copied`, patch)
}

func TestBrowserLeadsFromAChangedFileToItsSessions(t *testing.T) {
	h, _ := shop(t)
	h.Session("earlier").Prompt("An earlier change").Edit("/home/dev/src/shop/auth/store.go")
	h.Session("beside").Prompt("Another file").Edit("/home/dev/src/shop/cart/store.go")
	other := h.Session("other")
	other.Cwd = "/home/dev/src/blog"
	other.Prompt("Another project").Edit("/home/dev/src/blog/auth/store.go")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/sessions/race")
	b.leave(`$("#m4 .touched").click()`)
	b.await(`texts(".title").split("|").sort()`, "An earlier change,Fix the token refresh race")
}

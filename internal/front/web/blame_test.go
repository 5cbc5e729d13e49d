package web_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

// taxedFile has two sessions write a line each of a file that then has more by hand.
func taxedFile(h *testhome.Home, more string) (file string) {
	shop := h.Repository("src/shop")
	const load, tax, mail = "cart := loadCart(customer)\n", "cart.AddTax(rateOfRegion(region))\n", "mail(customer, \"<b>Thanks</b>\")\n"
	shop.Write("pay.go", load)
	shop.Commit("Take payments")
	for _, edit := range [][4]string{{"tax", "Charge <i>tax</i>", load, tax}, {"mail", "Thank the customer", tax, mail}} {
		l := h.Session(edit[0])
		l.Cwd = shop.Dir
		input := map[string]any{"file_path": shop.Dir + "/pay.go", "old_string": edit[2], "new_string": edit[2] + edit[3]}
		l.Prompt(edit[1]).Tool("Edit", input, "done").Edit(shop.Dir + "/gone.go").Reply("Done")
	}
	return shop.Write("pay.go", load+tax+mail+more)
}

func TestBrowserGoesFromAnEditToTheSessionsOfItsFile(t *testing.T) {
	h := testhome.New(t)
	taxedFile(h, "\nreturn nil // "+strings.Repeat("wide ", 90)+"\n")
	b := browse(t, serve(t, h.Client(), web.Options{Home: h.Dir}))
	b.open("/sessions/mail")
	b.await(`texts(".blame")`, "Blame pay.go")
	b.click(".blame")
	b.await(`[texts("h1"), texts(".author")]`,
		"~/src/shop/pay.go,Claude Code · 2026-03-02 Charge <i>tax</i>|Claude Code · 2026-03-02 Thank the customer")
	b.await(`[all("#blame :is(b, i)").length, texts(".lines .string")]`, `0,"<b>Thanks</b>"`)
	b.await(`all(".lines code").map((code) => code.textContent.split("\n").length - 1)`, "1,1,1,2")
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](axeSource(t)+";true"))
	check(t, err)
	equal(t, "what axe finds", b.value(violations), "")
	b.click(".author")
	b.await(`[texts("h1"), $(".current").id]`, "Charge <i>tax</i>,m2")
}

func TestBlameOfALongFileHasPages(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	page := "GET /blame?file=" + url.QueryEscape(taxedFile(h, strings.Repeat("more\n", 2997)+"theLastLine\n"))
	s := serve(t, h.Client(), web.Options{})
	has(t, s.call(page), "first=3001", "Later lines", "sessions wrote: 2 of 3,000.", `href="#L2"`, `id="L2"`)
	has(t, s.call(page+"&first=3001"), "theLastLine", "sessions wrote: 0 of 1.", "!Go to the first")
	equal(t, "a file of no project", s.call("GET /blame?file="+url.QueryEscape(h.Write("private.txt", "mine\n"))).status, 400)
}

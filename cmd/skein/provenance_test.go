//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

// taxedShop returns a home folder in which a session wrote lines 2 and 3 of shop/pay.go.
func taxedShop(t *testing.T) (h *testhome.Home, file string) {
	h = testhome.New(t)
	h.Vars = []string{"TZ=UTC"}
	shop := h.Repository("shop")
	const load, tax = "cart := loadCart(customer)\n", "rate := rateOfRegion(region)\ncart.AddTax(rate) // \x1b[2J<b>\n"
	file = shop.Write("pay.go", load)
	shop.Commit("Take payments")
	l := h.Session("taxes")
	l.Cwd = shop.Dir
	l.Prompt("Charge tax\x1b[2J").Reply("Rates differ by region.").
		Tool("Edit", map[string]any{"file_path": file, "old_string": load, "new_string": load + tax}, "done").Reply("Tax is charged.")
	shop.Write("pay.go", load+tax+"sendReceipt(customer)\n")
	return h, file
}

func wantParts(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) || strings.Contains(text, "\x1b") {
			t.Errorf("%s: want %q and no escape in:\n%s", what, part, text)
		}
	}
}

func TestBlameAndLogAsText(t *testing.T) {
	t.Parallel()
	h, _ := taxedShop(t)
	for line, parts := range map[string][]string{
		"blame shop/pay.go":    {"    1  cart :=", "\ntaxes claude 2026-03-02 ", " 2  rate :=", "\n│ Charge tax", "    4  sendReceipt"},
		"blame shop/pay.go:3-": {"taxes claude 2026-03-02 ", " 3  cart.AddTax"},
		"blame shop/pay.go:2": {
			"Prompt\n  Charge tax", "Before the edit\n  Rates differ", "After the edit\n  Tax is",
			"skein read taxes --after 2", "skein resume taxes",
		},
		"blame shop/pay.go:4":    {"No session is known"},
		"blame shop/pay.go:5":    {"there is no line 5: shop/pay.go has 4 lines", "exit status 2"},
		"blame shop/pay.go:0":    {"there is no line 0", "exit status 2"},
		"blame shop/gone.go:1":   {"shop/gone.go: there is no such file", "exit status 2"},
		"log --since 2026-03-02": {"## shop", "- Charge tax", "- `pay.go`", "**Total:**"},
		"log":                    {"Nothing was recorded."},
	} {
		out, err := process(h, strings.Fields(line)...).CombinedOutput()
		wantParts(t, line, fmt.Sprint(string(out), err), parts...)
	}
}

func TestBlameAndLogAreAlikeOverHTTP(t *testing.T) {
	t.Parallel()
	h, file := taxedShop(t)
	result := func(text string) string {
		var document struct{ Result json.RawMessage }
		testhome.Check(t, json.Unmarshal([]byte(text), &document))
		var value any
		testhome.Check(t, json.Unmarshal(document.Result, &value))
		return fmt.Sprint(value)
	}
	for route, args := range map[string][]string{
		"/blame?first=3&file=" + url.QueryEscape(file): {"blame", file + ":3-"},
		"/log?since=2026-03":                           {"log", "--since", "2026-03"},
	} {
		out, err := process(h, append(args, "--json")...).Output()
		testhome.Check(t, err)
		wantParts(t, route, string(out), `"session_id":"claude:taxes"`, `"message_index":3`)
		testhome.Equal(t, route, result(webPage(t, h, "/api/v1"+route)), result(string(out)))
	}
	byHand := webPage(t, h, "/api/v1/blame?file=shop/pay.go&first=4")
	wantParts(t, "a line by hand", byHand, `"session_id":null,"message_index":null,"prompt":null`)
	h.Write("private.txt", "not for others\n")
	wantParts(t, "a file of no project", webPage(t, h, "/api/v1/blame?file=private.txt"), "INVALID_ARGUMENT")
}

func TestBlameAndLogAsTools(t *testing.T) {
	t.Parallel()
	h, file := taxedShop(t)
	transport := &sdk.CommandTransport{Command: process(h, "mcp")}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	testhome.Check(t, err)
	defer client.Close()
	call := func(tool string, in map[string]any, parts ...string) {
		result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: in})
		testhome.Check(t, err)
		wantParts(t, tool, result.Content[0].(*sdk.TextContent).Text, parts...)
	}
	call("blame_lines", map[string]any{"path": file}, "Line 1: no session\nLines 2-3: claude:taxes #3, 2026-03-02 12:00\n> Charge tax")
	call("blame_lines", map[string]any{"path": file, "first": 2, "last": 2}, "> Rates differ by region.", "> Tax is charged.")
	call("blame_lines", map[string]any{"path": h.Write("private.txt", "not for others\n")}, "Failed: INVALID_ARGUMENT")
	call("work_log", map[string]any{"since": "2026-03"}, "> ## shop", "> - `pay.go`")
}

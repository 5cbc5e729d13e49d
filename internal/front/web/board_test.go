//go:build unix

package web_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
	"github.com/skein-cli/skein/session"
)

func TestBrowserShowsWhoNeedsSomeone(t *testing.T) {
	h := testhome.New(t)
	h.Session("closed").Prompt("Long ago")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.value(`document.activeElement.blur()`)
	b.press("b")
	b.await(`[ready(), texts("h1"), texts(".empty h2"), $("#limits")]`, "true,Live,No session is running,")

	start := func(id string, age time.Duration) *testhome.Log {
		log := h.Session(id)
		log.Cwd = "/home/dev/src/shop"
		log.Now = time.Now().Add(-age)
		return log.Prompt(id).Billed("ok", session.Usage{Output: 100_000})
	}
	start("finished", 20*time.Minute).Mark("idle", "")
	deploy := start("deploy", 10*time.Minute).Mark("busy", "")
	const board = `[texts("#census"), texts(".title"), texts(".chip.live")]`
	b.await(board, "1 done · 1 working,finished|deploy,done|working")
	b.await(`[texts("#limits h2"), texts(".gauge"), texts("#limits").includes("block ~$3.00")]`, "Claude Code,,true")

	// The selection stays with its session, which a change of the marker alone takes to the top.
	b.press("jj")
	deploy.Call("Bash", map[string]any{"command": "deploy <b>now</b>"})
	b.await(`texts(".about").includes("3 messages")`, true)
	deploy.Mark("waiting", "permission prompt")
	b.await(board, "1 approval · 1 done,deploy|finished,approval|done")
	b.await(`[texts(".asking"), /^for \d+m$/.test($(".row time").textContent), document.activeElement.textContent]`,
		"$ deploy <b>now</b>,true,deploy")
	b.press(kb.Enter)
	b.await(`[ready(), texts("h1"), texts("#heading .chip")]`, "true,deploy,approval")
	deploy.Mark("busy", "")
	b.await(`texts("#heading .chip")`, "working")

	b.leave(`history.back()`)
	check(t, os.Remove(h.Dir+"/.claude/sessions/deploy.json"))
	b.await(board, "1 done,finished,done")
}

func TestBoardShowsTheLimitsThatAnAgentTold(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	s := serve(t, c, web.Options{})
	const input = `{"session_id":"s","rate_limits":{"five_hour":{"used_percentage":104,"resets_at":%d},` +
		`"seven_day":{"used_percentage":12,"resets_at":%d}}}`
	_, err := c.StatusLine(t.Context(), fmt.Appendf(nil, input, time.Now().Add(time.Hour).Unix(), time.Now().Add(60*time.Hour).Unix()))
	check(t, err)
	has(t, s.call("GET /live"), `"gauge bad">5h 104%, resets in`, `width="100.0%"`, `"gauge">7d 12%, resets in 2d`, `width="12.0%"`)
	equal(t, "its earlier address", s.call("GET /running").header.Get("Location"), "/live")
}

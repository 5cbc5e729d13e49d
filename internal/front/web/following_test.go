package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

// atOnce appends to a session in one write what write appends to a log.
func atOnce(t *testing.T, log *testhome.Log, write func(*testhome.Log)) {
	path := log.Path
	log.Path = t.TempDir() + "/batch"
	write(log)
	batch, err := os.ReadFile(log.Path)
	check(t, err)
	log.Path = path
	log.Raw(string(batch))
}

func TestBrowserFollowsThroughABurst(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("s").Prompt("Start").Reply("Yes.")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	burst := func(log *testhome.Log) {
		for range 200 {
			log.Prompt("More").Reply("Yes.")
		}
	}
	b.open("/sessions/s")
	atOnce(t, log, burst)
	b.await(`seen("#m402")`, true)
	log.Prompt("And after it")
	b.await(`[seen("#m403"), all("#outline a").length]`, "true,202")

	// Someone who is reading further up stays there, and is told.
	b.value(`(scrollBy(0, -2000), window.anchor = all("article").find((message) => top(message) > 100), window.was = top(anchor))`)
	atOnce(t, log, burst)
	b.await(`[seen("#news"), texts("#heading .about").includes("803 messages"), isAt(anchor, was)]`, "true,true,true")
	b.click("#news")
	b.await(`[seen("#m803"), $("#news").hidden]`, "true,true")
	log.Reply("The last.")
	b.await(`seen("#m804")`, true)
}

func TestBrowserLinksASubagentAsItStarts(t *testing.T) {
	h, race := shop(t)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/sessions/race")
	b.click("#subagents summary")
	// The session itself does not grow while it waits.
	second := race.Subagent("second")
	second.Now = race.Now.Add(time.Minute)
	second.Prompt("Check the tests")
	b.await(`[texts(".subagent .name"), texts("#subagents[open] a").includes("Check the tests")]`,
		"List the callers of Renew|Check the tests,true")
	second.Reply("They pass.")
	b.await(`texts(".subagent .faint")`, "2 messages →|2 messages →")
}

func TestBrowserLinksASubagentBetweenAnyTwoMessages(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("s")
	for i := 1; i <= 320; i++ {
		log.Prompt("Go on")
		// These lie where parts end: from the start, from the end, and before a linked message.
		if i == 19 || i == 20 || i == 149 || i == 150 || i == 169 || i == 170 || i == 300 {
			helper := log.Subagent(fmt.Sprint("after", i))
			helper.Now = log.Now.Add(-time.Second / 2)
			helper.Prompt(fmt.Sprint("m", i))
		}
	}
	b := browse(t, serve(t, h.Client(), web.Options{}))
	for _, at := range []string{"start", "end", "200"} {
		b.open("/sessions/s?at=" + at)
		b.await(`(scrollTo(0, 0), $("#earlier").hidden)`, true)
		b.await(`(scrollTo(0, 1e7), $("#later").hidden)`, true)
		const before = `all("article, .subagent").flatMap((item, i, list) => item.matches(".subagent") ? [list[i - 1].id] : []).join("|")`
		const want = "m19|m20|m149|m150|m169|m170|m300"
		equal(t, "from "+at, b.value(`[texts(".subagent .name"), `+before+`]`), want+","+want)
	}
}

func TestBrowserStaysInPlaceThroughARewind(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("s")
	for range 30 {
		log.Prompt("Go on").Run("ls", "a").Reply(strings.Repeat("Yes.\n\n", 3))
	}
	fork := log.Last
	log.Prompt("A dead end")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/sessions/s")
	b.await(`texts("#outline a").endsWith("A dead end")`, true)
	b.value(`($("#m62").open = true, $("#m61").scrollIntoView(), scrollBy(0, 21), window.was = top($("#m64")))`)
	log.Last = fork
	log.Prompt("Another way")
	b.await(`[$("#m121"), $("#m122") !== null, texts("#outline a").endsWith("Go on|Another way"), isAt($("#m64"), was)]`,
		",true,true,true")
	b.expectProblems("status of 409")
}

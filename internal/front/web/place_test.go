package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/front/web"
)

// manySessions writes "Task 1" and on, each older than the one before.
func manySessions(h *testhome.Home, count int) (logs []*testhome.Log) {
	for i := 1; i <= count; i++ {
		log := h.Session(fmt.Sprint("s", i))
		log.Now = log.Now.Add(-time.Duration(i) * time.Minute)
		logs = append(logs, log.Prompt(fmt.Sprint("Task ", i)).Reply("Done."))
	}
	return logs
}

// scrollToRow loads a list as far as a row, and puts that in the middle of the screen.
func (b *browser) scrollToRow(id string) (selector string) {
	b.t.Helper()
	selector = `"[data-id='claude:` + id + `']"`
	b.await(`$(`+selector+`) !== null || (scrollTo(0, 1e7), false)`, true)
	b.value(`$(` + selector + `).scrollIntoView({block: "center"})`)
	return selector
}

func TestBrowserReturnsToTheSameRows(t *testing.T) {
	h := testhome.New(t)
	logs := manySessions(h, 120)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	for _, path := range []string{"/", "/?q=task&sort=recent&match=all", "/dashboard/sessions"} {
		for _, n := range []int{16, 71} {
			b.open("/dashboard")
			b.open(path)
			row := b.scrollToRow(fmt.Sprint("s", n))
			place := `[isAt($(` + row + `), ` + b.value(`top($(`+row+`))`) + `), document.activeElement.textContent]`
			want := fmt.Sprint("true,Task ", n)
			b.leave(`$(` + row + ` + " .title").click()`)
			b.await(`texts("h1")`, fmt.Sprint("Task ", n))
			b.leave(`history.back()`)
			b.await(place, want)
			b.leave(`location.reload()`)
			b.await(place, want)
		}
	}

	// Sessions come meanwhile, and the one that was opened goes on, which takes it to the top.
	b.open("/")
	row := b.scrollToRow("s71")
	want := b.value(`top($("[data-id='claude:s68']"))`)
	b.leave(`$(` + row + ` + " .title").click()`)
	for i := range 40 {
		h.Session(fmt.Sprint("new", i)).Prompt("New")
	}
	logs[70].Now = time.Now()
	logs[70].Prompt("Go on")
	b.await(`seen("#m3")`, true)
	b.leave(`history.back()`)
	b.await(`[texts(".tally"), isAt($("[data-id='claude:s68']"), `+want+`)]`, "160 sessions,true")
}

func TestBrowserHoldsALongListStillAsSessionsCome(t *testing.T) {
	h := testhome.New(t)
	manySessions(h, 260)
	b := browse(t, serve(t, h.Client(), web.Options{}))
	row := b.scrollToRow("s230")
	b.value(`(window.link = $(` + row + ` + " .title"), link.focus())`)
	want := b.value(`top($(` + row + `))`)
	for i := range 30 {
		log := h.Session(fmt.Sprint("new", i))
		log.Cwd = "/src/fresh"
		log.Now = time.Now()
		log.Prompt("New")
	}
	b.await(`[texts(".tally"), texts(".title").split("|")[29], texts("[name=project] option").includes("fresh")]`, "290 sessions,New,true")
	equal(t, "the row and the focus", b.value(`[isAt($(`+row+`), `+want+`), document.activeElement === link]`), "true,true")
	b.press("j")
	b.await(`document.activeElement.textContent`, "Task 231")
}

// parallelCalls appends calls that are all made before any is answered.
func parallelCalls(log *testhome.Log, name string, count int) {
	write := func(role, id, content string) {
		const record = `{"type":%q,"uuid":%q,"parentUuid":%q,"timestamp":%q,"message":{"id":%[2]q,"role":%[1]q,"content":[%[5]s]}}` + "\n"
		log.Now = log.Now.Add(time.Second)
		log.Raw(fmt.Sprintf(record, role, id, log.Last, log.Now.Format(time.RFC3339), content))
		log.Last = id
	}
	for i := range count {
		id := fmt.Sprint(name, "-", i)
		write("assistant", "call-"+id, `{"type":"tool_use","id":"`+id+`","name":"Bash","input":{"command":"make"}}`)
	}
	for i := range count {
		id := fmt.Sprint(name, "-", i)
		write("user", "result-"+id, `{"type":"tool_result","tool_use_id":"`+id+`","content":"made"}`)
	}
}

func TestBrowserWheelsUpWithoutAJump(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("long")
	for turn := range 100 {
		log.Prompt(fmt.Sprint("Question ", turn)).Run("ls", "a")
		parallelCalls(log, fmt.Sprint(turn), 1+turn%3)
		if turn == 60 {
			parallelCalls(log, "many", 90) // more results than a part would leave to the next
		}
		log.Reply("The answer.")
	}
	b := browse(t, serve(t, h.Client(), web.Options{}))
	b.open("/sessions/long?at=end")
	const step = 700
	for b.value(`$("#earlier").hidden && scrollY < 700`) != "true" {
		// The page is taken to its very top whenever that is near, as a fast wheel does, where browsers hold nothing still.
		b.await(`(await frames(), $("#earlier").hidden || scrollY > 700 || (scrollTo(0, 0), false))`, true)
		b.value(`(window.anchor = all("#messages article").find((message) => top(message) > 0), window.was = top(anchor))`)
		room := b.value(`Math.min(scrollY, 700)`)
		b.wheel(-step)
		b.await(`Math.abs(top(anchor) - was - `+room+`) < 3`, true)
	}
	equal(t, "results without their calls", b.value(`all("[data-result-of]").length`), 0)

	// From the very top, with a result first on screen.
	for _, at := range []int{33, 34, 35, 36, 37, 38, 650, 651, 652, 653} {
		b.open(fmt.Sprint("/sessions/long?at=", at))
		b.await(`(await frames(), $("#earlier").hidden || scrollY > 700)`, true)
		b.value(`(scrollTo(0, 0), window.first = $(".part"), window.anchor = $("#messages article"), window.was = top(anchor))`)
		b.await(`[$(".part") !== first || $("#earlier").hidden, Math.abs(top(anchor) - was) < 3]`, "true,true")
	}
}

func TestBrowserReturnsToTheSameMessage(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("long")
	for turn := 1; turn <= 250; turn++ {
		log.Prompt(fmt.Sprint("Question ", turn)).Run("go test", strings.Repeat("ok\n", 10))
		if turn == 100 {
			helper := log.Subagent("helper")
			helper.Now = log.Now.Add(-time.Second / 2)
			helper.Prompt("Look around").Reply("Nothing.")
		}
		log.Reply("The answer.")
	}
	b := browse(t, serve(t, h.Client(), web.Options{}))
	// The address says nothing of the place, or names another.
	for _, path := range []string{"/sessions/long", "/sessions/long?at=200#m200"} {
		b.open(path)
		b.await(`$("#m725") !== null || (scrollTo(0, 1e7), false)`, true)
		b.value(`($("#m726").open = true, $("#m725").scrollIntoView(), scrollBy(0, 37))`)
		was := b.value(`top($("#m728"))`)
		b.leave(`location.reload()`)
		b.await(`[isAt($("#m728"), `+was+`), $("#m726").open]`, "true,true")
	}

	b.open("/sessions/long")
	b.await(`$(".subagent") !== null || (scrollTo(0, 1e7), false)`, true)
	b.value(`($(".subagent").scrollIntoView({block: "center"}), $(".subagent").focus())`)
	want := b.value(`top($("#m400"))`)
	b.leave(`$(".subagent").click()`)
	b.await(`texts("h1")`, "Look around")
	b.leave(`history.back()`)
	b.await(`[isAt($("#m400"), `+want+`), document.activeElement.className]`, "true,subagent")

	// The subagent's own way back leads to its link too.
	b.open("/sessions/agent-helper")
	b.leave(`$(".origin").click()`)
	b.await(`seen(".subagent")`, true)
}

func TestBrowserLandsOnAHitLowInATallMessage(t *testing.T) {
	h := testhome.New(t)
	log := h.Session("tall")
	tall := strings.Repeat("A line.\n\n", 90) + "The needle.\n\n" + strings.Repeat("A line.\n\n", 40)
	log.Prompt("Start").Reply(tall)
	for range 200 {
		log.Prompt("More").Reply("Yes.")
	}
	log.Prompt(tall).Run("cat", strings.Repeat("line\n", 200)+"needle")
	b := browse(t, serve(t, h.Client(), web.Options{}))
	for _, address := range []string{"at=2#m2", "at=2", "#m2", "at=403#m403", "at=405#m405", "#m405"} {
		b.do(chromedp.Navigate("about:blank"))
		b.open("/sessions/tall?q=needle&" + address)
		b.await(`(await frames(), document.readyState === "complete" && seen(".current mark"))`, true)
	}
	b.do(chromedp.Navigate("about:blank"))
	b.open("/sessions/tall?q=needle&at=403#m403")
	for _, fragment := range []string{"#m403", "#m405", "#m403"} {
		b.await(`(await frames(), document.readyState === "complete" && seen(".current mark"))`, true)
		b.value(`(location.assign("` + fragment + `"), true)`)
		b.await(`(await frames(), ["#" + $(".current").id, seen(".current mark")])`, fragment+",true")
	}

	b.open("/sessions/tall?q=needle")
	equal(t, "the later hits are not loaded", b.value(`$("#m403")`), "null")
	for _, id := range []string{"m2", "m403", "m405", "m2"} {
		b.press("m")
		b.await(`[$(".current").id, seen(".current mark")]`, id+",true")
	}
}

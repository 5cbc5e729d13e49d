package skein_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/datafolder/signs"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func TestStatusComesFromTheProcessAndNotTheFilesAge(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("busy").Prompt("x")
	h.Session("asking").Prompt("x").Reply("y")
	h.Session("crashed").Prompt("x")
	h.Session("fresh").Prompt("x")
	h.Write(".pi/agent/sessions/p/1_silent.jsonl",
		`{"type":"session","id":"silent"}`+"\n"+`{"type":"message","message":{"role":"user","content":"x"}}`+"\n")
	mark := func(file, id, status string, pid int) {
		h.Write(".claude/sessions/"+file, fmt.Sprintf(`{"pid":%d,"sessionId":%q,"status":%q}`, pid, id, status))
	}
	mark("1.json", "busy", "busy", os.Getpid())
	mark("2.json", "asking", "idle", os.Getpid())
	mark("3.json", "crashed", "busy", 1<<30)
	c := h.Client()
	for id, want := range map[string]string{"busy": "working", "asking": "waiting", "crashed": "idle", "fresh": "idle", "silent": "unknown"} {
		info, err := c.Get(t.Context(), id)
		testhome.Check(t, err)
		testhome.Equal(t, id, info.Session.Status, want)
	}
	testhome.Equal(t, "live", sorted(testhome.Found(t, c, "is:live")), "asking busy")
	mark("1.json", "fresh", "busy", os.Getpid())
	testhome.Equal(t, "after a switch inside the agent", sorted(testhome.Found(t, c, "is:live")), "asking fresh")
}

const limitRow = `{"type":"assistant","uuid":"limit","isApiErrorMessage":true,"apiError":"usage_limit_reached",` +
	`"message":{"model":"<synthetic>","content":[{"type":"text","text":"You've hit your limit"}]}}` + "\n" +
	`{"type":"system","subtype":"turn_duration","uuid":"end"}` + "\n"

var errorRow = strings.NewReplacer("usage_limit_reached", "", "You've hit your limit", "API Error: 500").Replace(limitRow)

func board(t *testing.T, c *skein.Client, query string) string {
	status, err := c.Status(t.Context(), skein.StatusOptions{Query: query})
	testhome.Check(t, err)
	var lines []string
	for _, s := range status.Sessions {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(s.NativeID, " ", s.Status, " ", s.WaitingFor, " ", s.Asking)), " "))
	}
	return strings.Join(lines, "\n")
}

func TestTheBoardPutsWhoNeedsSomeoneFirst(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	key := "sk-ant-api03-" + strings.Repeat("a1B2c3D4", 10)
	question := map[string]any{"questions": []any{map[string]any{"question": "Which\ndatabase?"}}}
	h.Session("closed").Prompt("x").Call("Bash", map[string]any{"command": "ls"})
	h.Session("busy").Prompt("x").Call("Bash", map[string]any{"command": "make"}).Mark("busy", "")
	h.Session("done").Prompt("x").Reply("y").Mark("shell", "")
	h.Session("menu").Prompt("x").Reply("y").Reply("z").Mark("waiting", "dialog open")
	h.Session("limit").Prompt("x").Raw(limitRow).Mark("idle", "")
	h.Session("failed").Prompt("x").Reply("y").Prompt("again").Raw(errorRow).Mark("idle", "")
	h.Session("recovered").Prompt("x").Raw(limitRow).Prompt("again").Mark("busy", "").Reply("y").Reply("z").Mark("idle", "")
	h.Session("question").Prompt("x").Run("ls", "ok").Call("AskUserQuestion", question).Mark("waiting", "input needed")
	h.Session("approval").Prompt("x").Call("Bash", map[string]any{"command": "KEY=" + key + " deploy"}).Mark("waiting", "permission prompt")
	parent := h.Session("parent").Prompt("x").Run("ls", "ok").Run("ls", "ok").Call("Agent", map[string]any{"description": "look"})
	edit := map[string]any{"file_path": parent.Cwd + "/cart.go", "old_string": "a", "new_string": "b"}
	parent.Subagent("sub").Prompt("look").Call("Edit", edit)
	parent.Mark("waiting", "permission prompt")
	c := h.Client()
	testhome.Equal(t, "board", board(t, c, ""), `approval waiting approval $ KEY=[REDACTED] deploy
question waiting question Which database?
parent waiting approval Edit cart.go
limit waiting limit You've hit your limit
failed waiting prompt API Error: 500
recovered waiting prompt
menu waiting dialog open
done waiting prompt
busy working`)
	testhome.Equal(t, "sorted", board(t, c, "sort:messages")[:6], "parent")
	testhome.Equal(t, "narrowed", board(t, c, "is:working make"), "busy working")
}

func TestAHookTellsAnApprovalFromARunningCommand(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	const id = "01a2cb9f-0000-7000-8000-000000000000"
	var rollout string
	add := func(kind, payload string) {
		rollout += fmt.Sprintf(`{"timestamp":%q,"type":%q,"payload":%s}`+"\n", time.Now().Format(time.RFC3339Nano), kind, payload)
		h.Write(".codex/sessions/2026/03/02/rollout-2026-03-02T12-00-00-"+id+".jsonl", rollout)
	}
	add("session_meta", `{"id":"`+id+`","cwd":"/src"}`)
	add("event_msg", `{"type":"task_started"}`)
	add("event_msg", `{"type":"user_message","message":"Deploy."}`)
	add("response_item", `{"type":"function_call","name":"exec_command","call_id":"1","arguments":"{\"cmd\":\"deploy\"}"}`)
	lock := flock.New(h.Write(".codex/thread-writer-locks/"+id+".lock", ""))
	testhome.Check(t, lock.Lock())
	defer lock.Close()
	c := h.Client()
	testhome.Equal(t, "without a sign", board(t, c, ""), id+" working")

	testhome.Check(t, c.Hook(t.Context(), "codex", []byte(`{"hook_event_name":"PermissionRequest","session_id":"`+id+`"}`)))
	testhome.Equal(t, "asked", board(t, c, ""), id+" waiting approval $ deploy")

	time.Sleep(2 * time.Millisecond) // the index has times in milliseconds
	add("response_item", `{"type":"function_call_output","call_id":"1","output":"ok"}`)
	add("response_item", `{"type":"function_call","name":"exec_command","call_id":"2","arguments":"{\"cmd\":\"ls\"}"}`)
	add("event_msg", `{"type":"token_count","rate_limits":{"limit_id":"codex","primary":{"used_percent":12.5,"window_minutes":300,`+
		`"resets_in_seconds":60000},"secondary":{"used_percent":99,"window_minutes":10080,"resets_at":1000000000}}}`)
	testhome.Equal(t, "at a later call", board(t, c, ""), id+" working")
	status, err := c.Status(t.Context(), skein.StatusOptions{})
	testhome.Check(t, err)
	if l := status.Limits; len(l) != 1 || l[0].Agent != "codex" || l[0].WindowMinutes != 300 || l[0].UsedPercent != 12.5 {
		t.Errorf("want only the limit that has not been reset: %+v", l)
	}
}

func TestBlocksAndLimits(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	hour := time.Now().Truncate(time.Hour)
	log := h.Session("s").Prompt("x")
	for _, before := range []time.Duration{390, 200, 110, 80} {
		log.Now = hour.Add(-before * time.Minute)
		log.Billed("y", session.Usage{Input: 100_000})
	}
	c := h.Client()
	status := func() *skein.Status {
		status, err := c.Status(t.Context(), skein.StatusOptions{})
		testhome.Check(t, err)
		return status
	}
	// The first block began seven hours back, and so the second with the first call after its five.
	block := status().Blocks[0]
	testhome.Equal(t, "block", []any{hour.Sub(block.StartsAt), block.Usage.Input, *block.CostUSD}, "[2h0m0s 200000 0.6]")
	testhome.Equal(t, "tokens a minute, over the 40 from its first quarter of an hour", block.TokensPerMinute, 4997)
	testhome.Equal(t, "limits before any report", len(status().Limits), 0)

	report := func(percent int, resets time.Time) {
		const input = `{"session_id":"s","rate_limits":{"five_hour":{"used_percentage":%d,"resets_at":%d}}}`
		_, err := c.StatusLine(t.Context(), fmt.Appendf(nil, input, percent, resets.Unix()))
		testhome.Check(t, err)
	}
	resets := hour.Add(90 * time.Minute)
	report(42, resets)
	report(30, resets)
	report(95, resets.Add(-5*time.Hour))
	testhome.Equal(t, "after idle sessions repeat old figures", status().Limits[0].UsedPercent, 42)
	block = status().Blocks[0]
	testhome.Equal(t, "by the agent's word", []any{block.EndsAt.Equal(resets), block.Usage.Input}, "[true 300000]")
	report(1, resets.Add(5*time.Hour))
	testhome.Equal(t, "in the next window", status().Limits[0].UsedPercent, 1)
}

func TestWatchTellsEachChangeOfState(t *testing.T) {
	t.Parallel()
	for _, o := range []skein.WatchOptions{{}, {Poll: true}, {ID: "s"}} {
		h := testhome.New(t)
		log := h.Session("s").Prompt("x").Call("Bash", map[string]any{"command": "make"}).Mark("busy", "")
		other := h.Session("other").Prompt("x")
		f := follow(t, h.Client(), o)
		f.expect("ready")
		expect := func(want string) {
			t.Helper()
			e := f.event()
			testhome.Equal(t, "event", []any{e.Type, e.Session.NativeID, e.Session.Status, e.Session.WaitingFor}, want)
		}
		other.Mark("busy", "")
		if o.ID == "" {
			expect("[state other working ]")
		}
		log.Mark("waiting", "permission prompt")
		expect("[state s waiting approval]")
		log.Now = log.Now.Add(time.Second)
		log.Mark("waiting", "permission prompt")
		expect("[state s waiting approval]")
		log.Mark("idle", "")
		expect("[state s waiting prompt]")
		testhome.Check(t, os.Remove(filepath.Join(h.Dir, ".claude/sessions/s.json")))
		expect("[state s idle ]")
	}
}

func TestASessionThatIsJustStartingIsNeverGone(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	c := h.Client()
	prompt := follow(t, c, skein.WatchOptions{})
	prompt.expect("ready")
	start := prompt.cursor
	log := h.Session("s").Title("Cart")
	prompt.expect("created s")
	log.Prompt("Why?")
	prompt.expect("appended s Why?")
	follow(t, c, skein.WatchOptions{Cursor: start}).expect("created s", "appended s Why?", "ready")
}

func TestWaitForSessions(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	busy := h.Session("busy").Prompt("x").Mark("busy", "")
	h.Session("asking").Prompt("x").Mark("waiting", "input needed")
	c := h.Client()
	first, err := c.Wait(t.Context(), []string{"busy", "asking"}, skein.WaitOptions{Any: true})
	testhome.Check(t, err)
	testhome.Equal(t, "any", []any{len(first.Ended), first.Ended[0].Session.WaitingFor, first.Pending}, "[1 question [busy]]")
	time.AfterFunc(300*time.Millisecond, func() { busy.Reply("y").Mark("idle", "") })
	all, err := c.Wait(t.Context(), []string{"busy", "asking"}, skein.WaitOptions{})
	testhome.Check(t, err)
	testhome.Equal(t, "all", []any{len(all.Ended), all.Pending}, "[2 []]")
	for _, ended := range all.Ended {
		testhome.Equal(t, ended.ID, ended.Session.Status, session.StatusWaiting)
	}
}

func TestAHandoffTellsAnInterruptFromAClosedSession(t *testing.T) {
	t.Parallel()
	h := testhome.New(t)
	h.Session("open").Prompt("x").Mark("idle", "")
	h.Session("closed").Prompt("x")
	for id, want := range map[string]string{"open": "was interrupted", "closed": "was closed in the middle"} {
		handed, err := h.Client().Handoff(t.Context(), id, skein.HandoffOptions{To: "codex", DryRun: true})
		testhome.Check(t, err)
		if note := handed.Messages[len(handed.Messages)-1].Text; !strings.Contains(note, want) {
			t.Errorf("%s: %s", id, note)
		}
	}
}

// FuzzAgentInput holds that whatever a hook or a status line is told can be remembered and shown.
func FuzzAgentInput(f *testing.F) {
	const line = `{"session_id":"s","model":{"id":"m"},"cost":{"total_cost_usd":%[1]s},` +
		`"context_window":{"used_percentage":%[1]s,"context_window_size":%[2]s},` +
		`"rate_limits":{"five_hour":{"used_percentage":%[1]s,"resets_at":%[2]s}}}`
	for _, numbers := range [][2]string{{"12.5", "1900000000"}, {"1e999", "1900000000"}, {"-1", "-5"}, {"1e300", "9e18"}, {"5", "4e18"}} {
		f.Add(fmt.Appendf(nil, line, numbers[0], numbers[1]))
	}
	f.Add([]byte(`{"hook_event_name":"PermissionRequest","session_id":"\ud800/.."}`))
	cache := f.TempDir()
	h := testhome.New(f)
	h.Vars = []string{"SKEIN_CACHE_DIR=" + cache}
	c := h.Client()
	nonsense := regexp.MustCompile(`Inf|-\$?\d`)
	f.Fuzz(func(t *testing.T, input []byte) {
		testhome.Check(t, os.RemoveAll(signs.Path(cache)))
		testhome.Check(t, c.Hook(t.Context(), "codex", input))
		got, err := c.StatusLine(t.Context(), input)
		if err != nil {
			return
		}
		if _, err := json.Marshal(got); err != nil || len(got.Meta.Warnings) > 0 {
			t.Errorf("%s: %v, %v", input, err, got.Meta.Warnings)
		}
		shown := present.Context(got.Session) + " " + present.Cost(got.Session.CostUSD, false)
		for _, limit := range got.Limits {
			shown += " " + present.Limit(limit)
		}
		if nonsense.MatchString(shown) {
			t.Errorf("%s shows as %s", input, shown)
		}
	})
}

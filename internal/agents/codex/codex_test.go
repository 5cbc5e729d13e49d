package codex

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zstd"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/kit/plantest"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

const day = ".codex/sessions/2025/09/01/rollout-2025-09-01T10-00-00-"

func constructed(t *testing.T) *agenttest.Store {
	return agenttest.Load(t, New, "testdata/constructed")
}

func TestRunningTotals(t *testing.T) {
	got := constructed(t).Session(t, "parent")
	var calls []string
	for _, c := range got.Calls {
		calls = append(calls, fmt.Sprint(c.Model, " ", c.Usage, c.Reasoning))
	}
	agenttest.Equal(t, calls, []string{"gpt-5 {60 10 40 0} 5", "gpt-5-mini {100 20 100 0} 10", "gpt-5-mini {50 4 0 0} 2"})
	agenttest.Equal(t, []int64{got.Head.ContextTokens, got.Head.ContextWindow}, []int64{50, 1000})
}

func TestSubagents(t *testing.T) {
	s := constructed(t)
	child := s.Session(t, "child")
	agenttest.Equal(t, child.Head.Parent, "parent")
	agenttest.Equal(t, child.Calls[0].ID, s.Session(t, "parent").Calls[0].ID)
	copied := s.Session(t, "copy")
	agenttest.Equal(t, []bool{copied.Messages[1].Inherited, copied.Messages[2].Inherited}, []bool{true, false})
	agenttest.Equal(t, len(copied.Calls), 1)
	agenttest.Equal(t, s.Session(t, "undone").Head.ForkOf, "")
}

func TestForkByReference(t *testing.T) {
	s := constructed(t)
	got := s.Session(t, "ref")
	agenttest.Equal(t, got.Outline(), []string{"user/text: start", "assistant/text: started", "user/text: fork", "assistant/text: forked"})
	agenttest.Equal(t, got.Head.NeedsOrigin && got.Head.ForkOf == "base", true)

	agenttest.Equal(t, os.Remove(s.Session(t, "base").Ref.Path), nil)
	got = s.Session(t, "ref")
	agenttest.Equal(t, got.Outline(), []string{"user/text: fork", "assistant/text: forked"})
	agenttest.Equal(t, len(got.Warnings), 1)
}

func TestForksThatReferToEachOther(t *testing.T) {
	s := agenttest.Empty(t, New)
	for id, other := range map[string]string{"a": "b", "b": "a"} {
		s.Write(t, day+id+".jsonl",
			fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"history_base":{"thread_id":%q,"end_ordinal_exclusive":9}}}`, id, other),
			fmt.Sprintf(`{"type":"event_msg","payload":{"type":"agent_message","message":%q}}`, id))
	}
	agenttest.Equal(t, s.Session(t, "a").Outline(), []string{"assistant/text: b", "assistant/text: a"})
}

func TestRevertsAreOneSession(t *testing.T) {
	s := agenttest.Empty(t, New)
	segment := func(suffix, base string, first int, replies ...string) {
		rows := []string{fmt.Sprintf(`{"ordinal":%d,"type":"session_meta","payload":{"id":"t","history_base":%s}}`, first, base)}
		for _, reply := range replies {
			rows = append(rows,
				fmt.Sprintf(`{"ordinal":%d,"type":"event_msg","payload":{"type":"agent_message","message":%q}}`, first+len(rows), reply),
				fmt.Sprintf(`{"ordinal":%d,"type":"token_usage_record",`+
					`"payload":{"response_id":%q,"usage":{"output_tokens":1}}}`, first+len(rows)+1, reply))
		}
		s.Write(t, day+"t"+suffix+".jsonl", rows...)
	}
	segment("", "null", 0, "a", "b")
	segment("_r1", `{"thread_id":"t","end_ordinal_exclusive":3}`, 3, "c", "d")
	segment("_r2", `{"thread_id":"r1","end_ordinal_exclusive":6}`, 6, "e")
	got := s.Session(t, "t")
	agenttest.Equal(t, got.Outline(), []string{"assistant/text: a", "assistant/text: c", "assistant/text: e"})
	agenttest.Equal(t, []int{len(s.Sessions(t)), got.Len(), len(got.Calls), len(plantest.Holdings(t, s, "t").Paths)}, []int{1, 5, 5, 3})
	segment("_r3", "null", 0, "f")
	got = s.Session(t, "t")
	agenttest.Equal(t, got.Outline(), []string{"assistant/text: f"})

	cursor, err := s.Adapter.Read(t.Context(), got.Ref, nil, new(agent.Transcript))
	agenttest.Equal(t, err, nil)
	segment("", "null", 0, "a", "b", "late")
	_, err = s.Adapter.Read(t.Context(), got.Ref, cursor, &got.Transcript)
	agenttest.Equal(t, errors.Is(err, agent.ErrReread), true)
}

func TestCodeModeAndCompaction(t *testing.T) {
	s := constructed(t)
	got := s.Session(t, "base")
	agenttest.Equal(t, got.Outline(), []string{
		"user/text: start", "assistant/text: started", "assistant/tool_call: exec", "tool/tool_result: Script completed\nnever printed",
		"system/compaction: the summary", "user/text: later", "assistant/text: after",
	})
	agenttest.Equal(t, got.Messages[3].Tool, &session.Tool{CallID: "s", IsError: true, Files: []string{"/f/a.go"}, Writes: true})
	agenttest.Equal(t, got.Head.Phase, agent.PhaseDone)
	agenttest.Equal(t, s.Session(t, "bare").Messages[2].Tool.IsError, true)
}

func TestCompressedCopies(t *testing.T) {
	s := constructed(t)
	plain := s.Session(t, "undone")
	data, _ := os.ReadFile(plain.Ref.Path)
	encoder, _ := zstd.NewWriter(nil)
	s.Write(t, day+"undone.jsonl.zst", string(encoder.EncodeAll(data, nil)))
	agenttest.Equal(t, s.Session(t, "undone").Ref.Path, plain.Ref.Path)
	agenttest.Equal(t, len(plantest.Holdings(t, s, "undone").Paths), 2)
	agenttest.Equal(t, os.Remove(plain.Ref.Path), nil)
	agenttest.Equal(t, s.Session(t, "undone").Outline(), plain.Outline())
}

func TestIndexOnlyAddsNames(t *testing.T) {
	s := constructed(t)
	time.Sleep(2 * disk.ClockTick)
	agenttest.Equal(t, s.Changed(t, func() {
		s.Write(t, ".codex/"+nameIndex,
			`{"id":"left","thread_name":"Old"}`, `{"id":"gone","thread_name":"Ghost"}`, `{"id":"left","thread_name":"New"}`)
	}), []string{"left"})
	agenttest.Equal(t, s.Session(t, "left").Head.Title, "New")
}

func TestDamagedHeaderBeforeTheParents(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, day+"own.jsonl", `{"type":"session_me`, `{"type":"session_meta","payload":{"id":"parent"}}`,
		`{"type":"event_msg","payload":{"type":"user_message","message":"still here"}}`)
	got := s.Session(t, "own")
	agenttest.Equal(t, got.Outline(), []string{"user/text: still here"})
	agenttest.Equal(t, got.Head.ForkOf, "parent")
	agenttest.Equal(t, len(got.Warnings), 1)
}

func TestCommands(t *testing.T) {
	s := constructed(t)
	target := s.Session(t, "base").Target()
	const started = `{"type":"thread.started","thread_id":"made"}`
	agenttest.Equal(t, plantest.Resume(s, target, agent.ResumeOptions{AutoApprove: true}), "resume base "+autoApprove)
	agenttest.Equal(t, plantest.Resume(s, target, agent.ResumeOptions{Fork: true}), "fork base")
	agenttest.Equal(t,
		plantest.Resume(s, s.Session(t, "undone").Target(), agent.ResumeOptions{}),
		"refused: Codex does not open an archived session")
	agenttest.Equal(t,
		plantest.Send(t, s, agent.SendRequest{Root: agent.Root{Path: "/profile"}}, started),
		"CODEX_HOME=/profile exec --skip-git-repo-check --json - -> made")
	agenttest.Equal(t, plantest.Send(t, s, agent.SendRequest{Target: &target}, ""), "exec --skip-git-repo-check resume base - -> base")
	agenttest.Equal(t,
		plantest.Send(t, s, agent.SendRequest{Target: &target, Fork: true}, started),
		"exec --skip-git-repo-check fork --json base - -> made")
}

func TestImportNamesTheConfiguredProvider(t *testing.T) {
	for config, want := range map[string]string{
		"": "openai", `model_provider = "local"`: "local", "profile = 'w'\n[profiles.w]\nmodel_provider = 'work'": "work",
	} {
		s := agenttest.Empty(t, New)
		s.Write(t, ".codex/config.toml", config)
		data, _ := os.ReadFile(plantest.Import(t, s, "/src").Ref.Path)
		header, _, _ := strings.Cut(string(data), "\n")
		agenttest.Equal(t, jsonv.Of(header).Str("payload", "model_provider"), want)
	}
}

func TestHoldingsLeaveNoGhost(t *testing.T) {
	const id = "01a2abac-5138-7683-9ab1-d4cb0e2c77da"
	h := plantest.Holdings(t, agenttest.Load(t, New, "testdata/current"), id)
	agenttest.Equal(t, []any{h.Rows[0].Table, h.Rows[0].Where, h.Rows[0].Args[0]}, []any{"threads", "id = ?", id})
	agenttest.Equal(t, h.Entries[0].Match("", []byte(`{"id":"`+id+`"}`)), true)
	agenttest.Equal(t, h.Entries[0].Match("", []byte(`{"id":"other","thread_name":"`+id+`"}`)), false)
}

func TestOnlyAHeldLockIsLive(t *testing.T) {
	if !disk.Exists("/proc/locks") {
		t.Skip("this system does not list locks")
	}
	s := agenttest.Empty(t, New)
	s.Write(t, ".codex/thread-writer-locks/crashed.lock")
	lock := flock.New(s.Write(t, ".codex/thread-writer-locks/open.lock"))
	agenttest.Equal(t, lock.Lock(), nil)
	defer lock.Close()
	agenttest.Equal(t, plantest.Live(t, s), []agent.Live{{ID: "open", PID: os.Getpid()}})
}

func TestPlansErrorsAndWrappers(t *testing.T) {
	row := func(kind, payload string) string { return `{"type":"` + kind + `","payload":` + payload + `}` }
	item := func(role, text string) string {
		return row("response_item", `{"type":"message","role":"`+role+`","content":[{"text":`+string(jsonv.Quote(text))+`}]}`)
	}
	s := agenttest.Empty(t, New)
	s.Write(t, day+"s.jsonl", row("session_meta", `{"id":"s","git":{"repository_url":"https://me:word@example.com/shop.git"}}`),
		item("user", "<app-context>a page</app-context>\n## My request for Codex:\nplan it"),
		row("event_msg", `{"type":"item_completed","item":{"type":"Plan","text":"# Prune\n"}}`),
		item("assistant", "Here it is.\n<proposed_plan>\n# Prune\n</proposed_plan>"),
		row("event_msg", `{"type":"task_complete","error":{"message":"over the limit"}}`),
		item("user", "<user_shell_command>\n<command>\nls\n</command>\n<result>\na.go\n</result>\n</user_shell_command>"),
		item("user", "<turn_aborted>on purpose</turn_aborted>"), row("event_msg", `{"type":"turn_aborted","reason":"interrupted"}`))
	s.SQL(t, ".codex/state_5.sqlite", "CREATE TABLE threads (id, name); INSERT INTO threads VALUES ('s', 'Pruning')")
	got := s.Session(t, "s")
	agenttest.Equal(t, got.Outline(), []string{
		"system/text: [app context] a page", "user/text: plan it", "assistant/text: # Prune", "assistant/text: Here it is.",
		"system/text: over the limit", "system/text: ! ls\na.go", "system/text: [interrupted]",
	})
	agenttest.Equal(t, []string{got.Head.Title, got.Head.Remote}, []string{"Pruning", "example.com/shop"})
}

func TestASkillHasNoTags(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, ".codex/sessions/2026/03/04/rollout-2026-03-04T10-00-00-01a2abab-1ef6-7fb0-bb6f-02b6eb9d2a33.jsonl",
		`{"type":"session_meta","payload":{"id":"01a2abab-1ef6-7fb0-bb6f-02b6eb9d2a33","cwd":"/shop"}}`,
		`{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text",`+
			`"text":"<skill>\n<name>ship</name>\n<path>/s.md</path>\nTag it.\n</skill>"}]}}`)
	agenttest.Equal(t, s.Sessions(t)[0].Outline(), []string{"system/text: [skill] name: ship\npath: /s.md\nTag it."})
}

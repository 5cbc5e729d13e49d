package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/kit/plantest"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/process"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

const project = ".claude/projects/-home-dev-src-a-b-c/"

func constructed(t *testing.T) *agenttest.Store {
	return agenttest.Load(t, New, "testdata/constructed")
}

func TestOnlyRewindsAbandonMessages(t *testing.T) {
	got := constructed(t).Session(t, "branches")
	agenttest.Equal(t, got.Outline(), []string{
		"user/text: one", "assistant/tool_call: Read", "assistant/tool_call: Read", "tool/tool_result: first", "tool/tool_result: second",
		"assistant/text: read both", "user/text: two again", "assistant/text: better", "user/text: three", "assistant/tool_call: Read",
	})
	agenttest.Equal(t, got.Len(), 14)
	agenttest.Equal(t, got.Head.Phase, agent.PhaseWorking)
}

func TestInjectedContextAndCompaction(t *testing.T) {
	agenttest.Equal(t, constructed(t).Session(t, "context").Outline(), []string{
		"system/text: /model", "system/text: hook text", "system/text: [ide opened file] a.go",
		"user/text: fix it", "user/image: [image/png]", "assistant/thinking: hm", "assistant/text: on it", "assistant/tool_call: Read",
		"tool/tool_result: the whole output", "user/text: also b.go", "system/text: [subagent] look around", "system/text: [subagent] looked",
		"system/compaction: ", "system/text: what happened", "assistant/text: fixed",
	})
}

func TestEachReplyIsBilledOnceUnderItsModel(t *testing.T) {
	got := constructed(t).Session(t, "context")
	var calls []string
	for _, c := range got.Calls {
		calls = append(calls, fmt.Sprint(c.Model, " ", c.Usage.Output, c.CacheWrite1h, c.CostUSD))
	}
	agenttest.Equal(t, calls, []string{"sonnet 427 30 0", "haiku 1 0 0", "opus 1 0 0.25"})
	agenttest.Equal(t, got.Head.ContextTokens, 10)
	agenttest.Equal(t, got.Head.LastCwd, "/home/dev/other")
	agenttest.Equal(t, got.Head.Phase, agent.PhaseDone)
}

func TestRelatives(t *testing.T) {
	s := constructed(t)
	agenttest.Equal(t, s.Session(t, "agent-1a2b").Head.Parent, "context")
	agenttest.Equal(t, s.Session(t, "marked").Head.ForkOf, "origin")
	agenttest.Equal(t, s.Session(t, "resumed").Head.ForkOf, "origin")
	s.Write(t, project+"agent-self.jsonl",
		`{"type":"user","sessionId":"agent-self","timestamp":"2026-01-01T00:00:00Z","message":{"content":"task"}}`)
	agenttest.Equal(t, s.Session(t, "agent-self").Head.Parent, "")

	sub := agenttest.Load(t, New, "testdata/current").Session(t, "agent-a3e39a1ef7b473ec5")
	agenttest.Equal(t, []string{sub.Head.Parent, sub.Head.AutoTitle}, []string{"7eeb91e2-846f-4fde-bdf6-a8a71f2c4aa3", "Helper job"})
	agenttest.Equal(t, sub.Usage().Output, 157)
}

func TestRenameInTheSidecarAlone(t *testing.T) {
	s := constructed(t)
	time.Sleep(2 * disk.ClockTick)
	agenttest.Equal(t, s.Changed(t, func() { s.Write(t, project+"origin/custom-title.json", `{"customTitle":"Mine"}`) }), []string{"origin"})
	agenttest.Equal(t, s.Session(t, "origin").Head.Title, "Mine")
}

func TestDamagedFirstLine(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, project+"id.jsonl", `{"type":"us`, `{"type":"user","message":{"content":"still here"}}`)
	got := s.Session(t, "id")
	agenttest.Equal(t, got.Outline(), []string{"user/text: still here"})
	agenttest.Equal(t, len(got.Warnings), 1)
}

func TestCommands(t *testing.T) {
	s := constructed(t)
	target := s.Session(t, "origin").Target()
	agenttest.Equal(t,
		plantest.Resume(s, target, agent.ResumeOptions{Fork: true, AutoApprove: true}),
		"--resume origin --fork-session --dangerously-skip-permissions")
	agenttest.Equal(t,
		plantest.Resume(s, s.Session(t, "resumed").Target(), agent.ResumeOptions{}),
		"CLAUDE_CONFIG_DIR=~/.config/claude --resume resumed")
	agenttest.Equal(t, plantest.Resume(s, s.Session(t, "agent-1a2b").Target(), agent.ResumeOptions{}), "refused: "+errSubagent.Reason)
	agenttest.Equal(t, plantest.Send(t, s, agent.SendRequest{}, ""), "-p --session-id NEW -> NEW")
	agenttest.Equal(t, plantest.Send(t, s, agent.SendRequest{Target: &target}, ""), "-p --resume origin -> origin")
	agenttest.Equal(t,
		plantest.Send(t, s, agent.SendRequest{Target: &target, Fork: true}, ""),
		"-p --resume origin --fork-session --session-id NEW -> NEW")
}

func TestImport(t *testing.T) {
	s := agenttest.Empty(t, New)
	got := plantest.Import(t, s, "/my.app/café 🎉")
	agenttest.Equal(t, plantest.Relative(s, got.Ref.Path), ".claude/projects/-my-app-caf----/"+got.ID()+".jsonl")
	agenttest.Equal(t, got.Head.Title, "Handed: over")
	agenttest.Equal(t, projectFolder("/"+strings.Repeat("a", 210)), "-"+strings.Repeat("a", 199)+"-djaaup")
}

func TestHoldings(t *testing.T) {
	s := constructed(t)
	s.Write(t, ".claude/projects/moved/origin.jsonl", "")
	s.Write(t, ".claude/todos/origin-agent-origin.json", "[]")
	s.Write(t, ".claude/todos/fork-agent-fork.json", "[]")
	agenttest.Equal(t, plantest.Holdings(t, s, "origin").Paths, []string{
		project + "origin.jsonl", ".claude/projects/moved/origin.jsonl", project + "origin", ".claude/projects/moved/origin",
		".claude/session-env/origin", ".claude/file-history/origin", ".claude/tasks/origin", ".claude/image-cache/origin",
		".claude/debug/origin.txt", ".claude/todos/origin-agent-origin.json",
	})
	s.Write(t, project+"memory.jsonl", "")
	agenttest.Equal(t, plantest.Holdings(t, s, "memory").Paths, []string{project + "memory.jsonl"})
}

func TestLive(t *testing.T) {
	s := agenttest.Empty(t, New)
	pid := os.Getpid()
	mark := func(id string, pid int, started int64) {
		s.Write(t, ".claude/sessions/"+id+".json", fmt.Sprintf(`{"pid":%d,"procStart":"%d","sessionId":%q,"status":"busy"}`, pid, started, id))
	}
	mark("open", pid, process.StartTicks(pid))
	mark("ended", 1<<30, 0)
	if ticks := process.StartTicks(pid); ticks != 0 {
		mark("reused", pid, ticks+1)
	}
	agenttest.Equal(t, plantest.Live(t, s), []agent.Live{{ID: "open", PID: pid, Phase: agent.PhaseWorking}})
}

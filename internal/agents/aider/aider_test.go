package aider

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/session"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

func TestLines(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, historyFile, strings.Join([]string{
		"# aider chat started at 2026-09-21 14:13:20", "",
		"> Add .aider* to .gitignore? (Y)es/(N)o [Yes]: y  ", "> aider -m two", "",
		"lines --set-env A=secret  ",
		"> Model: m with diff edit format  ", "", "#### /settings  ", "> - api_key: secret", "", "more secret  ", "",
		"#### /ask why  ", "", "#### why  ", "", "#### Because", "> so", "",
		"> Tokens: 12k sent, 1.1k cache write, 2.2k cache hit, 105 received.",
		"Cost: $0.03 message, $0.05 session.  ",
		"> Applied edit to a.go  ",
	}, "\r\n"))
	got := s.Sessions(t)[0]
	agenttest.Equal(t, got.Outline(), []string{
		"system/text: /settings",
		"user/text: why",
		"assistant/text: #### Because\n> so",
		"tool/tool_result: Applied edit to a.go",
	})
	agenttest.Equal(t, got.Calls, []agent.Call{
		{
			ID: got.Calls[0].ID, Time: got.Head.Created, Model: "m", CostUSD: 0.03,
			Usage: session.Usage{Input: 8700, Output: 105, CacheRead: 2200, CacheWrite: 1100},
		},
	})
	agenttest.Equal(t, got.Messages[3].Tool.Files, []string{"a.go"})
}

func TestStrippedLineBreaks(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, historyFile,
		"# aider chat started at 2026-09-21 14:13:20", "> aider --api-key x=secret",
		"", "#### hi", "", "hello", "", "> Commit 1")
	agenttest.Equal(t, s.Sessions(t)[0].Outline(), []string{"user/text: hi", "assistant/text: hello", "system/text: Commit 1"})
}

func TestHomeIsWalkedOnlyOnRequest(t *testing.T) {
	s := agenttest.Empty(t, New)
	path := s.Write(t, "src/app/"+historyFile, "#### hi  ")
	agenttest.Equal(t, len(s.Sessions(t)), 0)
	s.Env.Vars["AIDER_SCAN_HOME"] = "1"
	a := adapter{s.Env}
	target := s.Sessions(t)[0].Target()
	refs, _ := a.List(t.Context(), agent.Root{Path: filepath.Dir(path), Kind: agent.KindProject})
	agenttest.Equal(t, refs[0].ID, target.ID)

	h, _ := a.Holdings(t.Context(), target)
	agenttest.Equal(t, []bool{
		h.SecretLine([]byte("> aider --api-key a=b  ")), h.SecretLine([]byte("#### what is --api-key?  ")),
	}, []bool{true, false})

	plan, _ := a.Send(agent.SendRequest{Target: &target, PromptFile: "f", AutoApprove: true})
	agenttest.Equal(t, plan.Command.Args, []string{
		"--restore-chat-history", "--chat-history-file", path, "--yes-always",
		"--no-pretty", "--no-stream", "--message-file", "f",
	})
}

func TestAnOutputOfSeveralLinesIsOneMessage(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.Write(t, historyFile, "#### /tokens  ", "> 53 map  ", "> 53 total  ", "", "#### /ls  ", "> a.go  ")
	got := s.Sessions(t)[0]
	agenttest.Equal(t, got.Outline(), []string{
		"system/text: /tokens", "system/text: 53 map\n53 total", "system/text: /ls", "system/text: a.go",
	})
	agenttest.Equal(t, got.Head.AutoTitle, "/tokens")

	s.Write(t, historyFile,
		"#### /ls  ", "", "#### add it  ", "> wait  ", "", "added", "", "> Create?  ", "> Applied edit to a.go  ")
	got = s.Sessions(t)[0]
	agenttest.Equal(t, got.Outline()[2:], []string{
		"system/text: wait", "assistant/text: added", "system/text: Create?", "tool/tool_result: Applied edit to a.go",
	})
	agenttest.Equal(t, got.Head.AutoTitle, "")
}

package junie

import (
	"strings"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/kit"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

func TestReplacedDroppedAndDelegated(t *testing.T) {
	s := agenttest.Empty(t, New)
	event := func(body string) string { return `{"kind":"SessionA2uxEvent","event":{"agentEvent":{` + body + `}}}` }
	s.Write(t, ".junie/sessions/session-1/events.jsonl",
		`{"kind":"UserPromptEvent","requestId":"a","prompt":"draft"}`,
		`{"kind":"UserPromptEvent","requestId":"b","prompt":"lost"}`,
		event(`"kind":"MarkdownBlockUpdatedEvent","stepId":"1","agent":{"kind":"CustomAgent"},"text":"aside"`),
		event(`"kind":"FileChangesBlockUpdatedEvent","stepId":"2","status":"IN_PROGRESS","changes":[{"afterRelativePath":"a.go"}]`),
		event(`"kind":"ResultBlockUpdatedEvent","stepId":"3","result":"<!-- ANSWER -->\ndone"`),
		`{"kind":"UserPromptEvent","requestId":"a","prompt":"final"}`,
		`{"kind":"UserMessagesDroppedFromHistory","userMessageIds":["b"]}`)
	got := s.Session(t, "session-1")
	agenttest.Equal(t, got.Outline(), []string{"user/text: final", "system/text: aside", "assistant/tool_call: edit", "assistant/text: done"})
	agenttest.Equal(t, got.Messages[2].Tool.Files, []string{"a.go"})
}

func TestSendFindsItsOwnSession(t *testing.T) {
	s := agenttest.Empty(t, New)
	start := func(id, prompt string) {
		s.Write(t, ".junie/sessions/"+id+"/events.jsonl", `{"kind":"UserPromptEvent","prompt":"`+prompt+`"}`,
			`{"kind":"SessionA2uxEvent","event":{"agentEvent":{"kind":"CurrentDirectoryUpdatedEvent","currentDirectory":"/src"}}}`)
	}
	start("session-old", "-go")
	a := adapter{s.Env}
	plan, _ := a.Send(agent.SendRequest{Root: a.Roots()[0], Cwd: "/src", Prompt: "-go"})
	agenttest.Equal(t, plan.Command, agent.Command{Args: []string{"--task=-go"}})
	start("session-ours", "-go")
	start("session-theirs", "other")
	agenttest.Equal(t, plan.FindID(nil, nil), "session-ours")
	start("session-twin", "-go")
	agenttest.Equal(t, plan.FindID(nil, nil), "")

	command, _ := a.Resume(s.Session(t, "session-ours").Target(), agent.ResumeOptions{AutoApprove: true})
	agenttest.Equal(t, command.Args, []string{"--brave", "--resume", "--session-id=session-ours"})
}

func TestCopiesOmitTheEnvironment(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/current")
	target := s.Session(t, "session-260601-100000-k3vq").Target()
	h, _ := adapter{s.Env}.Holdings(t.Context(), target)
	lines, _ := kit.TextLines(target.Ref.Path)
	for _, line := range lines {
		agenttest.Equal(t, h.SecretLine([]byte(line)), strings.Contains(line, s.Expect.Secrets[0]))
	}
}

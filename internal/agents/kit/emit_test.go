package kit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/session"
)

func TestTouchedFiles(t *testing.T) {
	for _, c := range []struct {
		tool, input, files string
		writes             bool
	}{
		{"Read", `{"file_path":"a.go"}`, "a.go", false},
		{"Edit", `"{\"file_path\":\"a.go\"}"`, "a.go", true},
		{"Grep", `{"path":"src"}`, "", false},
		{"find_and_replace", `{"path":"a.go"}`, "a.go", true},
		{"str_replace_editor", `{"command":"view","path":"a.go"}`, "a.go", false},
		{"read", `{"operations":[{"mode":"Line","path":"a"}]}`, "a", false},
		{"read_many", `{"files":["a",{"path":"b"}]}`, "a b", false},
		{"apply_patch", `"*** Begin Patch\n*** Update File: C:\\new.go\n*** Move to: b\n"`, `C:\new.go b`, true},
		{"shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: a\n"]}`, "a", true},
		{"exec", `"patch(\"*** Begin Patch\\n*** Delete File: a\\n\")"`, "a", true},
		{"Write", `{"file_path":"doc.md","content":"*** Begin Patch\n*** Add File: example\n"}`, "doc.md", true},
	} {
		var s agent.Transcript
		Emitter{Sink: &s}.Call("id", c.tool, jsonv.Of(c.input))
		if tool := s.Messages[0].Tool; strings.Join(tool.Files, " ") != c.files || tool.Writes != c.writes {
			t.Errorf("%s %s: files %q, writes %v", c.tool, c.input, tool.Files, tool.Writes)
		}
	}
}

func TestAnthropicBlocks(t *testing.T) {
	var s agenttest.Session
	e := Emitter{Sink: &s}
	e.Anthropic(jsonv.Of(`[{"type":"text","text":" "},{"type":"thinking","thinking":"hm"},{"type":"tool_use","id":"1","name":"Read"},
		{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"out"},
			{"type":"image","source":{"media_type":"image/png","data":"QUJD"}}]},
		{"type":"hologram"}]`), session.RoleUser, e.Prompt)
	agenttest.Equal(t, s.Outline(), []string{
		"assistant/thinking: hm", "assistant/tool_call: Read", "tool/tool_result: out", "tool/image: [image/png]",
	})
	agenttest.Equal(t, s.Unknowns, map[string]int{"block hologram": 1})
}

func TestOnlyImageDataIsAttached(t *testing.T) {
	var s agenttest.Session
	e := Emitter{Sink: &s}
	for _, url := range []string{"https://example.com/a.png", "data:image/png;base64," + Omitted, "data:image/gif;base64,QUJD"} {
		e.OpenAI(jsonv.Of(`{"role":"user","content":[{"image_url":{"url":"`+url+`"}}]}`), e.Prompt)
	}
	agenttest.Equal(t, s.Images, map[int]agent.Image{3: {MediaType: "image/gif", Base64: "QUJD"}})
}

func TestSideFileStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	own := filepath.Join(dir, "session")
	outside := filepath.Join(dir, "outside.txt")
	agenttest.Equal(t, os.MkdirAll(filepath.Join(own, "out"), 0o700), nil)
	agenttest.Equal(t, os.WriteFile(outside, []byte("private"), 0o600), nil)
	agenttest.Equal(t, os.WriteFile(filepath.Join(own, "out", "a.txt"), []byte("whole"), 0o600), nil)
	_ = os.Symlink(outside, filepath.Join(own, "out", "link.txt")) // Windows may refuse
	texts := map[string]string{`C:\elsewhere\a.txt`: "whole", outside: "", "../../outside.txt": "", "link.txt": "", "..": ""}
	for recorded, want := range texts {
		if got, ok := SideFile(own, "out", recorded); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", recorded, got, ok)
		}
	}
}

func TestMarkerOlderThanItsProcessIsStale(t *testing.T) {
	marker := newLog(t, "marker", "").path
	agenttest.Equal(t, WroteMarker(os.Getpid(), marker), true)
	agenttest.Equal(t, WroteMarker(1<<30, marker), false)
	if process.StartTicks(os.Getpid()) == 0 {
		t.Skip("this system does not tell when a process started")
	}
	agenttest.Equal(t, os.Chtimes(marker, time.Time{}, time.Unix(1e9, 0)), nil)
	agenttest.Equal(t, WroteMarker(os.Getpid(), marker), false)
}

func TestIDField(t *testing.T) {
	find := IDField("id")
	agenttest.Equal(t, find([]byte("a warning\n{\"other\":1}\n{\n \"id\": \"x\"\n}\n"), nil), "x")
	agenttest.Equal(t, find([]byte("nothing"), nil), "")
}

func TestOnlyNamedTagsOnTheirOwnLineBecomeLabels(t *testing.T) {
	got := Label("intro\n<run_log id=\"1\">\n<p>\nsee <run_log> and\n<run_log> here\n</p>\n</run_log>\n", "run_log")
	agenttest.Equal(t, got, "intro\n[run log id=\"1\"]\n<p>\nsee <run_log> and\n<run_log> here\n</p>")
}

func TestFeedbackOnARejectedCallIsAPrompt(t *testing.T) {
	for _, refusal := range []string{"The user rejected this tool call.", "The tool call is rejected by the user."} {
		var s agenttest.Session
		Emitter{Sink: &s}.Result("1", refusal+" User feedback: use tabs", true)
		agenttest.Equal(t, s.Outline()[1:], []string{"user/text: use tabs"})
	}
}

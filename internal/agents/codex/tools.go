package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

var (
	// refusals begin the output of a call that never ran, and so has no event.
	refusals = []string{"apply_patch verification failed", "aborted by user"}
	// denials begin that of one which was not allowed to.
	denials = []string{
		"patch rejected", "exec command rejected", "approval policy is ", `exec_command failed: CreateProcess { message: "Rejected(`,
	}
)

// tools holds what events have told about calls that have no output yet.
type tools struct {
	// Script is the open call of code mode, whose JavaScript runs commands under ids of their own.
	Script  string            `json:",omitempty"`
	Effects map[string]effect `json:",omitempty"`
}

type effect struct {
	Failed  bool     `json:",omitempty"`
	Files   []string `json:",omitempty"`
	Outputs []string `json:",omitempty"`
}

func (r *reader) call(kind string, item jsonv.Value) {
	r.modelOutput()
	id := item.Any("call_id", "id").Str()
	name := cmp.Or(item.Str("name"), strings.TrimSuffix(kind, "_call"))
	if kind == "custom_tool_call" && name == "exec" {
		r.Script = id
	}
	r.Call(id, name, item.Any("arguments", "input", "action", "revised_prompt"))
}

func (r *reader) effect(id string, event jsonv.Value) {
	id = cmp.Or(r.Script, id)
	e := r.Effects[id]
	status := event.Str("status")
	failed := event.Int("exit_code") != 0 || event.IsFalse("success") || status == "failed" || status == "declined"
	e.Failed = e.Failed || failed
	for file := range event.Fields("changes") {
		if !failed && !slices.Contains(e.Files, file) {
			e.Files = append(e.Files, file)
		}
	}
	if output := strings.TrimSpace(event.Str("aggregated_output")); output != "" {
		e.Outputs = append(e.Outputs, output)
	}
	if r.Effects == nil {
		r.Effects = map[string]effect{}
	}
	r.Effects[id] = e
}

func (r *reader) output(item jsonv.Value) {
	id := item.Str("call_id")
	output := item.Get("output")
	e := r.Effects[id]
	delete(r.Effects, id)
	if id == r.Script {
		r.Script = ""
	}
	text := kit.Text(output)
	if output.IsObject() {
		text = kit.Text(output.Any("content", "output"))
		e.Failed = e.Failed || output.IsFalse("success")
	} else if strings.HasPrefix(text, `{"output":`) {
		if inner := jsonv.Of(text); inner.Has("metadata") {
			text = inner.Str("output")
			e.Failed = e.Failed || inner.Int("metadata", "exit_code") != 0
		}
	}
	isDenied := kit.HasPrefix(text, denials...)
	e.Failed = e.Failed || isDenied || reportsFailure(text) || kit.HasPrefix(text, refusals...)
	for _, printed := range e.Outputs {
		// The model sees only what a script prints, and only the ends of long output.
		if first, _, _ := strings.Cut(printed, "\n"); len(printed) > len(text) || !strings.Contains(text, first) {
			text += "\n" + printed
		}
	}
	r.Result(id, text, e.Failed, e.Files...)
	if isDenied {
		r.head.Denied = append(r.head.Denied, r.Len())
	}
	for part := range output.Items() {
		if url := part.Get("image_url"); url.Has() {
			r.Image(session.RoleTool, "", url)
		}
	}
}

// reportsFailure reads the exit code from the lines that come before a command's own output.
func reportsFailure(text string) bool {
	preface, _, _ := strings.Cut(text[:min(len(text), 200)], "Output:")
	for line := range strings.Lines(preface) {
		for _, label := range []string{"Process exited with code ", "Exit code: "} {
			if code, ok := strings.CutPrefix(line, label); ok {
				return strings.TrimSpace(code) != "0"
			}
		}
	}
	return false
}

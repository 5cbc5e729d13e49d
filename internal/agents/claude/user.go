package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

const interrupted = "[Request interrupted"

var (
	// commands are the beginnings of a slash command or a shell escape, and outputs those of what it printed.
	commands = []string{"<command-name>", "<command-message>", "<command-args>", "<bash-input>"}
	outputs  = []string{"<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>"}
	// notices are the beginnings of other text that the agent wrote in the person's place.
	notices = []string{
		"<local-command-", "<task-notification>", "<teammate-message", "<user-prompt-submit-hook>", "<system-reminder>",
		interrupted, "Stop hook feedback:", "This session is being continued from a previous conversation",
	}
	// preambles are the tags of context that can come before a prompt in the same text.
	preambles = []string{"<system-reminder>", "<ide_opened_file>", "<ide_selection>", "<ide_diagnostics>", "<uploaded_files>"}
	// caveats are the same in every session.
	caveats = []string{"<local-command-caveat>", "Caveat: The messages below were generated"}
)

// opening returns the text that a user row starts with.
func opening(row jsonv.Value) string {
	content := row.Get("message", "content")
	if content.IsArray() {
		return content.At(0).Str("text")
	}
	return content.Str()
}

func isCaveat(row jsonv.Value) bool {
	return row.Bool("isMeta") && kit.HasPrefix(opening(row), caveats...)
}

func isHuman(row jsonv.Value) bool {
	return !row.Bool("isMeta") && cmp.Or(row.Str("origin", "kind"), "human") == "human"
}

func (r *reader) user(e kit.Emitter, row jsonv.Value) error {
	content := row.Get("message", "content")
	if row.Bool("isCompactSummary") {
		if r.Boundary > 0 {
			e.System(kit.Text(content))
		} else { // early releases wrote no boundary row
			e.Compaction(kit.Text(content))
		}
		return nil
	}
	r.Warmup = r.Warmup || r.subagent && e.Len() == 0 && opening(row) == "Warmup"
	answersCall := content.At(0).Has("tool_use_id")
	if !answersCall {
		if err := r.branch(row); err != nil {
			return err
		}
	}
	e.Anthropic(content, session.RoleUser, func(text string) {
		if r.say(e, text, isHuman(row)) && !answersCall {
			r.Prompt = e.Len()
			r.head.Phase = agent.PhaseWorking
			r.head.Denied = nil
			if id := row.Str("uuid"); id != "" {
				e.Claim(id)
			}
		} else if kit.HasPrefix(text, interrupted, "<local-command-stdout>") {
			r.endTurn()
		}
	})
	if answersCall && row.Has("toolDenialKind") {
		r.head.Denied = append(r.head.Denied, e.Len())
	}
	return nil
}

// branch abandons the turns that a row leaves out, if it is one with which the person goes on after a rewind.
func (r *reader) branch(row jsonv.Value) error {
	text := opening(row)
	parent := row.Get("parentUuid")
	switch {
	case isCaveat(row):
		r.Caveat = row.Str("uuid")
	case !isHuman(row), kit.HasPrefix(text, outputs...), kit.HasPrefix(text, "<task-notification>", "<teammate-message"):
		return nil
	case kit.HasPrefix(text, commands...):
		// Claude Code 1.0 writes one caveat, and makes it the parent of every later command.
		if parent.Str() == r.Caveat {
			return nil
		}
	case string(parent.Raw()) == "null" && r.Linked && r.Boundary == 0 && !kit.HasPrefix(text, notices...):
		// A prompt that replaces the first one gives the chain a second root.
		if !r.Tree.RewindTo(r.sink, 0) {
			return agent.ErrReread
		}
	}
	return r.rewind(row)
}

// say adds the text of a user row, and reports whether it ends with something that the person typed.
func (r *reader) say(e kit.Emitter, text string, human bool) bool {
	for kit.HasPrefix(text, preambles...) {
		_, rest, found := kit.CutElement(text)
		if !found {
			break
		}
		e.System(strings.TrimSuffix(strings.TrimSpace(text), rest))
		text = rest
	}
	switch {
	case kit.HasPrefix(text, caveats...):
		return false
	case kit.HasPrefix(text, commands...):
		return r.command(e, text, human)
	case kit.HasPrefix(text, outputs...):
		parts := kit.Elements(text)
		e.Output(parts["local-command-stdout"], parts["local-command-stderr"], parts["bash-stdout"], parts["bash-stderr"])
		return false
	case kit.HasPrefix(text, "<teammate-message") && r.Prompt == 0: // the lead's request opens a teammate's own session
		if message, rest, found := kit.CutElement(text); found {
			e.Prompt(message.Content)
			e.System(rest)
			return strings.TrimSpace(message.Content) != ""
		}
	case human && kit.HasPrefix(text, "<user-memory-input>"):
		text = "# " + kit.Elements(text)["user-memory-input"]
	}
	if !human || kit.HasPrefix(text, notices...) {
		e.System(text)
		return false
	}
	e.Prompt(text)
	return strings.TrimSpace(text) != ""
}

// isSetting reports a command whose words are for the program, not for the model.
func isSetting(line string) bool {
	name, _, _ := strings.Cut(line[1:], " ")
	return slices.Contains([]string{
		"rename", "branch", "fork", "resume", "clear", "export", "add-dir", "cd", "model", "effort", "config", "mcp", "plugin", "permissions",
	}, name)
}

// command adds a slash command or a shell escape as it was typed. It is a prompt if it
// sets the model to work, which puts its message before its name, or if words follow it.
func (r *reader) command(e kit.Emitter, text string, human bool) bool {
	parts := kit.Elements(text)
	arguments := strings.TrimSpace(parts["command-args"])
	line := strings.TrimSpace("/" + strings.TrimPrefix(strings.TrimSpace(parts["command-name"]), "/") + " " + arguments)
	switch {
	case parts["bash-input"] != "":
		line = "! " + strings.TrimSpace(parts["bash-input"])
	case parts["command-name"] == "":
		e.System(text)
		return false
	case human && (kit.HasPrefix(text, "<command-message>") || len(strings.Fields(arguments)) > 1 && !isSetting(line)):
		e.Prompt(line)
		return true
	}
	if r.Command == "" || r.Command == "/clear" {
		r.Command = line
	}
	e.System(line)
	return false
}

// attachment keeps what is particular to the session. The many other kinds describe tools and rules.
func (r *reader) attachment(e kit.Emitter, a jsonv.Value) {
	switch a.Str("type") {
	case "queued_command":
		human := cmp.Or(a.Str("commandMode"), "prompt") == "prompt" && isHuman(a)
		e.Anthropic(a.Get("prompt"), session.RoleUser, func(text string) { r.say(e, text, human) })
	case "file":
		e.System(a.Str("filename") + "\n" + a.Str("content", "file", "content"))
	case "hook_additional_context", "selected_lines_in_ide":
		e.System(kit.Text(a.Get("content")))
	}
}

// plainResults replaces the preview of a large tool result with the whole output, and the tags of a background task's state with labels.
type plainResults struct {
	agent.Sink
	folder string
}

func (s plainResults) Add(m session.Message) {
	if m.Kind == session.KindToolResult && strings.HasPrefix(m.Text, "<persisted-output>") {
		_, rest, _ := strings.Cut(m.Text, "saved to: ")
		path, _, _ := strings.Cut(rest, "\n")
		if text, ok := kit.SideFile(s.folder, "tool-results", strings.TrimSpace(path)); ok {
			m.Text = text
		}
	}
	if m.Kind == session.KindToolResult && kit.HasPrefix(m.Text, "<status>", "<retrieval_status>") {
		if lines, rest := kit.CutFields(m.Text); rest == "" && len(lines) > 1 {
			m.Text = strings.Join(lines, "\n")
		}
	}
	s.Sink.Add(m)
}

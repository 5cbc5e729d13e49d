package vscode

import (
	"cmp"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

// addRequest adds one turn. The calls in result.metadata repeat those of the response and are left out.
func addRequest(sink agent.Sink, request jsonv.Value) {
	e := kit.Emitter{Sink: sink, Time: kit.Time(request.Get("timestamp"))}
	h := sink.Header()
	text := kit.Text(request.Get("message"))
	if request.Bool("isSystemInitiated") {
		e.System(text)
	} else {
		e.Prompt(text)
	}
	var reply strings.Builder
	endReply := func() {
		e.Reply(reply.String())
		reply.Reset()
	}
	for item := range request.Items("response") {
		switch kind := item.Str("kind"); kind {
		case "", "markdownContent", "markdownVuln":
			reply.WriteString(cmp.Or(item.Str("value"), item.Str("content", "value"), item.Str()))
		case "inlineReference":
			target := item.Get("inlineReference")
			file := cmp.Or(target.Str("path"), target.Str("uri", "path"))
			reply.WriteString(cmp.Or(item.Str("name"), target.Str("name"), file[strings.LastIndexByte(file, '/')+1:]))
		case "thinking":
			if text := kit.Text(item.Get("value")); text != "" {
				endReply()
				e.Thinking(text)
			}
		case "toolInvocationSerialized":
			endReply()
			addTool(e, item)
		case "textEditGroup", "notebookEditGroup":
			// An edit is shown inside a code fence of its own, which is no prose.
			if strings.Trim(reply.String(), "`\n ") == "" {
				reply.Reset()
			}
			endReply()
			e.Applied(kit.Strings(item.Get("edits")), uriPath(item.Get("uri")), editsOf(item))
		case "prepareToolInvocation", "undoStop", "codeblockUri", "mcpServersStarting", "progressMessage", "progressTask",
			"progressTaskSerialized",
			"confirmation", "elicitation", "elicitationSerialized", "questionCarousel", "command", "warning", "treeData", "workspaceEdit", "hook":
		default:
			e.Unknown("response " + kind)
		}
	}
	e.Time = cmp.Or(kit.Time(request.Get("modelState", "completedAt")), e.Time)
	if strings.Trim(reply.String(), "`\n ") != "" {
		endReply()
	}
	e.System(request.Str("result", "errorDetails", "message"))
	meta := request.Get("result", "metadata")
	if summary := meta.Str("summary", "text"); summary != "" {
		e.Compaction(summary)
	}
	h.Model = cmp.Or(meta.Str("resolvedModel"), strings.TrimPrefix(request.Str("modelId"), "copilot/"), h.Model)
	// The metadata is of the turn's last call. The editor sums the output of all of them, but not the input.
	usage := session.Usage{
		Input:  cmp.Or(meta.Int("promptTokens"), request.Int("promptTokens")),
		Output: max(meta.Int("outputTokens"), request.Int("completionTokens")),
	}
	if usage.Total() > 0 {
		// A forked chat keeps its requests' times, and request ids are not always unique without them.
		e.Bill(agent.Call{ID: request.Str("requestId") + "@" + request.Str("timestamp"), Time: e.Time, Model: h.Model, Usage: usage})
		h.ContextTokens = usage.Input
	}
}

// editsOf knows only the new text: the editor names what it replaces by position.
func editsOf(group jsonv.Value) (edits []kit.Edit) {
	for batch := range group.Items("edits") {
		var texts []string
		for edit := range batch.Items() {
			texts = append(texts, strings.TrimSuffix(edit.Str("text"), "\n"))
		}
		if text := strings.Join(texts, "\n"); strings.TrimSpace(text) != "" {
			edits = append(edits, kit.Edit{New: &text})
		}
	}
	return edits
}

func uriPath(uri jsonv.Value) string {
	return cmp.Or(uri.Any("fsPath", "path").Str(), kit.URIPath(uri.Str()))
}

func addTool(e kit.Emitter, item jsonv.Value) {
	id := item.Str("toolCallId")
	data := item.Get("toolSpecificData")
	details := item.Get("resultDetails")
	said := func(field string) string { return cmp.Or(item.Str(field), item.Str(field, "value")) }
	input := details.Get("input")
	if command := cmp.Or(data.Str("commandLine", "original"), data.Str("command")); command != "" {
		input = kit.Arguments("command", command)
	} else if !input.Has() {
		var file string
		for _, uri := range item.Fields("invocationMessage", "uris") {
			file = cmp.Or(file, uriPath(uri))
		}
		input = kit.Arguments("description", said("invocationMessage"), "path", file, "prompt", data.Str("prompt"))
	}
	e.Call(id, item.Str("toolId"), input)
	var outputs []string
	for part := range details.Items("output") {
		if part.Bool("isText") || !part.Has("mimeType") {
			outputs = append(outputs, part.Str("value"))
		}
	}
	terminal := data.Str("terminalCommandOutput", "text")
	output := cmp.Or(terminal, strings.Join(outputs, "\n"), details.Str("output"), data.Str("result"), said("pastTenseMessage"))
	if failed := details.Bool("isError") || data.Int("terminalCommandState", "exitCode") != 0; output != "" || failed {
		e.Result(id, output, failed)
	}
}

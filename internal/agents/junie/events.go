package junie

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

// block is a prompt or a step. It keeps its first place and its last content.
type block struct {
	at      time.Time
	event   jsonv.Value
	dropped bool
}

type eventLog struct {
	sink   agent.Sink
	blocks []*block
	byID   map[string]*block
	tokens map[string]int64 // by model
}

func readEvents(ctx context.Context, path string, sink agent.Sink) error {
	log := eventLog{sink: sink, byID: map[string]*block{}, tokens: map[string]int64{}}
	err := kit.Records(ctx, path, sink.Warn, log.step)
	for _, b := range log.blocks {
		if !b.dropped {
			addBlock(kit.Emitter{Sink: sink, Time: b.at}, b.event)
		}
	}
	return err
}

func (l *eventLog) put(id string, at time.Time, event jsonv.Value) *block {
	b := l.byID[id]
	if b == nil || id == "" {
		b = &block{at: at}
		l.blocks = append(l.blocks, b)
		l.byID[id] = b
	}
	b.event = event.Clone()
	return b
}

func (l *eventLog) step(record jsonv.Value) error {
	h := l.sink.Header()
	at := kit.Time(record.Get("timestampMs"))
	h.Created = cmp.Or(h.Created, at)
	switch kind := record.Str("kind"); kind {
	case "UserPromptEvent":
		l.put(record.Str("requestId"), at, record).dropped = cmp.Or(record.Str("delivery"), record.Str("delivery", "kind")) == "Failed"
	case "UserResponseEvent", "UserAsyncResponseEvent":
		l.put("", at, record)
	case "UserMessagesDroppedFromHistory", "UserMessagesFailedInHistory":
		for id := range record.Items("userMessageIds") {
			if b := l.byID[id.Str()]; b != nil {
				b.dropped = true
			}
		}
	case "SessionTitleSetEvent":
		h.Title = record.Str("name")
	case "TaskStartedEvent":
		h.Phase = agent.PhaseWorking
	case "TaskState":
		if record.Str("state") != "IN_PROGRESS" {
			h.Phase = agent.PhaseDone
		}
	case "SessionA2uxEvent":
		l.agentEvent(record.Get("event", "agentEvent"), at)
	case "SystemMessageEvent", "UserMessagesCommittedToHistory":
	default:
		l.sink.Unknown(kind)
	}
	return nil
}

func (l *eventLog) agentEvent(event jsonv.Value, at time.Time) {
	switch h, kind := l.sink.Header(), event.Str("kind"); {
	case kind == "LlmResponseMetadataEvent":
		for call := range event.Items("modelUsage") {
			model := call.Str("model")
			usage := session.Usage{
				Input:      call.Int("inputTokens"),
				Output:     call.Int("outputTokens"),
				CacheRead:  call.Int("cacheInputTokens"),
				CacheWrite: call.Int("cacheCreateTokens"),
			}
			l.sink.Bill(agent.Call{Time: at, Model: model, Usage: usage, CostUSD: call.Float("cost")})
			// Small helper models are called first and often; the session's own uses the most tokens.
			l.tokens[model] += usage.Total()
			if l.tokens[model] >= l.tokens[h.Model] {
				h.Model = model
				h.ContextTokens = usage.Prompt()
			}
		}
	case kind == "ContextWindowReportEvent":
		h.ContextTokens = event.Int("used")
		h.ContextWindow = event.Int("size")
	case kind == "AgentPatchCreatedEvent" || strings.Contains(kind, "Suggestion"): // a patch repeats the changed files
	case kind == "CurrentDirectoryUpdatedEvent":
		h.Cwd = cmp.Or(h.Cwd, event.Str("currentDirectory"))
	case kind == "AgentTaskNameUpdatedEvent":
		h.AutoTitle = cmp.Or(h.AutoTitle, event.Str("name"))
	case strings.HasSuffix(kind, "BlockUpdatedEvent"):
		l.put(event.Str("stepId"), at, event)
	case strings.HasSuffix(kind, "UpdatedEvent"): // status lines, and the environment, which may hold secrets
	default:
		l.sink.Unknown(kind)
	}
}

func addBlock(e kit.Emitter, event jsonv.Value) {
	reply := e.Reply
	if event.Str("agent", "kind") == "CustomAgent" {
		reply = e.System // a subagent's words are not the reply
	}
	id := event.Str("stepId")
	tool := func(name string, input jsonv.Value, output string, files ...string) {
		e.Call(id, name, input, files...)
		status := event.Str("status")
		if output != "" || status != "IN_PROGRESS" {
			e.Result(id, output, status == "FAILED" || event.Int("exitCode") != 0)
		}
	}
	switch kind := event.Str("kind"); kind {
	case "UserPromptEvent", "UserResponseEvent":
		e.Prompt(event.Any("presentablePrompt", "prompt").Str())
	case "UserAsyncResponseEvent":
		for entry := range event.Items("entries") {
			e.System(entry.Str("question"))
			e.Prompt(entry.Str("answer"))
		}
	case "ResultBlockUpdatedEvent":
		reply(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(event.Str("result")), "<!-- ANSWER -->")))
	case "MarkdownBlockUpdatedEvent":
		reply(event.Str("text"))
	case "AgentThoughtBlockUpdatedEvent":
		e.Thinking(event.Str("text"))
	case "TerminalBlockUpdatedEvent":
		tool("terminal", kit.Arguments("command", event.Str("command")), event.Str("output"))
	case "FileChangesBlockUpdatedEvent":
		var files []string
		var edits []kit.Edit
		for change := range event.Items("changes") {
			file := change.Any("afterRelativePath", "beforeRelativePath").Str()
			files = append(files, file)
			edits = append(edits, kit.Edit{Path: file, Old: change.Str("beforeContent", "text"), New: new(change.Str("afterContent", "text"))})
		}
		tool("edit", kit.Edits(edits), event.Str("details"), files...)
	case "ViewFilesBlockUpdatedEvent":
		files := []string{}
		for file := range event.Items("files") {
			files = append(files, cmp.Or(file.Any("relativePath", "path").Str(), file.Str()))
		}
		input, _ := json.Marshal(map[string]any{"files": files}) // strings always encode
		tool("view", jsonv.Of(input), event.Str("details"))
	case "ToolBlockUpdatedEvent", "McpBlockUpdatedEvent":
		tool(cmp.Or(event.Str("toolName"), "tool"), kit.Arguments("text", event.Any("text", "input").Str()), event.Any("output", "details").Str())
	case "CustomAgentBlockUpdatedEvent":
		tool("subagent", kit.Arguments("name", event.Str("name")), event.Str("details"))
	default:
		e.Unknown(kind)
	}
}

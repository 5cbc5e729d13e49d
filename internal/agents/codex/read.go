package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/project"
)

// state is what a read carries over to the next.
type state struct {
	// Started reports that the session's own header has passed. Later ones repeat its ancestors'.
	Started bool
	// Damaged reports that a record was lost.
	Damaged bool `json:",omitempty"`
	// Origin is the first session of the family whose history this one copied.
	Origin string `json:",omitempty"`
	// OwnFrom is the ordinal at which a subagent's own rows begin.
	OwnFrom int64  `json:",omitempty"`
	TurnID  string `json:",omitempty"`
	Name    string `json:",omitempty"`
	// Problem is the error that this turn has shown already.
	Problem string `json:",omitempty"`
	// Earlier is the stamp of the files that were read before the current one.
	Earlier uint64 `json:",omitempty"`
	dialogue
	tools
	meter
}

type reader struct {
	state
	kit.Emitter
	ctx     context.Context
	head    *agent.Header
	ref     agent.Ref
	resumed bool
	// ancestors are the sessions being replayed for a fork, nearest first.
	ancestors []string
	// turns holds, for each live turn of this read, the number of messages before it.
	turns []int
	// segments follows the rows of a reverted session's earlier files; it is nil for other sessions.
	segments *kit.Tree
}

func (adapter) Read(ctx context.Context, ref agent.Ref, cursor []byte, sink agent.Sink) (next []byte, err error) {
	r := reader{Emitter: kit.Emitter{Sink: sink}, ctx: ctx, head: sink.Header(), ref: ref, resumed: cursor != nil}
	next, err = r.read(cursor)
	r.head.Title = cmp.Or(ref.Data[keyName], r.Name)
	r.head.Archived = strings.HasPrefix(ref.Path, filepath.Join(ref.Root.Path, archive))
	return next, err
}

func (r *reader) read(cursor []byte) (next []byte, err error) {
	if strings.HasSuffix(r.ref.Path, ".json") {
		return nil, r.document()
	}
	sink := r.Sink
	if err := r.earlierSegments(); err != nil {
		return nil, err
	}
	next, err = kit.Fold(r.ctx, r.ref.Path, cursor, damageNoter{sink, &r.Damaged}, &r.state, r.row)
	if err == nil && r.resumed && r.Earlier != disk.StampFiles(earlierFiles(r.ref)...) {
		return nil, agent.ErrReread
	}
	return next, err
}

type damageNoter struct {
	agent.Sink
	damaged *bool
}

func (d damageNoter) Warn(problem string) {
	*d.damaged = true
	d.Sink.Warn(problem)
}

// document reads the earliest layout, one JSON value.
func (r *reader) document() error {
	doc, err := kit.Document(r.ref.Path)
	if err != nil {
		return err
	}
	err = r.header(doc.Get("session"))
	for item := range doc.Items("items") {
		r.item(item)
	}
	return err
}

func (r *reader) row(row jsonv.Value) error {
	r.Time = kit.Time(row.Get("timestamp"))
	r.Inherited = len(r.ancestors) > 0 || r.OwnFrom > 0 && row.Has("ordinal") && row.Int("ordinal") < r.OwnFrom
	payload := row.Get("payload")
	switch kind := row.Str("type"); kind {
	case "response_item":
		r.item(payload)
	case "event_msg":
		return r.event(payload)
	case "session_meta":
		return r.header(payload)
	case "turn_context":
		r.settings(payload)
	case "token_usage_record":
		r.usageRecord(payload)
	case "compacted":
		r.compacted(payload.Str("message"))
	case "world_state", "dynamic_tools_updated", "security_risk_score", "inter_agent_communication", "inter_agent_communication_metadata":
	case "": // before rows had an envelope
		if row.Has("id") {
			return r.header(row)
		} else if !row.Has("record_type") {
			r.Unknown("untyped")
		}
	default:
		if payload.Has() {
			r.Unknown(kind)
		} else {
			r.item(row)
		}
	}
	return nil
}

func (r *reader) header(meta jsonv.Value) error {
	h := r.head
	id := meta.Str("id")
	if len(r.ancestors) > 0 {
		r.EventsLead = meta.Str("history_mode") == "paginated"
		return r.replay(meta.Get("history_base"))
	}
	if r.Started && id == r.ref.ID && r.ref.Data[keyEarlier] != "" {
		return r.revert(meta.Get("history_base"))
	}
	// With its own header lost, the first one of a fork's log is its parent's.
	if r.Started || r.Damaged && id != r.ref.ID {
		if id != "" && id != cmp.Or(h.ID, r.ref.ID) {
			r.Origin = id
			h.ForkOf = cmp.Or(h.ForkOf, id)
		}
		return nil
	}
	r.Started = true
	id = cmp.Or(id, r.ref.ID)
	if id != r.ref.ID {
		h.ID = id
	}
	other := func(ids ...string) string {
		return cmp.Or(slices.DeleteFunc(ids, func(s string) bool { return s == id })...)
	}
	subagent := meta.Get("source").Any("subagent", "subAgent")
	h.Parent = other(meta.Str("parent_thread_id"), subagent.Str("thread_spawn", "parent_thread_id"))
	h.Hidden = h.Parent == "" && (subagent.Has() || meta.Str("thread_source") == "subagent")
	h.ForkOf = other(meta.Str("forked_from_id"), meta.Str("history_base", "thread_id"))
	h.NeedsOrigin = h.ForkOf != "" && meta.Has("history_base")
	h.Created = cmp.Or(kit.Time(meta.Get("timestamp")), r.Time)
	h.Cwd = meta.Str("cwd")
	h.Headless = meta.Str("source") == "exec"
	h.Branch = meta.Str("git", "branch")
	h.Remote = project.Remote(meta.Str("git", "repository_url"))
	h.Model = meta.Str("model")
	r.Origin = cmp.Or(h.ForkOf, id)
	if err := r.replay(meta.Get("history_base")); err != nil {
		return err
	}
	r.OwnFrom = meta.Int("subagent_history_start_ordinal")
	r.EventsLead = meta.Str("history_mode") == "paginated"
	return nil
}

func (r *reader) settings(turn jsonv.Value) {
	h := r.head
	h.Model = cmp.Or(turn.Str("model"), h.Model)
	r.TurnID = cmp.Or(turn.Str("turn_id"), r.TurnID)
	if !r.Inherited {
		kit.Visit(h, turn.Str("cwd"))
	}
}

func (r *reader) item(item jsonv.Value) {
	switch kind := item.Str("type"); kind {
	case "message":
		r.message(item)
	case "reasoning":
		r.modelOutput()
		r.Thinking(cmp.Or(kit.Text(item.Get("content")), kit.Text(item.Get("summary"))))
	case "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call", "image_generation_call":
		r.call(kind, item)
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output":
		r.output(item)
	case "tool_search_output":
		r.Result(item.Str("call_id"), "[tool definitions]", false)
	case "agent_message":
		r.System(kit.Text(item.Get("content")))
	case "additional_tools", "ghost_snapshot", "compaction", "compaction_summary", "context_compaction":
	default:
		r.Unknown(kind)
	}
}

func (r *reader) event(event jsonv.Value) error {
	switch kind := event.Str("type"); kind {
	case "token_count":
		r.tokenCount(event.Get("info"))
		r.rateLimits(event.Get("rate_limits"))
	case "user_message":
		r.promptEvent(event.Str("message"))
	case "agent_message":
		r.replyEvent(event.Str("message"))
	case "item_completed":
		r.completed(event.Get("item"))
	case "exec_command_end", "patch_apply_end":
		r.effect(event.Str("call_id"), event)
	case "task_started", "turn_started":
		r.TurnID = event.Str("turn_id")
		r.head.Phase = agent.PhaseWorking
		r.head.Denied = nil
		r.head.ContextWindow = cmp.Or(event.Int("model_context_window"), r.head.ContextWindow)
	case "task_complete", "turn_complete", "turn_aborted":
		r.modelOutput()
		r.stopped(kind, event)
		r.tools = tools{}
		r.head.Phase = agent.PhaseDone
		if event.Str("error", "message") != "" {
			r.head.Phase = agent.PhaseFailed
		}
		if event.Str("error", "codex_error_info") == "usage_limit_exceeded" {
			r.reachLimit()
		}
	case "thread_rolled_back":
		return r.rollBack(event.Int("num_turns"))
	case "thread_settings_applied":
		r.settings(event.Get("thread_settings"))
		r.setTier(event.Get("thread_settings"))
	case "thread_name_updated":
		if !r.Inherited {
			r.Name = event.Str("thread_name")
		}
	case "error":
		r.Problem = event.Str("message")
		r.System(r.Problem)
	case "agent_reasoning", "agent_reasoning_raw_content", "agent_reasoning_section_break", "context_compacted", "item_started",
		"entered_review_mode", "exited_review_mode", "undo_completed", "thread_goal_updated", "guardian_assessment", "plan_update",
		"exec_command_begin", "patch_apply_begin", "mcp_tool_call_begin", "mcp_tool_call_end", "web_search_begin", "web_search_end",
		"view_image_tool_call", "image_generation_end", "dynamic_tool_call_request", "dynamic_tool_call_response", "sub_agent_activity":
	default:
		if !strings.HasPrefix(kind, "collab_") {
			r.Unknown("event " + kind)
		}
	}
	return nil
}

// stopped says why a turn ended early, if it did.
func (r *reader) stopped(kind string, event jsonv.Value) {
	if problem := event.Str("error", "message"); problem != r.Problem {
		r.System(problem)
	}
	r.Problem = ""
	if kind == "turn_aborted" && cmp.Or(event.Str("reason"), "interrupted") == "interrupted" {
		r.System(kit.Interrupted)
	}
}

// completed reads the events of a paginated rollout. The kinds left out only mirror items.
func (r *reader) completed(item jsonv.Value) {
	switch item.Str("type") {
	case "UserMessage":
		r.promptEvent(kit.Text(item.Get("content")))
	case "AgentMessage":
		r.replyEvent(kit.Text(item.Get("content")))
	case "Plan":
		r.plan(item.Str("text"), asEvent)
	case "CommandExecution", "FileChange":
		r.effect(item.Str("id"), item)
	}
}

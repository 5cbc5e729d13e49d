package claude

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

// state is what a read carries over to the next.
type state struct {
	Tree kit.Tree
	// Prompt is the index of the message that began the latest turn.
	Prompt int
	// Latest is the time of the newest message row.
	Latest time.Time
	// Linked reports that rows have named their parents.
	Linked bool
	// Boundary is the index of the latest compaction.
	Boundary int `json:",omitempty"`
	// Caveat is the latest row that announces local commands, and Stale that one dates the session.
	Caveat string `json:",omitempty"`
	Stale  bool   `json:",omitempty"`
	// Warmup marks a subagent that the program started only to fill its cache.
	Warmup bool `json:",omitempty"`
	// Own reports that a row has carried this session's id; until then Origin is the one they carried.
	Own    bool
	Origin string `json:",omitempty"`
	titles
	meter
}

type reader struct {
	state
	sink     agent.Sink
	head     *agent.Header
	id       string
	subagent bool
	resumed  bool
}

func (a adapter) Read(ctx context.Context, ref agent.Ref, cursor []byte, sink agent.Sink) ([]byte, error) {
	r := reader{
		sink: plainResults{sink, cmp.Or(ref.Data[keyFolder], stem(ref.Path))}, head: sink.Header(),
		id: stem(filepath.Base(ref.Path)), subagent: isSubagent(ref.Path), resumed: cursor != nil,
	}
	if parent := ref.Data[keyParent]; parent != "" {
		r.head.ID, r.head.Parent = r.id, parent
	}
	next, err := kit.Fold(ctx, ref.Path, cursor, sink, &r.state, r.row)
	var sidecar jsonv.Value
	if path := ref.Data[keySidecar]; path != "" {
		sidecar = kit.Sidecar(path)
	}
	if !r.resumed && !r.subagent && err == nil {
		r.share(a.neighboursOf(ref.Path), &r.Tree)
		if r.Summary != "" || r.Foreign { // or the next append would undo it
			next, err = kit.Restate(next, &r.state)
		}
	}
	r.name(sink, sidecar)
	if r.Prompt == 0 {
		r.head.AutoTitle = cmp.Or(r.head.AutoTitle, r.Command)
	}
	describeFromDesktop(r.head, ref)
	r.head.Hidden = r.subagent && (r.head.Parent == "" || r.Warmup)
	return next, err
}

func (r *reader) row(row jsonv.Value) error {
	switch kind := row.Str("type"); kind {
	case "user", "assistant", "system", "attachment":
		return r.chainRow(kind, row)
	case "progress":
		r.Tree.Add(r.sink, row.Str("uuid"))
	case "custom-title":
		r.Custom = row.Str("customTitle")
	case "ai-title":
		r.Generated = row.Str("aiTitle")
	case "relocated":
		r.head.Cwd = cmp.Or(row.Str("relocatedCwd"), r.head.Cwd)
		r.head.LastCwd = ""
	case "cost-state":
		r.head.Totals = totalsOf(row)
	case "agent-name":
		r.AgentName = row.Str("agentName")
	case "summary":
		r.summary(row.Str("leafUuid"), row.Str("summary"), &r.Tree)
	case "queue-operation":
		// A headless fork writes this before the rows it copies, so it tells the fork from its origin.
		r.date(row, kit.Time(row.Get("timestamp")))
	case "last-prompt", "call-started", "tools-used", "mode", "permission-mode", "atis-latch",
		"api-request", "api-request-blob", "api-request-shape", "api-request-route",
		"file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement",
		"tag", "pr-link", "agent-color", "agent-setting", "task-summary", "worktree-state", "bridge-session",
		"speculation-accept", "marble-origami-commit", "marble-origami-snapshot":
	default:
		r.sink.Unknown(kind)
		r.Tree.Add(r.sink, row.Str("uuid"))
	}
	return nil
}

func (r *reader) chainRow(kind string, row jsonv.Value) error {
	id := row.Str("uuid")
	e := kit.Emitter{Sink: r.sink, Time: kit.Time(row.Get("timestamp")), Inherited: row.Has("forkedFrom")}
	if kind == "user" || kind == "assistant" {
		if repeated, err := r.repeated(id, e.Time); repeated {
			r.billAgain(e, row)
			return err
		}
	}
	if r.aside(row) {
		e.Sink = kit.Aside{Sink: r.sink}
		e.Anthropic(row.Get("message", "content"), session.RoleSystem, e.System)
		r.bill(e, row)
		r.Tree.Add(r.sink, id)
		return nil
	}
	r.locate(row, e.Time)
	var err error
	switch kind {
	case "user":
		r.Inputs++
		err = r.user(e, row)
	case "assistant":
		r.assistant(e, row)
	case "system":
		err = r.system(e, row)
	case "attachment":
		r.attachment(e, row.Get("attachment"))
	}
	r.Linked = r.Linked || row.Has("parentUuid")
	r.reached(id)
	r.Tree.Add(r.sink, id)
	return err
}

// aside reports a subagent's row in its parent's log, where early releases wrote them.
func (r *reader) aside(row jsonv.Value) bool { return !r.subagent && row.Bool("isSidechain") }

// repeated reports a row that the log already has: a resume or a compaction can write history again.
// A continued read knows too few ids to tell, so it starts over when time runs backwards.
func (r *reader) repeated(id string, at time.Time) (bool, error) {
	switch {
	case r.Tree.Has(id):
		return true, nil
	case at.After(r.Latest):
		r.Latest = at
	case r.resumed && !at.IsZero() && r.Latest.Sub(at) > time.Second:
		return true, agent.ErrReread
	}
	return false, nil
}

func (r *reader) locate(row jsonv.Value, at time.Time) {
	h := r.head
	kit.Visit(h, row.Str("cwd"))
	h.Branch = cmp.Or(row.Str("gitBranch"), h.Branch)
	if r.Prompt == 0 {
		h.Headless = kit.HasPrefix(row.Str("entrypoint"), "sdk")
	}
	undated := h.Created.IsZero()
	r.date(row, at)
	// After /clear, Claude Code 1.0 opens the new log with a caveat that keeps its old time.
	if caveat := isCaveat(row); undated && caveat {
		r.Stale = true
	} else if r.Stale && !caveat && !at.IsZero() {
		r.Stale = false
		if at.Sub(h.Created) > time.Minute {
			h.Began = at
		}
	}
}

// date finds when the session began, which in a fork is after the rows that it copied.
func (r *reader) date(row jsonv.Value, at time.Time) {
	h := r.head
	if origin := row.Str("forkedFrom", "sessionId"); origin != "" && origin != r.id {
		h.ForkOf = origin
	}
	if r.Own || at.IsZero() {
		return
	}
	if h.Created.IsZero() {
		h.Created = at
	}
	switch owner := cmp.Or(row.Str("sessionId"), r.id); {
	case r.subagent:
		r.Own = true
		if h.Parent == "" && owner != r.id {
			h.Parent = owner
		}
	case row.Has("forkedFrom"):
	case owner == r.id:
		r.Own = true
		h.Created = at
		h.ForkOf = cmp.Or(h.ForkOf, r.Origin)
	default:
		r.Origin = owner
	}
}

// rewind abandons the turns that the row's parent leaves out. A link across a
// compaction is none: the rows after one can hang from any row that it kept in the context.
func (r *reader) rewind(row jsonv.Value) error {
	if r.Tree.Precedes(row.Str("parentUuid"), r.Boundary) {
		return nil
	}
	return r.Tree.RewindPast(r.sink, row.Str("parentUuid"), r.Prompt)
}

func (r *reader) assistant(e kit.Emitter, row jsonv.Value) {
	message := row.Get("message")
	model := message.Str("model")
	if model == "<synthetic>" {
		if text := kit.Text(message.Get("content")); row.Bool("isApiErrorMessage") || kit.HasPrefix(text, "API Error") {
			e.System(text)
		} else if text != "No response requested." && text != "(no content)" { // what there was of an interrupted reply
			e.Anthropic(message.Get("content"), session.RoleAssistant, e.Reply)
		}
		r.stopped(row)
		return
	}
	r.head.Model = cmp.Or(model, r.head.Model)
	e.Anthropic(message.Get("content"), session.RoleAssistant, e.Reply)
	r.head.ContextTokens = cmp.Or(r.bill(e, row), r.head.ContextTokens)
	switch message.Str("stop_reason") {
	case "end_turn", "stop_sequence", "refusal":
		r.head.Phase = agent.PhaseDone
	default:
		r.head.Phase = agent.PhaseWorking
	}
}

func (r *reader) system(e kit.Emitter, row jsonv.Value) error {
	switch row.Str("subtype") {
	case "compact_boundary":
		e.Compaction("")
		r.Boundary = e.Len()
	case "turn_duration":
		r.endTurn()
	case "local_command":
		if err := r.rewind(row); err != nil {
			return err
		}
		if text := row.Str("content"); r.say(e, text, kit.HasPrefix(text, commands...)) {
			r.Prompt = e.Len()
		}
	default:
		e.System(row.Str("content"))
	}
	return nil
}

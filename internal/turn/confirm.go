package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// baseline is how things stood before a turn.
type baseline struct {
	// sessions holds the agent's sessions.
	sessions map[wire.Identity]bool
	// session is the one that is continued, if any, and row its entry.
	session *session.Session
	row     *catalog.Row
	// last is the cursor of its last message.
	last string
}

func baselineOf(v *source.View, agentName string, row *catalog.Row) (baseline, error) {
	b := baseline{sessions: map[wire.Identity]bool{}, row: row}
	for _, other := range v.Catalog.Rows {
		if other.Agent == agentName {
			b.sessions[other.Identity()] = true
		}
	}
	if row == nil {
		return b, nil
	}
	b.session = new(v.Describe(row))
	err := v.EachLive(row, max(1, row.Messages), func(m session.Message) { b.last = wire.Cursor(m) })
	return b, err
}

// reportedID returns a session's native id by the agent's word, or else as planned.
func reportedID(planned string, find func(stdout, stderr []byte) string, out *act.Output) string {
	if find == nil {
		return planned
	}
	return cmp.Or(find(out.Stdout, out.Stderr), planned)
}

// confirm returns what a turn added to the session that it was meant for, or says why there is nothing.
func (r *Runner) confirm(ctx context.Context, t *turn, out *act.Output) (*Sent, error) {
	native := reportedID(t.plan.ID, t.plan.FindID, out)
	id := t.agent.Name + ":" + native
	sent := &Sent{
		Session:  session.Session{ID: id, ShortID: id, Agent: t.agent.Name, NativeID: native, Status: session.StatusUnknown},
		Messages: []session.Message{},
	}
	var preferred *catalog.Row
	if t.continues() {
		preferred = t.before.row
	}
	meta, err := r.lookUpNative(ctx, t.agent.Name, native, preferred, func(v *source.View, row *catalog.Row) (err error) {
		sent.Session = v.Describe(row)
		if sent.Messages, err = t.newMessages(v, row); err != nil {
			return err
		}
		return t.examine(v, row, sent.Messages)
	})
	if err != nil && !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	sent.Meta = meta
	sent.Meta.Add(t.meta.Warnings...)
	inCloud := t.plan.Request != nil
	switch {
	case len(sent.Messages) == 0 && (!inCloud || native == ""):
		return nil, r.unconfirmed(ctx, t, out)
	case len(sent.Messages) == 0:
		sent.Meta.Warn(t.agent.Title + " accepted the message and answers in its own time: skein watch " + sent.Session.ShortID)
	case !inCloud:
		return t.judge(sent, out)
	}
	return sent, nil
}

// examine warns of the calls that were denied among a turn's messages, and fails if a usage limit ended it.
func (t *turn) examine(v *source.View, row *catalog.Row, messages []session.Message) error {
	if t.isLimited(row) {
		e := fault.New(fault.AgentFailed, strings.TrimSpace(t.agent.Title+" has reached its usage limit\n"+v.ClosingNotice(row)), "")
		e.Detail = map[string]any{"session": row.ID()}
		return cmp.Or(nameLimit(v, row, e), error(e))
	}
	detail, err := v.Records.Detail(row.Key)
	if err != nil {
		return err
	}
	calls := map[string]session.Message{}
	for _, m := range messages {
		switch {
		case m.Tool == nil:
		case m.Kind == session.KindToolCall:
			calls[m.Tool.CallID] = m
		case slices.Contains(detail.Header.Denied, m.Index):
			v.Meta.Warn("a tool call was denied: " + source.CallInBrief(calls[m.Tool.CallID], row.Cwd) +
				". Allow it with the agent's own arguments after --, or everything with --yolo.")
		}
	}
	return nil
}

// isLimited reports that a usage limit ended this turn, and not merely the one before.
func (t *turn) isLimited(row *catalog.Row) bool {
	return row.Phase == agent.PhaseLimited && (t.before.row == nil || row.Digest != t.before.row.Digest)
}

// nameLimit tells a script that it can wait, or go on elsewhere.
func nameLimit(v *source.View, row *catalog.Row, e *fault.Error) error {
	e.Detail["reason"] = "usage_limit"
	e.Detail["resets_at"] = nil
	e.Suggestion = "Go on in another agent with: skein handoff " + v.Catalog.ShortID(row) + " --to AGENT -m TEXT"
	detail, err := v.Records.Detail(row.Key)
	if err != nil || detail.Header.ResetsAt.IsZero() {
		return err
	}
	e.Detail["resets_at"] = detail.Header.ResetsAt
	e.Suggestion = "The limit resets in " + present.Span(detail.Header.ResetsAt.Sub(v.Now)) + ". " + e.Suggestion
	return nil
}

// judge catches the agents that exit with 0 when their model refuses, as at a usage limit.
func (t *turn) judge(sent *Sent, out *act.Output) (*Sent, error) {
	var last, notice session.Message
	for _, m := range sent.Messages {
		if m.Role == session.RoleSystem {
			notice = m
			continue
		}
		last = m
		notice = session.Message{}
	}
	// An agent's own commands need no reply.
	if last.IsReply() || last.Role == "" || strings.HasPrefix(t.request.Prompt, "/") {
		return sent, nil
	}
	reason := launch.LastWords([]byte(notice.Text))
	if last.Role == session.RoleUser {
		e := launch.WithOutput(fault.New(fault.AgentFailed, t.agent.Title+" recorded the prompt, but no answer\n"+reason, ""), out)
		e.Detail["session"] = sent.Session.ID
		return nil, e
	}
	sent.Meta.Warn(strings.TrimSpace("The turn ended without a closing reply. " + reason))
	return sent, nil
}

// lookUpNative looks up an id that an agent reported. Of several sessions with
// that id it takes the preferred one, if that is among them, else the latest.
func (r *Runner) lookUpNative(
	ctx context.Context, agentName, native string, preferred *catalog.Row, fn func(*source.View, *catalog.Row) error,
) (fault.Meta, error) {
	notFound := fault.New(fault.NotFound, "no session has the id "+agentName+":"+native, "")
	meta, err := r.source.LookUp(ctx, source.Fresh, agentName+":"+native, func(v *source.View, _ *catalog.Row) error {
		var found *catalog.Row
		for _, row := range v.Catalog.Rows {
			if row.Agent != agentName || row.NativeID != native {
				continue
			}
			if preferred != nil && row.Root == preferred.Root {
				return fn(v, row)
			}
			if found == nil || row.Created > found.Created {
				found = row
			}
		}
		if found == nil {
			return notFound
		}
		return fn(v, found)
	})
	if errors.Is(err, fault.Ambiguous) {
		return meta, notFound
	}
	return meta, err
}

// newMessages returns what the turn added to row, which is nothing if row is not the session that was meant.
func (t *turn) newMessages(v *source.View, row *catalog.Row) ([]session.Message, error) {
	none := []session.Message{}
	old := t.before.row
	same := old != nil && row.NativeID == old.NativeID && row.Root == old.Root
	switch {
	case same && (t.request.Fork || row.Digest == old.Digest):
		return none, nil
	case same && old.Messages > 0:
		added, err := liveFrom(v, row, old.Messages)
		if err != nil {
			return nil, err
		}
		if len(added) > 0 && wire.Cursor(added[0]) == t.before.last {
			return added[1:], nil
		}
	case same || old == nil && !t.before.sessions[row.Identity()]:
		return liveFrom(v, row, 1)
	case t.continues() && row.Turns <= 1 && !slices.Contains([]string{row.ForkOf, row.Origin, row.Parent}, old.NativeID):
		// Some agents carry a session on under a new id, but this one has nothing of its history.
		return none, nil
	}
	// The history was inherited, rewritten or there already, so the turn starts at the prompt.
	start, err := promptIndex(v, row, t.request.Prompt)
	if err != nil || start == 0 {
		return none, err
	}
	return liveFrom(v, row, start)
}

func liveFrom(v *source.View, row *catalog.Row, from int) ([]session.Message, error) {
	messages := []session.Message{}
	err := v.EachLive(row, from, func(m session.Message) { messages = append(messages, m) })
	return messages, err
}

// promptIndex returns the index of a session's latest prompt that holds the text, or 0.
func promptIndex(v *source.View, row *catalog.Row, text string) (int, error) {
	detail, err := v.Records.Detail(row.Key)
	if err != nil || row.Messages == 0 {
		return 0, err
	}
	for m, err := range index.Messages(v.Records, row.Entry, detail, row.Messages, true) {
		if err != nil || !m.Abandoned && holdsPrompt(m, text) {
			return m.Index, err
		}
	}
	return 0, nil
}

func holdsPrompt(m session.Message, text string) bool {
	collapse := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return m.IsPrompt() && strings.Contains(collapse(m.Text), collapse(text))
}

// stray returns the id of a new session that has the turn's prompt, or "".
func (t *turn) stray(v *source.View) (string, error) {
	for _, row := range v.Catalog.Rows {
		if row.Agent != t.agent.Name || row.Above != nil || t.before.sessions[row.Identity()] {
			continue
		}
		if at, err := promptIndex(v, row, t.request.Prompt); err != nil || at > 0 {
			return row.ID(), err
		}
	}
	return "", nil
}

// unconfirmed is the error of a turn that cannot be found. It names a new session that got the prompt instead.
func (r *Runner) unconfirmed(ctx context.Context, t *turn, out *act.Output) error {
	var stray string
	_, err := r.source.Look(ctx, source.Fresh, func(v *source.View) (err error) {
		stray, err = t.stray(v)
		return err
	})
	if err != nil {
		return err
	}
	title := t.agent.Title
	e := fault.New(fault.Unconfirmed, title+" reported success, but left no new session",
		"Check that "+t.launch.Argv[0]+" is "+title+", and with skein doctor that its store is found.")
	switch {
	case stray != "" && t.continues():
		e.Message = title + " started the new session " + stray + " instead of continuing " + t.before.session.ID
		e.Suggestion = "To carry the history over, use: skein handoff " + t.before.session.ShortID + " --to " + t.agent.Name
	case stray != "":
		e.Message = title + " did not name the session that it started; " + stray + " has the same prompt"
		e.Suggestion = "See: skein read " + stray
	case t.continues():
		e.Message = title + " reported success, but " + t.before.session.ID + " did not grow"
	}
	e = launch.WithOutput(e, out)
	if stray != "" {
		e.Detail["new_session"] = stray
	}
	return e
}

// nameSession tells the error of a turn that broke off which session holds what was done so far.
func (r *Runner) nameSession(ctx context.Context, t *turn, out *act.Output, e *fault.Error) {
	if e.Code == fault.Timeout {
		e = launch.WithOutput(e, out)
	}
	native := reportedID(t.plan.ID, t.plan.FindID, out)
	// The failure at hand is the one to report, whatever else goes wrong.
	_, _ = r.lookUpNative(ctx, t.agent.Name, native, t.before.row, func(v *source.View, row *catalog.Row) error {
		e.Detail["session"] = row.ID()
		if e.Code == fault.AgentFailed && t.isLimited(row) {
			return nameLimit(v, row, e)
		}
		suggestion := cmp.Or(e.Suggestion, "See how far it came with: skein read ID --turn -1")
		e.Suggestion = strings.Replace(suggestion, " ID", " "+v.Catalog.ShortID(row), 1)
		return nil
	})
}

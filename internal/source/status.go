package source

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/base/tmux"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

const (
	// askingWidth bounds what is said of a request.
	askingWidth = 300
	// mostParallel is how far back the calls of one reply are looked for.
	mostParallel = 100
)

// State is what a session's agent is doing. It comes from live markers and the last records, never from a file's age.
type State struct {
	Status     session.Status
	WaitingFor session.Wait
	Since      time.Time
	Asking     string
}

// NeedsAnswer reports that a turn stands still until the person acts.
func (s State) NeedsAnswer() bool {
	return s.WaitingFor == session.WaitApproval || s.WaitingFor == session.WaitQuestion
}

// Status is the first part of [View.State].
func (v *View) Status(row *catalog.Row) session.Status { return v.State(row).Status }

// IsHeld reports whether a process may write to a session, even one that nobody is looking at.
func (v *View) IsHeld(row *catalog.Row) bool { return v.Holder(row) != nil || v.Status(row).Live() }

// State says what a session's agent is doing.
func (v *View) State(row *catalog.Row) State {
	if row.Machine != "" || v.holders(row.Agent) == nil {
		return State{Status: session.StatusUnknown}
	}
	h := v.Holder(row)
	if row.Above != nil {
		return v.subagentState(row, h)
	}
	if h == nil {
		return State{Status: session.StatusIdle}
	}
	if h.state == nil {
		h.state = new(v.openState(row, h))
	}
	return *h.state
}

// subagentState leaves what the person is asked to the session at the top, in whose terminal that happens.
func (v *View) subagentState(row *catalog.Row, h *Holder) State {
	switch {
	case h != nil && cmp.Or(h.Phase, row.Phase) != agent.PhaseWorking:
		return State{Status: session.StatusWaiting}
	case h != nil, row.Phase == agent.PhaseWorking && v.Holder(row.Top()) != nil:
		return State{Status: session.StatusWorking}
	}
	return State{Status: session.StatusIdle}
}

func (v *View) openState(row *catalog.Row, h *Holder) State {
	state := State{Status: session.StatusWaiting, WaitingFor: h.WaitingFor, Since: cmp.Or(h.Since, index.Time(row.Updated))}
	switch phase := cmp.Or(h.Phase, row.Phase); {
	case h.WaitingFor.Blocks():
		state.Asking = askingOf(v.openCalls(row), h.WaitingFor, row.Cwd)
	case phase == agent.PhaseWorking && h.Phase == "":
		return v.midTurnState(row, h)
	case phase == agent.PhaseWorking:
		return State{Status: session.StatusWorking}
	case h.served != nil && v.Place(row).IsLeft:
		return State{Status: session.StatusIdle}
	case row.Phase == agent.PhaseLimited:
		state.WaitingFor = session.WaitLimit
		state.Asking = v.ClosingNotice(row)
	case h.Dialog != "":
		state.Asking = h.Dialog
	case row.Phase == agent.PhaseFailed:
		state.WaitingFor = session.WaitPrompt
		state.Asking = v.ClosingNotice(row)
	case phase != "":
		state.WaitingFor = session.WaitPrompt
	}
	return state
}

// midTurnState is for an agent whose marker does not say whether a call is running or waiting for the person.
func (v *View) midTurnState(row *catalog.Row, h *Holder) State {
	calls := v.openCalls(row)
	if len(calls) == 0 {
		return State{Status: session.StatusWorking}
	}
	state := State{Status: session.StatusWaiting, Since: cmp.Or(calls[0].Time, index.Time(row.Updated))}
	switch {
	case !row.Headless && slices.ContainsFunc(calls, isQuestion):
		state.WaitingFor = session.WaitQuestion
	case v.asksForApproval(row, h, calls[0]):
		state.WaitingFor = session.WaitApproval
	default:
		return State{Status: session.StatusWorking}
	}
	state.Asking = askingOf(calls, state.WaitingFor, row.Cwd)
	return state
}

// asksForApproval prefers the terminal's title to a hook's word, since no hook tells when approval was given.
func (v *View) asksForApproval(row *catalog.Row, h *Holder, call session.Message) bool {
	if h.served == nil {
		return false
	}
	v.usedTitles = true
	place := v.Place(row)
	if place.Pane != nil {
		_, _, needsPerson := h.served.ReadTitle(place.Pane.Title)
		return needsPerson
	}
	// With its terminal closed, nobody can answer, and it would be at work for ever. An approved call soon has a result.
	if place.IsLeft && h.served.NeedsApproval(call) {
		return true
	}
	return slices.ContainsFunc(row.Family(), func(member *catalog.Row) bool {
		return v.signs().Asked[member.Agent+":"+member.NativeID].After(call.Time)
	})
}

// openCalls returns the calls that have no result yet: those of subagents at work, and then the session's own.
func (v *View) openCalls(row *catalog.Row) (calls []session.Message) {
	for _, child := range row.Below {
		if child.Phase == agent.PhaseWorking && child.Updated >= row.Updated-time.Minute.Milliseconds() {
			calls = append(calls, v.openCalls(child)...)
		}
	}
	answered := map[string]bool{}
	var own []session.Message
	for _, m := range v.latest(row, mostParallel) {
		switch {
		case m.IsPrompt():
			return append(calls, own...)
		case m.Tool == nil:
		case m.Kind == session.KindToolResult:
			answered[m.Tool.CallID] = true
		case !answered[m.Tool.CallID]:
			own = slices.Insert(own, 0, m)
		}
	}
	return append(calls, own...)
}

// latest returns the last messages of the live branch, the newest first. If they cannot be read, that costs a warning.
func (v *View) latest(row *catalog.Row, count int) (messages []session.Message) {
	detail, err := v.Records.Detail(row.Key)
	if err != nil || row.Messages == 0 || row.Unfinished {
		return nil
	}
	for m, err := range index.Messages(v.Records, row.Entry, detail, row.Messages, true) {
		if err != nil {
			v.Meta.Add(WarningOf(row, "its last messages could not be read: "+err.Error()))
			break
		}
		if !m.Abandoned {
			messages = append(messages, m)
		}
		if len(messages) == count {
			break
		}
	}
	return messages
}

// ClosingNotice returns the agent's own words on what ended the last turn, such as a usage limit or an interrupt.
func (v *View) ClosingNotice(row *catalog.Row) (notice string) {
	for _, m := range v.latest(row, mostParallel) {
		if m.Role != session.RoleSystem {
			break
		}
		notice = m.Text
	}
	return brief(notice)
}

// questionOf reads the input that agents' tools for asking the person have in common.
func questionOf(call session.Message) string {
	return jsonv.Of(call.Tool.Input).Get("questions").At(0).Str("question")
}

func isQuestion(call session.Message) bool { return questionOf(call) != "" }

func askingOf(calls []session.Message, wait session.Wait, dir string) string {
	for _, call := range calls {
		if isQuestion(call) && wait == session.WaitQuestion {
			return brief(questionOf(call))
		}
		if !isQuestion(call) && wait == session.WaitApproval {
			return CallInBrief(call, dir)
		}
	}
	return ""
}

// CallInBrief returns a tool call on one line.
func CallInBrief(call session.Message, dir string) string {
	c := card.Of(call, dir)
	if c.Command != "" {
		return brief("$ " + c.Command)
	}
	return brief(c.Tool + " " + c.Summary)
}

// brief is redacted, because it goes on to notifications and status bars.
func brief(text string) string {
	return present.Clip(present.Line(redact.Text(present.ClipBytes(text, 16*askingWidth))), askingWidth)
}

// Place is where an open session is shown.
type Place struct {
	PID  int
	Pane *tmux.Pane
	// IsShared reports that a service holds the session and no terminal is known to show it, so that one more can join.
	IsShared bool
	// IsLeft reports that no terminal can be showing it: it was quit, and the service has not let go yet.
	IsLeft bool
}

func (v *View) describeState(s *session.Session, row *catalog.Row) {
	state := v.State(row)
	s.Status = state.Status
	if !s.Status.Live() {
		return
	}
	s.WaitingFor = state.WaitingFor
	s.WaitingSince = state.Since
	s.Asking = state.Asking
	if v.SkipPlaces {
		return
	}
	place := v.Place(row.Top())
	s.PID = positive(place.PID)
	if place.Pane != nil {
		s.Pane = place.Pane.Target()
	} else if h := v.Holder(row.Top()); h != nil {
		s.Pane = h.Pane
	}
}

package turn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

const (
	// lingering is how long a service may take to let go of a session that was quit.
	lingering = 90 * time.Second
	// uptake is how long a session that is not at work may take to start on a queued prompt.
	uptake = 20 * time.Second
)

func isOpenError(e *fault.Error) bool { return e.Code == fault.SessionOpen }

// planQueue gets round a session's being open, if its agent takes prompts for one.
func (r *Runner) planQueue(v *source.View, t *turn, row *catalog.Row, o SendOptions) {
	queuer, ok := t.agent.Adapter.(registry.Queuer)
	at := slices.IndexFunc(t.obstacles, isOpenError)
	if !ok || at < 0 {
		return
	}
	command, takesPrompts := queuer.Queue(*t.request.Target, v.Holder(row).PID, o.Prompt)
	if !takesPrompts {
		return
	}
	if o.AutoApprove || o.Cwd != "" || len(r.agentArgs) > 0 {
		t.isLingering = v.Place(row).IsLeft && !v.Status(row).Live()
		t.obstacles[at].Suggestion = "An open session keeps its own settings, so send without --yolo, --cwd and the agent's arguments. " +
			t.obstacles[at].Suggestion
		return
	}
	t.obstacles = slices.Delete(t.obstacles, at, at+1)
	t.queued = &command
}

// freeTurn is readyTurn, after waiting for a session that was just quit to be let go.
func (r *Runner) freeTurn(ctx context.Context, id string, o SendOptions) (*turn, error) {
	t, err := r.readyTurn(ctx, id, o)
	if err != nil || !t.isLingering {
		return t, err
	}
	deadline := time.Now().Add(lingering)
	err = r.await(ctx, func(v *source.View) (bool, error) {
		return !v.IsHeld(t.before.row) || v.Now.After(deadline), nil
	})
	if err != nil {
		return nil, err
	}
	return r.readyTurn(ctx, id, o)
}

// awaitQueued follows a queued prompt until it is answered, or until that takes more than waiting.
func (r *Runner) awaitQueued(ctx context.Context, t *turn) (*Sent, error) {
	var sent *Sent
	// stalled is the session, for as long as it is at rest with the prompt still in its queue.
	var stalled *session.Session
	lastBusy := time.Now()
	err := r.await(ctx, func(v *source.View) (bool, error) {
		row := v.Catalog.Successor(t.before.row.Identity())
		if row == nil {
			return false, fault.New(fault.NotFound, t.before.session.ID+" is gone", "")
		}
		messages, isOvertaken, err := t.queuedTurn(v, row)
		if err != nil {
			return false, err
		}
		state := v.State(row)
		stalled = nil
		if len(messages) == 0 && state.Status != session.StatusWorking && !state.NeedsAnswer() {
			stalled = new(v.Describe(row))
		}
		if state.Status == session.StatusWorking && !isOvertaken {
			lastBusy = v.Now
			return false, nil
		}
		if stalled != nil && v.Now.Sub(lastBusy) < uptake {
			return false, nil
		}
		if !isOvertaken && len(messages) > 0 {
			err = t.examine(v, row, messages)
		}
		sent = &Sent{Session: v.Describe(row), Messages: messages, Meta: v.Meta}
		return true, err
	})
	if err != nil {
		return nil, t.stillQueued(launch.WhyStopped(ctx, err), stalled)
	}
	sent.Meta.Add(t.meta.Warnings...)
	s := sent.Session
	switch {
	case stalled != nil:
		sent.Meta.Warn(s.ShortID + " has not taken up the prompt. " + stallAdvice(s))
	case len(sent.Messages) == 0:
		sent.Meta.Warn("the prompt is queued behind what " + s.ShortID + " is doing: it is " + present.StateInFull(s) + ". " + wayTo(s))
	case s.WaitingFor.Blocks():
		sent.Meta.Warn("the turn has not ended: " + s.ShortID + " is " + present.StateInFull(s) + " (" + s.Asking + "). " + wayTo(s))
	default:
		return t.judge(sent, &act.Output{})
	}
	return sent, nil
}

func stallAdvice(s session.Session) string {
	return "It stays queued, so do not send it again. After an interrupt it runs only when your next turn there has ended. " + wayTo(s)
}

func wayTo(s session.Session) string {
	if s.PID == nil {
		return "Open it with: skein resume " + s.ShortID
	}
	return "Go there with: skein attach " + s.ShortID
}

// queuedTurn returns the messages from the turn's prompt on, and whether another prompt has followed them.
func (t *turn) queuedTurn(v *source.View, row *catalog.Row) (_ []session.Message, isOvertaken bool, _ error) {
	added, err := liveFrom(v, row, t.before.row.Messages+1)
	start := slices.IndexFunc(added, func(m session.Message) bool { return holdsPrompt(m, t.request.Prompt) })
	if err != nil || start < 0 {
		return []session.Message{}, false, err
	}
	added = added[start:]
	if next := slices.IndexFunc(added[1:], session.Message.IsPrompt); next >= 0 {
		return added[:1+next], true, nil
	}
	return added, false, nil
}

// stillQueued corrects what a timeout says, since the turn is another process's.
func (t *turn) stillQueued(err error, stalled *session.Session) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok || e.Code != fault.Timeout {
		return err
	}
	e = fault.New(fault.Timeout, t.before.session.ID+" has the prompt, and has not answered in time",
		"It goes on where it is open. Wait for it with: skein wait "+t.before.session.ShortID)
	if stalled != nil {
		e.Message = stalled.ID + " has not taken up the prompt in time"
		e.Suggestion = stallAdvice(*stalled)
	}
	e.Detail = map[string]any{"session": t.before.session.ID}
	return e
}

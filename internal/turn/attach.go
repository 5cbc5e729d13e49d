package turn

import (
	"context"
	"fmt"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// PlanAttach returns the run of tmux that goes to the pane of an open session.
func (r *Runner) PlanAttach(ctx context.Context, freshness source.Freshness, id string) (*ResumePlan, error) {
	var plan ResumePlan
	meta, err := r.source.LookUp(ctx, freshness, id, func(v *source.View, asked *catalog.Row) error {
		row := asked.Top()
		plan.Session = v.Describe(row)
		if !plan.Session.Status.Live() {
			return notOpen(plan.Session)
		}
		place := v.Place(row)
		if place.Pane == nil {
			return r.outOfReach(plan.Session, place)
		}
		args, env := r.setup.Tmux().Visit(*place.Pane)
		plan.Launch = launch.Launch{Argv: append([]string{"tmux"}, args...), Cwd: r.setup.Env.Home, Env: env, Notes: []string{}}
		return nil
	})
	if err != nil {
		return nil, err
	}
	plan.Meta = meta
	return &plan, nil
}

func notOpen(s session.Session) error {
	message := s.ID + " is not running"
	if s.Status == session.StatusUnknown {
		message = "nothing tells whether " + s.ID + " is running, or where"
	}
	return fault.New(fault.UnsupportedOperation, message, "Open it with: skein resume "+s.ShortID)
}

// outOfReach says all that is known of where a session runs.
func (r *Runner) outOfReach(s session.Session, place source.Place) error {
	e := fault.New(fault.SessionOpen, s.ID+" runs outside tmux", "Follow it with: skein watch "+s.ShortID)
	e.Detail = map[string]any{"pid": s.PID, "cwd": s.Cwd}
	switch {
	case s.Pane != "":
		e.Message = s.ID + " runs in the pane " + s.Pane + " of a tmux server that skein cannot reach"
	case place.PID == 0:
		e.Message = "nothing tells which terminal shows " + s.ID
	}
	if place.IsShared {
		e.Suggestion = "Join it from this one with: skein resume " + s.ShortID
	}
	if place.PID != 0 {
		e.Message += fmt.Sprint(", as process ", place.PID)
	}
	if terminal := process.Terminal(place.PID); terminal != "" {
		e.Message += " on " + terminal
		e.Detail["terminal"] = terminal
	}
	if s.Cwd != "" {
		e.Message += ", in " + present.Path(s.Cwd, r.setup.Env.Home)
	}
	return e
}

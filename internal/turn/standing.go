package turn

import (
	"cmp"
	"context"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// whyStopped says how a session's last turn ended, as far as its agent tells.
func whyStopped(v *source.View, row *catalog.Row) []string {
	state := v.State(row)
	var reason string
	switch {
	case row.Phase == agent.PhaseLimited:
		reason = "It reached its usage limit: " + v.ClosingNotice(row)
	case row.Phase == agent.PhaseFailed && state.Status != session.StatusWorking:
		reason = "Its last turn failed: " + v.ClosingNotice(row)
	case state.NeedsAnswer():
		reason = "It is " + present.StateInFull(v.Describe(row)) + ": " + state.Asking
	case state.Status == session.StatusWorking:
		reason = "It has not: it is still at work, and may change the same files."
	case row.Phase == agent.PhaseWorking && state.Status.Live():
		reason = "Its last turn was interrupted."
	case row.Phase == agent.PhaseWorking && state.Status == session.StatusUnknown:
		reason = "Its last turn has no end: it was cut short, or is still at work."
	case row.Phase == agent.PhaseWorking:
		reason = "It was closed in the middle of a turn."
	case v.ClosingNotice(row) != "" && row.Phase == agent.PhaseDone:
		reason = "Its last turn ended with this notice: " + v.ClosingNotice(row)
	case row.Phase == agent.PhaseDone:
		reason = "It had finished its turn."
	default:
		return nil
	}
	return []string{strings.TrimSuffix(reason, ": ")}
}

// gitState returns the branch, the last commit and the uncommitted changes of a directory's working tree, if it is in one.
func (h *handoff) gitState(ctx context.Context, dir string) []string {
	top := git.Top(dir)
	if top == "" || !launch.IsDir(dir) {
		return nil
	}
	var state git.State
	repository, err := git.Open(ctx, h.setup.Env, top)
	if err == nil {
		state, err = repository.State()
	}
	if err != nil {
		h.result.Meta.Warn("the note has nothing on git: " + err.Error())
		return nil
	}
	lines := []string{"Branch: " + cmp.Or(state.Branch, "none, since HEAD is detached")}
	if head := state.Head; head.Hash != "" {
		lines = append(lines, "Last commit: "+head.Hash[:12]+" "+head.Subject)
	}
	if len(state.Changes) == 0 {
		return append(lines, "Nothing is uncommitted.")
	}
	for _, change := range state.Changes {
		lines = append(lines, "Uncommitted: "+change)
	}
	return lines
}

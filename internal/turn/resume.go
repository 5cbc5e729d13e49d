package turn

import (
	"context"
	"fmt"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// hugeTranscript is the size from which an agent may run out of memory on resume.
const hugeTranscript = 500 << 20

// ResumeOptions are the public ones.
type ResumeOptions struct {
	AutoApprove bool
	Fork        bool
	Cwd         string
	Force       bool
	Preview     bool
}

// ResumePlan is how to open a session in its own agent.
type ResumePlan struct {
	Session session.Session
	Launch  launch.Launch
	Meta    fault.Meta
}

// PlanResume starts nothing, but unless the plan is a preview it restores a session that is gone.
func (r *Runner) PlanResume(ctx context.Context, freshness source.Freshness, id string, o ResumeOptions) (*ResumePlan, error) {
	if !o.Preview {
		if err := r.revive(ctx, freshness, id); err != nil {
			return nil, err
		}
	}
	var plan *ResumePlan
	meta, err := r.source.LookUp(ctx, freshness, id, func(v *source.View, row *catalog.Row) (err error) {
		plan, err = r.planResume(v, row, o)
		return err
	})
	if err != nil {
		return nil, err
	}
	plan.Meta = meta
	return plan, nil
}

// revive restores a session that only its kept copy has, so that its agent can open it.
func (r *Runner) revive(ctx context.Context, freshness source.Freshness, id string) error {
	if !r.setup.Vault().HasKept() {
		return nil
	}
	var asked *catalog.Row
	// The caller's own look-up reports a bad id.
	_, _ = r.source.LookUp(ctx, freshness, id, func(_ *source.View, row *catalog.Row) error {
		asked = row
		return nil
	})
	if asked == nil || asked.IsVersion() || !asked.Top().Gone {
		return nil
	}
	if err := r.source.MayChange("restore a session"); err != nil {
		return err
	}
	_, _, err := r.keeper.Revive(ctx, asked.Top().ID())
	return err
}

func cannotRun(version *catalog.Row) error {
	return fault.New(fault.UnsupportedOperation, version.ID()+" is an earlier version, which its agent does not have",
		"Put it in the session's place with skein restore, or go on from it in a new session with skein handoff.")
}

func (r *Runner) planResume(v *source.View, asked *catalog.Row, o ResumeOptions) (*ResumePlan, error) {
	if asked.IsVersion() {
		return nil, cannotRun(asked)
	}
	row := asked.Top()
	a, target, err := v.Target(row)
	if err != nil {
		return nil, err
	}
	cwd := r.cwdFor(row, o.Cwd)
	command, err := r.resumeCommand(a, target, agent.ResumeOptions{AutoApprove: o.AutoApprove && a.AutoApprove != "", Fork: o.Fork, Cwd: cwd})
	if err != nil {
		return nil, fault.OfAdapter(err)
	}
	plan := &ResumePlan{Session: v.Describe(row), Launch: r.launchOf(a, command, cwd)}
	for _, obstacle := range obstacles(v, row, plan.Launch.Cwd, o.Fork || o.Force || v.Place(row).IsShared) {
		if !o.Preview {
			return nil, obstacle
		}
		v.Meta.WarnOf(obstacle)
	}
	note := func(when bool, format string, args ...any) {
		if when {
			plan.Launch.Notes = append(plan.Launch.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(row != asked, "%s is a subagent and cannot run alone; resuming its parent.", asked.ID())
	note(o.AutoApprove && a.AutoApprove == "", "%s has no auto-approve flag; resuming without one.", a.Title)
	note(o.Cwd == "" && row.Cwd == "", "The session records no directory; resuming in the current one.")
	note(o.Cwd == "" && row.LastCwd != "", "The session last worked in %s.", row.LastCwd)
	note(row.Size > hugeTranscript || row.Damaged,
		"The transcript is very large or damaged. If %s cannot load it, try: skein handoff %s --to %s", a.Title, plan.Session.ShortID, a.Name)
	return plan, nil
}

func (r *Runner) resumeCommand(a *registry.Agent, target agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	if err := r.launcher.NeedsProgram(a); err != nil {
		return agent.Command{}, err
	}
	if strings.HasPrefix(target.ID, "-") {
		return agent.Command{}, errFlagID()
	}
	own, err := adapterResume(a, target, o)
	if args := a.Config.ResumeArgs; args != nil {
		return configuredCommand(a, own, args, target, o, "")
	}
	return own, err
}

func adapterResume(a *registry.Agent, target agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	resumer, ok := a.Adapter.(agent.Resumer)
	if !ok {
		return agent.Command{}, &agent.Unsupported{Reason: a.Title + " cannot resume a session", Suggestion: handoffHint}
	}
	return resumer.Resume(target, o)
}

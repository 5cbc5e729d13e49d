package turn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// SendPlan is what a send would do.
type SendPlan struct {
	Session *session.Session
	Launch  launch.Launch
	Stdin   string
	Request string
	Meta    fault.Meta
}

// PlanSend does nothing. What would stop the send for now becomes a warning.
func (r *Runner) PlanSend(ctx context.Context, freshness source.Freshness, id string, o SendOptions) (*SendPlan, error) {
	if err := o.check(id); err != nil {
		return nil, err
	}
	t, err := r.planTurn(ctx, freshness, id, o)
	if err != nil {
		return nil, err
	}
	for _, obstacle := range t.obstacles {
		t.meta.WarnOf(obstacle)
	}
	plan := &SendPlan{Session: t.before.session, Launch: t.launch, Stdin: t.plan.Command.Stdin, Meta: t.meta}
	if request := t.plan.Request; request != nil {
		plan.Request = request.Method + " " + request.URL
		plan.Launch.Argv = []string{}
	}
	return plan, nil
}

// turn is one planned send.
type turn struct {
	agent     *registry.Agent
	request   agent.SendRequest
	plan      agent.SendPlan
	launch    launch.Launch
	obstacles []*fault.Error
	before    baseline
	meta      fault.Meta
	// queued, if set, passes the prompt to the process that has the session open, in place of a run of the agent.
	queued *agent.Command
	// isLingering reports that the session was quit, and that its agent's service will let go of it soon.
	isLingering bool
	// output is what the agent has written so far.
	output act.Tap
}

// continues reports that the turn is meant for a session that exists.
func (t *turn) continues() bool { return t.before.row != nil && !t.request.Fork }

// readyTurn is planTurn for a turn that is to run.
func (r *Runner) readyTurn(ctx context.Context, id string, o SendOptions) (*turn, error) {
	if id != "" {
		if err := r.revive(ctx, source.Fresh, id); err != nil {
			return nil, err
		}
	}
	return r.planTurn(ctx, source.Fresh, id, o)
}

func (r *Runner) planTurn(ctx context.Context, freshness source.Freshness, id string, o SendOptions) (_ *turn, err error) {
	t := &turn{request: agent.SendRequest{Prompt: o.Prompt, PromptFile: r.setup.TempPath("prompt"), NewID: uuid.NewString(), Fork: o.Fork}}
	if id == "" {
		err = r.aimAtNew(ctx, freshness, t, o)
	} else {
		err = r.aimAt(ctx, freshness, t, id, o)
	}
	if err != nil {
		return nil, err
	}
	a := t.agent
	if t.queued != nil {
		t.plan = agent.SendPlan{ID: t.request.Target.ID, Command: *t.queued}
		t.launch = r.launcher.Of(a, t.plan.Command, t.request.Cwd)
		return t, r.checkLength(t)
	}
	t.request.AutoApprove = o.AutoApprove && a.AutoApprove != ""
	if t.plan, err = r.adapterPlan(a, t.request); err != nil {
		return nil, fault.OfAdapter(err)
	}
	t.launch = r.launchOf(a, t.plan.Command, t.request.Cwd)
	if err := r.checkLength(t); err != nil {
		return nil, err
	}
	switch {
	case t.plan.Request != nil && len(r.agentArgs) > 0:
		return nil, fault.Invalid("%s is reached through its API, and takes no arguments", a.Title)
	case t.plan.Request != nil: // the cloud needs no directory
		t.obstacles = slices.DeleteFunc(t.obstacles, func(e *fault.Error) bool { return e.Code == fault.DirectoryMissing })
	case t.plan.AlwaysApproves && !o.AutoApprove:
		return nil, fault.New(fault.ApprovalRequired, "without a terminal, "+a.Title+" runs every tool without asking",
			"Add --yolo to allow that.")
	}
	if o.AutoApprove && a.AutoApprove == "" && !t.plan.AlwaysApproves {
		t.meta.Warn(a.Title + " has no auto-approve flag; sending without one.")
	}
	return t, nil
}

func (r *Runner) checkLength(t *turn) error {
	if launch.Fits(t.launch.Argv, r.setup.Env.OS) {
		return nil
	}
	return fault.New(fault.InvalidArgument, t.agent.Title+" takes a prompt only on its command line, which cannot hold this one",
		"Save it in a file in the project, and send a prompt that names the file.")
}

func (r *Runner) aimAtNew(ctx context.Context, freshness source.Freshness, t *turn, o SendOptions) (err error) {
	if t.agent, err = r.setup.Agent(o.Agent); err != nil {
		return err
	}
	t.request.Root = homeRoot(t.agent)
	t.request.Cwd = cmp.Or(r.setup.Env.Abs(o.Cwd), r.setup.Env.Cwd)
	if !launch.IsDir(t.request.Cwd) {
		t.obstacles = []*fault.Error{launch.MissingDirectory(t.request.Cwd, "")}
	}
	t.meta, err = r.source.Look(ctx, freshness, func(v *source.View) (err error) {
		t.before, err = baselineOf(v, t.agent.Name, nil)
		return err
	})
	return err
}

func (r *Runner) aimAt(ctx context.Context, freshness source.Freshness, t *turn, id string, o SendOptions) (err error) {
	t.meta, err = r.source.LookUp(ctx, freshness, id, func(v *source.View, asked *catalog.Row) error {
		if asked.IsVersion() {
			return cannotRun(asked)
		}
		row := asked.Top()
		a, target, err := v.Target(row)
		if err != nil {
			return err
		}
		if row != asked {
			v.Meta.Warn(asked.ID() + " is a subagent and cannot run alone; sending to its parent.")
		}
		t.agent = a
		t.request.Target = &target
		t.request.Root = target.Ref.Root
		t.request.Cwd = r.cwdFor(row, o.Cwd)
		t.obstacles = obstacles(v, row, t.request.Cwd, o.Fork || o.Force)
		r.planQueue(v, t, row, o)
		t.before, err = baselineOf(v, a.Name, row)
		return err
	})
	return err
}

// adapterPlan returns the adapter's plan, or the configured arguments in its place.
func (r *Runner) adapterPlan(a *registry.Agent, request agent.SendRequest) (plan agent.SendPlan, err error) {
	if err := r.launcher.NeedsProgram(a); err != nil {
		return plan, err
	}
	target := request.Target
	if target != nil && strings.HasPrefix(target.ID, "-") {
		return plan, errFlagID()
	}
	err = &agent.Unsupported{Reason: a.Title + " has no mode without a terminal", Suggestion: "Use: skein resume ID"}
	if sender, ok := a.Adapter.(agent.Sender); ok {
		plan, err = sender.Send(request)
	}
	if target == nil || a.Config.SendArgs == nil {
		return plan, err
	}
	own := plan.Command
	plan = agent.SendPlan{ID: target.ID, AlwaysApproves: plan.AlwaysApproves}
	o := agent.ResumeOptions{AutoApprove: request.AutoApprove, Fork: request.Fork, Cwd: request.Cwd}
	plan.Command, err = configuredCommand(a, own, a.Config.SendArgs, *target, o, request.Prompt)
	return plan, err
}

package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
)

// actor returns the client for planning an action: one that rereads the session first, unless that means waiting for the first refresh.
func (u *ui) actor() *skein.Client {
	if u.NoRefresh || !u.live.refreshed {
		return u.index
	}
	return u.client
}

func (u *ui) resume(id string, o skein.ResumeOptions) {
	switch {
	case u.Local != nil:
		u.offerPull(id, o)
	case u.top().subject().Status.Live() && !o.Fork:
		u.attach(id, o)
	default:
		u.resumeHere(id, o)
	}
}

// attach goes to an open session's pane. Without one it tries to resume, and if that is refused says where the session runs.
func (u *ui) attach(id string, o skein.ResumeOptions) {
	client := u.actor()
	u.launchPlanned(id, o, func(ctx context.Context) (*skein.ResumePlan, error) {
		plan, elsewhere := client.PlanAttach(ctx, id)
		if elsewhere == nil {
			return plan, nil
		}
		plan, err := client.PlanResume(ctx, id, o)
		if errors.Is(err, skein.CodeSessionOpen) && errors.Is(elsewhere, skein.CodeSessionOpen) {
			return nil, elsewhere
		}
		return plan, err
	})
}

func (u *ui) resumeHere(id string, o skein.ResumeOptions) {
	client := cmp.Or(u.Local, u.actor())
	u.launchPlanned(id, o, func(ctx context.Context) (*skein.ResumePlan, error) { return client.PlanResume(ctx, id, o) })
}

func (u *ui) launchPlanned(id string, o skein.ResumeOptions, plan func(context.Context) (*skein.ResumePlan, error)) {
	start(u, &u.preparing, plan, func(plan *skein.ResumePlan, err error) {
		if err == nil {
			u.launch(plan.Launch)
			return
		}
		if !u.offerWayOut(id, o, err) {
			u.fail(err)
		}
	})
}

// offerWayOut asks whether to get round what stops a resume, if anything can.
func (u *ui) offerWayOut(id string, o skein.ResumeOptions, err error) bool {
	failure, _ := errors.AsType[*skein.Error](err)
	d := &dialog{title: draw.Text(draw.Warning|draw.Bold, "Cannot resume as it is"), body: prose(err.Error() + ".")}
	switch {
	case errors.Is(err, skein.CodeSessionOpen):
		o.Fork = true
		d.title = draw.Text(draw.Warning|draw.Bold, "It is running")
		d.verb = "continue in a fork"
		d.confirm = func() { u.resumeHere(id, o) }
	case errors.Is(err, skein.CodeDirectoryMissing) && failure != nil:
		repository, _ := failure.Detail["repository"].(string)
		d.field.set(repository)
		d.body = prose(err.Error() + ". Start in:")
		d.verb, d.submit = "resume there", func(dir string) {
			o.Cwd = dir
			u.resumeHere(id, o)
		}
	default:
		return false
	}
	u.ask(d)
	return true
}

// launch gives a program the terminal, after the person has seen any notes.
func (u *ui) launch(l skein.Launch) {
	if notes := l.Notes; len(notes) > 0 {
		l.Notes = nil
		u.ask(&dialog{
			title: heading("Before it starts"), body: prose(strings.Join(notes, "\n")), verb: "start", harmless: true,
			confirm: func() { u.launch(l) },
		})
		return
	}
	// The command is tied to the UI's context, as the task's ends before it starts.
	prepare(u, func(context.Context) (*exec.Cmd, error) { return cmp.Or(u.Local, u.client).Command(u.ctx, l) }, func(cmd *exec.Cmd) {
		u.live.watching.stop()
		u.away = true
		u.do(tea.ExecProcess(cmd, func(err error) tea.Msg {
			return step(func() {
				u.away = false
				u.returned = time.Now()
				if err != nil {
					u.warn(fmt.Sprintf("%s: %v", l.Argv[0], err))
				}
				u.watch()
			})
		}))
	})
}

func (u *ui) copy(text string) {
	u.do(tea.SetClipboard(text))
	u.say("Copied: " + text)
}

func (u *ui) copyID() { u.copy(present.Line(u.top().subject().ID)) }

func (u *ui) copyCommand() {
	id := u.top().subject().ID
	if u.client.OnHub() {
		u.copy("skein hub pull " + present.ShellWord(present.Line(id)))
		return
	}
	perform(u, func(ctx context.Context) (*skein.ResumePlan, error) {
		return u.index.PlanResume(ctx, id, skein.ResumeOptions{Preview: true})
	}, func(plan *skein.ResumePlan) { u.copy(plan.String()) })
}

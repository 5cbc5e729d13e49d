package turn

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// lockRetry is how often a send looks whether the one before it has ended.
const lockRetry = 50 * time.Millisecond

// SendOptions are the public ones.
type SendOptions struct {
	Prompt      string
	Agent       string
	Cwd         string
	AutoApprove bool
	Fork        bool
	Force       bool
	Timeout     time.Duration
}

func (o SendOptions) check(id string) error {
	switch {
	case strings.TrimSpace(o.Prompt) == "":
		return errEmptyPrompt()
	case (id == "") == (o.Agent == ""):
		return fault.Invalid("name either a session or the agent of a new one")
	case id == "" && o.Fork:
		return fault.Invalid("a new session has nothing to fork")
	case o.Timeout < 0:
		return fault.Invalid("the timeout cannot be negative")
	}
	return nil
}

func errEmptyPrompt() error {
	return fault.New(fault.InvalidArgument, "the prompt is empty", "Give it with -m TEXT or -f FILE.")
}

// Sent is a finished turn.
type Sent struct {
	Session  session.Session
	Messages []session.Message
	Meta     fault.Meta
}

// Send has a session's own agent answer a prompt, and confirms that the session grew.
func (r *Runner) Send(ctx context.Context, id string, o SendOptions) (*Sent, error) {
	sent, _, err := r.send(ctx, id, o, asJob{})
	return sent, err
}

// asJob is what a job adds to a send.
type asJob struct {
	// ahead are the jobs that must end first.
	ahead []jobs.Folder
	// started is told the id of a new session as soon as that exists.
	started func(id string)
}

// send also returns what the agent left, if it ran.
func (r *Runner) send(ctx context.Context, id string, o SendOptions, job asJob) (*Sent, *act.Output, error) {
	if err := cmp.Or(o.check(id), r.source.MayChange("send")); err != nil {
		return nil, nil, err
	}
	limited, stop := launch.WithTimeout(ctx, o.Timeout)
	defer stop()
	if id != "" && !o.Fork {
		lock, err := r.awaitTurn(limited, id, job.ahead)
		if err != nil {
			return nil, nil, launch.WhyStopped(limited, err)
		}
		defer lock.Close()
	}
	t, err := r.freeTurn(limited, id, o)
	if err != nil {
		return nil, nil, launch.WhyStopped(limited, err)
	}
	if len(t.obstacles) > 0 {
		return nil, nil, t.obstacles[0]
	}
	if job.started != nil && !t.continues() {
		defer r.announce(limited, t, job.started)()
	}
	out, err := r.run(limited, t)
	if err == nil && t.queued != nil {
		sent, err := r.awaitQueued(limited, t)
		return sent, out, err
	}
	if err != nil {
		if failure, ok := errors.AsType[*fault.Error](err); ok && out != nil {
			r.nameSession(ctx, t, out, failure)
		}
		return nil, out, err
	}
	sent, err := r.confirm(ctx, t, out)
	return sent, out, err
}

// announce looks for the new session of a turn until the function that it returns is called.
// It takes the session's lock, so that a send to it waits for this one.
func (r *Runner) announce(ctx context.Context, t *turn, started func(id string)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() {
		var found *catalog.Row
		// The end of the turn tells the session, or what is wrong, in any case.
		err := r.await(ctx, func(v *source.View) (bool, error) {
			native := reportedID(t.plan.ID, t.plan.FindID, t.output.SoFar())
			found = v.Catalog.Successor(wire.Identity{Agent: t.agent.Name, NativeID: native})
			return found != nil && !found.IsEmpty() && !t.before.sessions[found.Identity()], nil
		})
		if err != nil {
			return
		}
		if lock, err := r.setup.Jobs().TurnLock(found.Agent, found.NativeID); err == nil {
			defer lock.Close()
			_, _ = lock.TryLock() // without it, a second send is refused instead of waiting
		}
		started(found.ID())
		<-ctx.Done()
	})
	return func() {
		cancel()
		looking.Wait()
	}
}

// awaitTurn waits until no other send to the session is under way, and returns the lock that says that this one is.
func (r *Runner) awaitTurn(ctx context.Context, id string, ahead []jobs.Folder) (io.Closer, error) {
	for _, job := range ahead {
		if err := job.Wait(ctx); err != nil {
			return nil, err
		}
	}
	var top *catalog.Row
	_, err := r.source.LookUp(ctx, source.Fresh, id, func(_ *source.View, row *catalog.Row) error {
		top = row.Top()
		return nil
	})
	if err != nil {
		return nil, err
	}
	lock, err := r.setup.Jobs().TurnLock(top.Agent, top.NativeID)
	if err != nil {
		return nil, err
	}
	_, err = lock.TryLockContext(ctx, lockRetry)
	return lock, err
}

func (r *Runner) run(ctx context.Context, t *turn) (*act.Output, error) {
	if t.plan.Request != nil {
		return launch.Call(ctx, t.agent, *t.plan.Request)
	}
	if file := t.request.PromptFile; strings.Contains(strings.Join(t.launch.Argv, " "), file) {
		made, err := act.Create([]agent.File{{Path: file, Data: []byte(t.request.Prompt)}})
		if err != nil {
			return nil, err
		}
		defer made.Undo()
	}
	for _, note := range t.launch.Notes {
		t.meta.Warn(note)
	}
	return r.launcher.RunTapped(ctx, t.agent, t.launch, t.plan.Command.Stdin, &t.output)
}

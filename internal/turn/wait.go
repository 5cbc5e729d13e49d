package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

const (
	// lookEvery bounds the time between two looks of a wait, since the end of a send or of a job gives no sign.
	lookEvery = 250 * time.Millisecond
	// jobPoll is how often jobs alone are looked at, which needs no index.
	jobPoll = 50 * time.Millisecond
)

// Ended is a job or a session that was waited for.
type Ended struct {
	ID       string
	Job      *wire.Job
	Session  *session.Session
	Messages []session.Message
}

// Waited is the outcome of a wait.
type Waited struct {
	Ended   []Ended
	Pending []string
	Meta    fault.Meta
}

// awaited is a job or, if that is empty, a session.
type awaited struct {
	id      string
	job     jobs.Folder
	session wire.Identity
}

// Wait waits for all of some jobs and sessions, or for any. If ctx ends, it returns the outcome so far too.
func (r *Runner) Wait(ctx context.Context, ids []string, forAny bool) (*Waited, error) {
	if len(ids) == 0 {
		return nil, fault.Invalid("there is nothing to wait for")
	}
	var pending []awaited
	for _, id := range ids {
		one, err := r.findAwaited(ctx, id)
		if err != nil {
			return nil, err
		}
		pending = append(pending, one)
	}
	result := &Waited{Ended: []Ended{}, Pending: []string{}}
	// v is nil if there are only jobs.
	sweep := func(v *source.View) (bool, error) {
		for _, one := range slices.Clone(pending) {
			ended, err := r.ending(v, one)
			if err != nil {
				return false, err
			}
			if ended != nil {
				result.Ended = append(result.Ended, *ended)
				pending = slices.DeleteFunc(pending, func(other awaited) bool { return other == one })
			}
		}
		return len(pending) == 0 || forAny && len(result.Ended) > 0, nil
	}
	until := poll
	if slices.ContainsFunc(pending, func(one awaited) bool { return one.job == "" }) {
		until = r.await
	}
	err := until(ctx, sweep)
	for _, one := range pending {
		result.Pending = append(result.Pending, one.id)
	}
	if err != nil {
		return result, err
	}
	return result, r.readTurns(ctx, result)
}

func (r *Runner) findAwaited(ctx context.Context, id string) (awaited, error) {
	one := awaited{id: id}
	var noJob error
	if one.job, noJob = r.findJob(id); !errors.Is(noJob, fault.JobNotFound) || id == "" {
		return one, noJob
	}
	_, err := r.source.LookUp(ctx, source.Fresh, id, func(v *source.View, row *catalog.Row) error {
		one.session = row.Identity()
		if v.Status(row) == session.StatusUnknown && !r.isBusy(v, row) {
			return fault.New(fault.UnsupportedSource, "nothing tells whether "+row.ID()+" is at work",
				"Follow its messages with: skein watch "+v.Catalog.ShortID(row))
		}
		return nil
	})
	if errors.Is(err, fault.NotFound) {
		return one, fault.New(fault.JobNotFound, fmt.Sprintf("no job or session has the id %q", id), "See: skein jobs, or: skein status")
	}
	return one, err
}

// ending returns nil for what is still under way.
func (r *Runner) ending(v *source.View, one awaited) (*Ended, error) {
	ended := &Ended{ID: one.id, Messages: []session.Message{}}
	if one.job != "" {
		record, err := one.job.Load()
		if err != nil || record.Job.Status == wire.JobRunning {
			return nil, err
		}
		ended.Job = &record.Job
		return ended, nil
	}
	row := v.Catalog.Successor(one.session)
	if row == nil {
		return nil, fault.New(fault.NotFound, one.session.ID()+" is gone", "")
	}
	if r.isBusy(v, row) {
		return nil, nil
	}
	ended.Session = new(v.Describe(row))
	return ended, nil
}

// isBusy also counts a send whose agent has not started yet, or does not tell that it has.
func (r *Runner) isBusy(v *source.View, row *catalog.Row) bool {
	state := v.State(row)
	if state.Status == session.StatusWorking {
		return true
	}
	if state.NeedsAnswer() {
		return false
	}
	running, _ := r.jobsOn(row.ID()) // a job that cannot be read holds the lock all the same
	return len(running) > 0 || r.isSending(row.Agent, row.NativeID)
}

// readTurns adds to each job what it added to its session.
func (r *Runner) readTurns(ctx context.Context, waited *Waited) error {
	for i, ended := range waited.Ended {
		if ended.Job == nil {
			continue
		}
		job, err := r.WaitJob(ctx, ended.Job.ID)
		if err != nil {
			return err
		}
		waited.Ended[i] = Ended{ID: ended.ID, Job: &job.Job, Session: job.Session, Messages: job.Messages}
		waited.Meta.Add(job.Meta.Warnings...)
	}
	return nil
}

// await looks at the sessions whenever they may have changed, until isDone.
func (r *Runner) await(ctx context.Context, isDone func(*source.View) (bool, error)) error {
	follower := r.source.Follow(false)
	defer follower.Close()
	for done := false; !done; follower.LookAgainBy(time.Now().Add(lookEvery)) {
		if err := follower.Wait(ctx); err != nil {
			return err
		}
		_, err := follower.Look(ctx, func(v *source.View, _ source.Journal) (err error) {
			done, err = isDone(v)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// poll is await for what needs no view.
func poll(ctx context.Context, isDone func(*source.View) (bool, error)) error {
	for {
		if done, err := isDone(nil); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(jobPoll):
		}
	}
}

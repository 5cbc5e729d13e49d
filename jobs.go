package skein

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/turn"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// JobStatus says how far a job has come.
type JobStatus string

// The states of a job.
const (
	JobRunning   JobStatus = wire.JobRunning
	JobCompleted JobStatus = wire.JobCompleted // the agent succeeded and the session grew
	JobFailed    JobStatus = wire.JobFailed
	JobCancelled JobStatus = wire.JobCancelled
)

// Job is a send that runs in a process of its own.
type Job struct {
	ID     string    `json:"id"`
	Status JobStatus `json:"status"`
	Agent  string    `json:"agent"`
	// SessionID is nil until a new session is known.
	SessionID *string `json:"session_id"`
	// Prompt is the start of the prompt, redacted.
	Prompt    string     `json:"prompt"`
	PID       int        `json:"pid"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	// ExitCode is the agent's own, and Stderr the end of what it wrote there, redacted.
	ExitCode *int   `json:"exit_code"`
	Stderr   string `json:"stderr"`
	// Error says why a job that has ended is not completed.
	Error *Error `json:"error"`
}

func jobOf(j wire.Job) Job {
	return Job{
		ID: j.ID, Status: JobStatus(j.Status), Agent: j.Agent, SessionID: j.SessionID, Prompt: j.Prompt, PID: j.PID,
		StartedAt: j.StartedAt, EndedAt: j.EndedAt, ExitCode: j.ExitCode, Stderr: j.Stderr, Error: errorOf(j.Error),
	}
}

// JobResult is a job and, from [Client.WaitJob], what it added to its session.
type JobResult struct {
	Job      Job               `json:"job"`
	Session  *session.Session  `json:"session,omitempty"`
	Messages []session.Message `json:"messages,omitzero"`
	Meta     Meta              `json:"-"`
}

func jobResultOf(r *turn.JobResult, err error) (*JobResult, error) {
	if err != nil {
		return nil, err
	}
	return &JobResult{Job: jobOf(r.Job), Session: r.Session, Messages: r.Messages, Meta: metaOf(r.Meta)}, nil
}

// JobList holds the jobs, newest first.
type JobList struct {
	Jobs []Job `json:"jobs"`
	Meta Meta  `json:"-"`
}

// HostJobs lets jobs run in copies of this program. Call it first in main, with the
// options that [Open] gets: in such a copy it runs the job and exits. A program
// that does not call it needs skein on PATH to start jobs.
func HostJobs(o Options) {
	if !turn.HostJobs() {
		return
	}
	o.Progress = nil
	if err := work(o); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func work(o Options) error {
	c, err := Open(o)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.turns.Work()
}

// StartJob is [Client.Send] in a process that outlives this one and its terminal.
// What can be known to fail beforehand fails here, and starts no job.
func (c *Client) StartJob(ctx context.Context, id string, o SendOptions) (_ *JobResult, err error) {
	defer publish(&err)
	return jobResultOf(c.turns.StartJob(ctx, id, turn.SendOptions(o)))
}

// Jobs returns every job, whichever process started it.
func (c *Client) Jobs(ctx context.Context) (_ *JobList, err error) {
	defer publish(&err)
	jobs, problems, err := c.setup.Jobs().List()
	if err != nil {
		return nil, err
	}
	var meta fault.Meta
	for _, problem := range problems {
		meta.Warn(problem.Error())
	}
	return &JobList{Jobs: convert(jobs, jobOf), Meta: metaOf(meta)}, ctx.Err()
}

// WaitJob waits for a job to end, however it does: see the job's Status and Error. The job goes on if ctx ends first.
func (c *Client) WaitJob(ctx context.Context, jobID string) (_ *JobResult, err error) {
	defer publish(&err)
	return jobResultOf(c.turns.WaitJob(ctx, jobID))
}

// WaitOptions adjust [Client.Wait].
type WaitOptions struct {
	// Any returns as soon as one has ended.
	Any bool
}

// Ended is a job that has ended, or a session that is no longer at work.
type Ended struct {
	// ID is as it was given.
	ID string `json:"id"`
	// Job is nil for a session, and Messages, which are what a job added, are then empty.
	Job      *Job              `json:"job"`
	Session  *session.Session  `json:"session"`
	Messages []session.Message `json:"messages"`
}

// WaitResult has what has ended, in that order, and the ids of the rest.
type WaitResult struct {
	Ended   []Ended  `json:"ended"`
	Pending []string `json:"pending"`
	Meta    Meta     `json:"-"`
}

// Wait waits for jobs to end, and for sessions to stop working: to be done, closed, or in need of someone.
// An id that fits a job means that. If ctx ends first, the result so far comes with its error.
func (c *Client) Wait(ctx context.Context, ids []string, o WaitOptions) (_ *WaitResult, err error) {
	defer publish(&err)
	waited, err := c.turns.Wait(ctx, ids, o.Any)
	if waited == nil {
		return nil, err
	}
	ended := convert(waited.Ended, func(e turn.Ended) Ended {
		one := Ended{ID: e.ID, Session: e.Session, Messages: e.Messages}
		if e.Job != nil {
			one.Job = new(jobOf(*e.Job))
		}
		return one
	})
	return &WaitResult{Ended: ended, Pending: waited.Pending, Meta: metaOf(waited.Meta)}, err
}

// CancelJob stops a job's agent and its process group, and waits for that. A job that has ended stays as it is.
func (c *Client) CancelJob(ctx context.Context, jobID string) (_ *JobResult, err error) {
	defer publish(&err)
	return jobResultOf(c.turns.CancelJob(ctx, jobID))
}

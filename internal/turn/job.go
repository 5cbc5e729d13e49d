package turn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/transcript"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

const (
	jobIDLength    = 8
	jobPromptWidth = 120
	// jobLife is how long the record of an ended job stays.
	jobLife = 30 * 24 * time.Hour
)

// JobResult is a job and, once it was waited for, what it added to its session.
type JobResult struct {
	Job      wire.Job
	Session  *session.Session
	Messages []session.Message
	Meta     fault.Meta
}

// StartJob is Send in a process of its own. What can be known to fail beforehand fails here, and starts no job.
func (r *Runner) StartJob(ctx context.Context, id string, o SendOptions) (*JobResult, error) {
	if err := cmp.Or(o.check(id), r.source.MayChange("send")); err != nil {
		return nil, err
	}
	t, err := r.readyTurn(ctx, id, o)
	if err != nil {
		return nil, err
	}
	if err := r.checkTurn(ctx, t); err != nil {
		return nil, err
	}
	order := orderFor(t, o)
	order.AgentArgs = r.agentArgs
	if err := r.startWorker(order); err != nil {
		return nil, err
	}
	record, err := r.setup.Jobs().Folder(order.Job.ID).Load()
	if err != nil {
		return nil, err
	}
	isExpired := func(j wire.Job) bool { return time.Since(*cmp.Or(j.EndedAt, &j.StartedAt)) > jobLife }
	if err := r.setup.Jobs().Forget(isExpired); err != nil {
		t.meta.Warn("cannot clear old jobs: " + err.Error())
	}
	return &JobResult{Job: record.Job, Meta: t.meta}, nil
}

func orderFor(t *turn, o SendOptions) jobOrder {
	shown := present.Clip(present.Line(redact.Text(o.Prompt)), jobPromptWidth)
	order := jobOrder{
		Job:     wire.Job{ID: uuid.NewString()[:jobIDLength], Status: wire.JobRunning, Agent: t.agent.Name, Prompt: shown},
		Options: o,
		Prompt:  []byte(o.Prompt),
	}
	order.Options.Prompt = ""
	// An open session refuses a prompt that comes with a directory, so none is added.
	if o.Cwd != "" || t.before.row == nil {
		order.Options.Cwd = t.request.Cwd
	}
	if t.before.session != nil {
		order.Session = t.before.session.ID
	}
	if t.continues() {
		order.Job.SessionID = &t.before.session.ID
	}
	return order
}

// checkTurn returns what is sure to stop a turn. A session that is open because of an earlier send will be free in time.
func (r *Runner) checkTurn(ctx context.Context, t *turn) error {
	for _, obstacle := range t.obstacles {
		if obstacle.Code != fault.SessionOpen || !t.isLingering && !r.isSending(t.agent.Name, t.request.Target.ID) {
			return obstacle
		}
	}
	if t.plan.Request != nil {
		return nil
	}
	_, err := r.launcher.Command(ctx, t.launch)
	return err
}

func (r *Runner) isSending(agentName, nativeID string) bool {
	lock, err := r.setup.Jobs().TurnLock(agentName, nativeID)
	if err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (r *Runner) workerProgram() (string, error) {
	if hostsJobs.Load() {
		return os.Executable()
	}
	if program := r.setup.LookPath("skein"); program != "" {
		return program, nil
	}
	return "", fault.New(fault.ProgramMissing, "a job needs a program to run in, and skein is not on PATH",
		"Install it, or call skein.HostJobs first in main.")
}

// startWorker returns once the job has a record.
func (r *Runner) startWorker(order jobOrder) error {
	program, err := r.workerProgram()
	if err != nil {
		return err
	}
	input, err := json.Marshal(order)
	if err != nil {
		return err
	}
	worker := exec.Command(program, workerArgument)
	worker.Env = r.setup.Environ
	worker.Stdin = bytes.NewReader(input)
	worker.SysProcAttr = act.OwnGroup()
	if launch.IsDir(r.setup.Env.Cwd) {
		worker.Dir = r.setup.Env.Cwd
	}
	output, err := worker.StdoutPipe()
	if err != nil {
		return err
	}
	if err := worker.Start(); err != nil {
		return err
	}
	answer, err := io.ReadAll(output)
	go worker.Wait() //nolint:errcheck // only to reap it: the record tells how it ended
	if err != nil || string(answer) != order.Job.ID {
		return fault.New(fault.Failed, "the job did not start: "+cmp.Or(launch.LastWords(answer), program+" gave no answer"), "")
	}
	return nil
}

// WaitJob waits for a job to end, however it does.
func (r *Runner) WaitJob(ctx context.Context, jobID string) (*JobResult, error) {
	folder, err := r.findJob(jobID)
	if err != nil {
		return nil, err
	}
	record, err := lastRecord(ctx, folder)
	if err != nil {
		return nil, err
	}
	result := &JobResult{Job: record.Job, Messages: []session.Message{}}
	if record.Job.Status == wire.JobCompleted {
		if err := r.readTurn(ctx, record, result); err != nil {
			return nil, err
		}
	}
	result.Meta.Add(record.Warnings...)
	return result, nil
}

func (r *Runner) readTurn(ctx context.Context, record wire.JobRecord, result *JobResult) error {
	span := transcript.Request{After: strconv.Itoa(max(0, record.First-1)), Before: strconv.Itoa(record.Last + 1), Anchor: transcript.Head}
	page, err := transcript.Reader{Source: r.source}.Read(ctx, *record.Job.SessionID, span)
	if errors.Is(err, fault.NotFound) {
		result.Meta.Warn(err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	result.Session = &page.Session
	result.Messages = page.Messages
	result.Meta = page.Meta
	return nil
}

// CancelJob stops a job, and waits for that.
func (r *Runner) CancelJob(ctx context.Context, jobID string) (*JobResult, error) {
	if err := r.source.MayChange("cancel a job"); err != nil {
		return nil, err
	}
	folder, err := r.findJob(jobID)
	if err != nil {
		return nil, err
	}
	if err := folder.Cancel(); err != nil {
		return nil, err
	}
	record, err := lastRecord(ctx, folder)
	if err != nil {
		return nil, err
	}
	return &JobResult{Job: record.Job}, nil
}

// findJob returns the job that an id or its prefix names.
func (r *Runner) findJob(jobID string) (jobs.Folder, error) {
	ids, err := r.setup.Jobs().IDs()
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return jobID == "" || !strings.HasPrefix(id, jobID) })
	switch len(ids) {
	case 0:
		return "", fault.New(fault.JobNotFound, fmt.Sprintf("no job has the id %q", jobID), "See: skein jobs")
	case 1:
		return r.setup.Jobs().Folder(ids[0]), nil
	}
	e := fault.New(fault.Ambiguous, fmt.Sprintf("%q fits %d jobs", jobID, len(ids)), "Use one of: "+strings.Join(ids, ", "))
	e.Detail = map[string]any{"candidates": ids}
	return "", e
}

func lastRecord(ctx context.Context, folder jobs.Folder) (wire.JobRecord, error) {
	if err := folder.Wait(ctx); err != nil {
		return wire.JobRecord{}, err
	}
	return folder.Load()
}

package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/wire"
)

// workerArgument is the only argument of a process that is to run a job.
const workerArgument = "__skein-job"

// hostsJobs records that this program has called [HostJobs].
var hostsJobs atomic.Bool

// jobOrder is a worker's input. The prompt thus never touches the disk or a command line.
type jobOrder struct {
	Job       wire.Job
	Session   string
	Options   SendOptions
	AgentArgs []string
	Prompt    []byte // JSON would not keep it intact as a string
}

// HostJobs has this program's jobs run in further processes of it, and reports whether this process is one of those.
func HostJobs() (isWorker bool) {
	hostsJobs.Store(true)
	return slices.Equal(os.Args[1:], []string{workerArgument})
}

// Work runs the job that stdin describes. It answers on stdout with the job's id, once that has a record.
func (r *Runner) Work() error {
	var order jobOrder
	if err := json.NewDecoder(os.Stdin).Decode(&order); err != nil {
		return err
	}
	order.Options.Prompt = string(order.Prompt)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	folder := r.setup.Jobs().Folder(order.Job.ID)
	return folder.Work(ctx, func(ctx context.Context) error { return r.runJob(ctx, folder, order) })
}

func (r *Runner) runJob(ctx context.Context, folder jobs.Folder, order jobOrder) error {
	record := wire.JobRecord{Job: order.Job}
	job := &record.Job
	job.PID = os.Getpid()
	job.StartedAt = time.Now()
	ahead, err := r.jobsOn(order.Session) // before this one has a record, so that no two wait for each other
	if err != nil {
		return err
	}
	if err := folder.Save(record); err != nil {
		return err
	}
	fmt.Print(job.ID)
	os.Stdout.Close()

	started := func(id string) {
		job.SessionID = &id
		_ = folder.Save(record) // it is saved again at the end
	}
	sent, out, err := r.WithAgentArgs(order.AgentArgs).send(ctx, order.Session, order.Options, asJob{ahead, started})
	job.EndedAt = new(time.Now())
	if out != nil {
		job.ExitCode = &out.ExitCode
		job.Stderr = launch.LastWords(out.Stderr)
	}
	if err != nil {
		recordFailure(ctx, job, err)
		return folder.Save(record)
	}
	job.Status = wire.JobCompleted
	job.SessionID = &sent.Session.ID
	record.Warnings = sent.Meta.Warnings
	if n := len(sent.Messages); n > 0 {
		record.First = sent.Messages[0].Index
		record.Last = sent.Messages[n-1].Index
	}
	return folder.Save(record)
}

func recordFailure(ctx context.Context, job *wire.Job, err error) {
	job.Status = wire.JobFailed
	job.Error = fault.New(fault.Failed, err.Error(), "")
	if known, ok := errors.AsType[*fault.Error](err); ok {
		job.Error = known
	}
	if ctx.Err() != nil {
		job.Status = wire.JobCancelled
		job.Error = fault.New(fault.JobCancelled, "the job was cancelled", "")
	}
	if job.Error.Detail == nil {
		job.Error.Detail = map[string]any{}
	}
	if id, ok := job.Error.Detail["session"].(string); ok {
		job.SessionID = &id
	}
}

// jobsOn returns the running jobs that continue a session.
func (r *Runner) jobsOn(id string) (running []jobs.Folder, _ error) {
	list, _, err := r.setup.Jobs().List()
	for _, job := range list {
		if job.Status == wire.JobRunning && job.SessionID != nil && *job.SessionID == id {
			running = append(running, r.setup.Jobs().Folder(job.ID))
		}
	}
	return running, err
}

package cli

import (
	"context"
	"errors"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) waitCommand() *cobra.Command {
	var o skein.WaitOptions
	var limit timeout
	cmd := &cobra.Command{
		Use:   "wait JOB|ID...",
		Short: "Wait for jobs to end, or for sessions to stop working",
		Long: `Wait for a job, and print what its send would have. Given more, or a session, wait
for all of them and print a line for each. A session has stopped when it is done,
is closed, or needs someone. It fails if a job that has ended did.`,
		Example:           "  skein wait 9c1e44b0\n  skein wait --any 9c1e44b0 3f2a91c0 --timeout 10m",
		Args:              between(1, math.MaxInt),
		ValidArgsFunction: a.completeJobs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, ids []string) error {
			if limit > 0 {
				var stop context.CancelFunc
				ctx, stop = context.WithTimeout(ctx, time.Duration(limit))
				defer stop()
			}
			result, err := c.Wait(ctx, ids, o)
			if errors.Is(err, context.DeadlineExceeded) {
				return stillRunning(ids, result, limit)
			}
			if err != nil {
				return err
			}
			if first := result.Ended[0]; len(ids) == 1 && first.Job != nil && !o.Any {
				return a.answerJob(&skein.JobResult{Job: *first.Job, Session: first.Session, Messages: first.Messages, Meta: result.Meta})
			}
			return a.answerWait(result)
		}),
	}
	cmd.Flags().Var(&limit, "timeout", "give up after this `time`; the work goes on")
	cmd.Flags().BoolVar(&o.Any, "any", false, "return as soon as one has ended")
	return cmd
}

func stillRunning(ids []string, soFar *skein.WaitResult, limit timeout) error {
	if soFar == nil {
		soFar = &skein.WaitResult{Ended: []skein.Ended{}, Pending: ids}
	}
	return &skein.Error{
		Code:       skein.CodeTimeout,
		Message:    strings.Join(soFar.Pending, ", ") + either(len(soFar.Pending) == 1, " is", " are") + " still running after " + limit.String(),
		Suggestion: "Wait again, or stop a job with: skein cancel JOB",
		Detail:     map[string]any{"ended": soFar.Ended, "pending": soFar.Pending},
	}
}

func (a *app) answerJob(result *skein.JobResult) error {
	if result.Job.Error != nil {
		return failureOf(result.Job)
	}
	return answerRows(a, result, result.Messages, result.Meta, func() { a.printTurn(result.Session, result.Messages) })
}

// failureOf returns a job's error, with the job in its detail.
func failureOf(job skein.Job) *skein.Error {
	failure := *job.Error
	job.Error = nil
	failure.Detail = maps.Clone(failure.Detail)
	failure.Detail["job"] = job
	return &failure
}

func (a *app) answerWait(result *skein.WaitResult) error {
	printAll := func() {
		for _, e := range result.Ended {
			a.printf("%s %s", present.Line(e.ID), outcomeOf(e))
		}
	}
	for _, e := range result.Ended {
		if e.Job == nil || e.Job.Error == nil {
			continue
		}
		if !a.wantsJSON() {
			printAll()
		}
		failure := failureOf(*e.Job)
		failure.Detail["ended"] = result.Ended
		failure.Detail["pending"] = result.Pending
		return failure
	}
	return answerRows(a, result, result.Ended, result.Meta, printAll)
}

func outcomeOf(e skein.Ended) string {
	if e.Job != nil {
		return string(e.Job.Status)
	}
	return strings.TrimSpace(present.State(*e.Session) + " " + present.Line(e.Session.Asking))
}

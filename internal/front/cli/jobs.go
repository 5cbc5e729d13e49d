package cli

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

func (a *app) jobsCommand() *cobra.Command {
	shown := window{limit: defaultLimit}
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List the sends that were started with --async",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
			list, err := c.Jobs(ctx)
			if err != nil {
				return err
			}
			list.Jobs = within(shown, slices.DeleteFunc(list.Jobs, func(job skein.Job) bool { return !a.chosen(job.Agent) }))
			return answerRows(a, list, list.Jobs, list.Meta, func() { a.printJobs(list.Jobs) })
		}),
	}
	shown.addTo(cmd, "jobs")
	return cmd
}

func (a *app) printJobs(jobs []skein.Job) {
	if len(jobs) == 0 {
		a.hintf("No jobs. Start one with: skein send ID -m TEXT --async")
		return
	}
	t := &table{columns: []column{
		{title: "JOB", style: cyan}, {title: "STATUS"}, {title: "EXIT", right: true}, {title: "AGE", right: true, style: dim},
		{title: "SESSION", optional: 1}, {title: "PROMPT", least: 12},
	}}
	for _, job := range jobs {
		exit, id := "-", job.Agent
		if job.ExitCode != nil {
			exit = strconv.Itoa(*job.ExitCode)
		}
		if job.SessionID != nil {
			id = *job.SessionID
		}
		t.add(job.ID, string(job.Status), exit, present.Age(job.StartedAt, time.Now()), present.Line(id), present.Line(job.Prompt))
	}
	a.printTable(t)
}

func (a *app) cancelCommand() *cobra.Command {
	return a.takesJob(&cobra.Command{
		Use:   "cancel JOB",
		Short: "Stop a job's agent and what it started",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			result, err := c.CancelJob(ctx, args[0])
			if err != nil {
				return err
			}
			return a.answer(result, result.Meta, func() {
				if job := result.Job; job.Status == skein.JobCancelled {
					a.printf("Job %s is cancelled.", job.ID)
				} else {
					a.printf("Job %s had already %s.", job.ID, job.Status)
				}
			})
		}),
	})
}

func (a *app) takesJob(cmd *cobra.Command) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd.Name()+" takes one job id", "See: skein jobs")
		}
		return nil
	}
	cmd.ValidArgsFunction = a.completeJobs
	return cmd
}

func (a *app) completeJobs(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if c, err := a.client(); err == nil {
		if list, err := c.Jobs(cmd.Context()); err == nil {
			for _, job := range list.Jobs {
				ids = append(ids, cobra.CompletionWithDesc(job.ID, string(job.Status)+": "+job.Prompt))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skein-cli/skein"
)

// Turn is the body that describes one prompt.
type Turn struct {
	Message string  `json:"message" minLength:"1" doc:"The prompt."`
	Cwd     string  `json:"cwd,omitempty" doc:"Another directory to run in."`
	Yolo    bool    `json:"yolo,omitempty" doc:"Let the agent run tools without asking."`
	Fork    bool    `json:"fork,omitempty" doc:"Continue in a new session."`
	Force   bool    `json:"force,omitempty" doc:"Send even if the session is open elsewhere."`
	Timeout float64 `json:"timeout_seconds,omitempty" minimum:"0" maximum:"1000000"`
}

func (t Turn) options(agentName string) skein.SendOptions {
	return skein.SendOptions{
		Prompt: t.Message, Agent: agentName, Cwd: t.Cwd, AutoApprove: t.Yolo, Fork: t.Fork, Force: t.Force, Timeout: seconds(t.Timeout),
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

type sendInput struct {
	Named
	Body Turn
}

type newSessionInput struct {
	Body struct {
		Turn
		Agent string `json:"agent" minLength:"1"`
	}
}

type newJobInput struct {
	Body struct {
		Turn
		SessionID string `json:"session_id,omitempty" doc:"The session to continue."`
		Agent     string `json:"agent,omitempty" doc:"The agent to start a new session in."`
	}
}

type handoffInput struct {
	Named
	Body struct {
		To      string  `json:"to" minLength:"1" doc:"The agent that takes over."`
		Cwd     string  `json:"cwd,omitempty"`
		Message string  `json:"message,omitempty" doc:"A prompt for the new session to answer."`
		Tokens  int     `json:"tokens,omitempty" minimum:"0" maximum:"2147483647" doc:"0 means 40,000."`
		Yolo    bool    `json:"yolo,omitempty"`
		Timeout float64 `json:"timeout_seconds,omitempty" minimum:"0" maximum:"1000000"`
		DryRun  bool    `json:"dry_run,omitempty" doc:"Write and start nothing."`
	}
}

type deleteInput struct {
	Named
	Purge bool `query:"purge" doc:"Leave nothing in the trash. This cannot be undone."`
}

type jobsInput struct {
	Limit  int `query:"limit" default:"20" minimum:"0" doc:"0 means all."`
	Offset int `query:"offset" minimum:"0"`
}

type jobInput struct {
	Job string `path:"job"`
}

type waitInput struct {
	Job     string  `path:"job"`
	Timeout float64 `query:"timeout_seconds" minimum:"0" maximum:"1000000" doc:"Give up after this long; the job goes on."`
}

func (r *routes) addActing() {
	changes(r, operation("GET /jobs", "jobs", "List jobs, the newest first"), listJobs)
	changes(r, operation("GET /jobs/{job}", "job", "Describe one job"), getJob)
	changes(r, operation("GET /jobs/{job}/wait", "wait", "Wait for a job to end, and get what it added to its session"), waitJob)

	acts(r, operation("POST /sessions/{id}/send", "send", "Have a session's agent answer a prompt"),
		func(ctx context.Context, c *skein.Client, in *sendInput) (*skein.SendResult, error) {
			return c.Send(ctx, in.ID, in.Body.options(""))
		})
	acts(r, operation("POST /sessions", "send-new", "Start a session with a prompt"),
		func(ctx context.Context, c *skein.Client, in *newSessionInput) (*skein.SendResult, error) {
			return c.Send(ctx, "", in.Body.options(in.Body.Agent))
		})
	acts(r, operation("POST /jobs", "start-job", "Send a prompt in the background"),
		func(ctx context.Context, c *skein.Client, in *newJobInput) (*skein.JobResult, error) {
			if (in.Body.SessionID == "") == (in.Body.Agent == "") {
				return nil, invalid("a job takes either session_id or agent", "")
			}
			return c.StartJob(ctx, in.Body.SessionID, in.Body.options(in.Body.Agent))
		})
	acts(r, operation("POST /jobs/{job}/cancel", "cancel", "Stop a job's agent"),
		func(ctx context.Context, c *skein.Client, in *jobInput) (*skein.JobResult, error) {
			return c.CancelJob(ctx, in.Job)
		})
	acts(r, operation("POST /sessions/{id}/handoff", "handoff", "Continue a session in another agent"),
		func(ctx context.Context, c *skein.Client, in *handoffInput) (*skein.HandoffResult, error) {
			b := in.Body
			return c.Handoff(ctx, in.ID, skein.HandoffOptions{
				To: b.To, Cwd: b.Cwd, Tokens: b.Tokens, AutoApprove: b.Yolo, Timeout: seconds(b.Timeout), Preview: true, DryRun: b.DryRun,
				Prompt: b.Message,
			})
		})
	acts(r, operation("GET /sessions/{id}/deletion", "plan-delete", "Say what deleting a session would do"), planDelete)
	acts(r, operation("DELETE /sessions/{id}", "delete", "Move a session to the trash"),
		func(ctx context.Context, c *skein.Client, in *deleteInput) (*skein.DeleteResult, error) {
			plan, err := planDelete(ctx, c, in)
			if err != nil {
				return nil, err
			}
			// A client that hangs up must not leave half a delete.
			return c.Delete(context.WithoutCancel(ctx), plan)
		})
	acts(r, operation("POST /sessions/{id}/restore", "restore", "Give a deleted or erased session back to its agent"),
		func(ctx context.Context, c *skein.Client, in *Named) (*skein.SessionInfo, error) {
			return c.Restore(context.WithoutCancel(ctx), in.ID)
		})
	acts(r, operation("DELETE /sessions/{id}/keep", "unkeep", "Remove a session's kept copy, which may be its only one"),
		func(ctx context.Context, c *skein.Client, in *Named) (*skein.SessionInfo, error) {
			return c.Keep(ctx, in.ID, false)
		})
}

// acts adds a route that starts an agent or can lose a session. Without AllowWrite it only says how to get it.
func acts[I, T any](r *routes, op huma.Operation, call func(context.Context, *skein.Client, *I) (*T, error)) {
	if !r.AllowWrite {
		r.mux.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, _ *http.Request) {
			WriteError(w, &skein.Error{
				Code:       skein.CodeReadOnly,
				Message:    "this server does not start agents or change their stores",
				Suggestion: "Start it with: skein serve --allow-write",
			})
		})
		return
	}
	changes(r, op, func(ctx context.Context, c *skein.Client, in *I) (*T, error) {
		if ctx.Value(browserKey) != nil {
			return nil, &skein.Error{
				Code:       CodeForbidden,
				Message:    "the login cookie is not enough for this route",
				Suggestion: "Send the header Authorization: Bearer TOKEN.",
			}
		}
		return call(ctx, c, in)
	})
}

func planDelete(ctx context.Context, c *skein.Client, in *deleteInput) (*skein.DeletePlan, error) {
	return c.PlanDelete(ctx, []string{in.ID}, skein.DeleteOptions{Purge: in.Purge})
}

func listJobs(ctx context.Context, c *skein.Client, in *jobsInput) (*skein.JobList, error) {
	all, err := c.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	all.Jobs = all.Jobs[min(in.Offset, len(all.Jobs)):]
	if in.Limit > 0 {
		all.Jobs = all.Jobs[:min(in.Limit, len(all.Jobs))]
	}
	return all, nil
}

func getJob(ctx context.Context, c *skein.Client, in *jobInput) (*skein.JobResult, error) {
	all, err := c.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all.Jobs, func(job skein.Job) bool { return job.ID == in.Job })
	if at < 0 {
		return nil, &skein.Error{
			Code: skein.CodeJobNotFound, Message: fmt.Sprintf("no job has the id %q", in.Job), Suggestion: "See " + Prefix + "/jobs.",
		}
	}
	return &skein.JobResult{Job: all.Jobs[at], Meta: all.Meta}, nil
}

func waitJob(ctx context.Context, c *skein.Client, in *waitInput) (*skein.JobResult, error) {
	if in.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, seconds(in.Timeout))
		defer stop()
	}
	result, err := c.WaitJob(ctx, in.Job)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, &skein.Error{Code: skein.CodeTimeout, Message: "the job is still running", Suggestion: "Wait again, or cancel it."}
	}
	return result, err
}

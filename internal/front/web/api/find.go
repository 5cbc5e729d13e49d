package api

import (
	"context"
	"strings"

	"github.com/skein-cli/skein"
)

// The parameter types that others embed are exported, since huma fills them by reflection.

// Choice is the parameters that choose sessions.
type Choice struct {
	Query  string   `query:"q" maxLength:"4096" doc:"Words, phrases and filters, as on the command line."`
	Agents []string `query:"agent,explode" doc:"Only these agents."`
}

func (c Choice) options() skein.ListOptions {
	return skein.ListOptions{Query: c.Query, Agents: list[string](c.Agents)}
}

// ListInput is the parameters of a page of sessions.
type ListInput struct {
	Choice
	Limit     int      `query:"limit" default:"20" minimum:"0" maximum:"2147483647" doc:"0 means all."`
	Offset    int      `query:"offset" minimum:"0" maximum:"2147483647"`
	Subagents bool     `query:"subagents" doc:"List subagents as sessions of their own."`
	Typing    bool     `query:"typing" doc:"Take the last word as a prefix."`
	Exclude   []string `query:"exclude,explode" doc:"Leave out the sessions with these ids."`
}

type searchInput struct {
	ListInput
	Match string `query:"match" default:"all" enum:"all,best" doc:"all needs every word; best ranks by evidence, for a question."`
}

func (in ListInput) options() skein.ListOptions {
	o := in.Choice.options()
	o.Limit = in.Limit
	o.Offset = in.Offset
	o.Subagents = in.Subagents
	o.Typing = in.Typing
	o.Exclude = in.Exclude
	return o
}

type groupsInput struct {
	Choice
	By string `query:"by" default:"project" enum:"agent,project,branch,model"`
}

type agentList struct {
	Agents []skein.Agent `json:"agents"`
	Meta   skein.Meta    `json:"-"`
}

type doctorInput struct {
	Agents []string `query:"agent,explode" doc:"Only these agents."`
}

func (r *routes) addFinding() {
	reads(r, operation("GET /sessions", "list", "List sessions"),
		func(ctx context.Context, c *skein.Client, in *ListInput) (*skein.SessionList, error) {
			return c.List(ctx, in.options())
		})
	reads(r, operation("GET /status", "status", "List the running sessions, with the agents' limits"),
		func(ctx context.Context, c *skein.Client, in *Choice) (*skein.Status, error) {
			return c.Status(ctx, skein.StatusOptions{Query: in.Query, Agents: list[string](in.Agents)})
		})
	reads(r, operation("GET /search", "search", "Find sessions, with the messages that match"),
		func(ctx context.Context, c *skein.Client, in *searchInput) (*skein.SessionList, error) {
			if strings.TrimSpace(in.Query) == "" {
				return nil, invalid("nothing to search for", "Give some words as q, or see all sessions at "+Prefix+"/sessions.")
			}
			o := in.options()
			o.Match = skein.MatchMode(in.Match)
			return r.index.Search(ctx, c, o)
		})
	reads(r, operation("GET /groups", "groups", "Sum up sessions by agent, project, branch or model"),
		func(ctx context.Context, c *skein.Client, in *groupsInput) (*skein.GroupList, error) {
			return c.Groups(ctx, skein.Grouping(in.By), in.options())
		})
	reads(r, operation("GET /agents", "agents", "List the agents and what each supports"),
		func(_ context.Context, c *skein.Client, _ *struct{}) (*agentList, error) {
			return &agentList{Agents: c.Agents()}, nil
		})
	changes(r, operation("GET /doctor", "doctor", "Say where each agent's sessions were looked for, and what was found"),
		func(ctx context.Context, c *skein.Client, in *doctorInput) (*skein.DoctorReport, error) {
			return c.Doctor(ctx, list[string](in.Agents)...)
		})
	changes(r, operation("GET /trash", "trash", "List deleted sessions"),
		func(ctx context.Context, c *skein.Client, _ *struct{}) (*skein.TrashList, error) { return c.Trash(ctx) })
}

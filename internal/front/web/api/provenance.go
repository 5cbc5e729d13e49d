package api

import (
	"context"

	"github.com/skein-cli/skein"
)

type blameInput struct {
	File   string   `query:"file" required:"true" maxLength:"4096" doc:"Absolute, or from the server's directory."`
	First  int      `query:"first" minimum:"0" maximum:"2147483647" doc:"The first line, from 1."`
	Last   int      `query:"last" minimum:"0" maximum:"2147483647" doc:"Inclusive; 0 means the end."`
	Agents []string `query:"agent,explode" doc:"Only these agents."`
	Redact bool     `query:"redact" doc:"Mask keys, tokens and passwords."`
}

type logInput struct {
	Choice
	Since    string `query:"since" doc:"2026-03-02, 2026-03, today, an age such as 7d, or yesterday, which is the default."`
	Until    string `query:"until" doc:"Inclusive."`
	Timezone string `query:"timezone" doc:"Such as Europe/Paris; the server's by default."`
}

func (r *routes) addProvenance() {
	reads(r, operation("GET /blame", "blame", "Say which session wrote each line of a project's file"),
		func(ctx context.Context, c *skein.Client, in *blameInput) (*skein.Blame, error) {
			return c.Blame(ctx, in.File, skein.BlameOptions{
				First: in.First, Last: in.Last, Agents: list[string](in.Agents), Redact: in.Redact, Confined: true,
			})
		})
	reads(r, operation("GET /log", "log", "Sum up what got done in a period"),
		func(ctx context.Context, c *skein.Client, in *logInput) (*skein.WorkLog, error) {
			return c.WorkLog(ctx, skein.WorkLogOptions{
				Query: in.Query, Agents: list[string](in.Agents), Since: in.Since, Until: in.Until, Timezone: in.Timezone,
			})
		})
}

package skein

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/report"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// Grouping says what the rows of a usage report are.
type Grouping string

// The groupings. A week is named by its Monday.
const (
	ByDay     Grouping = report.ByDay
	ByWeek    Grouping = report.ByWeek
	ByMonth   Grouping = report.ByMonth
	ByAgent   Grouping = report.ByAgent
	ByModel   Grouping = report.ByModel
	ByProject Grouping = report.ByProject
	BySession Grouping = report.BySession
)

// UsageOptions choose the calls to count.
type UsageOptions struct {
	// Query and Agents choose sessions as in [ListOptions]; their subagents count too.
	Query  string
	Agents []string
	// By defaults to [ByDay].
	By Grouping
	// SplitBy, if set, divides each row further.
	SplitBy Grouping
	// Since and Until are inclusive: 2026-03-02, 2026-03, today, yesterday, or an age such as 7d.
	Since, Until string
	// Timezone is a name such as Europe/Paris; empty means the client's.
	Timezone string
	// Families makes [BySession] count a subagent's calls under the session at the top of its family.
	Families bool
}

// UsageReport counts each billed call once, also of sessions that their agents have since erased.
type UsageReport struct {
	By Grouping `json:"by"`
	// Rows are in order of time, or else of cost.
	Rows  []UsageRow `json:"rows"`
	Total Spending   `json:"total"`
	Meta  Meta       `json:"-"`
}

// UsageRow is one group of calls.
type UsageRow struct {
	Key string `json:"key"`
	// Title is a session's, when rows are sessions.
	Title string `json:"title,omitempty"`
	Spending
	// Parts are the row divided by [UsageOptions.SplitBy].
	Parts []UsagePart `json:"parts,omitempty"`
}

// UsagePart is a part of a row.
type UsagePart struct {
	Key string `json:"key"`
	Spending
}

// Spending is what some model calls used and cost. What was not recorded is nil.
type Spending struct {
	Usage *session.Usage `json:"usage"`
	// CostUSD leaves out the calls of UnpricedModels, and is nil if that is all of them.
	CostUSD *float64 `json:"cost_usd"`
	// CostEstimated reports that some of the cost comes from list prices, not from the agents.
	CostEstimated   bool     `json:"cost_estimated"`
	UnpricedModels  []string `json:"unpriced_models"`
	Calls           int64    `json:"calls"`
	ReasoningTokens *int64   `json:"reasoning_tokens"`
	PremiumRequests *float64 `json:"premium_requests"`
}

// Usage reports tokens and cost.
func (c *Client) Usage(ctx context.Context, o UsageOptions) (_ *UsageReport, err error) {
	defer publish(&err)
	request, err := c.usageRequest(o)
	if err != nil {
		return nil, err
	}
	var total *report.CallGroup
	meta, err := c.source.Look(ctx, c.freshness.For(request.Selection), func(v *source.View) (err error) {
		v.NeedsNoText(request.Selection)
		total, err = report.Usage(v, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	rows := convert(total.Parts, usageRowOf)
	return &UsageReport{By: Grouping(request.By), Rows: rows, Total: Spending(total.Spending()), Meta: metaOf(meta)}, nil
}

// usageRequest checks the options without touching the disk.
func (c *Client) usageRequest(o UsageOptions) (r report.UsageRequest, err error) {
	o.By = cmp.Or(o.By, ByDay)
	if o.SplitBy == o.By || strings.Contains(string(o.SplitBy), ",") {
		return r, fault.Invalid("usage is grouped by one thing, or by two different ones")
	}
	for _, by := range []Grouping{o.By, cmp.Or(o.SplitBy, o.By)} {
		if err := fault.CheckChoice("grouping", by, ByDay, ByWeek, ByMonth, ByAgent, ByModel, ByProject, BySession, ByBranch); err != nil {
			return r, err
		}
	}
	r = report.UsageRequest{
		Selection: c.selection(ListOptions{Query: o.Query, Agents: o.Agents}),
		By:        string(o.By),
		SplitBy:   string(o.SplitBy),
		Families:  o.Families,
	}
	if o.Timezone != "" {
		if r.Selection.Zone, err = report.Zone(o.Timezone); err != nil {
			return r, err
		}
	}
	if r.Period, err = report.Period(o.Since, o.Until, time.Now().In(r.Selection.Location())); err != nil {
		return r, err
	}
	_, err = r.Selection.Parse(c.setup)
	return r, err
}

func usageRowOf(group *report.CallGroup) UsageRow {
	row := UsageRow{Key: group.Key, Title: group.Title, Spending: Spending(group.Spending())}
	for _, part := range group.Parts {
		row.Parts = append(row.Parts, UsagePart{part.Key, Spending(part.Spending())})
	}
	return row
}

package skein

import (
	"cmp"
	"context"
	"time"

	"github.com/skein-cli/skein/internal/provenance"
	"github.com/skein-cli/skein/internal/source"
)

// WorkLogOptions choose the sessions and the period of a [WorkLog], as in [UsageOptions].
type WorkLogOptions struct {
	Query  string
	Agents []string
	// Since defaults to yesterday, or to Until if that is set.
	Since, Until string
	Timezone     string
}

// WorkLog is what got done in a period, and nothing from before or after it. All its text is redacted.
type WorkLog struct {
	// Since is the period's start, and Until the first moment after it; nil if it goes on.
	Since time.Time  `json:"since"`
	Until *time.Time `json:"until"`
	// Projects are in order of cost.
	Projects []WorkLogProject `json:"projects"`
	Total    Spending         `json:"total"`
	// Markdown is the same as a note.
	Markdown string `json:"markdown"`
	Meta     Meta   `json:"-"`
}

// WorkLogProject is the part of a log in one project.
type WorkLogProject struct {
	Project string `json:"project"`
	// Asked are the prompts of substance, and Changed the files, each by its last change.
	Asked   []WorkLogItem `json:"asked"`
	Changed []WorkLogItem `json:"changed"`
	// Committed are the commits that sessions made, and those made by hand that have their lines.
	Committed []WorkLogItem `json:"committed"`
	// Open are the to-dos and the requests without a reply that were left at the period's end.
	Open []WorkLogItem `json:"open"`
	Spending
}

// WorkLogItem is one line of a log, and where it comes from.
type WorkLogItem struct {
	Text string `json:"text"`
	// Hash is a commit's, if it is known.
	Hash      string `json:"hash,omitempty"`
	SessionID string `json:"session_id"`
	ShortID   string `json:"short_id"`
	Agent     string `json:"agent"`
	// MessageIndex is nil for a commit made by hand.
	MessageIndex *int      `json:"message_index"`
	Time         time.Time `json:"time"`
}

// WorkLog sums up a period by project, with no model and no network.
func (c *Client) WorkLog(ctx context.Context, o WorkLogOptions) (_ *WorkLog, err error) {
	defer publish(&err)
	since := cmp.Or(o.Since, o.Until, "yesterday")
	request, err := c.usageRequest(UsageOptions{Query: o.Query, Agents: o.Agents, Since: since, Until: o.Until, Timezone: o.Timezone})
	if err != nil {
		return nil, err
	}
	var done *provenance.Log
	meta, err := c.source.Look(ctx, c.freshness, func(v *source.View) (err error) {
		done, err = provenance.LogOf(ctx, v, request.Selection, request.Period)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &WorkLog{
		Since: done.Since, Until: done.Until, Projects: convert(done.Projects, logProjectOf), Total: Spending(done.Total),
		Markdown: done.Markdown(c.setup.Env.Home), Meta: metaOf(meta),
	}, nil
}

func logProjectOf(p *provenance.Project) WorkLogProject {
	items := func(items []provenance.Item) []WorkLogItem {
		return convert(items, func(item provenance.Item) WorkLogItem { return WorkLogItem(item) })
	}
	return WorkLogProject{
		Project: p.Project, Asked: items(p.Asked), Changed: items(p.Changed), Committed: items(p.Committed), Open: items(p.Open),
		Spending: Spending(p.Spending),
	}
}

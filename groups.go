package skein

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/catalog"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/query"
	"github.com/skein-cli/skein/session"
)

// Group is the sessions that share an agent, a project, a branch or a model.
type Group struct {
	// Key is what they share. For a project it is the repository's path, so worktrees go together.
	Key string `json:"key"`
	// Filter is the query that lists them.
	Filter    string    `json:"filter"`
	Agents    []string  `json:"agents"`
	Sessions  int       `json:"sessions"`
	Messages  int       `json:"messages"`
	UpdatedAt time.Time `json:"updated_at"`
	// Usage and CostUSD add up the sessions' own, where known.
	Usage         *session.Usage `json:"usage"`
	CostUSD       *float64       `json:"cost_usd"`
	CostEstimated bool           `json:"cost_estimated"`
}

// GroupList is every group, in the order of their first sessions.
type GroupList struct {
	Groups []Group `json:"groups"`
	Meta   Meta    `json:"-"`
}

// Groups gathers the sessions that match by "agent", "project", "branch" or "model".
// Sessions that record none are in no group. Limit and Offset are ignored.
func (c *Client) Groups(ctx context.Context, by string, o ListOptions) (*GroupList, error) {
	if err := checkChoice("grouping", by, "agent", "project", "branch", "model"); err != nil {
		return nil, err
	}
	o.Limit, o.Offset = 0, 0
	list := &GroupList{}
	meta, err := c.look(ctx, func(v *view) error {
		rows, err := v.matching(o)
		list.Groups = []Group{}
		places := map[string]int{}
		for _, row := range rows {
			key := row.Project
			if by != "project" {
				key = v.filterValues(by, row)[0]
			}
			if key == "" {
				continue
			}
			if _, seen := places[key]; !seen {
				places[key] = len(list.Groups)
				list.Groups = append(list.Groups, Group{Key: key, Filter: exactFilter(by, key)})
			}
			v.addToGroup(&list.Groups[places[key]], row)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	list.Meta = meta
	return list, nil
}

func (v *view) addToGroup(g *Group, row *catalog.Row) {
	g.Sessions, g.Messages = g.Sessions+1, g.Messages+row.Live
	if updated := index.Time(row.Updated); updated.After(g.UpdatedAt) {
		g.UpdatedAt = updated
	}
	if !slices.Contains(g.Agents, row.Agent) {
		g.Agents = append(g.Agents, row.Agent)
	}
	var s session.Session
	if v.describeSpending(&s, row); g.Usage == nil {
		g.Usage = s.Usage
	} else if s.Usage != nil {
		g.Usage = new(g.Usage.Add(*s.Usage))
	}
	if g.CostEstimated = g.CostEstimated || s.CostEstimated; g.CostUSD == nil {
		g.CostUSD = s.CostUSD
	} else if s.CostUSD != nil {
		g.CostUSD = new(*g.CostUSD + *s.CostUSD)
	}
}

// exactFilter returns a filter for one value. A model: filter also takes part of
// a name, unless it is a pattern; escaping its first letter makes it one.
func exactFilter(key, value string) string {
	if key == "model" {
		value = `\` + value[:1] + strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`, "*", `\*`).Replace(value[1:])
	}
	return key + ":" + query.Quote(value)
}

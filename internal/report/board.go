package report

import (
	"cmp"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// Board is what is running, and what the agents have left to spend.
type Board struct {
	Sessions []session.Session
	Limits   []session.Limit
	Blocks   []session.Block
}

// BoardAgents returns the names of the agents that tell when they run.
func BoardAgents(agents registry.Registry) []string {
	names := []string{}
	for _, a := range agents {
		if _, tells := a.Adapter.(agent.LiveLister); tells {
			names = append(names, a.Name)
		}
	}
	return names
}

// BoardOf returns the open sessions that a selection matches, and the limits and blocks of the agents that it names.
func BoardOf(v *source.View, s source.Selection) (*Board, error) {
	rows, err := openRows(v, s)
	if err != nil {
		return nil, err
	}
	b := &Board{Sessions: []session.Session{}, Limits: []session.Limit{}, Blocks: []session.Block{}}
	for _, row := range rows {
		b.Sessions = append(b.Sessions, v.Describe(row))
	}
	if query.Parse(s.Query, s.Typing).Sort == "" {
		slices.SortStableFunc(b.Sessions, byNeed)
	}
	named, err := v.Setup.Answering(s.Agents)
	if err != nil {
		return nil, err
	}
	for _, name := range BoardAgents(v.Setup.Agents) {
		if named != nil && !slices.Contains(named, name) {
			continue
		}
		limits := v.Limits(name)
		b.Limits = append(b.Limits, limits...)
		if block, isRunning := runningBlock(v, name, limits); isRunning {
			b.Blocks = append(b.Blocks, block)
		}
	}
	return b, nil
}

func openRows(v *source.View, s source.Selection) ([]*catalog.Row, error) {
	if s.Query == "" && len(s.Agents) == 0 {
		return v.Open(), nil
	}
	matching, err := v.Matching(s)
	open := v.Open()
	return slices.DeleteFunc(matching, func(row *catalog.Row) bool { return !slices.Contains(open, row) }), err
}

// byNeed puts first what is blocked, the longest wait first, then what is done, the latest first, and last what is at work.
// Those at work go by their start, so that they keep their places.
func byNeed(a, b session.Session) int {
	if order := cmp.Compare(need(b), need(a)); order != 0 {
		return order
	}
	switch {
	case present.IsStuck(a):
		return a.WaitingSince.Compare(b.WaitingSince)
	case a.Status == session.StatusWaiting:
		return b.WaitingSince.Compare(a.WaitingSince)
	}
	return b.CreatedAt.Compare(a.CreatedAt)
}

func need(s session.Session) int {
	switch {
	case s.WaitingFor == session.WaitLimit, present.HasFailed(s):
		return 2
	case s.WaitingFor.Blocks():
		return 3
	case s.Status == session.StatusWaiting:
		return 1
	}
	return 0
}

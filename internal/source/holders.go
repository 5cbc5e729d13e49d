package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/internal/base/tmux"
	"github.com/skein-cli/skein/internal/datafolder/signs"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// Holder is the process that has a session open.
type Holder struct {
	agent.Live
	root agent.Root
	// served is set for an agent whose terminals tell more than its markers.
	served registry.Served
	// state and place are worked out when they are first wanted.
	state *State
	place *Place
}

// Holder returns nil for a session that is not open.
func (v *View) Holder(row *catalog.Row) *Holder {
	if row.Machine != "" {
		return nil
	}
	return v.holders(row.Agent)[row.NativeID]
}

// holders returns an agent's open sessions by native id, or nil if it leaves no markers.
func (v *View) holders(agentName string) map[string]*Holder {
	open, asked := v.open[agentName]
	if asked {
		return open
	}
	open, err := holdersOf(v.ctx, v.Setup.Agents.Find(agentName))
	if err != nil {
		v.Meta.Add(fault.Warning{Agent: agentName, Message: "cannot tell which sessions are running: " + err.Error()})
	}
	v.open[agentName] = open
	return open
}

func holdersOf(ctx context.Context, a *registry.Agent) (open map[string]*Holder, failures error) {
	if a == nil {
		return nil, nil
	}
	lister, ok := a.Adapter.(agent.LiveLister)
	if !ok {
		return nil, nil
	}
	served, _ := a.Adapter.(registry.Served)
	open = map[string]*Holder{}
	for _, root := range a.Roots() {
		list, err := lister.Live(ctx, root)
		failures = errors.Join(failures, err)
		for _, live := range list {
			open[live.ID] = &Holder{Live: live, root: root, served: served}
		}
	}
	return open, failures
}

// marksOf returns a text that changes whenever the agents' markers, terminals or hooks say something new.
func marksOf(ctx context.Context, s *setup.Setup) string {
	var marks []string
	for _, a := range s.Agents {
		open, _ := holdersOf(ctx, a) // a look reports it
		served := map[agent.Root]registry.Served{}
		for _, h := range open {
			marks = append(marks, fmt.Sprint(h.Live))
			if h.served != nil {
				served[h.root] = h.served
			}
		}
		for root, service := range served {
			marks = append(marks, fmt.Sprint(service.Service(root)))
		}
	}
	if file, err := disk.Stat(signs.Path(s.Dirs.Cache)); err == nil {
		marks = append(marks, file.Modified.String())
	}
	slices.Sort(marks)
	return strings.Join(marks, "\n")
}

// Open returns the sessions at the top that a process has open, the most recently active first.
func (v *View) Open() (rows []*catalog.Row) {
	for _, row := range v.Catalog.Rows {
		if row.Above == nil && !row.Hidden && !row.IsEmpty() && v.Status(row).Live() {
			rows = append(rows, row)
		}
	}
	return rows
}

// Place says where a session is shown. It is empty for one that is not open.
func (v *View) Place(row *catalog.Row) Place {
	h := v.Holder(row)
	if h == nil {
		return Place{}
	}
	if h.place == nil && h.served != nil {
		v.placeServed(row.Agent, h)
	}
	if h.place == nil {
		h.place = &Place{PID: h.PID, Pane: v.panes().Holding(h.PID)}
	}
	return *h.place
}

// terminal may show a session that a service holds.
type terminal struct {
	pid int
	// dir is "" if the session may be of any directory.
	dir  string
	pane *tmux.Pane
	// name is the session's in the pane's title, or its start if isCut.
	name        string
	isCut       bool
	needsPerson bool
	// args and started are known only in a pane, where the title tells when another session is opened.
	args    []string
	started time.Time
}

// names reports whether the title is that of a session.
func (t terminal) names(row *catalog.Row) bool {
	return t.name != "" && (row.Title == t.name || t.isCut && strings.HasPrefix(row.Title, t.name))
}

func (t terminal) isIn(row *catalog.Row) bool { return t.dir == "" || t.dir == disk.RealPath(row.Cwd) }

// placeServed finds the terminals of all the sessions that the service of one holder has.
// Nothing links them but names and directories, so two sessions that agree in both get none, unless just one needs the person.
func (v *View) placeServed(agentName string, of *Holder) {
	service, dirs := of.served.Service(of.root)
	if of.PID != service {
		return
	}
	terminals := v.terminals(of.served, dirs)
	var rows []*catalog.Row
	for _, row := range v.Catalog.Rows {
		if row.Agent != agentName || row.Above != nil {
			continue
		}
		if h := v.Holder(row); h != nil && h.root == of.root && h.PID == service {
			rows = append(rows, row)
		}
	}
	shown := map[*catalog.Row][]terminal{}
	known := map[*catalog.Row]terminal{}
	for _, t := range terminals {
		candidates := t.tellApart(t.candidates(rows, terminals), rows, terminals)
		for _, row := range candidates {
			shown[row] = append(shown[row], t)
		}
		if len(candidates) == 1 {
			known[candidates[0]] = t
		}
	}
	for _, row := range rows {
		place := &Place{IsShared: dirs != nil, IsLeft: dirs != nil && shown[row] == nil}
		if t, ok := known[row]; ok && (t.name != "" || len(shown[row]) == 1) {
			place = &Place{PID: t.pid, Pane: t.pane, IsShared: t.name == ""}
		}
		v.Holder(row).place = place
	}
}

func only(rows []*catalog.Row, wanted func(*catalog.Row) bool) []*catalog.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row *catalog.Row) bool { return !wanted(row) })
}

// candidates returns the sessions that a terminal may be showing.
func (t terminal) candidates(rows []*catalog.Row, all []terminal) []*catalog.Row {
	named := only(rows, t.names)
	if here := only(named, t.isIn); len(here) > 0 {
		return here
	}
	if len(named) > 0 {
		return named
	}
	unnamed := only(rows, func(row *catalog.Row) bool {
		return !slices.ContainsFunc(all, func(other terminal) bool { return other.names(row) })
	})
	// One that has just been opened is not showing the session that was quit before it.
	return only(unnamed, func(row *catalog.Row) bool {
		return slices.Contains(t.args, row.NativeID) || t.isIn(row) && !index.Time(row.Updated).Before(t.started)
	})
}

// tellApart narrows a terminal's candidates, since a title needs the person only in the middle of a turn.
func (t terminal) tellApart(candidates, rows []*catalog.Row, all []terminal) []*catalog.Row {
	if len(candidates) < 2 || t.pane == nil {
		return candidates
	}
	isMidTurn := func(row *catalog.Row) bool { return row.Phase == agent.PhaseWorking }
	if midTurn := only(candidates, isMidTurn); t.needsPerson && len(midTurn) > 0 {
		return midTurn
	}
	return only(candidates, func(row *catalog.Row) bool {
		return !slices.ContainsFunc(all, func(other terminal) bool {
			return other.needsPerson && slices.Equal(only(other.candidates(rows, all), isMidTurn), []*catalog.Row{row})
		})
	})
}

func (v *View) terminals(served registry.Served, dirs map[int]string) (terminals []terminal) {
	for pid, dir := range dirs {
		terminals = append(terminals, terminal{pid: pid, dir: dir, pane: v.panes().Holding(pid)})
	}
	if dirs == nil {
		for _, pane := range v.panes() {
			terminals = append(terminals, terminal{dir: pane.Dir, pane: &pane})
		}
	}
	for i, t := range terminals {
		if t.pane != nil {
			terminals[i].name, terminals[i].isCut, terminals[i].needsPerson = served.ReadTitle(t.pane.Title)
			terminals[i].args = process.Args(t.pid)
			terminals[i].started = process.Started(t.pid)
		}
	}
	// Where processes are unknown, a pane with no name in its title may hold any program.
	return slices.DeleteFunc(terminals, func(t terminal) bool { return t.pid == 0 && t.name == "" })
}

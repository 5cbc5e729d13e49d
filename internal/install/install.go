// Package install makes skein a part of the agents on this machine, and takes back exactly what it has done.
package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/settings"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// Keep is the part that belongs to no agent.
const Keep = "keep"

// Parts are all that can be set up.
var Parts = []string{settings.MCP, settings.Skill, settings.Hook, settings.StatusLine, Keep}

// What becomes of a change, or would.
const (
	Add     = "add"
	Update  = "update"
	Remove  = "remove"
	InPlace = "in_place"
	Theirs  = "theirs"
	Failed  = "failed"
)

// patience is how long one set-up waits for another.
const patience = 10 * time.Second

// Options are the public ones.
type Options struct {
	Agents []string
	Parts  []string
	Undo   bool
	DryRun bool
}

// Change converts to the public type.
type Change struct {
	Agent  string
	Part   string
	Path   string
	Action string
	Text   string
	Note   string
}

// Installer sets up one machine.
type Installer struct {
	Setup  *setup.Setup
	Keeper *custody.Keeper
	// Skill is the text of SKILL.md.
	Skill string
}

// run is one set-up or undo.
type run struct {
	Installer
	Options
	ctx     context.Context
	record  *record
	changes []Change
}

// Run makes or takes back the changes. One that fails is reported as such, and stops no other.
func (i Installer) Run(ctx context.Context, o Options) (_ []Change, err error) {
	for _, part := range o.Parts {
		if !slices.Contains(Parts, part) {
			return nil, fault.Unknown(fault.InvalidArgument, "part", part, Parts)
		}
	}
	if o.Agents, err = i.Setup.Answering(o.Agents); err != nil {
		return nil, err
	}
	r := &run{Installer: i, Options: o, ctx: ctx, changes: []Change{}}
	if o.DryRun {
		err = r.all()
		return r.changes, err
	}
	if err := i.Setup.MayChange("change settings"); err != nil {
		return nil, err
	}
	err = durable.Lock(ctx, filepath.Join(i.Setup.Dirs.Data, "setup.lock"), patience, r.all)
	return r.changes, err
}

func (r *run) all() (err error) {
	if r.record, err = loadRecord(r.Setup.Dirs.Data); err != nil {
		return err
	}
	if r.Undo {
		r.undo()
		return nil
	}
	program, err := r.program()
	if err != nil {
		return err
	}
	for _, a := range r.Setup.Agents {
		for _, offer := range r.offersTo(a, program) {
			if r.wants(a.Name, offer.Part) {
				r.changes = append(r.changes, r.make(a.Name, offer))
			}
		}
	}
	if r.wants("", Keep) {
		r.scheduleKeep(program)
	}
	return nil
}

// wants takes the naming of agents to leave out what belongs to none, unless that is named too.
func (r *run) wants(agentName, part string) bool {
	if len(r.Parts) > 0 && !slices.Contains(r.Parts, part) {
		return false
	}
	return len(r.Agents) == 0 || slices.Contains(r.Agents, agentName) || agentName == "" && len(r.Parts) > 0
}

// program prefers the path on PATH, which outlasts an upgrade, to that of the file itself.
func (r *run) program() (string, error) {
	if onPath := r.Setup.LookPath("skein"); onPath != "" {
		return onPath, nil
	}
	own, err := os.Executable()
	if err != nil || strings.TrimSuffix(filepath.Base(own), ".exe") != "skein" || strings.Contains(own, "go-build") {
		return "", fault.New(fault.ProgramMissing, "the agents need a skein to run, and none is on PATH", "Install it first.")
	}
	return own, nil
}

// offersTo returns nothing for an agent that has neither a folder nor a program here.
func (r *run) offersTo(a *registry.Agent, program string) []settings.Offer {
	configurable, ok := a.Adapter.(registry.Configurable)
	if !ok || len(a.Roots()) == 0 {
		return nil
	}
	root := a.Roots()[0]
	command := launch.Launcher{Setup: r.Setup}.Program(a)
	if !disk.Exists(root.Path) && (len(command) == 0 || r.Setup.LookPath(command[0]) == "") {
		return nil
	}
	return configurable.Offers(root, settings.Self{
		Program: program, ShellWord: present.ShellWord(program), AgentName: a.Name, Variables: r.variables(), Skill: r.Skill,
	})
}

// variables names those that say where things are. Only paths count, so that no key is passed on.
func (r *run) variables() []string {
	names := []string{"SKEIN_CONFIG_DIR", "SKEIN_DATA_DIR", "SKEIN_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"}
	for _, a := range r.Setup.Agents {
		names = append(names, a.Variables...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		value := r.Setup.Env.Vars[name]
		return !filepath.IsAbs(value) && !strings.HasPrefix(value, "~")
	})
}

// make carries out an offer. What an earlier set-up made in its place, and is still as that left it, gives way.
func (r *run) make(agentName string, offer settings.Offer) Change {
	change := Change{Agent: agentName, Part: offer.Part, Path: offer.Path, Action: Add, Text: offer.String(), Note: offer.Note}
	presence, err := offer.Look()
	old := r.record.find(offer.Edit)
	switch {
	case err != nil:
		return change.failed(err)
	case presence == settings.Same:
		change.Action = InPlace
		change.Note = ""
		return change
	case old != nil && isIntact(old.Made):
		change.Action = Update
	case presence == settings.Taken:
		change.Action = Theirs
		change.Note = offer.IfTaken
		return change
	}
	if r.DryRun {
		return change
	}
	if change.Action == Update {
		err = old.Remove()
	}
	if err == nil {
		err = offer.Add(func(made settings.Made) error {
			return r.record.note(entry{Agent: agentName, Part: offer.Part, Made: made})
		})
	}
	return change.failed(err)
}

func isIntact(made settings.Made) bool {
	presence, err := made.Look()
	return err == nil && presence == settings.Same
}

// failed returns the change as it is if there is no error.
func (c Change) failed(err error) Change {
	if err != nil {
		c.Action = Failed
		c.Note = err.Error()
	}
	return c
}

func (r *run) undo() {
	if r.wants("", Keep) {
		r.unscheduleKeep()
	}
	for _, e := range slices.Backward(slices.Clone(r.record.Edits)) {
		if r.wants(e.Agent, e.Part) {
			r.takeBack(e)
		}
	}
}

func (r *run) takeBack(e entry) {
	change := Change{Agent: e.Agent, Part: e.Part, Path: e.Path, Action: Remove, Text: e.String()}
	presence, err := e.Look()
	if presence == settings.Taken {
		change.Action = Theirs
		change.Note = "It was changed after skein added it."
	}
	if err == nil && !r.DryRun {
		err = e.Remove()
	}
	if err == nil && !r.DryRun {
		err = r.record.forget(e.Edit)
	}
	if presence != settings.Free || err != nil {
		r.changes = append(r.changes, change.failed(err))
	}
}

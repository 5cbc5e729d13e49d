// Package turn continues sessions: it plans a resume, sends a prompt now or in a job, and hands a session to another agent.
package turn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/custody"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/source"
)

const handoffHint = "Continue elsewhere with: skein handoff ID --to AGENT"

// Runner takes turns in the sessions of one source. On a hub it can only plan, and mostly refuses.
type Runner struct {
	setup    *setup.Setup
	source   source.Source
	keeper   *custody.Keeper
	launcher launch.Launcher
	// agentArgs are the person's own, for each run of an agent that takes a turn.
	agentArgs []string
}

// New returns a runner. The keeper gives a session that is gone back to its agent first.
func New(s *setup.Setup, from source.Source, keeper *custody.Keeper) *Runner {
	return &Runner{setup: s, source: from, keeper: keeper, launcher: launch.Launcher{Setup: s}}
}

// WithAgentArgs returns a runner that gives agents these arguments too.
func (r *Runner) WithAgentArgs(args []string) *Runner {
	derived := *r
	derived.agentArgs = slices.Clone(args)
	return &derived
}

// launchOf completes the command of a turn with the person's own arguments.
func (r *Runner) launchOf(a *registry.Agent, command agent.Command, cwd string) launch.Launch {
	command.Args = slices.Insert(slices.Clone(command.Args), cmp.Or(command.ExtraAt, endOfOptions(command.Args)), r.agentArgs...)
	return r.launcher.Of(a, command, cwd)
}

func endOfOptions(args []string) int {
	if end := slices.Index(args, "--"); end >= 0 {
		return end
	}
	return len(args)
}

// cwdFor returns the directory in which to continue a session.
func (r *Runner) cwdFor(row *catalog.Row, asked string) string {
	return cmp.Or(r.setup.Env.Abs(asked), row.Cwd, r.setup.Env.Cwd)
}

// obstacles returns what stops a session from being continued in cwd.
func obstacles(v *source.View, row *catalog.Row, cwd string, mayBeOpen bool) (found []*fault.Error) {
	if row.Gone {
		found = append(found, fault.New(fault.UnsupportedOperation, "only skein's copy of "+row.ID()+" is left",
			"Put it back first with: skein restore "+v.Catalog.ShortID(row)))
	}
	if !launch.IsDir(cwd) {
		missing := launch.MissingDirectory(cwd, projectNow(v, row))
		if cwd == row.Cwd && !launch.IsDir(row.Project) {
			missing.Suggestion += "\nTo take all its sessions there for good, run: skein move " + present.ShellWord(row.Project) + " NEW"
		}
		found = append(found, missing)
	}
	if !mayBeOpen && v.IsHeld(row) {
		found = append(found, errOpen(v, row))
	}
	return found
}

func errOpen(v *source.View, row *catalog.Row) *fault.Error {
	s := v.Describe(row)
	e := fault.New(fault.SessionOpen, row.ID()+" is open in another process, and a second writer would split its history",
		"Add --fork to continue in a copy.")
	e.Detail = map[string]any{"pid": s.PID}
	if s.Pane != "" {
		e.Suggestion += " To go to its pane: skein attach " + s.ShortID
		e.Detail["pane"] = s.Pane
	}
	return e
}

// projectNow guesses where a session whose directory is gone could continue: in the main
// repository of its worktree, or else in a directory of the same name that has been used since.
func projectNow(v *source.View, row *catalog.Row) string {
	dirs := []string{row.Project, v.Setup.Env.Cwd}
	for _, later := range v.Catalog.Rows[:row.N] {
		dirs = append(dirs, later.Project)
	}
	for _, dir := range dirs {
		if project.Name(dir) == project.Name(row.Project) && launch.IsDir(dir) {
			return dir
		}
	}
	return ""
}

// configuredCommand fills the placeholders of configured arguments. A value stays one
// argument, whatever it holds. A prompt that has no placeholder goes to stdin.
// The variables of the adapter's own command stay, since they select the session's profile.
func configuredCommand(
	a *registry.Agent, own agent.Command, args []string, t agent.Target, o agent.ResumeOptions, prompt string,
) (agent.Command, error) {
	if o.Fork {
		reason := a.Name + " has arguments of its own in config.toml, which cannot fork"
		return agent.Command{}, &agent.Unsupported{Reason: reason, Suggestion: "Continue it without --fork."}
	}
	command := agent.Command{Stdin: prompt, Env: own.Env}
	replacer := strings.NewReplacer("{id}", t.ID, "{path}", t.Ref.Path, "{cwd}", o.Cwd, "{prompt}", prompt)
	for _, arg := range args {
		command.Args = append(command.Args, replacer.Replace(arg))
		if strings.Contains(arg, "{prompt}") {
			command.Stdin = ""
		}
	}
	if o.AutoApprove && strings.HasPrefix(a.AutoApprove, "-") {
		command.Args = slices.Insert(command.Args, endOfOptions(args), strings.Fields(a.AutoApprove)...)
	}
	return command, nil
}

func errFlagID() error {
	return &agent.Unsupported{Reason: "the session's id would be read as a flag", Suggestion: handoffHint}
}

// homeRoot is where an agent's new sessions belong.
func homeRoot(a *registry.Agent) agent.Root {
	if roots := a.Roots(); len(roots) > 0 {
		return roots[0]
	}
	return agent.Root{}
}

// Package launch starts an agent's program, or calls its API. Turns use it, and so do the deletes that an agent must do itself.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/setup"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// InstallHint is the suggestion for a program that is missing.
const InstallHint = "Install it, or name it as the agent's command in config.toml."

// Launch is a run of an agent's program. It converts to the public type of that name.
type Launch struct {
	Argv  []string
	Cwd   string
	Env   map[string]string
	Notes []string
}

// Launcher starts programs in one client's environment.
type Launcher struct{ Setup *setup.Setup }

// Of completes an adapter's command with the program and the configured environment.
func (l Launcher) Of(a *registry.Agent, command agent.Command, cwd string) Launch {
	run := Launch{Argv: slices.Concat(l.Program(a), command.Args), Cwd: cmp.Or(command.Dir, cwd), Env: map[string]string{}, Notes: []string{}}
	maps.Copy(run.Env, command.Env)
	maps.Copy(run.Env, a.Config.Env)
	if command.Note != "" {
		run.Notes = append(run.Notes, command.Note)
	}
	return run
}

// Program returns the configured command, else the first of the agent's names that is on PATH, else its usual name.
func (l Launcher) Program(a *registry.Agent) []string {
	if len(a.Config.Command) > 0 {
		return a.Config.Command
	}
	for _, name := range a.Programs {
		if len(a.Programs) > 1 && l.Setup.LookPath(name) != "" {
			return []string{name}
		}
	}
	return a.Programs[:min(1, len(a.Programs))]
}

// NeedsProgram refuses an agent that has no command line.
func (l Launcher) NeedsProgram(a *registry.Agent) error {
	if len(l.Program(a)) > 0 {
		return nil
	}
	return fault.New(fault.UnsupportedSource, a.Title+" has no command line for its sessions",
		"Use "+a.Title+" itself, or continue in another agent with: skein handoff ID --to AGENT")
}

// Command returns the process that carries out a launch, with no shell between and no streams attached.
func (l Launcher) Command(ctx context.Context, run Launch) (*exec.Cmd, error) {
	if err := l.Setup.MayChange("start an agent"); err != nil {
		return nil, err
	}
	if len(run.Argv) == 0 {
		return nil, fault.Invalid("the launch names no program")
	}
	if !IsDir(run.Cwd) {
		return nil, MissingDirectory(run.Cwd, "")
	}
	path := l.Setup.LookPath(run.Argv[0])
	if path == "" {
		return nil, fault.New(fault.ProgramMissing, fmt.Sprintf("the program %q is not on PATH", run.Argv[0]), InstallHint)
	}
	// Windows runs a batch file through its shell, which would read these as syntax.
	isBatch := slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(path)))
	if isBatch && strings.ContainsAny(strings.Join(run.Argv[1:], ""), "\"%&|<>^!\r\n") {
		return nil, fault.New(fault.UnsupportedOperation, path+" is a batch file, and cannot be given these arguments intact",
			"Name the agent's real executable as its command in config.toml.")
	}
	cmd := exec.CommandContext(ctx, path, run.Argv[1:]...)
	cmd.Dir = run.Cwd
	cmd.Env = l.environFor(run)
	return cmd, nil
}

// environFor leaves out the markers of an agent that skein itself runs inside.
func (l Launcher) environFor(run Launch) []string {
	environ := slices.DeleteFunc(slices.Clone(l.Setup.Environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(l.Setup.Agents, func(a *registry.Agent) bool {
			return name == a.SessionVariable || slices.Contains(a.Markers, name)
		})
	})
	for name, value := range run.Env {
		environ = append(environ, name+"="+value)
	}
	return append(environ, "PWD="+run.Cwd)
}

// Fits reports whether a system can start a program with these arguments.
func Fits(argv []string, system string) bool {
	line := strings.Join(argv, " ")
	switch {
	case strings.Contains(line, "\x00"):
		return false
	case system == "windows":
		escapes := strings.Count(line, `"`) + strings.Count(line, `\`) + 2*len(argv)
		return len(utf16.Encode([]rune(line)))+escapes < 32_000
	}
	return len(line) < 128<<10
}

// IsDir reports whether a program could start in path.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}

// MissingDirectory offers instead, if it exists, and never chooses it.
func MissingDirectory(dir, instead string) *fault.Error {
	e := fault.New(fault.DirectoryMissing, "the directory "+dir+" does not exist", "If the project moved, say where with --cwd DIR.")
	e.Detail = map[string]any{"cwd": dir}
	if IsDir(instead) {
		e.Suggestion = "To continue where its project is now, add --cwd " + present.ShellWord(instead)
		e.Detail["repository"] = instead
	}
	return e
}

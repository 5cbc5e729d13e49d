// Package git asks the git program about a repository.
//
// A repository can configure programs for git to run, so each command turns off those that it would reach: pagers,
// hooks, the file monitor, signature checks, diff drivers, filters, and the fetches of a partial clone.
package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/process"
)

// Repository is one working tree.
type Repository struct {
	Top string

	ctx     context.Context
	program string
	environ []string
}

// passed are the variables that git sees. Others, such as GIT_DIR in a hook, would point it elsewhere.
var passed = []string{
	"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "PATH", "SYSTEMROOT", "SystemRoot", "DEVELOPER_DIR",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM",
}

// Top returns the working tree that holds dir, or "" if there is none.
func Top(dir string) string {
	for at := dir; filepath.IsAbs(at); at = filepath.Dir(at) {
		if disk.Exists(filepath.Join(at, ".git")) {
			return at
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return ""
}

// Open returns the working tree at top. Its commands end with ctx.
func Open(ctx context.Context, env agent.Env, top string) (*Repository, error) {
	r := &Repository{Top: top, ctx: ctx, program: process.LookPath(env.Vars["PATH"], "git")}
	if r.program == "" {
		return nil, fault.New(fault.ProgramMissing, `the program "git" is not on PATH`, "Install it: skein needs it for the history of "+top+".")
	}
	r.environ = []string{"LC_ALL=C", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0"}
	for _, name := range passed {
		if value, ok := env.Vars[name]; ok {
			r.environ = append(r.environ, name+"="+value)
		}
	}
	return r, nil
}

// At returns another working tree.
func (r *Repository) At(top string) *Repository {
	other := *r
	other.Top = top
	return &other
}

func (r *Repository) command(args ...string) *exec.Cmd {
	guards := []string{
		"--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "diff.orderFile=/dev/null",
	}
	cmd := exec.CommandContext(r.ctx, r.program, slices.Concat(guards, args)...)
	cmd.Dir = r.Top
	cmd.Env = r.environ
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

func (r *Repository) run(args ...string) (string, error) {
	cmd := r.command(args...)
	out, err := cmd.Output()
	return string(out), r.failure(cmd, err)
}

// failure gives git's own words.
func (r *Repository) failure(cmd *exec.Cmd, err error) error {
	if err == nil || r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	said := fmt.Sprint(cmd.Stderr)
	if _, cause, ok := strings.Cut(said, "fatal: "); ok {
		said = cause
	}
	said, _, _ = strings.Cut(strings.TrimSpace(said), "\n")
	return fault.New(fault.Failed, fmt.Sprintf("git cannot read %s: %s", r.Top, cmp.Or(said, err.Error())), "")
}

// Resolve returns the hash of the commit that a name stands for, or "" if there is none.
func (r *Repository) Resolve(name string) (string, error) {
	cmd := r.command("cat-file", "--batch-check")
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(name, "\n", " ") + "^{commit}\n")
	out, err := cmd.Output()
	if err != nil {
		return "", r.failure(cmd, err)
	}
	if strings.Contains(fmt.Sprint(cmd.Stderr), "is ambiguous") {
		return "", fault.New(fault.Ambiguous, fmt.Sprintf("%s fits several commits in %s", name, r.Top), "Give more of the hash.")
	}
	if fields := strings.Fields(string(out)); len(fields) == 3 && fields[1] == "commit" {
		return fields[0], nil
	}
	return "", nil
}

// Root returns the first commit of the current branch, which all clones of a repository have.
func (r *Repository) Root() (string, error) {
	out, err := r.run("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	return strings.TrimSpace(out), err
}

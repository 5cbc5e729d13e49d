package testhome

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Repository is a working tree in a home folder, on which the real git runs.
type Repository struct {
	home *Home
	Dir  string
	// Now dates the commits.
	Now time.Time
}

// Repository makes one, named relative to the home folder, and puts git on the home's PATH. It skips the test if there is no git.
func (h *Home) Repository(name string) *Repository {
	program, err := exec.LookPath("git")
	if err != nil {
		h.t.Skip("git is not installed")
	}
	h.Vars = append(h.Vars, "PATH="+filepath.Dir(program), "GIT_CONFIG_NOSYSTEM=1")
	r := &Repository{home: h, Dir: filepath.Join(h.Dir, name), Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	Check(h.t, os.MkdirAll(r.Dir, 0o700))
	r.Git("init", "--quiet", "--initial-branch=main")
	return r
}

// Git returns what a command prints, and ends the test if it fails.
func (r *Repository) Git(args ...string) string {
	r.home.t.Helper()
	cmd := exec.CommandContext(r.home.t.Context(), "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = r.home.Environ()
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, who+"_NAME=Dev", who+"_EMAIL=dev@example.com", who+"_DATE="+r.Now.Format(time.RFC3339))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.home.t.Fatalf("git %s: %v: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write creates a file of the working tree, and returns its path.
func (r *Repository) Write(name, content string) string {
	return (&Home{t: r.home.t, Dir: r.Dir}).Write(name, content)
}

// Commit commits all that has changed, and returns the hash.
func (r *Repository) Commit(subject string) string {
	r.home.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--message", subject)
	return r.Git("rev-parse", "HEAD")
}

//go:build linux

package tmux_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/base/tmux"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// FuzzPanes holds that no name of a folder hides its pane, or passes for another.
func FuzzPanes(f *testing.F) {
	program, err := exec.LookPath("tmux")
	if err != nil {
		f.Skip("tmux is not installed")
	}
	for _, name := range []string{"my é", "a\tb", "a\nb", "a\tb\n%9\t1\tw:0\tc\td"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		h := testhome.New(t)
		dir := filepath.Join(h.Dir, "in "+name)
		if strings.Contains(name, "/") || os.Mkdir(dir, 0o700) != nil {
			t.Skip("no folder can have this name")
		}
		socket := filepath.Join(h.Dir, "s")
		run := func(args ...string) error {
			cmd := exec.Command(program, append([]string{"-f", os.DevNull, "-S", socket}, args...)...) //nolint:noctx // it also cleans up
			cmd.Dir = dir
			cmd.Env = append(h.Environ(), "PATH="+os.Getenv("PATH"))
			return cmd.Run()
		}
		testhome.Check(t, run("new-session", "-d", "-s", "w", "tmux wait-for -S up; read line", ";", "wait-for", "up"))
		defer func() { testhome.Check(t, run("kill-server")) }()
		testhome.Check(t, run("select-pane", "-T", "its title"))

		panes := tmux.Client{Program: program, Vars: map[string]string{"TMUX": socket, "TMUX_TMPDIR": h.Dir}}.Panes(t.Context())
		if len(panes) != 1 || panes[0].Target() != "w:0.%0" || panes[0].Dir != dir || panes[0].Title != "its title" {
			t.Errorf("in %q: got %#v", dir, panes)
		}
	})
}

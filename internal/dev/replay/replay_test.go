package replay_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/replay"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// grownRepository returns one in which some files of Go's own source gain their paragraphs, in no order.
func grownRepository(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	testhome.Check(t, err)
	r := testhome.New(t).Repository("source")
	const commits = 31
	for n := range commits {
		for _, name := range []string{"bufio/scan.go", "path/match.go", "flag/flag.go", "net/http/cookie.go"} {
			text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", name))
			testhome.Check(t, err)
			var grown []string
			for i, paragraph := range strings.SplitAfter(string(text), "\n\n") {
				if i*7%commits <= n {
					grown = append(grown, paragraph)
				}
			}
			r.Write(name, strings.Join(grown, ""))
		}
		r.Commit("Add more")
	}
	return r.Dir
}

func TestBlameFindsTheTruthOfAReplay(t *testing.T) {
	h := testhome.New(t)
	h.Vars = []string{"PATH=" + os.Getenv("PATH")}
	r := replay.Play(grownRepository(t), h.Dir, 1)
	c := h.Client()
	agents := map[string]bool{}
	s := r.Score(func(path string) []skein.BlameLine {
		blame, err := c.Blame(t.Context(), path, skein.BlameOptions{})
		testhome.Check(t, err)
		for _, s := range blame.Sessions {
			agents[s.Agent] = true
		}
		return blame.Lines
	})
	t.Logf("of %d lines, agents wrote %d; %d are found, %d wrong", s.Lines, s.Written, s.Found, len(s.Wrong))
	if len(agents) != 4 || s.Written == s.Lines {
		t.Errorf("the authors are not four agents and a person: %v", agents)
	}
	// In so few lines, one rewrite of a file that was not read can be a few percent. The benchmark has the measure.
	if 20*len(s.Wrong) > s.Attributed {
		t.Errorf("wrong:\n%s", strings.Join(s.Wrong, "\n"))
	}
	if 10*s.Found < 9*s.Written {
		t.Errorf("missed:\n%s", strings.Join(s.Missed, "\n"))
	}
}

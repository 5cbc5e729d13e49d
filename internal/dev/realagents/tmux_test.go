//go:build unix

package realagents

import (
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/dev/mockmodel"
	"github.com/skein-cli/skein/session"
)

// acting has the model follow the cues in prompts. It returns when the limit resets, and what lets a slow answer come.
func (m *machine) acting() (resets time.Time, release func()) {
	resets = time.Now().Add(2 * time.Hour).Truncate(time.Second)
	done := make(chan struct{})
	release = sync.OnceFunc(func() { close(done) })
	m.Cleanup(release)
	m.model.Script(mockmodel.Acting(resets, done))
	// Claude Code knows limits only with a subscription.
	m.env = append(m.env, "ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
	return resets, release
}

// startTmux gives the machine a server of its own, with a first window in which nothing happens.
func (m *machine) startTmux() {
	m.write("tmux/keep", "")
	m.env = append(m.env, "TMUX_TMPDIR="+m.home+"/tmux")
	m.tmux("new-session", "-d", "-s", "work", "-x", "120", "-y", "40", "cat")
	m.Cleanup(func() {
		stop := exec.Command("tmux", "kill-server") // the test's context has ended
		stop.Env = m.env
		_ = stop.Run()
	})
}

func (m *machine) tmux(args ...string) string {
	m.Helper()
	out, err := m.command("tmux", args...).CombinedOutput()
	if err != nil {
		m.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// pane is an agent in a tmux window.
type pane struct {
	*machine
	id string
}

// window runs a command line in the project, and waits until it takes input.
func (m *machine) window(argv ...string) *pane {
	m.Helper()
	p := &pane{m, m.tmux(append([]string{"new-window", "-d", "-P", "-F", "#{pane_id}", "-c", m.project, "env"}, argv...)...)}
	p.until("the agent to start", func() bool { return strings.ContainsAny(p.screen(), "❯›") })
	return p
}

func (p *pane) screen() string { return p.tmux("capture-pane", "-p", "-t", p.id) }

func (p *pane) press(keys ...string) { p.tmux(append([]string{"send-keys", "-t", p.id}, keys...)...) }

func (p *pane) until(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			board, _ := p.command("skein", "status").CombinedOutput()
			p.Fatalf("waited in vain for %s:\n%s\n%s", what, p.screen(), board)
		}
	}
}

func (p *pane) await(text string) {
	p.Helper()
	p.until(text, func() bool { return strings.Contains(p.screen(), text) })
}

// submit takes no "?", which is a key of its own to an agent that is still starting.
// It repeats Enter, because one that comes too soon is taken for part of a paste, but never once the model has the prompt.
func (p *pane) submit(prompt string) {
	p.Helper()
	p.press("-l", prompt)
	p.await(prompt)
	var pressed time.Time
	p.until("the model to be asked", func() bool {
		if slices.ContainsFunc(p.model.Requests(), func(r mockmodel.Request) bool { return r.Index(session.RoleUser, prompt) >= 0 }) {
			return true
		}
		if time.Since(pressed) > time.Second {
			p.press("Enter")
			pressed = time.Now()
		}
		return false
	})
}

// reaches waits until skein status has the pane's session in a state.
func (p *pane) reaches(status session.Status, wait session.Wait) (found session.Session) {
	p.Helper()
	p.until(string(status)+" "+string(wait), func() bool {
		for _, found = range p.skein("status").Sessions {
			if strings.HasSuffix(found.Pane, "."+p.id) {
				return found.Status == status && found.WaitingFor == wait
			}
		}
		return false
	})
	return found
}

//go:build unix

package realagents

import (
	"cmp"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/skein-cli/skein"
)

// terminal is skein in a pseudo-terminal.
type terminal struct {
	*machine
	keys   *os.File
	screen *vt.SafeEmulator
}

// open runs skein in a terminal, from the home folder.
func (m *machine) open(args ...string) *terminal {
	m.Helper()
	const columns, rows = 120, 50
	cmd := m.command("skein", args...)
	cmd.Dir = m.home
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		m.Fatal(err)
	}
	screen := vt.NewSafeEmulator(columns, rows)
	go io.Copy(screen, keys) //nolint:errcheck // it ends with the program
	go io.Copy(keys, screen) //nolint:errcheck // the terminal's answers to queries
	m.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		keys.Close()
	})
	return &terminal{m, keys, screen}
}

func (t *terminal) shows(text string) bool { return strings.Contains(t.screen.String(), text) }

// until waits for something to come true.
func (t *terminal) until(what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s:\n%s", what, t.screen.String())
		}
	}
}

func (t *terminal) await(text string) {
	t.Helper()
	t.until(text, func() bool { return t.shows(text) })
}

// ask types a prompt and waits for the reply. Enter is repeated, because one that comes too soon is taken for part of a paste.
func (t *terminal) ask(prompt, reply string) {
	t.Helper()
	t.says(reply)
	_, _ = t.keys.WriteString(prompt)
	t.await(prompt)
	t.until(reply, func() bool {
		_, _ = t.keys.WriteString("\r")
		return t.shows(reply)
	})
}

func TestResumeInATerminal(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		s := m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		term := m.open("resume", s.ShortID)
		term.await(cmp.Or(a.greeting, "Why is the checkout slow?"))
		term.await(cmp.Or(a.greeting, "The cart is loaded twice."))
		term.ask("Load it once.", "It now loads once.")
		m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.")
		term.until("the turn to be stored", func() bool {
			messages := m.skein("read", s.ID, "--role", "assistant").Messages
			return messages[len(messages)-1].Text == "It now loads once."
		})
	})
}

func TestAnOpenSessionIsRefusedButForks(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		s := m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		term := m.open("resume", s.ShortID)
		term.until("the session to be live", func() bool { return m.skein("show", s.ID).Session.Status.Live() })
		if _, err := m.try(sendArgs(a, s.ID, "Meanwhile.", "--yolo")...); err == nil || err.Code != skein.CodeSessionOpen {
			t.Errorf("a send to the open session: %v", err)
		}
		m.send(a, s.ID, "Meanwhile.", "In a copy.", "--fork")
	}, "claude", "codex")
}

func TestHandoffOpensTheConversation(t *testing.T) {
	for from, to := range map[string]string{"claude": "codex", "codex": "claude"} {
		t.Run(to, func(t *testing.T) {
			from := needs(t, from)
			to := needs(t, to)
			t.Parallel()
			m := newMachine(t, from, to)
			s := m.send(from, "", "Why is the checkout slow?", "The cart is loaded twice.")
			term := m.open("handoff", s.ShortID, "--to", to.name)
			term.await("The cart is loaded twice.")
			term.ask("Load it once.", "It now loads once.")
			m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.")
		})
	}
}

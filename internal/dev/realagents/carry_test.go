package realagents

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

var carried = []string{"claude", "codex", "gemini", "opencode", "kilo", "copilot", "pi", "qwen"}

// pipeTo runs skein bundle here into skein import there, which finds the project by itself unless flags say where it is.
func (m *machine) pipeTo(there *machine, id, outcome string, flags ...string) {
	m.Helper()
	var report, notes bytes.Buffer
	bundle := m.command("skein", "bundle", id, "--file", "-")
	receive := there.command("skein", append([]string{"import", "-"}, flags...)...)
	pipe, err := bundle.StdoutPipe()
	testhome.Check(m, err)
	bundle.Stderr = &notes
	receive.Stdin = pipe
	receive.Stdout = &report
	receive.Stderr = &report
	testhome.Check(m, bundle.Start())
	if err := errors.Join(receive.Run(), bundle.Wait()); err != nil || !strings.HasPrefix(report.String(), outcome) {
		m.Fatalf("want %s, got %v\n%s%s", outcome, err, &notes, &report)
	}
}

// rename renames the project's folder, and has skein follow.
func (m *machine) rename(name string) {
	m.Helper()
	old := m.project
	m.project = filepath.Join(filepath.Dir(old), name)
	testhome.Check(m, os.Rename(old, m.project))
	// The person trusts the new folder.
	for _, settings := range []string{".claude.json", ".codex/config.toml", ".copilot/config.json"} {
		if text, err := os.ReadFile(filepath.Join(m.home, settings)); err == nil {
			m.write(settings, strings.ReplaceAll(string(text), old, m.project))
		}
	}
	m.skein("move", old, m.project, "--yes")
}

// commit makes the project a repository. Its one commit is the same on every machine, as in a clone.
func (m *machine) commit() *machine {
	m.Helper()
	const script = `export GIT_AUTHOR_DATE=2026-01-01T00:00:00Z GIT_COMMITTER_DATE=2026-01-01T00:00:00Z
		git init -q && git add . && git -c user.name=dev -c user.email=dev@example.com commit -qm Begin`
	if output, err := m.command("sh", "-c", script).CombinedOutput(); err != nil {
		m.Fatalf("%v: %s", err, output)
	}
	return m
}

// wantToolsHere has a session run a command, and checks where it ran.
func (m *machine) wantToolsHere(a realAgent, id string) {
	m.Helper()
	m.calls(a.shell, map[string]any{a.command: "pwd > where.txt", "description": "Say where"}, "Noted.")
	m.skein(sendArgs(a, id, "Where are we?", "--yolo")...)
	if where, err := os.ReadFile(filepath.Join(m.project, "where.txt")); strings.TrimSpace(string(where)) != m.project {
		m.Errorf("the tool ran in %q: %v", where, err)
	}
}

func TestABundledSessionGoesOnElsewhereAndComesBack(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		laptop := newMachine(t, a).commit()
		box := newMachineWith(t, "work/checkouts/the shop", a).commit()
		s := laptop.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		laptop.pipeTo(box, s.ID, "placed", "--cwd", box.project)
		laptop.pipeTo(box, s.ID, "unchanged")
		box.send(a, s.ID, "Load it once.", "It now loads once.")
		box.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.")

		box.pipeTo(laptop, s.ID, "updated")
		last := laptop.send(a, s.ID, "Now measure it.", "It is twice as fast.")
		laptop.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.", "It now loads once.", "Now measure it.")
		laptop.wantUsage(a, last, 3)
		box.wantToolsHere(a, s.ID)
	}, carried...)
}

func TestAMovedSessionGoesOnInTheRenamedProject(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		s := m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		m.rename("store")
		last := m.send(a, s.ID, "Load it once.", "It now loads once.")
		m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.")
		m.wantUsage(a, last, 2)
		m.wantToolsHere(a, s.ID)
	}, carried...)
}

// TestAnAgentFindsAMovedSessionByItself asks each for the latest session of the directory, as its picker does.
func TestAnAgentFindsAMovedSessionByItself(t *testing.T) {
	latest := map[string][]string{
		"claude":   {"--continue", "-p"},
		"codex":    {"exec", "--skip-git-repo-check", "resume", "--last"},
		"gemini":   {"--resume", "latest", "-p"},
		"opencode": {"run", "--continue"},
	}
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a).commit()
		m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		m.rename("store")
		m.says("It now loads once.")
		if output, err := m.command(a.name, append(latest[a.name], "Load it once.")...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.")
	}, slices.Collect(maps.Keys(latest))...)
}

func TestAForkKeepsItsHistoryThroughAMoveAndABundle(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		s := m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		fork := m.send(a, s.ID, "Try a cache.", "The cache helps.", "--fork")
		m.rename("a store with a much longer name")
		m.send(a, fork.ID, "Keep it.", "It is kept.")
		m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Try a cache.", "The cache helps.", "Keep it.")

		box := newMachineWith(t, "s", a)
		m.pipeTo(box, fork.ID, "placed", "--cwd", box.project)
		box.send(a, fork.ID, "Go on.", "Going.")
		box.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Try a cache.", "The cache helps.", "Keep it.")
	}, "claude", "codex")
}

func TestAnArchivedSessionGoesOn(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		s := m.send(a, "", "Why is the checkout slow?", "The cart is loaded twice.")
		archive := func() {
			m.skein("archive", s.ID, "--yes")
			if !m.skein("show", s.ID).Session.Gone {
				t.Fatal("the session is still in its store")
			}
		}
		archive()
		m.send(a, s.ID, "Load it once.", "It now loads once.")
		archive()
		m.rename("store")
		last := m.send(a, s.ID, "Now measure it.", "It is twice as fast.")
		m.wantHistory("Why is the checkout slow?", "The cart is loaded twice.", "Load it once.", "It now loads once.", "Now measure it.")
		m.wantUsage(a, last, 3)
	}, carried...)
}

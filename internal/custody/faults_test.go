package custody_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/base/durable"
)

const killed = 137

func perform(ctx context.Context, c *skein.Client, action, id string) error {
	switch action {
	case "keep":
		return errorOf(c.Keep(ctx, id, true))
	case "archive":
		plan, err := c.PlanArchive(ctx, skein.ArchiveOptions{IDs: []string{id}})
		if err != nil {
			return err
		}
		return errorOf(c.Archive(ctx, plan))
	case "import": // id is the file
		return errorOf(c.Import(ctx, bytes.NewReader(must(os.ReadFile(id))), skein.ImportOptions{}))
	case "move": // id is the old directory, and the home folder the new
		return errorOf(c.Move(ctx, skein.MoveOptions{From: id, To: "."}))
	case "restore":
		return errorOf(c.Restore(ctx, id))
	}
	plan, err := c.PlanDelete(ctx, []string{id}, skein.DeleteOptions{Purge: action == "purge"})
	if err != nil {
		return err
	}
	return errorOf(c.Delete(ctx, plan))
}

// dieAt is a process that ends, with no clean-up, just before a step.
func dieAt(step, action, id string) int {
	left := must(strconv.Atoi(step))
	durable.Fault = func(string) error {
		left--
		if left < 0 {
			os.Exit(killed)
		}
		return nil
	}
	if err := perform(context.Background(), must(skein.Open(skein.Options{Dir: os.Getenv("HOME")})), action, id); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// A fault performs an action that meets trouble at a step, and reports whether it got that far.
type fault func(m *machine, step int, action, id string) (met bool)

func kill(m *machine, step int, action, id string) bool {
	cmd := exec.Command(must(os.Executable()), "die", strconv.Itoa(step), action, id)
	cmd.Env = m.environ
	output, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != killed {
		m.Fatalf("%v: %s", err, output)
	}
	return err != nil
}

// fillDisk fails every step from one on, except those that only free room.
func fillDisk(m *machine, step int, action, id string) (met bool) {
	durable.Fault = func(name string) error {
		step--
		if step == -1 || step < 0 && !strings.HasPrefix(name, "remove") {
			met = true
			return syscall.ENOSPC
		}
		return nil
	}
	defer func() { durable.Fault = nil }()
	if err := perform(m.Context(), m.Client, action, id); err != nil && !met {
		m.Fatal(err)
	}
	return met
}

// TestFaults interrupts each action before each of its steps, in stores of files, of rows and of shared entries.
func TestFaults(t *testing.T) {
	subjects := []struct{ sample, id string }{{"claude/current", parent}, {"codex/current", "01a2abab-1ef6"}, {"goose/v16", "20261225_1"}}
	for name, interrupt := range map[string]fault{"kill": kill, "full disk": fillDisk} {
		for _, subject := range subjects {
			for scenario, run := range map[string]func(*trial) bool{
				"delete and retry": (*trial).deleteAndRetry, "delete and restore": (*trial).deleteAndRestore,
				"purge": (*trial).purge, "restore": (*trial).restore, "keep": (*trial).keep, "restore kept": (*trial).restoreKept,
				"archive": (*trial).archive, "import": (*trial).importNew, "move": (*trial).move,
			} {
				t.Run(name+"/"+subject.sample+"/"+scenario, func(t *testing.T) {
					if name == "kill" {
						t.Parallel() // the other fault is this process's own
					}
					if (testing.Short() || raceDetector) && subject.id != parent {
						t.Skip("slow, and under the race detector too slow")
					}
					steps := 0
					for ; !t.Failed(); steps++ {
						m := load(t, subject.sample)
						id := m.get(subject.id).ID
						if !run(&trial{m, id, m.family(id), m.transcripts(), interrupt, steps}) {
							break
						}
					}
					if t.Failed() || steps == 0 {
						t.Errorf("stopped after %d steps", steps)
					}
				})
			}
		}
	}
}

// trial is one interrupted action. Its methods report whether the fault was met.
type trial struct {
	*machine
	id     string
	family []string
	whole  map[string]string
	fault  fault
	step   int
}

func (t *trial) interrupt(action string) bool { return t.fault(t.machine, t.step, action, t.id) }

func (t *trial) isWhole() {
	t.Helper()
	agenttest.Equal(t, t.transcripts(), t.whole)
}

func (t *trial) isGone() {
	t.Helper()
	left := t.transcripts()
	for _, id := range t.family {
		agenttest.Equal(t, left[id], "")
	}
	agenttest.Equal(t, len(left), len(t.whole)-len(t.family))
}

// retry allows for a first try that lacked only its tidying up.
func (t *trial) retry(action string, done ...skein.Code) {
	t.Helper()
	err := perform(t.Context(), t.Client, action, t.id)
	for _, code := range done {
		if errors.Is(err, code) {
			return
		}
	}
	t.check(err)
}

func (t *trial) deleteAndRetry() bool {
	t.ok(t.Keep(t.Context(), t.id, true))
	before := t.contents(t.home)
	met := t.interrupt("delete")
	if trash := t.trash(); len(trash) == 0 || trash[0].Interrupted {
		t.retry("delete")
	}
	t.isGone()
	agenttest.Equal(t, len(t.trash()), 1)
	agenttest.Equal(t, must(t.Restore(t.Context(), t.id)).Session.Kept, true)
	agenttest.Equal(t, comparable(t.contents(t.home)), comparable(before))
	return met
}

func (t *trial) deleteAndRestore() bool {
	met := t.interrupt("delete")
	if len(t.trash()) > 0 {
		t.retry("restore")
	}
	t.isWhole()
	return met
}

func (t *trial) purge() bool {
	t.ok(t.Star(t.Context(), t.id, true))
	met := t.interrupt("purge")
	t.retry("purge", skein.CodeNotFound)
	t.isGone()
	agenttest.Equal(t, t.trash(), nil)
	return met
}

func (t *trial) restore() bool {
	before := t.contents(t.home)
	t.check(t.delete(false, t.id))
	met := t.interrupt("restore")
	t.retry("restore", skein.CodeUnsupportedOperation)
	t.isWhole()
	agenttest.Equal(t, t.trash(), nil)
	agenttest.Equal(t, comparable(t.contents(t.home)), comparable(before))
	return met
}

func (t *trial) keep() bool {
	before := t.contents(t.home)
	met := t.interrupt("keep")
	agenttest.Equal(t, t.contents(t.home), before)
	t.retry("keep")
	t.check(t.erase(t.id))
	got := t.transcripts()
	for _, id := range t.family {
		agenttest.Equal(t, got[id], t.whole[id])
	}
	return met
}

func (t *trial) restoreKept() bool {
	before := t.contents(t.home)
	t.retry("keep")
	t.check(t.erase(t.id))
	met := t.interrupt("restore")
	agenttest.Equal(t, t.transcripts()[t.id], t.whole[t.id])
	t.retry("restore")
	agenttest.Equal(t, comparable(t.contents(t.home)), comparable(before))
	return met
}

func TestDeleteAfterAnAbandonedPurgeCanBeUndone(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("s", "first")
	for step := 0; len(m.trash()) == 0; step++ {
		kill(m, step, "purge", "s")
	}
	m.check(m.delete(false, "s"))
	agenttest.Equal(t, len(m.trash()), 1)
	m.ok(m.Restore(t.Context(), "s"))
}

func TestAbandonedPurgeDoesNotHideTheKeptCopy(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("s", "first")
	log := m.get("s").Path
	before := read(log)
	m.ok(m.Keep(t.Context(), "s", true))
	for step := 0; len(m.trash()) == 0; step++ {
		kill(m, step, "purge", "s")
	}
	m.check(os.Remove(log))
	m.ok(m.Restore(t.Context(), "s"))
	agenttest.Equal(t, read(log), before)
}

// TestInterruptedUpdate checks that the copy is the old or the new, and that the next refresh makes it the new.
func TestInterruptedUpdate(t *testing.T) {
	for _, interrupt := range []fault{kill, fillDisk} {
		for step, met := 0, true; met; step++ {
			m := newMachine(t, t.TempDir())
			log := m.converse("s", "first")
			m.ok(m.Keep(t.Context(), "s", true))
			m.converse("s", "second")
			met = interrupt(m, step, "keep", "s")

			away := filepath.Join(m.home, "away")
			m.check(os.Rename(log, away))
			if count := m.get("s").MessageCount; count != 1 && count != 2 {
				t.Fatalf("step %d: the copy has %d messages", step, count)
			}
			m.check(os.Rename(away, log))
			m.list("")
			m.check(os.Remove(log))
			agenttest.Equal(t, m.get("s").MessageCount, 2)
		}
	}
}

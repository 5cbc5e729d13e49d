package custody_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/datafolder/jobs"
)

// atStep calls act once, before the first change to the disk whose name starts with step.
func (m *machine) atStep(step string, act func()) {
	m.Cleanup(func() { durable.Fault = nil })
	durable.Fault = func(name string) error {
		if strings.HasPrefix(name, step) {
			durable.Fault = nil
			act()
		}
		return nil
	}
}

func (m *machine) planPrune() *skein.DeletePlan {
	return must(m.PlanPrune(m.Context(), skein.PruneOptions{OlderThan: 48 * time.Hour, DeleteOptions: skein.DeleteOptions{Purge: true}}))
}

func TestSessionContinuedWhileItWaitsIsSpared(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("a", "first")
	m.converse("b", "first")
	plan := m.planPrune()
	waiting := plan.Sessions[1].Session.NativeID
	m.atStep("remove ", func() { m.converseAt(waiting, "typed just now", time.Now()) })
	result, err := m.Delete(t.Context(), plan)
	m.fails(skein.CodeSessionOpen, err)
	agenttest.Equal(t, len(result.Deleted), 1)
	agenttest.Equal(t, m.get(waiting).MessageCount, 2)
}

func TestInterruptedDeleteSaysWhatWent(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("a", "first")
	m.converse("b", "first")
	plan := m.planPrune()
	ctx, cancel := context.WithCancel(t.Context())
	m.atStep("remove ", cancel)
	result, err := m.Delete(ctx, plan)
	told, _ := errors.AsType[*skein.Error](err)
	agenttest.Equal(t, errors.Is(err, context.Canceled), true)
	agenttest.Equal(t, told.Message, "interrupted (1 deleted, 1 not)")
	agenttest.Equal(t, result.Deleted[0].Session.ID, plan.Sessions[0].Session.ID)
}

func TestOfTwoFilesWithOneIDTheOneUsedLastCounts(t *testing.T) {
	for _, folder := range []string{"-a", "-z"} {
		m := newMachine(t, t.TempDir())
		stale := read(m.converse("s", "first"))
		log := m.converseAt("s", "today", time.Now())
		m.write(filepath.Join(m.home, ".claude", "projects", folder, "s.jsonl"), stale)
		agenttest.Equal(t, m.get("s").Path, log)
		agenttest.Equal(t, m.planPrune().Sessions, nil)
	}
}

func TestPruneSparesWhatItCannotRead(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.append(m.converse("s", "first"), `{"type":"a-kind-of-tomorrow","text":"today"}`+"\n")
	agenttest.Equal(t, len(m.planPrune().Spared), 1)
}

func TestSecondOfTwoDeletesLeavesTheTrashAlone(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "first")
	plan := must(m.PlanDelete(t.Context(), []string{"s"}, skein.DeleteOptions{}))
	m.atStep("write data.zst", func() { m.check(os.Remove(log)) })
	m.fails(skein.CodeNotFound, errorOf(m.Delete(t.Context(), plan)))
	agenttest.Equal(t, m.trash(), nil)
}

func TestDeleteIsRefusedDuringASend(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("s", "first")
	lock := must(jobs.Store(filepath.Join(m.own, "data")).TurnLock("claude", "s"))
	m.check(lock.Lock())
	m.fails(skein.CodeSessionOpen, m.delete(false, "s"))
	m.check(lock.Close())
	m.check(m.delete(false, "s"))
}

func TestLinkedProjectsFolder(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "first")
	m.subagent("a", "task")
	m.linkOut(filepath.Join(m.home, ".claude", "projects"))
	before := m.contents(m.home)
	agenttest.Equal(t, must(m.Keep(t.Context(), "s", true)).Meta.Warnings, nil)
	m.check(m.delete(false, "s"))
	agenttest.Equal(t, exists(log), false)
	m.ok(m.Restore(t.Context(), "s"))
	m.check(os.Remove(log))
	m.ok(m.Restore(t.Context(), "s"))
	agenttest.Equal(t, m.contents(m.home), before)
}

func TestCopyThatCouldNotBeRestoredIsSaidSo(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.linkOut(filepath.Dir(m.converse("s", "first")))
	warnings := must(m.KeepAll(t.Context(), true)).Meta.Warnings
	agenttest.Equal(t, strings.Contains(fmt.Sprint(warnings), "not restored"), true)
}

func TestEmptiedFileIsRestored(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "first")
	original := read(log)
	m.ok(m.KeepAll(t.Context(), true))
	m.write(log, "")
	m.ok(m.Restore(t.Context(), "s"))
	agenttest.Equal(t, read(log), original)
}

func TestPurgeReachesWhatHasLeftTheTrash(t *testing.T) {
	m := load(t, "claude/current")
	m.ok(m.Rename(t.Context(), parent, "zyzzyvas"))
	calls := must(m.Usage(t.Context(), skein.UsageOptions{})).Total.Calls
	own := must(m.Usage(t.Context(), skein.UsageOptions{Query: "zyzzyvas"})).Total.Calls
	m.check(m.delete(false, parent))
	m.ok(m.EmptyTrash(t.Context()))
	m.fails(skein.CodeNotFound, m.delete(false, parent))
	m.check(m.delete(true, parent))
	agenttest.Equal(t, m.traces("zyzzyvas"), nil)
	agenttest.Equal(t, must(m.Usage(t.Context(), skein.UsageOptions{})).Total.Calls, calls-own)
}

func TestLeftoverThatCannotBeRemovedBlocksNothing(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("s", "first")
	stuck := filepath.Join(m.own, "data", ".work", "1", "stuck")
	m.write(filepath.Join(stuck, "file"), "text")
	m.check(os.Chmod(stuck, 0o500))
	m.check(m.delete(false, "s"))
	m.ok(m.Restore(t.Context(), "s"))
	agenttest.Equal(t, exists(stuck), false)
}

func TestTurnsOfAStaleTwinAreFoundAndKept(t *testing.T) {
	m := load(t, "pi/v3")
	s := m.list("sort:messages")[0]
	original := read(s.Path)
	twin := filepath.Join(filepath.Dir(filepath.Dir(s.Path)), "--other--", filepath.Base(s.Path))
	m.write(twin, original)
	m.ok(m.KeepAll(t.Context(), true))
	agenttest.Equal(t, m.versions(s.ID), nil)

	m.write(twin, strings.ReplaceAll(original, `"text":"`, `"text":"zyzzyvas `))
	agenttest.Equal(t, len(m.list("zyzzyvas")), 1)
	m.fails(skein.CodeUnsupportedOperation, m.delete(true, m.versions(s.ID)[0].ID))
	before := m.contents(m.home)
	m.check(errors.Join(os.Remove(s.Path), os.Remove(twin)))
	m.ok(m.Restore(t.Context(), s.ID))
	agenttest.Equal(t, m.contents(m.home), before)
}

func TestSessionThatLostEveryMessageIsStillFound(t *testing.T) {
	m := load(t, "pi/v3")
	s := m.list("sort:messages")[0]
	m.ok(m.KeepAll(t.Context(), true))
	count := len(m.list(""))
	m.cutToFirstLine(s.Path)
	agenttest.Equal(t, len(m.list("")), count)
}

func TestSessionIsNotKeptBeforeItHasAnIdentity(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(filepath.Join(m.home, ".claude", "projects", "-p", "s.jsonl"), `{"type":"custom-title","customTitle":"Named"}`+"\n")
	m.ok(m.KeepAll(t.Context(), true))
	m.converse("s", "first")
	agenttest.Equal(t, len(m.list("")), 1)
}

func TestLinkedDatabase(t *testing.T) {
	m := load(t, "goose/v16")
	s := m.get("20261225_1")
	whole := m.transcripts()
	m.linkOut(s.Path)
	m.check(m.delete(false, s.ID))
	m.ok(m.Restore(t.Context(), s.ID))
	agenttest.Equal(t, m.transcripts(), whole)
}

func TestRowRewrittenDuringAKeepLeavesAVersion(t *testing.T) {
	m := newMachine(t, t.TempDir())
	list := filepath.Join(m.home, ".jules", "sessions.json")
	save := func(prompt string) {
		m.write(list, `[{"id":"42","createTime":"2026-01-02T03:04:05Z","prompt":"`+prompt+`"}]`)
	}
	save("the first wording")
	m.ok(m.Keep(t.Context(), "42", true))
	m.atStep("write data", func() { save("another") })
	m.ok(m.Keep(t.Context(), "42", true))
	m.check(os.Remove(list))
	versions := m.versions("42")
	agenttest.Equal(t, len(versions), 1)
	m.ok(m.Restore(t.Context(), versions[0].ID))
	agenttest.Equal(t, strings.Contains(read(list), "the first wording"), true)
}

func TestKeptSessionIsFoundThoughAStaleTwinBeginsAsItDid(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "opening")
	twin := filepath.Join(m.home, ".claude", "projects", "-other", "s.jsonl")
	opening := read(log)
	m.converse("s", "precious")
	m.ok(m.Keep(t.Context(), "s", true))
	m.write(twin, opening)
	m.write(log, strings.NewReplacer("opening", "another", "2020-", "2021-", `"s-`, `"t-`).Replace(opening))
	for range 2 {
		agenttest.Equal(t, len(m.list("precious is:gone")), 1)
		agenttest.Equal(t, len(m.list("")), 2)
		agenttest.Equal(t, len(m.versions(m.list("another")[0].ID)), 1)
		m.dropIndex()
	}
}

// takeID writes another session with the id of the one in log, in another folder.
func (m *machine) takeID(log string) {
	other := strings.NewReplacer("precious", "another", "2020-", "2021-", `"s-`, `"t-`).Replace(log)
	m.write(filepath.Join(m.home, ".claude", "projects", "-other", "s.jsonl"), other)
}

func TestRestoreRefusesAnIDThatAnotherSessionHasTaken(t *testing.T) {
	for _, isTrashed := range []bool{false, true} {
		m := newMachine(t, t.TempDir())
		log := m.converse("s", "precious")
		before := read(log)
		m.ok(m.Keep(t.Context(), "s", true))
		if isTrashed {
			m.check(m.delete(false, "s"))
		} else {
			m.check(os.Remove(log))
		}
		m.takeID(before)
		m.fails(skein.CodeOccupied, errorOf(m.Restore(t.Context(), "claude:s")))
		agenttest.Equal(t, exists(log), false)
		m.check(m.archive(m.list("another")[0].ID))
		m.ok(m.Restore(t.Context(), "claude:s"))
		agenttest.Equal(t, read(log), before)
	}
}

func TestRestoreAllGivesAnIDToOneSession(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "precious")
	before := read(log)
	m.check(m.archive("s"))
	m.takeID(before)
	m.check(m.archive(m.list("another")[0].ID))
	m.fails(skein.CodeOccupied, errorOf(m.RestoreAll(t.Context())))
	agenttest.Equal(t, len(must(filepath.Glob(filepath.Join(m.home, ".claude", "projects", "*", "s.jsonl")))), 1)
}

func TestArchiveRefusesWhatWouldHideATwinsMessages(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.takeID(read(m.converse("s", "precious")))
	m.fails(skein.CodeUnsupportedOperation, m.archive("s"))
	agenttest.Equal(t, len(m.list("precious")), 1)
}

func TestSubagentErasedDuringAKeepOutlastsTheNext(t *testing.T) {
	m := load(t, "goose/v16")
	parent := m.get("20261225_1")
	m.sql(parent.Path, `INSERT INTO sessions (id, session_type, working_dir, parent_session_id) VALUES ('sub', 'sub_agent', '/p', ?)`,
		parent.NativeID)
	say := func(id, text string) {
		m.sql(parent.Path, `INSERT INTO messages (session_id, role, content_json, created_timestamp) VALUES (?, 'user', ?, 1900000000)`,
			id, `[{"type":"text","text":"`+text+`"}]`)
	}
	say("sub", "precious")
	m.ok(m.Keep(t.Context(), parent.ID, true))
	say(parent.NativeID, "more")
	m.atStep("write data", func() {
		m.sql(parent.Path, `DELETE FROM messages WHERE session_id = 'sub'; DELETE FROM sessions WHERE id = 'sub'`)
	})
	m.list("")
	say(parent.NativeID, "and more")
	m.list("")
	m.ok(m.Restore(t.Context(), "goose:sub"))
	agenttest.Equal(t, m.get("goose:sub").MessageCount, 1)
}

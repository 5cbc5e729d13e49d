package custody_test

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/session"
)

// spent returns the tokens of all sessions.
func (m *machine) spent() session.Usage {
	return *cmp.Or(must(m.Usage(m.Context(), skein.UsageOptions{})).Total.Usage, &session.Usage{})
}

func (m *machine) archive(ids ...string) error {
	plan, err := m.PlanArchive(m.Context(), skein.ArchiveOptions{IDs: ids})
	if err != nil {
		return err
	}
	return errorOf(m.Archive(m.Context(), plan))
}

func TestArchiveAndRestoreEverySample(t *testing.T) {
	for _, sample := range samples(t) {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			m := load(t, sample)
			transcripts := m.transcripts()
			contents := comparable(m.contents(m.home))
			spent := m.spent()
			var ids []string
			for _, s := range m.list("") {
				ids = append(ids, s.ID)
			}
			if len(ids) == 0 {
				return
			}
			err := m.archive(ids...)
			if errors.Is(err, skein.CodeUnsupportedOperation) {
				t.Log(err)
				agenttest.Equal(t, comparable(m.contents(m.home)), contents)
				return
			}
			m.check(err)
			m.dropIndex()
			for _, s := range m.list("") {
				agenttest.Equal(t, s.Gone && s.Kept, true)
			}
			agenttest.Equal(t, m.trash(), nil)
			agenttest.Equal(t, m.transcripts(), transcripts)
			agenttest.Equal(t, m.spent(), spent)

			agenttest.Equal(t, len(must(m.RestoreAll(t.Context())).Sessions), len(ids))
			agenttest.Equal(t, comparable(m.contents(m.home)), contents)
		})
	}
}

func (t *trial) archive() bool {
	before := t.contents(t.home)
	met := t.interrupt("archive")
	t.isWhole()
	t.retry("archive")
	t.isWhole()
	for _, id := range t.family {
		agenttest.Equal(t, t.get(id).Gone, true)
	}
	t.ok(t.EmptyTrash(t.Context()))
	t.retry("restore")
	agenttest.Equal(t, comparable(t.contents(t.home)), comparable(before))
	return met
}

func TestArchiveLeavesASessionThatWentOnAfterThePlan(t *testing.T) {
	m := load(t, "claude/current")
	s := m.get(parent)
	plan := must(m.PlanArchive(t.Context(), skein.ArchiveOptions{IDs: []string{s.ID}}))
	m.append(s.Path, `{"type":"custom-title","customTitle":"later"}`+"\n")
	m.fails(skein.CodeSessionOpen, errorOf(m.Archive(t.Context(), plan)))
	agenttest.Equal(t, m.get(s.ID).Gone, false)
}

func TestArchiveMendsADamagedCopyBeforeItRemovesAnything(t *testing.T) {
	m := load(t, "claude/current")
	whole := m.transcripts()
	m.ok(m.Keep(t.Context(), parent, true))
	for _, path := range must(filepath.Glob(filepath.Join(m.own, "data", "kept", "*", "*", "data.zst"))) {
		m.write(path, strings.Repeat("x", len(read(path))))
	}
	m.check(m.archive(parent))
	agenttest.Equal(t, m.transcripts(), whole)
}

func TestArchiveSparesTheOriginOfAForkThatStays(t *testing.T) {
	m := load(t, "codex/constructed")
	var origin string
	for _, s := range m.list("") {
		if s.ForkedFrom != "" && strings.Contains(read(s.Path), "history_base") {
			origin = s.ForkedFrom
		}
	}
	m.fails(skein.CodeUnsupportedOperation, m.archive(origin))
	m.fails(skein.CodeInvalidArgument, errorOf(m.PlanArchive(t.Context(), skein.ArchiveOptions{OlderThan: time.Hour, Query: "dir:"})))
}

func TestARenamedProjectCountsOnce(t *testing.T) {
	for _, kept := range []bool{false, true} {
		home := t.TempDir()
		m := newMachine(t, home, "AIDER_CHAT_ROOTS="+home)
		m.write(filepath.Join(home, "shop", ".aider.chat.history.md"), "# aider chat started at 2026-03-02 12:00:00\n\n"+
			"> aider --api-key x=secret  \n\n#### Why?  \n\nBecause.\n\n> Tokens: 100 sent, 5 received.  \n")
		m.ok(m.KeepAll(t.Context(), kept))
		agenttest.Equal(t, m.spent().Input, int64(100))
		for _, rename := range [][2]string{{"shop", "store"}, {"store", "mall"}} {
			m.check(os.Rename(filepath.Join(home, rename[0]), filepath.Join(home, rename[1])))
			agenttest.Equal(t, m.spent().Input, int64(100))
			m.dropIndex()
			agenttest.Equal(t, m.spent().Input, int64(100))
			agenttest.Equal(t, m.list("dir:" + filepath.Join(home, rename[1]))[0].Usage.Input, int64(100))
		}
	}
}

func TestRefusedArchiveDoesNotMisnameTheCopy(t *testing.T) {
	m := newMachine(t, t.TempDir())
	log := m.converse("s", "opening")
	subagent := m.subagent("a", "precious")
	before := read(subagent)
	m.ok(m.Keep(t.Context(), "s", true))
	plan := must(m.PlanArchive(t.Context(), skein.ArchiveOptions{IDs: []string{"s"}}))
	m.write(subagent, strings.NewReplacer("precious", "rewritten", "2020-", "2021-").Replace(before))
	if errorOf(m.Archive(t.Context(), plan)) == nil {
		t.Fatal("it archived what the plan did not show")
	}
	m.check(os.RemoveAll(filepath.Dir(log)))
	m.ok(m.Restore(t.Context(), "claude:agent-a"))
	agenttest.Equal(t, read(subagent), before)
}

func TestArchiveGoesOnWhenTheIndexIsBegunAnew(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.converse("a", "first")
	m.converse("b", "second")
	m.atStep("write data", func() { m.check(os.RemoveAll(filepath.Join(m.own, "cache"))) })
	m.check(m.archive("a", "b"))
	agenttest.Equal(t, len(m.list("is:gone")), 2)
}

func TestRestoreAllGivesBackASessionThatHasOnlySubagents(t *testing.T) {
	m := newMachine(t, t.TempDir())
	m.write(m.converse("s", "lost in a crash"), "")
	subagent := m.subagent("a", "precious")
	m.check(m.archive("s"))
	m.ok(m.RestoreAll(t.Context()))
	agenttest.Equal(t, exists(subagent), true)
}

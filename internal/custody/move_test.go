package custody_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

func (m *machine) move(o skein.MoveOptions) *skein.MoveResult {
	m.Helper()
	result, err := m.Move(m.Context(), o)
	m.check(err)
	return result
}

func (m *machine) folder(name string) string {
	dir := filepath.Join(m.home, name)
	m.check(os.MkdirAll(dir, 0o700))
	return must(filepath.EvalSymlinks(dir))
}

func (m *machine) spentIn(dir string) session.Usage {
	return *cmp.Or(must(m.Usage(m.Context(), skein.UsageOptions{Query: `dir:"` + dir + `"`})).Total.Usage, &session.Usage{})
}

func TestEverySampleMovesAndComesBack(t *testing.T) {
	for _, sample := range travellers(t) {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			m := load(t, sample)
			at := slices.IndexFunc(m.list(""), func(s session.Session) bool { return strings.HasPrefix(s.Cwd, "/") })
			if at < 0 {
				return
			}
			s := m.list("")[at]
			o := skein.MoveOptions{From: s.Cwd, To: must(filepath.EvalSymlinks(t.TempDir())), DryRun: true}
			transcripts, dialogues, spent, spentThere := m.transcripts(), m.dialogues(), m.spent(), m.spentIn(s.Cwd)
			before := m.everything()
			planned := m.move(o)
			agenttest.Equal(t, m.everything(), before)

			o.DryRun = false
			moved := m.move(o)
			t.Log(moved.Sessions)
			agenttest.Equal(t, len(moved.Sessions), len(planned.Sessions))
			for range 2 {
				agenttest.Equal(t, m.get(s.ID).Cwd, o.To)
				agenttest.Equal(t, m.dialogues(), dialogues)
				agenttest.Equal(t, m.spent(), spent)
				agenttest.Equal(t, m.spentIn(o.To), spentThere)
				m.dropIndex()
			}
			agenttest.Equal(t, m.trash(), nil)

			o.Undo = true
			m.move(o)
			agenttest.Equal(t, m.transcripts(), transcripts)
		})
	}
}

// filedIn returns where a session's own store says that it is.
func (m *machine) filedIn(id string) string { return newMachine(m, m.home).get(id).Cwd }

func TestAMoveTakesAllThatIsInAndBelowTheProject(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	old, now := filepath.Join(home.Dir, "shop"), m.folder("store")
	logs := map[string]*testhome.Log{}
	for id, cwd := range map[string]string{
		"top": old, "below": filepath.Join(old, "api"), "archived": old, "erased": old, "beside": old + "ping", "native": now,
	} {
		logs[id] = home.Session(id)
		logs[id].Cwd = cwd
		logs[id].Prompt("hello").Reply("hi")
	}
	m.check(m.archive("archived"))
	m.check(os.Remove(logs["erased"].Path))
	o := skein.MoveOptions{From: old, To: now}
	agenttest.Equal(t, len(m.move(o).Sessions), 3)
	agenttest.Equal(t, len(m.move(o).Sessions), 0)
	m.dropIndex()
	agenttest.Equal(t, m.spentIn(now).Input, 50)
	m.ok(m.Restore(t.Context(), "archived"))
	for id, want := range map[string]string{"top": now, "below": filepath.Join(now, "api"), "archived": now, "beside": old + "ping"} {
		agenttest.Equal(t, m.filedIn(id), want)
	}

	o.Undo = true
	agenttest.Equal(t, len(m.move(o).Sessions), 3)
	agenttest.Equal(t, m.filedIn("top"), old)
	agenttest.Equal(t, m.get("native").Cwd, now)
	agenttest.Equal(t, m.spentIn(now).Input, 10)
}

func TestAProjectMovesIntoItsOwnFolderOnce(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s")
	log.Cwd = m.folder("shop")
	log.Prompt("hello")
	o := skein.MoveOptions{From: log.Cwd, To: m.folder("shop/app")}
	m.move(o)
	m.move(o)
	agenttest.Equal(t, m.get("s").Cwd, o.To)
}

func TestAMoveCarriesTheProjectsMemory(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s").Prompt("hello")
	memory := func(dir, name string) string {
		return filepath.Join(m.home, ".claude", "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-"), "memory", name)
	}
	o := skein.MoveOptions{From: log.Cwd, To: m.folder("store")}
	m.write(memory(o.From, "MEMORY.md"), "ours")
	m.write(memory(o.From, "more.md"), "more")
	m.move(o)
	agenttest.Equal(t, read(memory(o.To, "MEMORY.md")), "ours")
	m.move(skein.MoveOptions{From: o.From, To: o.To, Undo: true})

	m.write(memory(o.To, "MEMORY.md"), "newer")
	agenttest.Equal(t, len(m.move(o).Meta.Warnings), 1)
	agenttest.Equal(t, read(memory(o.From, "MEMORY.md"))+read(memory(o.To, "MEMORY.md"))+read(memory(o.To, "more.md")), "oursnewermore")
}

func TestWhatAMoveCannotTakeAlongIsKept(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s").Prompt("hello")
	log.Subagent("helper").Prompt("look")
	if err := os.Symlink("elsewhere", filepath.Join(strings.TrimSuffix(log.Path, ".jsonl"), "link")); err != nil {
		t.Skip(err)
	}
	m.move(skein.MoveOptions{From: log.Cwd, To: m.folder("store")})
	agenttest.Equal(t, m.filedIn("s"), m.folder("store"))
	agenttest.Equal(t, m.get("s").Kept, true)
}

func TestASessionInsideAMovedProjectStaysOneSession(t *testing.T) {
	const chat = "# aider chat started at 2026-03-02 12:00:00\n\n#### Why?  \n\nBecause.\n\n> Tokens: 100 sent, 5 received.  \n"
	for _, c := range []struct {
		kept   bool
		lost   string
		listed int
	}{{false, "", 1}, {true, "", 1}, {true, "\n#### Lost since.  \n", 2}} {
		home := must(filepath.EvalSymlinks(t.TempDir()))
		m := newMachine(t, home, "AIDER_CHAT_ROOTS="+filepath.Join(home, "shop"))
		o := skein.MoveOptions{From: filepath.Join(home, "shop"), To: filepath.Join(home, "store")}
		m.write(filepath.Join(o.From, ".aider.chat.history.md"), chat+c.lost)
		m.ok(m.Rename(t.Context(), m.list("")[0].ID, "Named"))
		m.ok(m.Keep(t.Context(), m.list("")[0].ID, c.kept))
		m.check(os.Rename(o.From, o.To))
		m.write(filepath.Join(o.To, ".aider.chat.history.md"), chat)
		agenttest.Equal(t, len(m.move(o).Sessions), 1)
		agenttest.Equal(t, len(m.list("")), c.listed)
		s := m.list("Named")[0]
		agenttest.Equal(t, fmt.Sprint(s.Kept, s.Gone, s.Cwd), fmt.Sprint(c.kept, false, o.To))
		m.dropIndex()
		agenttest.Equal(t, m.spent().Input, 100)
		agenttest.Equal(t, m.spentIn(o.To).Input, 100)
		m.ok(m.RestoreAll(t.Context()))
		agenttest.Equal(t, disk.Exists(o.From), false)

		m.check(os.Rename(o.To, o.From))
		o.Undo = true
		moved := m.move(o).Sessions
		if !c.kept {
			agenttest.Equal(t, len(moved), 1)
		}
		s = m.list("Named")[0]
		agenttest.Equal(t, fmt.Sprint(s.Kept, s.Gone, s.Cwd), fmt.Sprint(c.kept, false, o.From))
		agenttest.Equal(t, m.spentIn(o.From).Input, 100)
		agenttest.Equal(t, m.spent().Input, 100)
	}
}

func TestASessionFromTheTrashFollowsItsProject(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s").Prompt("hello").Reply("hi")
	m.check(m.delete(false, "s"))
	m.move(skein.MoveOptions{From: log.Cwd, To: m.folder("store")})
	m.ok(m.Restore(t.Context(), "s"))
	agenttest.Equal(t, m.filedIn("s"), m.folder("store"))
	agenttest.Equal(t, m.trash(), nil)
}

func TestASubagentBesideItsParentMovesWithIt(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s").Prompt("hello")
	home.Write(".claude/projects/p/agent-old.jsonl", `{"type":"user","isSidechain":true,"sessionId":"s","uuid":"u","cwd":"`+log.Cwd+
		`","timestamp":"2026-03-02T12:00:00Z","message":{"role":"user","content":"look"}}`+"\n")
	agenttest.Equal(t, m.get("s").SubagentCount, 1)
	m.move(skein.MoveOptions{From: log.Cwd, To: m.folder("store")})
	agenttest.Equal(t, filepath.Dir(m.get("agent-old").Path), filepath.Dir(m.get("s").Path))
}

func TestADatabaseInsideAMovedProjectIsNamed(t *testing.T) {
	m := load(t, "crush/current")
	s := m.list("")[0]
	m.check(m.archive(s.ID))
	o := skein.MoveOptions{From: s.Cwd, To: s.Cwd + "-renamed"}
	m.check(os.Rename(o.From, o.To))
	if warnings := fmt.Sprint(m.move(o).Meta.Warnings); !strings.Contains(warnings, "has moved with the project") {
		t.Errorf("got the warnings %s", warnings)
	}
	m.ok(m.RestoreAll(t.Context()))
	agenttest.Equal(t, disk.Exists(o.From), false)
	agenttest.Equal(t, m.get(s.ID).Kept, true)
}

func (t *trial) move() bool {
	old := t.get(t.id).Cwd
	dialogues := t.dialogues()
	for _, s := range t.list("") {
		if s.ID != t.id {
			t.check(t.delete(true, s.ID))
		}
	}
	met := t.fault(t.machine, t.step, "move", old)
	if text, listed := t.dialogues()[t.id]; listed {
		agenttest.Equal(t, text, dialogues[t.id])
	} else {
		agenttest.Equal(t, len(t.trash()), 1)
	}
	t.check(perform(t.Context(), t.Client, "move", old))
	t.ok(t.EmptyTrash(t.Context()))
	got := t.dialogues()
	for _, id := range t.family {
		agenttest.Equal(t, got[id], dialogues[id])
	}
	agenttest.Equal(t, t.get(t.id).Cwd, t.folder("."))
	if !strings.HasPrefix(t.id, "goose:") { // its store cannot be told
		agenttest.Equal(t, t.filedIn(t.id), t.folder("."))
	}
	return met
}

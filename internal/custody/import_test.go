package custody_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

func (m *machine) bundle(ids ...string) []byte {
	m.Helper()
	var file bytes.Buffer
	m.ok(m.Bundle(m.Context(), &file, skein.BundleOptions{IDs: ids, All: ids == nil}))
	return file.Bytes()
}

// imports returns the outcomes, in the bundle's order.
func (m *machine) imports(file []byte, o skein.ImportOptions) string {
	m.Helper()
	result, err := m.Import(m.Context(), bytes.NewReader(file), o)
	m.check(err)
	var outcomes []string
	for _, s := range result.Sessions {
		outcomes = append(outcomes, s.Outcome)
	}
	return strings.Join(outcomes, " ")
}

func (m *machine) takes(from *machine, want string) {
	m.Helper()
	agenttest.Equal(m, m.imports(from.bundle(), skein.ImportOptions{}), want)
}

// bare is a machine with a project folder, on which the agent of converse is installed.
func bare(t testing.TB) *machine {
	m := newMachine(t, must(filepath.EvalSymlinks(t.TempDir())))
	m.check(os.MkdirAll(filepath.Join(m.home, ".claude"), 0o700))
	return m
}

// dialogues is transcripts without the directories.
func (m *machine) dialogues() map[string]string {
	all := m.transcripts()
	for id, text := range all {
		_, all[id], _ = strings.Cut(text, "\n")
	}
	return all
}

// everything returns the stores and what skein holds for good.
func (m *machine) everything() map[string]string {
	all := m.contents(m.home)
	m.check(os.MkdirAll(filepath.Join(m.own, "data"), 0o700))
	maps.Copy(all, m.contents(filepath.Join(m.own, "data")))
	maps.DeleteFunc(all, func(path, _ string) bool { return strings.HasSuffix(path, ".lock") })
	// A file that was read just after it was written is read once more, which puts its bills in the ledger again.
	for path, rows := range all {
		if strings.Contains(path, "usage.db#") {
			all[path] = strings.Join(slices.Sorted(strings.Lines(rows)), "")
		}
	}
	return all
}

// emptied returns a machine that has a sample's agent, and none of its sessions that can be deleted.
func emptied(t testing.TB, sample string) *machine {
	m := load(t, sample)
	for _, s := range m.list("") {
		if err := m.delete(true, s.ID); !errors.Is(err, skein.CodeUnsupportedOperation) {
			m.check(err)
		}
	}
	return m
}

// travellers returns every sample or, since the race detector is too slow for that, one of files and one of rows.
func travellers(t *testing.T) []string {
	if raceDetector {
		return []string{"codex/current", "goose/v16"}
	}
	return samples(t)
}

func TestEverySampleIsReadableWhereItsAgentIsNot(t *testing.T) {
	for _, sample := range travellers(t) {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			from := load(t, sample)
			if len(from.list("")) == 0 {
				return
			}
			before := from.everything()
			var file bytes.Buffer
			made := must(from.Bundle(t.Context(), &file, skein.BundleOptions{All: true}))
			agenttest.Equal(t, from.everything(), before)
			want := from.dialogues()
			for _, s := range made.Spared {
				t.Log(s)
				delete(want, s.ID)
			}

			to := newMachine(t, t.TempDir())
			agenttest.Equal(t, to.imports(file.Bytes(), skein.ImportOptions{}), strings.TrimSpace(strings.Repeat("kept ", made.Sessions)))
			agenttest.Equal(t, len(to.contents(to.home)), 0)
			to.dropIndex()
			agenttest.Equal(t, to.dialogues(), want)
			agenttest.Equal(t, to.spent(), from.spent())

			before = to.everything()
			agenttest.Equal(t, to.imports(file.Bytes(), skein.ImportOptions{}), strings.TrimSpace(strings.Repeat("unchanged ", made.Sessions)))
			agenttest.Equal(t, to.everything(), before)

			// What was only kept can be passed on.
			if made.Sessions > 0 {
				third := newMachine(t, t.TempDir())
				third.imports(to.bundle(), skein.ImportOptions{})
				agenttest.Equal(t, third.dialogues(), want)
			}
		})
	}
}

func TestEverySampleGoesToItsAgentInAnotherDirectory(t *testing.T) {
	for _, sample := range travellers(t) {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			from := load(t, sample)
			if len(from.list("")) == 0 {
				return
			}
			file := from.bundle()
			to := emptied(t, sample)
			dir := must(filepath.EvalSymlinks(t.TempDir()))
			before := to.everything()
			planned := to.imports(file, skein.ImportOptions{Cwd: dir, DryRun: true})
			agenttest.Equal(t, to.everything(), before)

			result := must(to.Import(t.Context(), bytes.NewReader(file), skein.ImportOptions{Cwd: dir}))
			to.dropIndex()
			var outcomes []string
			for _, s := range result.Sessions {
				t.Log(s.ID, s.Outcome, s.Reason)
				outcomes = append(outcomes, s.Outcome)
				agenttest.Equal(t, to.get(s.ID).Gone, s.Outcome == "kept")
				if s.Outcome != "unchanged" && from.get(s.ID).Cwd != "" {
					agenttest.Equal(t, to.get(s.ID).Cwd, dir)
					for _, child := range must(from.Get(t.Context(), s.ID)).Subagents {
						if child.Cwd == from.get(s.ID).Cwd {
							agenttest.Equal(t, to.get(child.ID).Cwd, dir)
						}
					}
				}
			}
			agenttest.Equal(t, strings.Join(outcomes, " "), planned)
			got := to.dialogues()
			for id, want := range from.dialogues() {
				agenttest.Equal(t, got[id], want)
			}

			before = to.everything()
			agenttest.Equal(t, strings.ReplaceAll(to.imports(file, skein.ImportOptions{Cwd: dir})+" ", "unchanged ", ""), "")
			agenttest.Equal(t, to.everything(), before)
		})
	}
}

// said returns the texts of a session or a version.
func (m *machine) said(id string) string {
	var texts []string
	for _, message := range must(m.Read(m.Context(), id, skein.ReadOptions{})).Messages {
		texts = append(texts, message.Text)
	}
	return strings.Join(texts, " ")
}

func (m *machine) otherSides(id string) (sides []string) {
	for _, version := range must(m.Get(m.Context(), id)).Versions {
		sides = append(sides, m.said(version.ID))
	}
	return sides
}

// goOn adds a prompt to the session s, wherever it lies.
func (m *machine) goOn(text string) {
	const record = `{"type":"user","uuid":%[1]q,"cwd":%[2]q,"timestamp":"2026-03-02T12:00:00Z","message":{"role":"user","content":%[1]q}}`
	s := m.get("s")
	m.append(s.Path, fmt.Sprintf(record+"\n", text, s.Cwd))
}

func TestASessionGoesBackAndForth(t *testing.T) {
	laptop, box := bare(t), bare(t)
	laptop.converse("s", "one")
	old := laptop.bundle()
	box.takes(laptop, "placed")
	box.goOn("two")
	agenttest.Equal(t, box.imports(old, skein.ImportOptions{}), "unchanged")
	laptop.takes(box, "updated")
	agenttest.Equal(t, laptop.said("s"), "one two")
	agenttest.Equal(t, laptop.get("s").Gone, false)
	agenttest.Equal(t, laptop.otherSides("s"), nil)
}

func TestAnUpdateStaysInItsProfile(t *testing.T) {
	laptop, box := bare(t), bare(t)
	laptop.converse("s", "one")
	box.takes(laptop, "placed")
	box.goOn("two")
	work := filepath.Join(laptop.home, "work")
	laptop.check(os.Rename(filepath.Join(laptop.home, ".claude"), work))
	laptop.write(filepath.Join(laptop.own, "config", "config.toml"), fmt.Sprintf("[agents.claude]\nroots = [%q]\n", work))
	laptop.open(false)
	laptop.takes(box, "updated")
	agenttest.Equal(t, strings.HasPrefix(laptop.get("s").Path, work), true)
}

func TestASessionThatWentOnInBothPlacesLosesNeitherSide(t *testing.T) {
	laptop, box := bare(t), bare(t)
	laptop.converse("s", "one")
	box.takes(laptop, "placed")
	laptop.goOn("left")
	box.goOn("right")
	laptop.takes(box, "diverged")
	laptop.takes(box, "unchanged")
	box.takes(laptop, "diverged")
	laptop.dropIndex()
	agenttest.Equal(t, laptop.said("s"), "one left")
	agenttest.Equal(t, laptop.otherSides("s"), []string{"one right"})
	agenttest.Equal(t, box.otherSides("s"), []string{"one left"})
	agenttest.Equal(t, len(laptop.list("right")), 1)

	cwd := laptop.get("s").Cwd
	laptop.ok(laptop.Restore(t.Context(), must(laptop.Get(t.Context(), "s")).Versions[0].ID))
	agenttest.Equal(t, laptop.said("s"), "one right")
	agenttest.Equal(t, laptop.get("s").Cwd, cwd)
	agenttest.Equal(t, laptop.otherSides("s"), []string{"one left"})
}

func TestABundleHasVersionsErasedSessionsAndLabels(t *testing.T) {
	home := testhome.New(t)
	from := newMachine(t, home.Dir)
	rewritten := home.Session("rewritten").Prompt("first")
	start := read(rewritten.Path)
	rewritten.Reply("lost")
	helper := rewritten.Subagent("helper").Prompt("look").Reply("seen")
	gone := home.Session("gone").Prompt("kept").Reply("still")
	erased := home.Session("erased").Prompt("only").Reply("counted")
	from.ok(from.Star(t.Context(), "rewritten", true))
	from.ok(from.Keep(t.Context(), "gone", true))
	from.ok(from.Rename(t.Context(), "gone", "Its name"))
	from.ok(from.Tag(t.Context(), "gone", []string{"a"}, nil))
	from.write(rewritten.Path, start)
	rewritten.Reply("instead")
	from.check(errors.Join(os.Remove(gone.Path), os.Remove(erased.Path), os.Remove(helper.Path)))

	to := bare(t)
	to.takes(from, "placed placed")
	to.dropIndex()
	agenttest.Equal(t, to.dialogues(), from.dialogues())
	agenttest.Equal(t, to.otherSides("rewritten"), []string{"first lost"})
	agenttest.Equal(t, to.spent(), from.spent())
	agenttest.Equal(t, to.get("rewritten").Starred, true)
	s := to.get("gone")
	agenttest.Equal(t, fmt.Sprint(s.Title, s.Tags, s.Kept, s.Gone), "Its name[a] true false")

	to.ok(to.Rename(t.Context(), "gone", "Mine"))
	before := to.everything()
	to.takes(from, "unchanged unchanged")
	agenttest.Equal(t, to.everything(), before)
}

func TestAForkBringsItsOrigin(t *testing.T) {
	from := load(t, "codex/constructed")
	for _, s := range from.list("") {
		if !strings.Contains(read(s.Path), "history_base") || s.ForkedFrom == "" {
			continue
		}
		to := emptied(t, "codex/constructed")
		agenttest.Equal(t, to.imports(from.bundle(s.ID), skein.ImportOptions{Cwd: t.TempDir()}), "placed placed")
		agenttest.Equal(t, to.dialogues()[s.ID], from.dialogues()[s.ID])
		return
	}
	t.Fatal("the sample has no such fork")
}

func TestAKeptImportIsPlacedOnceItsAgentIsThere(t *testing.T) {
	from := load(t, "claude/current")
	to := newMachine(t, t.TempDir())
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	agenttest.Equal(t, to.imports(from.bundle(parent), skein.ImportOptions{Cwd: dir}), "kept")
	to.ok(to.RestoreAll(t.Context()))
	s := to.get(parent)
	agenttest.Equal(t, fmt.Sprint(s.Gone, s.Cwd), fmt.Sprint(false, dir))
	agenttest.Equal(t, to.dialogues()[s.ID], from.dialogues()[s.ID])
	agenttest.Equal(t, to.otherSides(parent), nil)
}

func TestANamesakeIsKeptBesideTheSessionHere(t *testing.T) {
	home := testhome.New(t)
	home.Session("s").Prompt("theirs")
	to := bare(t)
	log := to.converse("s", "ours")
	before := read(log)
	to.takes(newMachine(t, home.Dir), "kept")
	agenttest.Equal(t, read(log), before)
	agenttest.Equal(t, slices.Sorted(maps.Values(to.dialogues())), []string{"user text false ours null\n", "user text false theirs null\n"})
}

func TestDirectoriesCrossSystems(t *testing.T) {
	home := testhome.New(t)
	for id, cwd := range map[string]string{
		"mapped": `C:\Src\shop\api`, "closer": `C:\Src\lib\x`, "unmapped": `D:\far`, "at-home": filepath.Join(home.Dir, "src", "blog"),
	} {
		log := home.Session(id)
		log.Cwd = cwd
		log.Prompt("hello")
	}
	to := bare(t)
	places := map[string]string{`c:/src`: "~/code", `C:\Src\lib`: "~/else"}
	to.imports(newMachine(t, home.Dir).bundle(), skein.ImportOptions{Map: places})
	for id, want := range map[string]string{"mapped": "code/shop/api", "closer": "else/x", "at-home": "src/blog"} {
		agenttest.Equal(t, to.get(id).Cwd, filepath.Join(to.home, want))
	}
	agenttest.Equal(t, to.get("unmapped").Cwd, `D:\far`)
	to.ok(to.Move(t.Context(), skein.MoveOptions{From: `d:\far`, To: "~"}))
	agenttest.Equal(t, to.get("unmapped").Cwd, to.home)
}

func TestAnEnvironmentStaysOnItsMachine(t *testing.T) {
	for _, gone := range []bool{false, true} {
		from := bare(t)
		log := from.converse("s", "one")
		from.write(filepath.Join(from.home, ".claude", "session-env", "s", "hook.sh"), "export TOKEN=hunter2\n")
		from.write(filepath.Join(from.home, ".claude", ".credentials.json"), "hunter2")
		if gone {
			from.ok(from.Keep(t.Context(), "s", true))
			from.check(os.Remove(log))
		}
		var unpacked []byte
		for _, f := range filesOf(from.bundle()) {
			if strings.HasSuffix(f.name, ".zst") {
				f.data = must(must(zstd.NewReader(nil)).DecodeAll(f.data, nil))
			}
			unpacked = append(unpacked, f.data...)
		}
		agenttest.Equal(t, bytes.Contains(unpacked, []byte(`"one"`)), true)
		agenttest.Equal(t, bytes.Contains(unpacked, []byte("hunter2")), false)
	}
}

func (t *trial) importNew() bool {
	file := filepath.Join(t.own, "bundle")
	t.ok(t.Star(t.Context(), t.id, true))
	t.ok(t.BundleFile(t.Context(), file, skein.BundleOptions{IDs: []string{t.id}}))
	t.check(t.delete(true, t.id))
	met := t.fault(t.machine, t.step, "import", file)
	if text, listed := t.transcripts()[t.id]; listed {
		agenttest.Equal(t, text, t.whole[t.id])
	}
	t.check(perform(t.Context(), t.Client, "import", file))
	t.isWhole()
	s := t.get(t.id)
	agenttest.Equal(t, s.Starred && s.Kept && !s.Gone, true)
	return met
}

// TestFaultsInAnImportOfASessionThatIsHere has the trash emptied only after a second try, as the errors advise.
func TestFaultsInAnImportOfASessionThatIsHere(t *testing.T) {
	for _, interrupt := range []fault{kill, fillDisk} {
		for _, diverges := range []bool{false, true} {
			for step, met := 0, true; met && !t.Failed(); step++ {
				laptop, box := bare(t), bare(t)
				laptop.converse("s", "one")
				box.takes(laptop, "placed")
				box.goOn("right")
				want := []string{"one right"}
				if diverges {
					laptop.goOn("left")
					want = []string{"one left", "one right"}
				}
				file := filepath.Join(box.own, "bundle")
				box.ok(box.BundleFile(t.Context(), file, skein.BundleOptions{All: true}))
				met = interrupt(laptop, step, "import", file)
				agenttest.Equal(t, len(laptop.list(""))+len(laptop.trash()) > 0, true)
				laptop.check(perform(t.Context(), laptop.Client, "import", file))
				laptop.ok(laptop.EmptyTrash(t.Context()))
				agenttest.Equal(t, append([]string{laptop.said("s")}, laptop.otherSides("s")...), want)
				agenttest.Equal(t, laptop.get("s").Gone, false)
			}
		}
	}
}

func TestAFailedBundleLeavesTheLastOne(t *testing.T) {
	m := bare(t)
	m.converse("s", "one")
	file := filepath.Join(m.own, "backup", "bundle")
	last := string(m.bundle())
	m.write(file, last)
	m.fails(skein.CodeNotFound, errorOf(m.BundleFile(t.Context(), file, skein.BundleOptions{IDs: []string{"other"}})))
	agenttest.Equal(t, read(file), last)
	agenttest.Equal(t, len(m.contents(filepath.Dir(file))), 1)
}

func TestABundleReplacesOnlyABundle(t *testing.T) {
	home := testhome.New(t)
	m := newMachine(t, home.Dir)
	log := home.Session("s").Prompt("hello")
	before := read(log.Path)
	all := skein.BundleOptions{All: true}
	m.fails(skein.CodeOccupied, errorOf(m.BundleFile(t.Context(), log.Path, all)))
	agenttest.Equal(t, read(log.Path), before)

	file := filepath.Join(m.own, "bundle")
	m.write(file, "")
	m.ok(m.BundleFile(t.Context(), file, all))
	m.ok(m.BundleFile(t.Context(), file, all))
}

// The agent has left such files behind wherever it was started and closed again.
func TestSubagentsOfAnEmptySessionFollowTheMap(t *testing.T) {
	home := testhome.New(t)
	helper := home.Session("s").Subagent("helper").Prompt("warm up")
	to := bare(t)
	to.imports(newMachine(t, home.Dir).bundle(), skein.ImportOptions{Map: map[string]string{helper.Cwd: to.folder("store")}})
	agenttest.Equal(t, to.get(helper.ID).Cwd, to.folder("store"))
}

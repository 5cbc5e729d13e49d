//go:build linux

package skein_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// machineWith has only these shell scripts for programs, so that no real scheduler is in reach.
func machineWith(t *testing.T, programs map[string]string) *testhome.Home {
	h := testhome.New(t)
	programs["skein"] = ""
	for name, script := range programs {
		testhome.Check(t, os.Chmod(h.Write("my bin/"+name, "#!/bin/sh\n"+script+"\n"), 0o700))
	}
	h.Vars = []string{"PATH=" + filepath.Join(h.Dir, "my bin"), "SKEIN_DATA_DIR=" + t.TempDir() + "/100%", "SKEIN_CACHE_DIR=" + t.TempDir()}
	return h
}

func filesOf(t *testing.T, h *testhome.Home) map[string]string {
	files := map[string]string{}
	testhome.Check(t, fs.WalkDir(os.DirFS(h.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(filepath.Join(h.Dir, path))
		files[path] = string(text)
		return err
	}))
	return files
}

func setUp(t *testing.T, h *testhome.Home, o skein.SetupOptions) string {
	t.Helper()
	result, err := h.Client().Setup(t.Context(), o)
	testhome.Check(t, err)
	var lines []string
	for _, c := range result.Changes {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(c.Agent, " ", c.Part, " ", c.Action)))
	}
	return strings.Join(lines, ", ")
}

func TestSetupLeavesWhatIsNotItsOwn(t *testing.T) {
	h := machineWith(t, map[string]string{"codex": ""})
	h.Write(".claude/settings.json", `{"statusLine": {"type": "command", "command": "mine"}}`)
	h.Write(".claude.json", "{\n  \"oauthAccount\": \"secret\"\n}")
	h.Write(".gemini/settings.json", `{"theme": "dark" "oops": 1}`)
	before := filesOf(t, h)
	forAgents := skein.SetupOptions{Parts: []string{"mcp", "skill", "hook", "statusline"}, DryRun: true}
	const first = "claude mcp add, claude skill add, claude statusline theirs, codex mcp add, codex skill add, codex hook add, " +
		"gemini mcp failed, gemini skill add"
	testhome.Equal(t, "a dry run", setUp(t, h, forAgents), first)
	testhome.Equal(t, "files after it", cmp.Diff(before, filesOf(t, h)), "")

	forAgents.DryRun = false
	testhome.Equal(t, "the first run", setUp(t, h, forAgents), first)
	after := filesOf(t, h)
	testhome.Equal(t, "the second", setUp(t, h, forAgents), strings.ReplaceAll(first, "add", "in_place"))
	testhome.Equal(t, "files after it", cmp.Diff(after, filesOf(t, h)), "")

	testhome.Check(t, os.Rename(filepath.Join(h.Dir, "my bin"), filepath.Join(h.Dir, "moved")))
	h.Vars = append(h.Vars, "PATH="+filepath.Join(h.Dir, "moved"))
	testhome.Equal(t, "once skein has moved", setUp(t, h, skein.SetupOptions{Agents: []string{"codex"}}),
		"codex mcp update, codex skill in_place, codex hook update")
	if hooks := filesOf(t, h)[".codex/hooks.json"]; strings.Count(hooks, "skein hook codex") != 1 || strings.Contains(hooks, "my bin") {
		t.Errorf("hooks: %s", hooks)
	}
	testhome.Check(t, os.Rename(filepath.Join(h.Dir, "moved"), filepath.Join(h.Dir, "my bin")))

	setUp(t, h, skein.SetupOptions{Undo: true})
	testhome.Equal(t, "files after the undo", cmp.Diff(before, filesOf(t, h)), "")
	testhome.Equal(t, "a second undo", setUp(t, h, skein.SetupOptions{Undo: true}), "")
}

func TestSetupSchedulesADailyKeep(t *testing.T) {
	const crontab = `if [ "$1" = -l ]; then /bin/cat "$HOME/state"; else /bin/cat >"$HOME/state"; fi`
	const systemctl = `case $2 in enable) echo "$4" >>"$HOME/state";; disable) echo "# mine" >"$HOME/state";;
		is-enabled) /bin/grep -q "$3" "$HOME/state";; esac`
	for program, c := range map[string]struct{ script, file, want, changes string }{
		"crontab": {crontab, "state", `100\%' '$HOME/my bin/skein' index`, "keep add, keep add"},
		"systemctl": {
			systemctl, ".config/systemd/user/skein-keep.service", "100%%\"\nExecStart=\"$HOME/my bin/skein\" index",
			"keep add, keep add, keep add, keep add",
		},
	} {
		h := machineWith(t, map[string]string{program: c.script})
		h.Write("state", "# mine\n")
		h.Session("s").Prompt("x")
		before := filesOf(t, h)
		keep := skein.SetupOptions{Parts: []string{"keep"}}
		testhome.Equal(t, program, setUp(t, h, keep), c.changes)
		testhome.Equal(t, "again", setUp(t, h, keep), strings.ReplaceAll(c.changes, "add", "in_place"))
		if text := filesOf(t, h)[c.file]; strings.Count(text, strings.Replace(c.want, "$HOME", h.Dir, 1)) != 1 {
			t.Errorf("%s:\n%s", c.file, text)
		}
		testhome.Equal(t, "kept", testhome.Found(t, h.Client(), "is:kept"), "s")

		setUp(t, h, skein.SetupOptions{Undo: true})
		testhome.Equal(t, "files after the undo", cmp.Diff(before, filesOf(t, h)), "")
		h.Session("later").Prompt("x")
		testhome.Equal(t, "kept after it", testhome.Found(t, h.Client(), "is:kept"), "s")
	}
}

func TestSetupNeverWritesACrontabThatItCouldNotRead(t *testing.T) {
	h := machineWith(t, map[string]string{"crontab": `[ "$1" = -l ] && { echo denied >&2; exit 1; }; : >"$HOME/written"`})
	testhome.Equal(t, "changes", setUp(t, h, skein.SetupOptions{}), "keep failed")
	if _, written := filesOf(t, h)["written"]; written {
		t.Error("it wrote one")
	}
}

// The first skein that had a set-up made testdata/setup-1/after of before/, in /home/dev and with a stand-in for crontab.
// People have such records: if this test fails, change the code, not the data.
func TestReleasedSetupIsUndone(t *testing.T) {
	const data = ".local/share/skein/"
	h := testhome.New(t)
	programs := testhome.New(t)
	const crontab = "#!/bin/sh\n" + `if [ "$1" = -l ]; then /bin/cat "$HOME/crontab"; else /bin/cat >"$HOME/crontab"; fi`
	testhome.Check(t, os.Chmod(programs.Write("crontab", crontab), 0o700))
	h.Vars = []string{"PATH=" + programs.Dir, "SKEIN_CACHE_DIR=" + t.TempDir()}
	for name, content := range filesUnder(t, "testdata/setup-1/after") {
		h.Write(name, strings.ReplaceAll(content, "/home/dev", h.Dir))
	}

	undo := skein.SetupOptions{Undo: true}
	testhome.Equal(t, "the undo", setUp(t, h, undo), "keep remove, keep remove, claude skill remove, gemini mcp remove, "+
		"codex hook remove, codex mcp remove, claude statusline remove, claude mcp remove")
	files := filesUnder(t, h.Dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, data) })
	testhome.Equal(t, "files after it", cmp.Diff(filesUnder(t, "testdata/setup-1/before"), files), "")
	if _, err := os.Stat(filepath.Join(h.Dir, ".claude", "skills")); err == nil {
		t.Error("the folders that it made are left")
	}
	testhome.Equal(t, "a second undo", setUp(t, h, undo), "")
	h.Session("later").Prompt("x")
	testhome.Equal(t, "kept after it", testhome.Found(t, h.Client(), "is:kept"), "")
}

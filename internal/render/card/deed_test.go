package card

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/session"
)

func calling(input any, files ...string) session.Message {
	text, _ := json.Marshal(input)
	return session.Message{Kind: session.KindToolCall, Tool: &session.Tool{Input: text, Files: files, Writes: files != nil}}
}

func running(script string) session.Message { return calling(map[string]string{"command": script}) }

func answering(text string, failed bool, files ...string) session.Message {
	return session.Message{Kind: session.KindToolResult, Text: text, Tool: &session.Tool{IsError: failed, Files: files, Writes: files != nil}}
}

func TestDeeds(t *testing.T) {
	const patch = "*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch"
	const thenTest = "cat > f <<E\na\nE\ngo test"
	done := answering("", false)
	for i, c := range []struct {
		call, result session.Message
		want         string
	}{
		{calling(map[string]any{"cmd": "cd b; echo a >> f", "workdir": "/w"}), done, "/w/b/f[][a]"},
		{calling(map[string]any{"command": []string{"bash", "-lc", "cd w && apply_patch <<E\n" + patch + "\nE"}}, "f"), done, "w/f[a][b]"},
		{calling(map[string]any{"command": []string{"apply_patch", patch}}, "f"), done, "f[a][b]"},
		{calling(fmt.Sprintf("await t.apply_patch(%q); t.run({cmd: `echo c > g`, workdir: \"w\"})", patch), "f"), done, "w/g[][c] f[a][b]"},
		{running("git apply <<E\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\nE"), done, "f[a][b]"},
		{running(thenTest), answering("Exit code 1\nFAIL", true), "f[][a]"},
		{running(thenTest), answering("Exit code 1\nbash: f: Permission denied", true), ""},
		{running(thenTest), answering("The user doesn't want to proceed", true), ""},
		{running("echo a > f"), answering("Exit code 1", true), ""},
		{calling(map[string]string{"path": "f", "content": "a"}, "f"), answering("denied", true), ""},
		{calling(patch, "f"), answering("a later command failed", true, "/w/f"), "f[a][b]"},
		{session.Message{}, answering("Applied", false, "f"), "f[][]"},
	} {
		var got []string
		for _, d := range Deeds(c.call, c.result) {
			got = append(got, fmt.Sprintf("%s%v%v", d.File, d.Old, d.New))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestCommits(t *testing.T) {
	notice := session.Message{Role: session.RoleSystem, Kind: session.KindText, Text: "Commit 1234abc fix: it"}
	for i, c := range []struct {
		call, result session.Message
		want         []Commit
	}{
		{running("git commit -am x && git push"), answering("[main (root-commit) 1234abc] x\nrejected", true),
			[]Commit{{Hash: "1234abc", Subject: "x"}}},
		{running("git commit -qm 'Fix it'"), answering("", false), []Commit{{Subject: "Fix it"}}},
		{running("git commit -m x"), answering("a hook failed", true), nil},
		{running("cat commits.log"), answering("[main 1234abc] x", false), nil},
		{session.Message{}, notice, []Commit{{Hash: "1234abc", Subject: "fix: it"}}},
	} {
		if got := Commits(c.call, c.result); !slices.Equal(got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, got, c.want)
		}
	}
}

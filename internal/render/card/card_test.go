package card

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein-cli/skein/internal/base/shell"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func call(input string, writes bool, files ...string) Card {
	tool := &session.Tool{Name: "tool", Input: json.RawMessage(input), Writes: writes, Files: files}
	return Of(session.Message{Role: session.RoleAssistant, Kind: session.KindToolCall, Tool: tool}, "/shop")
}

func result(text string, failed bool) Card {
	return Of(session.Message{Role: session.RoleTool, Kind: session.KindToolResult, Text: text, Tool: &session.Tool{IsError: failed}}, "")
}

func TestCalls(t *testing.T) {
	for _, c := range []struct {
		card          Card
		summary, text string
	}{
		{call(`{"command": ["bash", "-lc", "go test ./..."], "timeout": 5}`, false), "go test ./...", "go test ./...\ntimeout: 5"},
		{call(`{"command": ["C:\\bin\\pwsh.exe", "-NoProfile", "-Command", "dir"]}`, false), "dir", "dir"},
		{call(`{"command": ["grep", "-c", "a b"]}`, false), "grep -c 'a b'", "grep -c 'a b'"},
		{call(`{"commands": ["cd a", "make"]}`, false), "cd a make", "cd a\nmake"},
		{call(`{"command": "view", "path": "/shop/a.go"}`, false, "/shop/a.go"), "a.go", "command: view\npath: /shop/a.go"},
		{call(`{"path": "/shopping/a.go"}`, false), "/shopping/a.go", "path: /shopping/a.go"},
		{call(`{"path": "src", "pattern": "TODO"}`, false), "TODO", "path: src\npattern: TODO"},
		{call(`{"todos": [{"a": "b", "c": 1}, {"a": "d"}]}`, false), "todos: a: b, c: 1 a: d", "todos:\n  a: b, c: 1\n  a: d"},
		{call(`"await run({cmd: \"ls -l\"})"`, false), "ls -l", `await run({cmd: "ls -l"})`},
		{call(`{"path": "/shop/a", "old": "x\ny", "new": "x\nz", "all": true}`, true), "a", "*** a\n x\n-y\n+z\nall: true"},
		{call(`{"path": "a", "diff": "no patch"}`, true), "a", "path: a\ndiff: no patch"},
		{call(`{"old": "x", "new": "y"}`, false), "old: x new: y", "old: x\nnew: y"},
		{
			call(`{"cmd": "patch <<E\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE\nmake"}`, true),
			"a", "*** a (deleted)\ncmd:\n  patch <<E\n  …\n  E\n  make",
		},
		{call(``, true, "/shop/a", "b"), "a, b", ""},
	} {
		if c.card.Summary != c.summary || c.card.String() != c.text {
			t.Errorf("got %q and %q, want %q and %q", c.card.Summary, c.card.String(), c.summary, c.text)
		}
	}
}

func TestEdits(t *testing.T) {
	lines := strings.Fields
	replaced := Edit{File: "f", Old: lines("a"), New: lines("b")}
	const marked = `*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch`
	for input, want := range map[string][]Edit{
		`{"file_path": "f", "old_string": "a", "new_string": "b"}`:                   {replaced},
		`{"edits": [{"oldText": "a", "newText": "b"}, {"old": "c\r\n", "new": ""}]}`: {replaced, {File: "f", Old: lines("c")}},
		`{"content": "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE"}`:              {replaced},
		`{"command": ["apply_patch", "` + marked + `"]}`:                             {replaced},
		`{"command": ["sh", "-c", "apply_patch <<E\n` + marked + `\nE"]}`:            {replaced},
		`"` + marked + `"`:                         {replaced},
		`{"path": "g", "content": "a\nb\n"}`:       {{File: "g", New: lines("a b"), Whole: true}},
		`{"path": "g", "content": ""}`:             {{File: "g", Whole: true}},
		`{"patch": "@@ -1 +1 @@\n--- a\n+++ b\n"}`: {{File: "f", Old: []string{"-- a"}, New: []string{"++ b"}}},
		`{"diff": "--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+a\n\\ No newline at end\n"}`: {{File: "g", New: lines("a"), Whole: true}},
		`{"content": "*** Begin Patch\n-a"}`: {
			{File: "f", New: []string{"*** Begin Patch", "-a"}, Whole: true},
		},
		`{"diff": "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n@@ -9 +9,2 @@ func G\n c\n+d\n"}`: {
			replaced, {File: "f", Old: lines("c"), New: lines("c d"), Near: "func G"},
		},
		`"*** Begin Patch\n*** Add File: g\n+a\n*** Update File: h\n*** Move to: i\n@@\n+b\n*** Delete File: j\n*** End Patch"`: {
			{File: "g", New: lines("a"), Whole: true}, {File: "h", MovedTo: "i", New: lines("b")}, {File: "j", Deleted: true},
		},
		`{"path": "f"}`: nil,
		`{`:             nil,
	} {
		if diff := cmp.Diff(want, call(input, true, "f").Edits); diff != "" {
			t.Errorf("%s:\n%s", input, diff)
		}
	}
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		stored, output string
		exit           int
	}{
		{"Chunk ID: b7d9c9\nWall time: 0.1 seconds\nProcess exited with code 3\nOriginal token count: 2\nOutput:\nno\nway", "no\nway", 3},
		{"Wall time: 0 seconds\nOutput:\nExit code: 0\nWall time: 0 seconds\nOutput:\nfine", "fine", 0},
		{"Command: cat <<E\nx\nE\nDirectory: (root)\nOutput: x\nError: (none)\nExit Code: 2\nSignal: (none)", "x", 2},
		{"Output: (empty)\nProcess Group PGID: 36", "", 0},
		{"Exit code 1\nFAIL", "FAIL", 1},
		{"no\n<shellId: 0 completed with exit code 3>", "no", 3},
		{"no\n\n(Command exited with code 3)", "no", 3},
		{"Name: x\nOutput: y\nExit code 1\nmore\n", "Name: x\nOutput: y\nExit code 1\nmore\n", 0},
	} {
		got := result(c.stored, c.exit != 0)
		summary, _, _ := strings.Cut(c.output, "\n")
		if summary == "" {
			summary = "(no output)"
		}
		if got.Text != c.output || got.ExitCode != c.exit || got.Summary != summary {
			t.Errorf("%q: got %+v", c.stored, got)
		}
		// What is not output is still shown, so that a search's match can be seen.
		for line := range strings.Lines(c.stored) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "Output:") && !strings.Contains(got.String(), line) {
				t.Errorf("%q is missing from %q", line, got)
			}
		}
	}
}

func FuzzADiffHoldsBothSides(f *testing.F) {
	f.Add("a\nb\nc", "a\nc\nd")
	f.Add(strings.Repeat("a\nb\nc\n", 300), strings.Repeat("c\nx\na\n", 200))
	f.Fuzz(func(t *testing.T, before, after string) {
		edit := Edit{Old: linesOf(before), New: linesOf(after)}
		var got Edit
		for _, line := range edit.Lines() {
			if line.Change != Added {
				got.Old = append(got.Old, line.Text)
			}
			if line.Change != Removed {
				got.New = append(got.New, line.Text)
			}
		}
		if !slices.Equal(got.Old, edit.Old) || !slices.Equal(got.New, edit.New) {
			t.Errorf("got %+v", got)
		}
	})
}

func FuzzASummaryIsOneSafeLine(f *testing.F) {
	for _, seed := range []string{`{"cmd": "a\n\u001b[2J"}`, `{"diff": "--- a\n+++ /dev/null\n@@"}`, "Output:", `[[{"new": ""}]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range []Card{call(text, true), call(text, false), result(text, true)} {
			if present.Safe(c.Summary) != c.Summary || strings.Contains(c.Summary, "\n") {
				t.Errorf("got %q", c.Summary)
			}
		}
	})
}

// FuzzDeeds gives one text as a command, as a program and as a patch.
func FuzzDeeds(f *testing.F) {
	for _, text := range []string{
		"cd a && cat > f <<E\nx\nE\nmv f g; sed -i s/a/b/ g; git commit -m x", "run({cmd: `rm a`, workdir: \"b\"})",
		"apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ f\n-x\n+y\n*** End Patch\nE",
		"git apply <<E\n--- a/f\n+++ b/$f\n@@ -1 +1 @@\n-x\n+y\nE", "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE",
	} {
		f.Add(text, "bash: f: Permission denied\n[main abcdef0] x")
	}
	f.Fuzz(func(t *testing.T, text, output string) {
		for _, arguments := range []any{map[string]string{"command": text, "workdir": "src"}, text, map[string]string{"patch": text}} {
			input, _ := json.Marshal(arguments)
			asked := session.Message{Kind: session.KindToolCall, Tool: &session.Tool{Name: "Bash", Input: input, Writes: true}}
			answer := session.Message{Kind: session.KindToolResult, Text: output, Tool: &session.Tool{IsError: len(output)%2 == 1}}
			deeds := Deeds(asked, session.Message{})
			for _, file := range Scripted(asked) {
				if strings.Contains(file, shell.Unknown) || !slices.ContainsFunc(deeds, func(d Deed) bool { return d.concerns(file) }) {
					t.Errorf("%s is said to change %q", input, file)
				}
			}
			if again := Scripted(WithScripted(asked)); again != nil {
				t.Errorf("%s lists %q twice", input, again)
			}
			if done := Deeds(asked, answer); len(done) > len(deeds) {
				t.Errorf("%s did more than it asked: %+v", input, done)
			}
			for _, c := range Commits(asked, answer) {
				if !strings.Contains(output, c.Hash) || strings.Contains(c.Subject, "\n") {
					t.Errorf("%s made %+v", input, c)
				}
			}
		}
	})
}

package settings

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var (
	server = Edit{Keys: []string{"servers", "skein"}, Value: `{"args":["mcp"],"command":"C:\\a b\\é"}`}
	hook   = Edit{Keys: []string{"hooks", "Ask"}, InList: true, Value: `{"command":"x"}`}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, name, text string, e Edit) Edit {
	e.Path = filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(e.Path, []byte(text), 0o640))
	return e
}

func add(t *testing.T, e Edit) (made Made) {
	t.Helper()
	check(t, e.Add(func(m Made) error { made = m; return nil }))
	if presence, err := e.Look(); presence != Same || err != nil {
		t.Fatalf("after adding: %v, %v\n%s", presence, err, textOf(t, e))
	}
	return made
}

func textOf(t *testing.T, e Edit) string {
	text, err := os.ReadFile(e.Path)
	check(t, err)
	return string(text)
}

var documents = []string{
	"{}", "{}\n", `{"a":1}`, `{ "a": 1, }`, "{\n  \"a\": 1\n}\n", "{\r\n\t\"a\": [1, 2], // why\r\n}\r\n",
	"\ufeff{\n    \"a\": 1 // why\n    // more\n}", "// head\n{\n  // nothing yet\n}\n// tail", "{ /* none */ }",
	`{"servers":{},"hooks":{"Ask":[]}}`,
	"{\n \"servers\": {\"x\": 1e400}, \"hooks\": {\n  \"Ask\": [\n   {\"command\": \"y\"} /* y */ ,\n  ]\n }\n}",
	`{"servers":{"old":1},"servers":{"new":2}}`,
}

func TestRemoveGivesBackEveryByte(t *testing.T) {
	roundTrip := func(name, text string, e Edit) {
		e = saved(t, name, text, e)
		made := add(t, e)
		if added := textOf(t, e); strings.Contains(text, "\r\n") && strings.Count(added, "\n") != strings.Count(added, "\r\n") {
			t.Errorf("mixed line ends: %q", added)
		}
		check(t, made.Remove())
		if got := textOf(t, e); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
	for _, text := range documents {
		roundTrip("s.json", text, server)
		roundTrip("s.json", text, hook)
	}
	for _, text := range []string{
		"", "a = 1", "a = 1 # why\n", "a = nan\n\n", "\ufeff[servers.x]\r\nb = '''\r\n[t]'''\r\n", "[servers]\n# none",
	} {
		roundTrip("s.toml", text, server)
	}
}

func TestAnAdditionIsLaidOutLikeItsFile(t *testing.T) {
	e := saved(t, "s.json", "{\n\t\"a\": 1 // why\n}\n", hook)
	add(t, e)
	const want = "{\n\t\"a\": 1, // why\n\t\"hooks\": {\n\t\t\"Ask\": [\n\t\t\t{\n\t\t\t\t\"command\": \"x\"\n\t\t\t}\n\t\t]\n\t}\n}\n"
	if got := textOf(t, e); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestRemoveAfterOthersHaveChangedTheFile(t *testing.T) {
	const value = `{"command": "C:\\a b\\é", "args": ["mcp"]}`
	const table = "[servers.skein]\ncommand = 'C:\\a b\\é'\nargs = ['mcp']\n"
	for _, c := range []struct{ name, later, want string }{
		{"s.json", `{"servers": {"skein": ` + value + `, "x": 1}}`, `{"servers": { "x": 1}}`},
		{"s.json", "{\"servers\": {// mine\n\"skein\": " + value + ", \"x\": 1}}", "{\"servers\": {// mine\n \"x\": 1}}"},
		{"s.json", `{"servers": {"skein": ` + value + ` /* keep */}}`, `{"servers": { /* keep */}}`},
		{"s.json", `{"servers": {"skein": ` + value + `}, "b": 2}`, `{ "b": 2}`},
		{"s.json", `{"servers": {"skein": {"command": "theirs"}}}`, `{"servers": {"skein": {"command": "theirs"}}}`},
		{"s.toml", "a = 1\n\n" + table + "\n# mine\n[b]\nc = 1\n", "a = 1\n\n# mine\n[b]\nc = 1\n"},
		{"s.toml", table + "timeout = 5\n", table + "timeout = 5\n"},
	} {
		e := saved(t, c.name, "", server)
		made := add(t, e)
		check(t, os.WriteFile(e.Path, []byte(c.later), 0o600))
		check(t, made.Remove())
		if got := textOf(t, e); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestWhatCannotBeChangedSaysWhy(t *testing.T) {
	for _, c := range [][3]string{
		{"s.json", "{\n\"a\": }", "line 2"}, {"s.json", `[]`, "not an object"}, {"s.json", `{"servers": null}`, "servers is not an object"},
		{"s.json", "\xff\xfe{\x00}\x00", "line 1"}, {"s.toml", "a = 1\nb =", "line 2"}, {"s.toml", "servers = {x = 1}", "no further table"},
	} {
		e := saved(t, c[0], c[1], server)
		if _, err := e.Look(); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c[1], err)
		}
		if e.Add(func(Made) error { return nil }) == nil || textOf(t, e) != c[1] {
			t.Errorf("%q became %q", c[1], textOf(t, e))
		}
	}
}

func TestALinkAndAModeStay(t *testing.T) {
	target := saved(t, "dotfile.json", "{}", server)
	e := server
	e.Path = filepath.Join(t.TempDir(), "s.json")
	if os.Symlink(target.Path, e.Path) != nil {
		t.Skip("this system has no links")
	}
	add(t, e)
	if info, err := os.Stat(target.Path); err != nil || info.Mode().Perm() != 0o640 || !strings.Contains(textOf(t, target), "skein") {
		t.Errorf("the target: %v, %v", info, err)
	}
}

// FuzzJSON holds that adding drops no byte, and that removing leaves a document with the same meaning and comments.
func FuzzJSON(f *testing.F) {
	for _, text := range documents {
		f.Add([]byte(text), true)
		f.Add([]byte(text), false)
	}
	f.Fuzz(func(t *testing.T, text []byte, inList bool) {
		e := map[bool]Edit{true: hook, false: server}[inList]
		before, parseErr := parse(text)
		if presence, err := (jsonFile{}).look(text, e); err != nil || parseErr != nil || presence != Free {
			return
		}
		added, made, err := jsonFile{}.add(text, e)
		check(t, err)
		if presence, err := (jsonFile{}).look(added, e); err != nil || presence != Same {
			t.Fatalf("%q: %v, %v", added, presence, err)
		}
		if !isWithin(text, added) {
			t.Errorf("%q lost a part in %q", text, added)
		}
		removed, err := jsonFile{}.remove(added, e, made)
		check(t, err)
		after, err := parse(removed)
		check(t, err)
		before.Minimize()
		after.Minimize()
		if before.String() != after.String() || !isWithin(bytes.Join(bytes.Fields(text), nil), removed) {
			t.Errorf("%q became %q", text, removed)
		}
	})
}

// isWithin reports whether whole has all bytes of part, in their order.
func isWithin(part, whole []byte) bool {
	for _, b := range whole {
		part = bytes.TrimPrefix(part, []byte{b})
	}
	return len(part) == 0
}

// FuzzTOML holds that what can be added can be removed, which gives back every byte.
func FuzzTOML(f *testing.F) {
	for _, text := range []string{
		"", "a = 1", "a = nan\n\n", "[servers.x]\r\nb = '''\r\n[t]'''\r\n", "[servers]\n# none", "a = 1\r\nb = 2\n", "\n",
		"[[servers.x]]\nd = 2026-03-02T12:00:00+01:00\n", "notes = '''\n[servers.skein]\ncommand = 1\n'''\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if presence, err := (tomlFile{}).look(text, server); err != nil || presence != Free {
			return
		}
		added, _, err := tomlFile{}.add(text, server)
		if err != nil {
			return
		}
		if presence, err := (tomlFile{}).look(added, server); err != nil || presence != Same {
			t.Fatalf("%q: %v, %v", added, presence, err)
		}
		if removed, err := (tomlFile{}).remove(added, server, 0); err != nil || !bytes.Equal(removed, text) {
			t.Errorf("%q became %q: %v", text, removed, err)
		}
	})
}

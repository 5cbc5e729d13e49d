// Package testhome builds scratch home folders of sessions for tests and benchmarks.
// It writes Claude Code's format, which has every feature that the core deals with.
package testhome

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

// Home is a scratch home folder.
type Home struct {
	t   testing.TB
	Dir string
	// Vars are further environment variables, as "KEY=value".
	Vars []string
}

// New returns an empty home folder.
func New(t testing.TB) *Home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	return &Home{t: t, Dir: dir}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Environ returns the whole environment of a program that runs in the home folder.
func (h *Home) Environ() []string {
	return append([]string{"HOME=" + h.Dir, "USERPROFILE=" + h.Dir, "GORACE=atexit_sleep_ms=0"}, h.Vars...)
}

// Client opens a client that is closed with the test.
func (h *Home) Client() *skein.Client {
	h.t.Helper()
	if _, ok := throughHub.Load(h.t); ok {
		return h.pushedClient()
	}
	return h.open(false)
}

func (h *Home) open(hub bool) *skein.Client {
	h.t.Helper()
	c, err := skein.Open(skein.Options{Environ: h.Environ(), Dir: h.Dir, Hub: hub})
	Check(h.t, err)
	h.t.Cleanup(func() { c.Close() })
	return c
}

// Fresh returns the same stores with an index and a data folder of their own.
func (h *Home) Fresh() *Home {
	dir := h.t.TempDir()
	return &Home{h.t, h.Dir, append(h.Environ(), "SKEIN_CACHE_DIR="+filepath.Join(dir, "cache"), "SKEIN_DATA_DIR="+filepath.Join(dir, "data"))}
}

// Write creates a file, named relative to the home folder, and returns its path.
func (h *Home) Write(name, content string) string {
	path := filepath.Join(h.Dir, name)
	Check(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Log writes one session. Each method appends a record and advances the clock by a second.
type Log struct {
	home *Home
	// Path is the file, and ID the session's id in skein.
	Path, ID           string
	Cwd, Branch, Model string
	Now                time.Time
	// Last is the id of the last record; set it to an earlier one to rewind.
	Last string

	name  string
	count int
}

// Session starts a session with this native id.
func (h *Home) Session(id string) *Log { return h.log(id, id+".jsonl") }

// Subagent starts a subagent of a session.
func (l *Log) Subagent(id string) *Log { return l.home.log(id, l.name+"/subagents/agent-"+id+".jsonl") }

func (h *Home) log(id, file string) *Log {
	return &Log{
		home: h, Path: h.Write(".claude/projects/p/"+file, ""), ID: "claude:" + strings.TrimSuffix(filepath.Base(file), ".jsonl"), name: id,
		Cwd: "/home/dev/src/shop", Branch: "main", Model: "claude-sonnet-4-5", Now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC),
	}
}

// Fork starts a session with a copy of this one's records, as the agent does: with no link to it.
func (l *Log) Fork(id string) *Log {
	text, err := os.ReadFile(l.Path)
	Check(l.home.t, err)
	fork := l.home.Session(id)
	fork.Now = l.Now.Add(time.Minute)
	fork.Last = l.Last
	return fork.Raw(fmt.Sprintf(`{"type":"queue-operation","timestamp":%q}`+"\n%s", fork.Now.Format(time.RFC3339), text))
}

// Raw appends text as it is.
func (l *Log) Raw(text string) *Log {
	f, err := os.OpenFile(l.Path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
	Check(l.home.t, err)
	defer f.Close()
	_, err = f.WriteString(text)
	Check(l.home.t, err)
	return l
}

type object = map[string]any

func (l *Log) record(kind string, message object) *Log {
	l.count++
	l.Now = l.Now.Add(time.Second)
	record := object{
		"type":      kind,
		"uuid":      fmt.Sprint(l.name, "-", l.count),
		"timestamp": l.Now,
		"cwd":       l.Cwd,
		"gitBranch": l.Branch,
		"message":   message,
	}
	message["role"] = kind
	message["id"] = fmt.Sprint("msg-", record["uuid"])
	if l.Last != "" {
		record["parentUuid"] = l.Last
	}
	text, err := json.Marshal(record)
	Check(l.home.t, err)
	l.Last = record["uuid"].(string)
	return l.Raw(string(text) + "\n")
}

// Prompt appends what the person typed.
func (l *Log) Prompt(text string) *Log { return l.record("user", object{"content": text}) }

// Image appends a picture, given in base64.
func (l *Log) Image(data string) *Log {
	return l.record("user", object{"content": []object{{"type": "image", "source": object{"media_type": "image/png", "data": data}}}})
}

// Reply appends a reply that was billed 10 input tokens and 1 of output.
func (l *Log) Reply(text string) *Log { return l.Billed(text, session.Usage{Input: 10, Output: 1}) }

// Billed appends a reply with its usage.
func (l *Log) Billed(text string, u session.Usage) *Log {
	return l.record("assistant", object{"model": l.Model, "content": []object{{"type": "text", "text": text}}, "usage": object{
		"input_tokens": u.Input, "output_tokens": u.Output, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}})
}

// Tool appends a call and its result, which failed if it starts with "Exit code".
func (l *Log) Tool(name string, input map[string]any, output string) *Log {
	id := fmt.Sprint("call-", l.count)
	l.Call(name, input)
	return l.record("user", object{
		"content": []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": strings.HasPrefix(output, "Exit code")}},
	})
}

// Call appends a call that has no result yet.
func (l *Log) Call(name string, input map[string]any) *Log {
	call := object{"type": "tool_use", "id": fmt.Sprint("call-", l.count), "name": name, "input": input}
	return l.record("assistant", object{"content": []object{call}})
}

// Mark has this process hold the session open, in one of the agent's states and with any dialog of its own.
func (l *Log) Mark(status, dialog string) *Log {
	marker := object{"pid": os.Getpid(), "sessionId": l.name, "status": status, "waitingFor": dialog, "statusUpdatedAt": l.Now.UnixMilli()}
	text, err := json.Marshal(marker)
	Check(l.home.t, err)
	draft := l.home.Write(".claude/sessions/"+l.name, string(text))
	Check(l.home.t, os.Rename(draft, draft+".json"))
	return l
}

// Run appends a shell command and its output.
func (l *Log) Run(command, output string) *Log {
	return l.Tool("Bash", object{"command": command}, output)
}

// Edit appends a change to a file.
func (l *Log) Edit(path string) *Log {
	return l.Tool("Edit", object{"file_path": path, "old_string": "old", "new_string": "new"}, "done")
}

// Title appends a name given by the person.
func (l *Log) Title(title string) *Log {
	return l.Raw(fmt.Sprintf(`{"type":"custom-title","customTitle":%q}`+"\n", title))
}

// Found returns the native ids of the sessions that a query lists, in order.
func Found(t testing.TB, c *skein.Client, query string) string {
	t.Helper()
	list, err := c.List(t.Context(), skein.ListOptions{Query: query})
	Check(t, err)
	var ids []string
	for _, s := range list.Sessions {
		ids = append(ids, s.NativeID)
	}
	return strings.Join(ids, " ")
}

// Everything returns all that a client says about its sessions and about some queries, for comparing two clients.
func Everything(t testing.TB, c *skein.Client, queries ...string) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	list, err := c.List(t.Context(), skein.ListOptions{Subagents: true})
	Check(t, err)
	for _, s := range list.Sessions {
		page, err := c.WithoutRefresh().Read(t.Context(), s.ID, skein.ReadOptions{Branches: true})
		Check(t, err)
		Check(t, encoder.Encode(page))
	}
	for _, query := range queries {
		fmt.Fprintln(&out, query, Found(t, c.WithoutRefresh(), query+" sort:recent"))
	}
	return out.String()
}

// Equal reports where two values differ, as they are printed.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	a := fmt.Sprint(got)
	b := fmt.Sprint(want)
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	around := func(s string) string { return s[max(0, at-150):min(len(s), at+150)] }
	if a != b {
		t.Errorf("%s:\n got %s\nwant %s", what, around(a), around(b))
	}
}

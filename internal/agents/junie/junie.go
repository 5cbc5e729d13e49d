// Package junie reads the sessions of JetBrains' Junie: a folder each, with a log of
// interface events, or failing that its rendering as Markdown.
package junie

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/timestamp"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	eventsFile     = "events.jsonl"
	transcriptFile = "transcript.md"
	indexFile      = "index.jsonl"
)

type adapter struct{ env agent.Env }

// New returns the adapter.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "junie", Title: "Junie", Mark: "Jn", Version: 3,
		Programs: []string{"junie"}, AutoApprove: "--brave", Variables: []string{"JUNIE_HOME"},
		Notes: "events.jsonl is read, and transcript.md only without it. The log holds dumps of the environment, which are never indexed.",
	}
}

func (a adapter) Roots() []agent.Root { return []agent.Root{a.env.Root("JUNIE_HOME", ".junie")} }

func (adapter) List(ctx context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	sessions := filepath.Join(root.Path, "sessions")
	dirs := scan.Subdirs(sessions)
	if len(dirs) == 0 {
		return scan.Result()
	}
	index := map[string]map[string]string{}
	scan.Fail(kit.Records(ctx, filepath.Join(sessions, indexFile), nil, func(row jsonv.Value) error {
		index[row.Str("sessionId")] = map[string]string{
			"cwd":     row.Str("projectDir"),
			"title":   row.Str("taskName"),
			"created": row.Str("createdAt"),
			"updated": row.Str("updatedAt"),
		}
		return nil
	}))
	for _, dir := range dirs {
		if !strings.HasPrefix(dir.Name, "session-") {
			continue
		}
		transcript := filepath.Join(dir.Path, transcriptFile)
		ref := scan.Add(dir.Name, filepath.Join(dir.Path, eventsFile), transcript)
		if ref == nil {
			ref = scan.Add(dir.Name, transcript)
		}
		if ref != nil {
			row := index[dir.Name]
			ref.Stamp = wire.Mix(ref.Stamp, wire.Hash(row["cwd"], row["title"], row["created"], row["updated"]))
			ref.Data = row
		}
	}
	return scan.Result()
}

// Read starts from the top each time, because later events replace earlier ones.
func (adapter) Read(ctx context.Context, ref agent.Ref, _ []byte, sink agent.Sink) ([]byte, error) {
	h := sink.Header()
	if filepath.Base(ref.Path) == eventsFile {
		if err := readEvents(ctx, ref.Path, sink); err != nil {
			return nil, err
		}
	}
	if sink.Len() == 0 {
		if err := readTranscript(filepath.Join(filepath.Dir(ref.Path), transcriptFile), sink); err != nil && !disk.Missing(err) {
			return nil, err
		}
	}
	h.Cwd = cmp.Or(ref.Data["cwd"], h.Cwd)
	h.AutoTitle = cmp.Or(ref.Data["title"], h.AutoTitle)
	h.Created = cmp.Or(h.Created, timestamp.Parse(ref.Data["created"]), namedTime(ref.ID))
	h.Updated = timestamp.Parse(ref.Data["updated"])
	return nil, nil
}

// namedTime reads the local time in session-YYMMDD-HHMMSS-xxxx.
func namedTime(id string) time.Time {
	const layout = "session-060102-150405"
	t, _ := time.ParseInLocation(layout, id[:min(len(id), len(layout))], time.Local)
	return t.UTC()
}

// readTranscript takes "## User" headings or "user:" prefixes as roles. Text with neither has no role.
func readTranscript(path string, sink agent.Sink) error {
	lines, err := kit.TextLines(path)
	e := kit.Emitter{Sink: sink}
	roles := map[string]func(string){"user": e.Prompt, "assistant": e.Reply, "junie": e.Reply}
	heading := func(line string) func(string) {
		if role, ok := strings.CutPrefix(line, "## "); ok {
			return roles[strings.ToLower(strings.TrimSpace(role))]
		}
		return nil
	}
	headed := slices.ContainsFunc(lines, func(line string) bool { return heading(line) != nil })
	say := e.System
	body := []string(nil)
	for i, line := range lines {
		next := heading(line)
		rest := ""
		if role, after, ok := strings.Cut(line, ":"); ok && !headed {
			next = roles[strings.ToLower(role)]
			rest = after
		}
		if next != nil {
			say(strings.TrimSpace(strings.Join(body, "\n")))
			say, body = next, []string{rest}
		} else if i > 0 || strings.TrimSpace(line) != "# Session transcript" {
			body = append(body, line)
		}
	}
	say(strings.TrimSpace(strings.Join(body, "\n")))
	return err
}

// Package codex reads and drives the OpenAI Codex CLI.
//
// A session is one rollout, a log that holds most messages twice: as an item
// for the model and as an event for the screen. Its name is in session_index.jsonl.
package codex

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/jsonv"
)

const (
	homeVariable = "CODEX_HOME"
	autoApprove  = "--dangerously-bypass-approvals-and-sandbox"
	archive      = "archived_sessions"
	nameIndex    = "session_index.jsonl"
	keyName      = "name" // in a ref's Data
)

type adapter struct{ env agent.Env }

// New returns the adapter for Codex.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "codex", Title: "Codex CLI", Aliases: []string{"cx"}, Mark: "Cx", Version: 1,
		Programs: []string{"codex"}, AutoApprove: autoApprove, Variables: []string{homeVariable, databaseVariable},
		Markers:         []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"},
		SessionVariable: "CODEX_THREAD_ID",
		Recorded:        "0.177.3",
		Notes:           "A fork reads its early history from its parent's file, and cannot be resumed without it. An archived session must be unarchived first.",
	}
}

func (a adapter) Roots() []agent.Root { return []agent.Root{a.env.Root(homeVariable, ".codex")} }

func (adapter) List(ctx context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	names := map[string]string{}
	scan.Fail(kit.Records(ctx, filepath.Join(root.Path, nameIndex), nil, func(entry jsonv.Value) error {
		names[entry.Str("id")] = entry.Str("thread_name")
		return nil
	}))
	eachRollout(&scan, root.Path, func(id, path string) {
		if ref, name := scan.Add(id, path), names[id]; ref != nil && name != "" {
			ref.Stamp, ref.Data = kit.Mix(ref.Stamp, kit.Hash(name)), map[string]string{keyName: name}
		}
	})
	return scan.Result()
}

// eachRollout visits every copy of every session, the plain one before the compressed.
func eachRollout(scan *kit.Scan, root string, visit func(id, path string)) {
	var packed []kit.Entry
	for _, dir := range []string{"sessions", archive} {
		scan.Walk(filepath.Join(root, dir), 4, func(e kit.Entry) {
			if id := rolloutID(e.Name); id != "" && strings.HasSuffix(e.Name, ".zst") {
				packed = append(packed, e)
			} else if id != "" {
				visit(id, e.Path)
			}
		})
	}
	for _, e := range packed {
		visit(rolloutID(e.Name), e.Path)
	}
}

// copiesOf returns the files that hold a session, preferred first.
func copiesOf(scan *kit.Scan, root, id string) (paths []string) {
	eachRollout(scan, root, func(found, path string) {
		if found == id {
			paths = append(paths, path)
		}
	})
	return paths
}

// rolloutID returns the id in a rollout's file name, or "" for any other file.
func rolloutID(name string) string {
	name, ok := strings.CutPrefix(strings.TrimSuffix(name, ".zst"), "rollout-")
	ext := filepath.Ext(name)
	if !ok || ext != ".jsonl" && ext != ".json" {
		return ""
	}
	name = strings.TrimSuffix(name, ext)
	const date, dateTime = len("2006-01-02-"), len("2006-01-02T15-04-05-")
	switch {
	case len(name) > dateTime && name[date-1] == 'T':
		return name[dateTime:]
	case len(name) > date && name[4] == '-' && name[date-1] == '-':
		return name[date:]
	}
	return name
}

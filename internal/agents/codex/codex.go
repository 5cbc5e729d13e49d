// Package codex reads and drives the OpenAI Codex CLI.
//
// A session is one rollout, a log that holds most messages twice: as an item
// for the model and as an event for the screen. A revert starts a further
// rollout that refers to the part it keeps. Names are in session_index.jsonl.
package codex

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/wire"
)

const (
	homeVariable = "CODEX_HOME"
	autoApprove  = "--dangerously-bypass-approvals-and-sandbox"
	archive      = "archived_sessions"
	nameIndex    = "session_index.jsonl"
)

// The keys of a ref's Data.
const (
	keyName    = "name"
	keyEarlier = "earlier" // the files of a reverted session before its current one, with NUL between
)

type adapter struct{ env agent.Env }

// New returns the adapter for Codex.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "codex", Title: "Codex CLI", Aliases: []string{"cx"}, Mark: "Cx", Version: 4,
		Programs: []string{"codex"}, AutoApprove: autoApprove, Variables: []string{homeVariable, databaseVariable},
		Markers:         []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"},
		SessionVariable: "CODEX_THREAD_ID",
		Recorded:        "0.177.3",
		Notes: "A fork reads its early history from its parent's file, and cannot be resumed without it. " +
			"An archived session must be unarchived first. The sessions of Xcode are found too.",
	}
}

func (a adapter) Roots() []agent.Root {
	return append([]agent.Root{a.env.Root(homeVariable, ".codex")}, kit.XcodeRoots(a.env, "codex")...)
}

func (a adapter) List(ctx context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	names := map[string]string{}
	scan.Fail(kit.Records(ctx, filepath.Join(root.Path, nameIndex), nil, func(entry jsonv.Value) error {
		names[entry.Str("id")] = entry.Str("thread_name")
		return nil
	}))
	a.addStoredNames(ctx, root, names)
	for _, dir := range rolloutDirs {
		addRollouts(&scan, kit.Entry{Path: filepath.Join(root.Path, dir), IsDir: true}, 0)
	}
	if slices.ContainsFunc(scan.Refs, func(ref agent.Ref) bool { return strings.HasSuffix(ref.Path, ".zst") }) {
		slices.SortStableFunc(scan.Refs, func(a, b agent.Ref) int { return plainFirst(a.Path, b.Path) })
	}
	earlierOf := joinReverted(&scan)
	for i := range scan.Refs {
		ref := &scan.Refs[i]
		name := names[ref.ID]
		earlier := earlierOf[ref.ID]
		if len(earlier) > 0 {
			ref.Stamp = wire.Mix(ref.Stamp, disk.StampFiles(earlier...))
		}
		if name != "" || len(earlier) > 0 {
			ref.Stamp = wire.Mix(ref.Stamp, wire.Hash(name))
			ref.Data = map[string]string{keyName: name, keyEarlier: strings.Join(earlier, "\x00")}
		}
	}
	return scan.Result()
}

// addStoredNames adds those given in the Codex app, which are only in the state database.
// The rollouts decide what exists, so a database that cannot be read costs only its names.
func (a adapter) addStoredNames(ctx context.Context, root agent.Root, names map[string]string) {
	var newest kit.Entry
	for _, e := range new(kit.Scan).Dir(cmp.Or(a.env.Path(databaseVariable), root.Path)) {
		if strings.HasPrefix(e.Name, "state_") && strings.HasSuffix(e.Name, ".sqlite") && len(e.Name) >= len(newest.Name) {
			newest = e
		}
	}
	if newest.Path == "" {
		return
	}
	_ = livedb.Read(ctx, newest.Path, func(db *livedb.DB) error {
		return db.Each("SELECT id, name FROM threads WHERE name != ''", nil, func(row livedb.Row) error {
			names[row.Str("id")] = cmp.Or(names[row.Str("id")], row.Str("name"))
			return nil
		})
	})
}

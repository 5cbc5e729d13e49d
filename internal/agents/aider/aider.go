// Package aider reads aider's chat histories. There is no central store: each project
// has one Markdown file, which is one session with every run in it.
package aider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
)

const (
	historyFile = ".aider.chat.history.md"
	kindFile    = "file"
	maxDepth    = 6
)

type adapter struct{ env agent.Env }

// New returns the adapter.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "aider", Title: "aider", Mark: "Ai", Version: 4, InProjects: true,
		Programs: []string{"aider"}, AutoApprove: "--yes-always",
		Variables: []string{"AIDER_CHAT_ROOTS", "AIDER_HOME", "AIDER_CHAT_HISTORY", "AIDER_CHAT_HISTORY_FILE", "AIDER_SCAN_HOME"},
		Notes: "Histories are found in the current directory, in other agents' projects and under AIDER_CHAT_ROOTS; " +
			"the home folder is walked only with AIDER_SCAN_HOME=1. " +
			"Token counts are rounded by aider. A send needs --yolo, because with no terminal aider answers its own questions; " +
			"--yes-always still declines shell commands.",
	}
}

func (a adapter) Roots() (roots []agent.Root) {
	for _, variable := range []string{"AIDER_CHAT_HISTORY_FILE", "AIDER_CHAT_HISTORY"} {
		if path := a.env.Path(variable); path != "" {
			roots = append(roots, agent.Root{Path: path, Kind: kindFile, Override: variable})
		}
	}
	for _, variable := range []string{"AIDER_CHAT_ROOTS", "AIDER_HOME"} {
		for _, path := range filepath.SplitList(a.env.Vars[variable]) {
			if path != "" {
				roots = append(roots, agent.Root{Path: a.env.Abs(path), Override: variable})
			}
		}
	}
	if a.env.Vars["AIDER_SCAN_HOME"] == "1" {
		roots = append(roots, agent.Root{Path: a.env.Home, Override: "AIDER_SCAN_HOME"})
	}
	if len(roots) == 0 {
		roots = append(roots, agent.Root{Path: filepath.Join(a.env.Home, historyFile), Kind: kindFile})
	}
	return roots
}

func (adapter) List(ctx context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	switch root.Kind {
	case kindFile:
		add(&scan, root.Path)
	case agent.KindProject:
		if path := filepath.Join(root.Path, historyFile); disk.Exists(path) {
			add(&scan, path)
		}
	default:
		walk(ctx, &scan, root.Path, maxDepth)
		scan.Fail(ctx.Err())
	}
	return scan.Result()
}

// idOf derives the id from the file's real path, so that every way to it gives one session.
func idOf(path string) string {
	sum := sha256.Sum256([]byte(disk.RealPath(path)))
	return hex.EncodeToString(sum[:8])
}

func add(scan *kit.Scan, path string) { scan.Add(idOf(path), path) }

// walk follows no links, and stays out of hidden folders and those of other people's code.
func walk(ctx context.Context, scan *kit.Scan, dir string, depth int) {
	entries, err := os.ReadDir(dir)
	if depth == maxDepth || !os.IsPermission(err) { // a wide walk meets folders that are not ours
		scan.Fail(err)
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case name == historyFile:
			add(scan, filepath.Join(dir, name))
		case !e.IsDir() || depth == 0 || ctx.Err() != nil || name[0] == '.':
		case !slices.Contains([]string{"node_modules", "vendor", "venv", "__pycache__", "Library", "AppData"}, name):
			walk(ctx, scan, filepath.Join(dir, name), depth-1)
		}
	}
}

// Read returns no cursor: what a line is depends on the lines after it.
func (adapter) Read(_ context.Context, ref agent.Ref, _ []byte, sink agent.Sink) ([]byte, error) {
	lines, err := kit.TextLines(ref.Path)
	if err != nil {
		return nil, err
	}
	h := sink.Header()
	h.Cwd = filepath.Dir(ref.Path)
	h.Updated = ref.Modified
	readHistory(lines, sink)
	return nil, nil
}

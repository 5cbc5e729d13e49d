// Package vscode reads Copilot Chat sessions of Visual Studio Code, which has no command line for them.
package vscode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
)

type adapter struct{ env agent.Env }

// New returns the adapter.
func New(env agent.Env) agent.Adapter { return adapter{env} }

func (adapter) Info() agent.Info {
	return agent.Info{
		Name: "vscode", Title: "Copilot Chat in VS Code", Mark: "Vs", Version: 3, Variables: []string{"VSCODE_PORTABLE"},
		Notes: "Read-only: the editor cannot be told to open a chat, and would write a deleted one back. " +
			"Input tokens include cached ones, which it does not tell apart.",
	}
}

// Roots are the User folders.
func (a adapter) Roots() (roots []agent.Root) {
	if portable := a.env.Path("VSCODE_PORTABLE"); portable != "" {
		roots = append(roots, agent.Root{Path: filepath.Join(portable, "user-data", "User"), Override: "VSCODE_PORTABLE"})
	}
	for _, product := range []string{"Code", "Code - Insiders", "VSCodium"} {
		roots = append(roots, agent.Root{Path: filepath.Join(a.env.AppConfig(), product, "User")})
	}
	for _, server := range []string{".vscode-server", ".vscode-server-insiders", ".vscode-remote"} {
		roots = append(roots, agent.Root{Path: filepath.Join(a.env.Home, server, "data", "User")})
	}
	return roots
}

func (adapter) List(_ context.Context, root agent.Root) ([]agent.Ref, error) {
	var scan kit.Scan
	if _, err := disk.Stat(root.Path); disk.Missing(err) {
		return nil, nil
	}
	folders := []string{filepath.Join(root.Path, "globalStorage", "emptyWindowChatSessions")}
	for _, workspace := range scan.Subdirs(filepath.Join(root.Path, "workspaceStorage")) {
		folders = append(folders, filepath.Join(workspace.Path, "chatSessions"))
	}
	for _, folder := range folders {
		files := scan.Dir(folder)
		for i, file := range files {
			ext := filepath.Ext(file.Name)
			superseded := i+1 < len(files) && files[i+1].Name == file.Name+"l"
			if ext == ".jsonl" || ext == ".json" && !superseded {
				scan.Add(strings.TrimSuffix(file.Name, ext), file.Path)
			}
		}
	}
	// Saving a workspace copies its chats; the newest file is the one in use.
	slices.SortStableFunc(scan.Refs, func(a, b agent.Ref) int { return cmp.Or(strings.Compare(a.ID, b.ID), b.Modified.Compare(a.Modified)) })
	scan.Refs = slices.CompactFunc(scan.Refs, func(a, b agent.Ref) bool { return a.ID == b.ID })
	return scan.Result()
}

func (adapter) Read(ctx context.Context, ref agent.Ref, _ []byte, sink agent.Sink) (_ []byte, err error) {
	var chat jsonv.Value
	var undone []jsonv.Value
	if strings.HasSuffix(ref.Path, ".jsonl") {
		chat, undone, err = replay(ctx, ref.Path, sink)
	} else {
		chat, err = kit.Document(ref.Path)
	}
	if err != nil {
		return nil, err
	}
	if chat.Has() && !chat.Get("requests").IsArray() {
		return nil, fmt.Errorf("%s: unknown schema (version %q): no list of requests", ref.Path, chat.Str("version"))
	}
	h := sink.Header()
	h.Cwd = workspaceFolder(filepath.Dir(filepath.Dir(ref.Path)))
	h.Created = kit.Time(chat.Get("creationDate"))
	seen := map[string]bool{}
	for request := range chat.Items("requests") {
		seen[request.Str("requestId")] = true
	}
	addUndone := func(before int64) {
		for ; len(undone) > 0 && undone[0].Int("timestamp") <= before; undone = undone[1:] {
			if first, id := sink.Len()+1, undone[0].Str("requestId"); !seen[id] {
				seen[id] = true
				addRequest(sink, undone[0])
				if sink.Len() >= first {
					h.Abandoned = append(h.Abandoned, agent.Span{First: first, Last: sink.Len()})
				}
			}
		}
	}
	for request := range chat.Items("requests") {
		addUndone(request.Int("timestamp"))
		addRequest(sink, request)
		h.Title = chat.Any("customTitle", "computedTitle").Str()
	}
	addUndone(math.MaxInt64)
	return nil, nil
}

// workspaceFolder returns "" for a remote folder, which is no path on this machine.
func workspaceFolder(storage string) string {
	workspace := kit.Sidecar(filepath.Join(storage, "workspace.json"))
	if file := kit.URIPath(workspace.Str("workspace")); file != "" {
		return file[:max(0, strings.LastIndexAny(file, `/\`))]
	}
	return kit.URIPath(workspace.Str("folder"))
}

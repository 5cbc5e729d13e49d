package claude

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/session"
)

var errSubagent = &agent.Unsupported{
	Reason: "Claude Code cannot open a subagent on its own", Suggestion: "Continue its parent, or hand it off.",
}

func (a adapter) profile(root agent.Root) map[string]string {
	return kit.SelectHome(a.env, homeVariable, root.Path, filepath.Join(a.env.Home, ".claude"))
}

func (a adapter) Resume(t agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	if isSubagent(t.Ref.Path) {
		return agent.Command{}, errSubagent
	}
	if t.Ref.Root.Kind == kindDesktop {
		return agent.Command{}, errDesktop
	}
	args := kit.AppendIf([]string{"--resume", t.ID}, o.Fork, "--fork-session")
	return agent.Command{Args: kit.AppendIf(args, o.AutoApprove, autoApprove), Env: a.profile(t.Ref.Root)}, nil
}

func (a adapter) Send(r agent.SendRequest) (agent.SendPlan, error) {
	plan := agent.SendPlan{ID: r.NewID, Command: agent.Command{Args: kit.AppendIf(nil, r.AutoApprove, autoApprove), Env: a.profile(r.Root)}}
	if r.Target != nil {
		var err error
		if plan.Command, err = a.Resume(*r.Target, agent.ResumeOptions{AutoApprove: r.AutoApprove, Fork: r.Fork}); err != nil {
			return agent.SendPlan{}, err
		}
	}
	isNew := r.Target == nil || r.Fork
	if !isNew {
		plan.ID = r.Target.ID
	}
	plan.Command.Args = kit.AppendIf(append([]string{"-p"}, plan.Command.Args...), isNew, "--session-id", r.NewID)
	plan.Command.Stdin = r.Prompt
	return plan, nil
}

func (adapter) Import(r agent.ImportRequest) (agent.ImportPlan, error) {
	id := r.NewID()
	var rows []kit.Object
	var parent any // without the chain, only the last message reaches the model
	for _, m := range r.Messages {
		var content any = m.Text
		if m.Role == session.RoleAssistant {
			content = []kit.Object{{"type": "text", "text": m.Text}}
		}
		row := kit.Object{
			"type": m.Role, "uuid": r.NewID(), "parentUuid": parent, "sessionId": id, "timestamp": kit.Timestamp(m.Time),
			"cwd": r.Cwd, "isSidechain": false, "message": kit.Object{"role": m.Role, "content": content},
		}
		rows = append(rows, row)
		parent = row["uuid"]
	}
	if r.Title != "" {
		rows = append(rows, kit.Object{"type": "custom-title", "customTitle": r.Title, "sessionId": id})
	}
	path := filepath.Join(r.Root.Path, "projects", projectFolder(r.Cwd), id+".jsonl")
	return agent.ImportPlan{ID: id, Files: []agent.File{{Path: path, Data: kit.EncodeLines(rows)}}}, nil
}

func (adapter) Relocate(r agent.RelocateRequest) (agent.Relocation, error) {
	log := r.Target.Ref.Path
	plan := agent.Relocation{Logs: []string{log}, Edit: func(line []byte) []byte {
		if bytes.Contains(line, []byte("relocatedCwd")) {
			line = kit.MoveField(r, line, "relocatedCwd")
		}
		return kit.MoveField(r, line, "cwd")
	}}
	projects := filepath.Join(r.Target.Ref.Root.Path, "projects")
	moved := filepath.Join(projects, projectFolder(r.To), filepath.Base(log))
	switch {
	case !isSubagent(log):
		plan.Moves = map[string]string{log: moved, stem(log): stem(moved)}
	case filepath.Dir(filepath.Dir(log)) == projects: // older releases put it beside its parent, and not in that one's folder
		plan.Moves = map[string]string{log: moved, metaFile(log): metaFile(moved)}
	}
	return plan, nil
}

// projectFolder names the folder in which the agent looks for a directory's sessions.
func projectFolder(cwd string) string {
	const longest = 200
	name := kit.Dashed(cwd)
	if len(name) <= longest {
		return name
	}
	var hash int32
	for _, unit := range utf16.Encode([]rune(cwd)) {
		hash = hash*31 + int32(unit)
	}
	return name[:longest] + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

func (adapter) Holdings(ctx context.Context, t agent.Target) (agent.Holdings, error) {
	log := t.Ref.Path
	root := t.Ref.Root.Path
	if t.Ref.Root.Kind == kindDesktop {
		return taskHoldings(t), nil
	}
	if isSubagent(log) {
		return agent.Holdings{Paths: []string{log, metaFile(log)}}, nil
	}
	id := stem(filepath.Base(log))
	paths := []string{log}
	if id == "memory" || strings.Trim(id, ".") == "" { // such a name would reach folders that are not the session's
		return agent.Holdings{Paths: paths}, nil
	}
	logs, logsErr := kit.Lookup(ctx, "claude logs in "+root, id+".jsonl", func() ([]string, error) { return allLogs(root) }, filepath.Base)
	folders := []string{stem(log)}
	// A copy under another project would take the session's place in the list.
	for _, other := range logs {
		if other != log {
			paths = append(paths, other)
			folders = append(folders, stem(other))
		}
	}
	paths = append(paths, folders...)
	for _, dir := range []string{"session-env", "file-history", "tasks", "image-cache"} {
		paths = append(paths, filepath.Join(root, dir, id))
	}
	paths = append(paths, filepath.Join(root, "debug", id+".txt"))
	todos, todosErr := kit.InDir(ctx, filepath.Join(root, "todos"), id, kit.Before("-agent-"))
	for _, e := range todos {
		paths = append(paths, e.Path)
	}
	err := errors.Join(logsErr, todosErr)
	// Hooks leave scripts there, which set variables for each command that the agent runs.
	private := []string{filepath.Join(root, "session-env", id)}
	return agent.Holdings{Paths: paths, Private: private, Remains: []string{"Prompts typed in the terminal stay in history.jsonl."}}, err
}

// allLogs returns the paths of the logs in every project's folder.
func allLogs(root string) (logs []string, _ error) {
	var scan kit.Scan
	for _, project := range scan.Subdirs(filepath.Join(root, "projects")) {
		entries, _ := os.ReadDir(project.Path) // the listing reports it, and another project's trouble is not this session's
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), ".jsonl") {
				logs = append(logs, filepath.Join(project.Path, e.Name()))
			}
		}
	}
	_, err := scan.Result()
	return logs, err
}

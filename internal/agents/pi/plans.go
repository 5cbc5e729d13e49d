package pi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/agents/kit/pilog"
	"github.com/skein-cli/skein/session"
)

// selecting returns the variable that makes Pi use root, if it would not by itself.
func selecting(root agent.Root) map[string]string {
	switch {
	case root.Kind == kindFlat:
		return map[string]string{sessionVariable: root.Path}
	case root.Override != "" || root.Profile != "":
		return map[string]string{dirVariable: root.Path}
	}
	return nil
}

// opening names the session by path: an id from another project makes Pi ask a question.
func opening(t agent.Target, fork bool) []string {
	if fork {
		return []string{"--fork", t.Ref.Path}
	}
	return []string{"--session", t.Ref.Path}
}

func (adapter) Resume(t agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	return agent.Command{Args: opening(t, o.Fork), Env: selecting(t.Ref.Root)}, nil
}

func (adapter) Send(r agent.SendRequest) (agent.SendPlan, error) {
	// An argument that starts with @ would name a file, so the prompt goes by stdin.
	plan := agent.SendPlan{
		Command: agent.Command{Args: []string{"-p", "--mode", "json"}, Env: selecting(r.Root), Stdin: r.Prompt},
		FindID:  pilog.HeaderID, AlwaysApproves: true,
	}
	if t := r.Target; t != nil {
		plan.Command.Args, plan.Command.Env = append(plan.Command.Args, opening(*t, r.Fork)...), selecting(t.Ref.Root)
		if !r.Fork {
			plan.ID = t.ID
		}
	}
	return plan, nil
}

func (adapter) Holdings(_ context.Context, t agent.Target) (agent.Holdings, error) {
	return agent.Holdings{Paths: []string{t.Ref.Path}}, nil
}

type object = map[string]any

func (adapter) Import(r agent.ImportRequest) (agent.ImportPlan, error) {
	id, now := r.NewID(), kit.Timestamp(r.Now)
	lines := []object{{"type": "session", "version": 3, "id": id, "timestamp": now, "cwd": r.Cwd}}
	var parent any
	add := func(entry object) {
		entry["id"], entry["parentId"] = fmt.Sprintf("%08x", len(lines)), parent
		lines, parent = append(lines, entry), entry["id"]
	}
	for _, m := range r.Messages {
		add(object{"type": "message", "timestamp": kit.Timestamp(m.Time), "message": imported(m)})
	}
	if r.Title != "" {
		add(object{"type": "session_info", "timestamp": now, "name": r.Title})
	}
	var data bytes.Buffer
	for _, line := range lines {
		if err := json.NewEncoder(&data).Encode(line); err != nil {
			return agent.ImportPlan{}, err
		}
	}
	name := strings.NewReplacer(":", "-", ".", "-").Replace(now) + "_" + id + ".jsonl"
	return agent.ImportPlan{ID: id, Files: []agent.File{{Path: filepath.Join(projectDir(r.Root, r.Cwd), name), Data: data.Bytes()}}}, nil
}

func imported(m session.Message) object {
	message := object{"role": m.Role, "content": []object{{"type": "text", "text": m.Text}}, "timestamp": m.Time.UnixMilli()}
	if m.Role == session.RoleAssistant {
		// Pi falls back to the person's default model when it does not know this one.
		message["api"], message["provider"], message["model"], message["stopReason"] = "anthropic-messages", "imported", "imported", "stop"
		message["usage"] = object{
			"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0,
			"cost": object{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0},
		}
	}
	return message
}

func projectDir(root agent.Root, cwd string) string {
	if root.Kind == kindFlat {
		return root.Path
	}
	if strings.HasPrefix(cwd, "/") || strings.HasPrefix(cwd, `\`) {
		cwd = cwd[1:]
	}
	return filepath.Join(root.Path, "sessions", "--"+strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(cwd)+"--")
}

package prime

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit/pilog"
)

// selecting returns the variables that make the agent use root, if it would not by itself.
func selecting(root agent.Root) map[string]string {
	switch {
	case root.Kind == kindSessions:
		return map[string]string{sessionVariables[0]: root.Path}
	case root.Override != "" || root.Profile != "":
		return map[string]string{dirVariable: root.Path}
	}
	return nil
}

func opening(t agent.Target, fork bool) []string {
	if fork {
		return []string{"--fork", t.Ref.Path}
	}
	return []string{"--resume", t.Ref.Path}
}

func (adapter) Resume(t agent.Target, o agent.ResumeOptions) (agent.Command, error) {
	return agent.Command{Args: opening(t, o.Fork), Env: selecting(t.Ref.Root)}, nil
}

func (adapter) Send(r agent.SendRequest) (agent.SendPlan, error) {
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
	artifacts := artifactsDir(t.Ref.Root)
	held := agent.Holdings{Base: filepath.Dir(artifacts), Paths: []string{t.Ref.Path}}
	if t.Ref.Data["owner"] != "" {
		return held, nil
	}
	for _, name := range slices.Compact([]string{strings.TrimSuffix(filepath.Base(t.Ref.Path), ".jsonl"), t.ID}) {
		// An empty or crafted name would claim other sessions' artifacts.
		if dir := filepath.Join(artifacts, name); filepath.Dir(dir) == artifacts && filepath.Base(dir) == name {
			held.Paths = append(held.Paths, dir)
		}
	}
	return held, nil
}

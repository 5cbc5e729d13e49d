package codex

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/session"
)

// Live reads locks alone. The daemon knows more, but a client that asks it has its name added to the person's requests.
func (adapter) Live(_ context.Context, root agent.Root) ([]agent.Live, error) {
	var scan kit.Scan
	var live []agent.Live
	var locks kit.Locks
	for _, e := range scan.Dir(filepath.Join(root.Path, "thread-writer-locks")) {
		if id, ok := strings.CutSuffix(e.Name, ".lock"); ok && !strings.HasPrefix(id, ".") {
			if pid, held := locks.Holder(e.Path); held {
				live = append(live, agent.Live{ID: id, PID: pid})
			}
		}
	}
	_, err := scan.Result()
	return live, err
}

// Service finds the terminals by the lock that each process holds on a temporary folder of its own.
func (adapter) Service(root agent.Root) (pid int, terminals map[int]string) {
	var scan kit.Scan
	var locks kit.Locks
	daemon := int(kit.Sidecar(filepath.Join(root.Path, "app-server-daemon", "daemon.pid")).Int("pid"))
	found := map[int]string{}
	scan.Walk(filepath.Join(root.Path, "tmp"), 3, func(e kit.Entry) {
		if e.Name != ".lock" {
			return
		}
		holder, _ := locks.Holder(e.Path)
		switch args := process.Args(holder); {
		case holder == 0:
		case holder == daemon:
			pid = daemon
		case !hasAny(args, "exec", "e", "queue", "daemon", "mcp", "--no-daemon"):
			found[holder] = shownDirectory(holder, args)
		}
	})
	if pid == 0 {
		return 0, nil
	}
	return pid, found
}

func shownDirectory(pid int, args []string) string {
	if hasAny(args, "-C", "--cd", "--all", "--worktree", "agents", "app-server") {
		return ""
	}
	return process.Dir(pid)
}

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(words, name)
	})
}

// ReadTitle reads "[ ! ] Action Required | name | project". Only the project is always there, and during a turn a spinner leads.
func (adapter) ReadTitle(title string) (name string, isCut, needsPerson bool) {
	const separator = " | "
	if first, rest, _ := strings.Cut(title, separator); strings.HasPrefix(first, "[") && strings.HasSuffix(first, "] Action Required") {
		title = rest
		needsPerson = true
	}
	isSpinner := func(r rune) bool { return r == ' ' || r >= '⠀' && r <= '⣿' }
	name = strings.TrimLeftFunc(title[:max(0, strings.LastIndex(title, separator))], isSpinner)
	name, isCut = strings.CutSuffix(name, "...")
	return name, isCut, needsPerson
}

// NeedsApproval looks at all of the input, since a script's calls are in its text.
func (adapter) NeedsApproval(call session.Message) bool {
	return strings.Contains(string(call.Tool.Input), "require_escalated")
}

func (a adapter) Queue(t agent.Target, pid int, prompt string) (agent.Command, bool) {
	command := agent.Command{Args: []string{"queue", "--thread", t.ID, "--message=" + prompt}, Env: a.profile(t.Ref.Root)}
	return command, !hasAny(process.Args(pid), "exec", "e")
}

func (adapter) ReadHook(input []byte) string {
	event := jsonv.Of(input)
	if event.Str("hook_event_name") != "PermissionRequest" {
		return ""
	}
	return event.Str("session_id")
}

// rateLimits notes those of the account. Some models have further ones, under ids of their own.
func (r *reader) rateLimits(limits jsonv.Value) {
	if id := limits.Str("limit_id"); r.Inherited || id != "" && id != "codex" || !limits.Any("primary", "secondary").Has() {
		return
	}
	r.head.Limits = nil
	for _, window := range []jsonv.Value{limits.Get("primary"), limits.Get("secondary")} {
		resets := kit.Time(window.Get("resets_at"))
		if window.Has("resets_in_seconds") {
			resets = r.Time.Add(time.Duration(window.Int("resets_in_seconds")) * time.Second)
		}
		if window.Has("used_percent") && !resets.IsZero() {
			r.head.Limits = append(r.head.Limits, session.Limit{
				WindowMinutes: int(window.Int("window_minutes")), UsedPercent: window.Float("used_percent"), ResetsAt: resets, ObservedAt: r.Time,
			})
		}
	}
}

// reachLimit ends a turn at a usage limit, which lasts until the last of the full windows resets.
func (r *reader) reachLimit() {
	h := r.head
	h.Phase = agent.PhaseLimited
	h.ResetsAt = time.Time{}
	for _, limit := range h.Limits {
		if limit.UsedPercent >= 100 && limit.ResetsAt.After(h.ResetsAt) {
			h.ResetsAt = limit.ResetsAt
		}
	}
}

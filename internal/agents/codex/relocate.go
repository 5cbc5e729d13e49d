package codex

import (
	"bufio"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/jsonv"
)

// Relocate also names this machine's provider, since Codex refuses one that is not configured.
func (adapter) Relocate(r agent.RelocateRequest) (agent.Relocation, error) {
	ref := r.Target.Ref
	logs := append(earlierFiles(ref), ref.Path)
	if slices.ContainsFunc(logs, func(log string) bool { return !strings.HasSuffix(log, ".jsonl") }) {
		return agent.Relocation{}, &agent.Unsupported{Reason: "Codex has compressed this session, or wrote it in its first format"}
	}
	provider, err := modelProvider(r.Store.Path)
	plan := relocateRows(r)
	plan.Logs = logs
	plan.Edit = func(line []byte) []byte {
		row := jsonv.Of(line)
		switch kind, base := row.Str("type"), row.Get("payload", "history_base"); {
		case kind == "session_meta":
			// The file that it continues has been edited too, so its rows lie elsewhere.
			if offset, ok := offsetOf(base, ref.Root.Path, r.Store.Path); ok {
				line = kit.SetField(line, strconv.AppendInt(nil, offset, 10), "payload", "history_base", "end_byte_offset")
			}
			return kit.MoveField(r, kit.SetField(line, jsonv.Quote(provider), "payload", "model_provider"), "payload")
		case kind == "turn_context":
			return kit.MoveField(r, line, "payload")
		case row.Has("payload", "thread_settings"):
			return kit.MoveField(r, kit.SetField(line, jsonv.Quote(provider), "payload", "thread_settings", "model_provider_id"), "payload")
		}
		return line
	}
	return plan, err
}

// relocateRows moves the thread, which has its given name, and leaves out the projection of the
// rollout: that points to bytes which the edit shifts, and the agent makes it again.
func relocateRows(r agent.RelocateRequest) agent.Relocation {
	plan := agent.Relocation{Moves: map[string]string{}}
	for _, e := range new(kit.Scan).Dir(r.Target.Ref.Root.Path) {
		switch {
		case !strings.HasSuffix(e.Name, ".sqlite"):
		case strings.HasPrefix(e.Name, "thread_history_"):
			plan.Moves[e.Path] = ""
		case strings.HasPrefix(e.Name, "state_"):
			thread := agent.Rows{Database: e.Path, Table: "threads", Where: "id = ?", Args: []any{r.Target.ID}}
			plan.Updates = append(plan.Updates, agent.Update{Rows: thread, Set: map[string]any{"cwd": kit.Moved(r, r.Target.Header.Cwd)}})
		}
	}
	return plan
}

// offsetOf returns where the history that base refers to ends, in the first of the roots that has its file.
func offsetOf(base jsonv.Value, roots ...string) (offset int64, found bool) {
	if !base.Has() {
		return 0, false
	}
	var all []rollout
	for _, root := range roots {
		all = append(all, rollouts(new(kit.Scan), root)...)
	}
	i := slices.IndexFunc(all, func(file rollout) bool { return file.id == base.Str("thread_id") })
	if i < 0 || !strings.HasSuffix(all[i].Name, ".jsonl") {
		return 0, false
	}
	file, err := disk.Open(all[i].Path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	for lines, count := bufio.NewReader(file), int64(0); ; count++ {
		line, err := lines.ReadBytes('\n')
		if err != nil || cmp.Or(jsonv.Of(line).Int("ordinal"), count) >= base.Int("end_ordinal_exclusive") {
			return offset, true
		}
		offset += int64(len(line))
	}
}

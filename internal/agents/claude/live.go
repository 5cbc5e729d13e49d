package claude

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/process"
	"github.com/skein-cli/skein/session"
)

func (adapter) Live(_ context.Context, root agent.Root) ([]agent.Live, error) {
	var scan kit.Scan
	var live []agent.Live
	for _, e := range scan.Dir(filepath.Join(root.Path, "sessions")) {
		if !strings.HasSuffix(e.Name, ".json") {
			continue
		}
		marker := kit.Sidecar(e.Path)
		pid := int(marker.Int("pid"))
		recorded := marker.Int("procStart")
		actual := process.StartTicks(pid)
		reused := recorded != 0 && actual != 0 && recorded != actual
		if marker.Str("sessionId") != "" && !reused && kit.WroteMarker(pid, e.Path) {
			live = append(live, liveOf(marker))
		}
	}
	_, err := scan.Result()
	return live, err
}

func liveOf(marker jsonv.Value) agent.Live {
	live := agent.Live{
		ID: marker.Str("sessionId"), PID: int(marker.Int("pid")), Since: kit.Time(marker.Get("statusUpdatedAt")), Pane: marker.Str("tmux"),
	}
	switch marker.Str("status") {
	case "busy":
		live.Phase = agent.PhaseWorking
	case "idle", "shell":
		live.Phase = agent.PhaseDone
	case "waiting":
		live.Phase = agent.PhaseDone
		live.Dialog = cmp.Or(marker.Str("waitingFor"), "a dialog")
		live.WaitingFor = dialogs[live.Dialog]
	}
	return live
}

var dialogs = map[string]session.Wait{"permission prompt": session.WaitApproval, "input needed": session.WaitQuestion}

// endTurn leaves a usage limit or an error standing, since rows that say nothing new follow it.
func (r *reader) endTurn() {
	if r.head.Phase != agent.PhaseLimited && r.head.Phase != agent.PhaseFailed {
		r.head.Phase = agent.PhaseDone
	}
}

// stopped notes how a turn ended that the model did not end itself.
func (r *reader) stopped(row jsonv.Value) {
	r.head.Phase = agent.PhaseDone
	if row.Bool("isApiErrorMessage") {
		r.head.Phase = agent.PhaseFailed
	}
	// Without a subscription, a refusal says only that requests came too fast.
	isLimit := row.Str("apiError") == "usage_limit_reached" || row.Has("quotaLimits") ||
		row.Str("error") == "rate_limit" && !kit.HasPrefix(opening(row), "API Error")
	if isLimit {
		r.head.Phase = agent.PhaseLimited
		r.head.ResetsAt = kit.Time(row.Get("quotaLimits", "resetsAt"))
	}
}

var limitWindows = []struct {
	name   string
	length time.Duration
}{{"five_hour", 5 * time.Hour}, {"seven_day", 7 * 24 * time.Hour}}

// figure refuses a number that is no amount, or that would overflow when it is multiplied by another.
func figure(v jsonv.Value) (float64, bool) {
	const most = 1e9
	if number := v.Float(); v.IsNumber() && number >= 0 && number <= most {
		return number, true
	}
	return 0, false
}

func (adapter) ReadStatusLine(input []byte) (s session.Session, limits []session.Limit) {
	status := jsonv.Of(input)
	s.NativeID = status.Str("session_id")
	s.Model = status.Get("model").Any("display_name", "id").Str()
	if cost, ok := figure(status.Get("cost", "total_cost_usd")); ok {
		s.CostUSD = &cost
	}
	if used, ok := figure(status.Get("context_window", "used_percentage")); ok {
		told, _ := figure(status.Get("context_window", "context_window_size"))
		size := cmp.Or(int64(told), 100)
		s.ContextWindow = &size
		s.ContextTokens = new(int64(math.Round(used * float64(size) / 100)))
	}
	for _, window := range limitWindows {
		limit := status.Get("rate_limits", window.name)
		if used, ok := figure(limit.Get("used_percentage")); ok && limit.Has("resets_at") {
			limits = append(limits, session.Limit{
				WindowMinutes: int(window.length.Minutes()), UsedPercent: used, ResetsAt: kit.Time(limit.Get("resets_at")),
			})
		}
	}
	return s, limits
}

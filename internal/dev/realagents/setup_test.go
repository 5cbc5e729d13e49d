//go:build unix

package realagents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/dev/mockmodel"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

func TestSetupAndItsUndo(t *testing.T) {
	eachAgent(t, func(t *testing.T, a realAgent) {
		m := newMachine(t, a)
		wanted := m.send(a, "", "Why is the quokka checkout slow?", "The cart is loaded twice.")
		for _, change := range m.skein("setup", "--agent", a.name, "--yes").Changes {
			testhome.Equal(t, change.Part, change.Action, "add")
		}
		knows := func() (told string) {
			before := len(m.model.Requests())
			m.skein(sendArgs(a, "", "What did we learn about the slow cart?", "--yolo")...)
			for _, r := range m.model.Requests()[before:] {
				told += r.Body
			}
			return told
		}
		skill := regexp.MustCompile(`Search and read the past sessions of every AI coding agent|skein/SKILL.md`)

		m.calls(cmp.Or(mcpSetUps[a.name].tool, mcpSetUps["opencode"].tool), map[string]any{"query": "quokka slow cart"}, "Found it.")
		if a.id() == "opencode2" {
			m.model.Script(searchesByScript)
		}
		told := knows()
		testhome.Equal(t, "has the skill, and the server's answer", []bool{skill.MatchString(told), strings.Contains(told, wanted.ID)},
			"[true true]")

		for _, change := range m.skein("setup", "--undo", "--yes").Changes {
			testhome.Equal(t, change.Part, change.Action, "remove")
		}
		m.says("Nothing.")
		told = knows()
		testhome.Equal(t, "has either after the undo", skill.MatchString(told) || strings.Contains(told, "search_sessions"), false)
	}, "claude", "codex", "gemini", "copilot", "opencode", "kilo", "qwen")
}

func TestTheStatusLineTellsTheLimits(t *testing.T) {
	a := needs(t, "claude")
	t.Parallel()
	m := newMachine(t, a)
	resets, _ := m.acting()
	m.startTmux()
	m.skein("setup", "--only", "statusline", "--yes")
	p := m.window("claude")
	p.submit("Speed up the checkout.")
	p.await("5h 42%")
	limit := m.skein("status").Limits[0]
	testhome.Equal(t, "limit", []any{limit.Agent, limit.UsedPercent, limit.ResetsAt.Unix()}, []any{a.name, 42, resets.Unix()})
}

func TestTheHookTellsOfAnApprovalOutsideTmux(t *testing.T) {
	a := needs(t, "codex")
	t.Parallel()
	m := newMachine(t, a)
	m.acting()
	m.startTmux()
	m.skein("setup", "--only", "hook", "--yes")
	p := m.window("codex")
	p.await("Trust all and continue")
	p.press("2", "Enter")
	p.until("the dialog to close", func() bool { return !strings.Contains(p.screen(), "Trust all") })
	// From here on, skein finds no tmux.
	outside := &machine{T: t, project: m.project, env: append(slices.Clone(m.env), "TMUX_TMPDIR=/nowhere")}
	reaches := func(wait session.Wait) {
		p.until(string(wait), func() bool {
			open := outside.skein("status").Sessions
			return len(open) == 1 && open[0].WaitingFor == wait && open[0].Pane == ""
		})
	}
	p.submit("Do something " + mockmodel.CueApproval + " now.")
	reaches(session.WaitApproval)
	p.await("Yes, proceed")
	p.press("Enter")
	reaches(session.WaitPrompt)
	_, err := outside.try("attach", outside.skein("status").Sessions[0].ID)
	if err == nil || !strings.Contains(err.Message, "runs outside tmux, as process") || !strings.Contains(err.Message, "/dev/pts/") {
		t.Errorf("attach: %v", err)
	}
}

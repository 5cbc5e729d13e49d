package openclaw

import (
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/kit"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

const database = ".openclaw/agents/main/agent/openclaw-agent.sqlite"

func TestOnlyTheLiveBranchShowsAndOnlyItsSessionChanges(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/database")
	changed := s.Changed(t, func() {
		s.SQL(t, database, `DELETE FROM session_transcript_active_events WHERE session_id LIKE '90f9%' AND event_seq IN
			(SELECT seq FROM transcript_events WHERE session_id LIKE '90f9%' AND event_json LIKE '%vermilion%')`)
	})
	agenttest.Equal(t, changed, []string{"agent:main:main"})
	agenttest.Equal(t, s.Session(t, changed[0]).Outline(), []string{"user/text: Explain the axolotl cache in one line"})
}

func TestMigratedLogIsListedOnceAndDeletedToo(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/database")
	log := s.Write(t, ".openclaw/agents/main/sessions/90f9d42a-508b-431b-a8bb-5fdf816ab474.jsonl", "{}")
	agenttest.Equal(t, len(s.Sessions(t)), 3)
	held, err := adapter{s.Env}.Holdings(t.Context(), s.Session(t, "agent:main:main").Target())
	agenttest.Equal(t, err, nil)
	agenttest.Equal(t, held.Paths, []string{log})
	agenttest.Equal(t, held.Command.Args, []string{"sessions", "delete", "agent:main:main", "--yes"})
}

func TestChannelTextIsNotThePersons(t *testing.T) {
	for text, want := range map[string]string{
		"[Telegram Ann id:7 2026-01-02] hi\n[message_id: 4]": "user/text: hi",
		"[Slack export] is broken":                           "user/text: [Slack export] is broken",
		"Read HEARTBEAT.md now":                              "system/text: Read HEARTBEAT.md now",
	} {
		var got agenttest.Session
		prompt(kit.Emitter{Sink: &got}, text)
		agenttest.Equal(t, got.Outline(), []string{want})
	}
}

func TestNewSessionGetsAnUnusedKey(t *testing.T) {
	plan, _ := adapter{}.Send(agent.SendRequest{Root: agent.Root{Path: "/w", Profile: "w"}, NewID: "u", PromptFile: "/f"})
	agenttest.Equal(t, plan.Command.Args, []string{"agent", "--session-key", plan.ID, "--message-file", "/f"})
	agenttest.Equal(t, []string{plan.ID, plan.Command.Env[stateVariable]}, []string{"agent:main:u", "/w"})
}

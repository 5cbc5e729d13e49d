package opencode_test

import (
	"fmt"
	"testing"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/opencode"
)

// BenchmarkOneNewMessage refreshes a database of 2,000 sessions of which one has grown.
func BenchmarkOneNewMessage(b *testing.B) {
	const database = ".local/share/opencode/opencode.db"
	s := agenttest.Load(b, opencode.New, "testdata/database")
	s.SQL(b, database, `CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c WHERE i < 400) SELECT i FROM c;
		INSERT INTO part SELECT id||i, message_id||i, session_id||i, time_created, time_updated, data FROM part, n;
		INSERT INTO message SELECT id||i, session_id||i, time_created, time_updated, data FROM message, n;
		INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
			SELECT id||i, project_id, slug, directory, title, version, time_created, time_updated FROM session, n`)
	c, err := skein.Open(skein.Options{Environ: []string{"HOME=" + s.Env.Home, "USERPROFILE=" + s.Env.Home}})
	agenttest.Equal(b, err, nil)
	defer c.Close()
	refresh := func() *skein.RefreshResult {
		result, err := c.Refresh(b.Context(), skein.RefreshOptions{})
		agenttest.Equal(b, err, nil)
		return result
	}
	sessions := refresh().Sessions
	for n := 0; b.Loop(); n++ {
		b.StopTimer()
		s.SQL(b, database, fmt.Sprintf(`INSERT INTO message SELECT 'msg_z%d', min(id), 2e12, 2e12, '{"role":"user"}' FROM session;
			INSERT INTO part SELECT 'prt_z%[1]d', 'msg_z%[1]d', min(id), 2e12, 2e12, '{"type":"text","text":"more"}' FROM session`, n))
		b.StartTimer()
		agenttest.Equal(b, refresh().Read, 1)
	}
	b.ReportMetric(float64(sessions), "sessions")
}

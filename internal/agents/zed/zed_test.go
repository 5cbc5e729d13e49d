package zed

import (
	"fmt"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
)

func TestConformance(t *testing.T) { agenttest.Run(t, New) }

func FuzzRead(f *testing.F) { agenttest.Fuzz(f, New) }

const database = ".local/share/zed/threads/threads.db"

func TestMentionsAndRequestTotals(t *testing.T) {
	s := agenttest.Empty(t, New)
	s.SQL(t, database, `CREATE TABLE threads(id, data_type, data, folder_paths, folder_paths_order);
		INSERT INTO threads VALUES ('t', 'json', ?, '/a' || char(10) || '/b', '1,0')`,
		`{"cumulative_token_usage":{},"request_token_usage":{"u":{"input_tokens":7}},"messages":["Resume",{"Later":{}},
		{"User":{"id":"u","content":[{"Text":"fix "},{"Mention":{"uri":{"File":{"abs_path":"/b/x"}},"content":"code"}},{"Text":" now"}]}}]}`)
	got := s.Session(t, "t")
	agenttest.Equal(t, got.Outline(), []string{"user/text: fix @/b/x now", "system/text: code"})
	agenttest.Equal(t, got.Unknowns, map[string]int{"Later": 1})
	agenttest.Equal(t, []any{got.Head.Cwd, got.Usage().Input}, []any{"/b", int64(7)})

	changed := s.Changed(t, func() { s.SQL(t, database, "INSERT INTO threads (id, data_type, data) VALUES ('bad', 'lz4', 'x')") })
	agenttest.Equal(t, changed, []string{"bad"})
	_, err := s.Adapter.Read(t.Context(), agent.Ref{ID: "bad", Path: got.Ref.Path}, nil, new(agent.Transcript))
	agenttest.Equal(t, fmt.Sprint(err), `thread bad: unknown data type "lz4"`)
}

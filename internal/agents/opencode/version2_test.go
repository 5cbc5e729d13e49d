package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/agents/kit/plantest"
	"github.com/skein-cli/skein/internal/base/livedb"
)

const (
	continued = "ses_d51c35454ffeoyeBLQC0xHxiBO" // after the upgrade
	deleted   = "ses_d51c32adcffeMS2IyfodcAfxlo" // by OpenCode 2
)

func TestWhichOldSessionsOutliveTheUpgrade(t *testing.T) {
	for change, want := range map[string]bool{
		"SELECT 1": false,
		"UPDATE session SET time_updated = 2e12 WHERE id = '" + deleted + "'": true,
		"INSERT INTO event_sequence VALUES ('" + deleted + "', 1, NULL)":      true,
		`UPDATE kv SET value = '{"phase":"sessions"}'`:                        true,
	} {
		s := agenttest.Load(t, New, "testdata/upgraded")
		s.SQL(t, database, change)
		refs, err := s.List(t)
		agenttest.Equal(t, err, nil)
		if listed := slices.ContainsFunc(refs, func(r agent.Ref) bool { return r.ID == deleted }); listed != want {
			t.Errorf("%s: listed is %v", change, listed)
		}
		if want {
			_, err := Fork(s.Env, "opencode").Resume(s.Session(t, deleted).Target(), agent.ResumeOptions{})
			agenttest.Equal(t, errors.As(err, new(*agent.Unsupported)), true)
		}
	}
}

func TestTurnsInTheOldTablesAreAWarning(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/upgraded")
	s.SQL(t, database, "INSERT INTO message VALUES ('msg_late', ?, 2e12, 2e12, '{}')", continued)
	agenttest.Equal(t, len(s.Session(t, continued).Warnings), 1)
}

func TestEveryKindOfRowIsRead(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/upgraded")
	before := len(s.Session(t, continued).Outline())
	for i, row := range [][2]string{
		{"shell", `{"command":"make","output":{"output":"ok\n"}}`},
		{"assistant", `{"content":[{"type":"text","text":"stale"}],"error":{"message":"over quota"}}`},
		{"idle", `{"outcome":"failed","error":{"message":"over quota"}}`},
		{"hologram", `{}`},
	} {
		s.SQL(t, database, "INSERT INTO session_message VALUES (?, ?, ?, ?, 2e12, 2e12, ?)", "msg_"+row[0], continued, row[0], 1000+i, row[1])
	}
	s.SQL(t, database,
		`INSERT INTO session_part VALUES ('msg_assistant', ?, 0, 'text', NULL, 1, 1, '{"type":"text","text":"half"}')`, continued)
	got := s.Session(t, continued)
	agenttest.Equal(t, got.Outline()[before:], []string{"system/text: ! make\nok", "assistant/text: half", "system/text: over quota"})
	agenttest.Equal(t, got.Unknowns, map[string]int{"message hologram": 1})
}

func TestHoldingsCoverEveryRowOfASession(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/upgraded")
	s.SQL(t, database, strings.ReplaceAll(`CREATE TABLE added_later (session_id); INSERT INTO added_later VALUES ('ID');
		INSERT INTO blob (hash, mime, bytes, data, time_created) VALUES ('own', '', 1, x'00', 1), ('both', '', 1, x'00', 1);
		INSERT INTO blob_ref VALUES ('ID', 'm', 'own', 1), ('ID', 'm', 'both', 1), ('ses_other', 'm', 'both', 1)`, "ID", continued))
	held := plantest.Holdings(t, s, continued)
	agenttest.Equal(t, []any{held.Rows[0].Table, held.Command == nil, len(held.Remains)}, []any{"session_v2", true, 1})
	for _, rows := range slices.Backward(held.Rows) {
		s.SQL(t, database, "DELETE FROM "+rows.Table+" WHERE "+rows.Where, rows.Args...)
	}
	err := livedb.Read(t.Context(), filepath.Join(s.Env.Home, database), func(db *livedb.DB) error {
		blobs, err := db.One("SELECT group_concat(hash) AS hashes FROM blob")
		agenttest.Equal(t, []any{blobs.Str("hashes"), err}, []any{"both", nil})
		return db.Each("SELECT name FROM sqlite_master WHERE type = 'table'", nil, func(table livedb.Row) error {
			return db.Each("SELECT * FROM "+table.Str("name"), nil, func(row livedb.Row) error {
				for column := range row {
					if row.Str(column) == continued {
						t.Errorf("a row is left in %s", table.Str("name"))
					}
				}
				return nil
			})
		})
	})
	agenttest.Equal(t, err, nil)
}

func TestTheServiceIsNeverStarted(t *testing.T) {
	s := agenttest.Load(t, New, "testdata/upgraded")
	target := s.Session(t, continued).Target()
	agenttest.Equal(t, plantest.Resume(s, target, agent.ResumeOptions{}), "--standalone --session "+continued)
	agenttest.Equal(t, plantest.Send(t, s, agent.SendRequest{Target: &target, Fork: true}, `{"sessionID":"ses_n"}`),
		"run --format json --standalone --session "+continued+" --fork -> ses_n")
	agenttest.Equal(t, plantest.Send(t, s, agent.SendRequest{Root: s.Adapter.Roots()[0]}, `{"sessionID":"ses_n"}`),
		"run --format json --standalone -> ses_n")
}

func TestTheInstalledProgramOutranksTheDatabase(t *testing.T) {
	for store, installed := range map[string]string{"testdata/database": "@opencode/cli", "testdata/upgraded": "opencode-ai"} {
		s := agenttest.Load(t, New, store)
		program := s.Write(t, "node_modules/"+installed+"/bin/opencode.exe", "")
		if err := errors.Join(os.Chmod(program, 0o700), os.Symlink(program, filepath.Join(s.Env.Home, "opencode"))); err != nil {
			t.Skip(err)
		}
		s.Env.Vars["PATH"] = s.Env.Home
		agenttest.Equal(t, Fork(s.Env, "opencode").isV2(filepath.Join(s.Env.Home, database)), installed == "@opencode/cli")
	}
}

func TestASubagentsReportHasNoTags(t *testing.T) {
	var results []string
	for _, s := range agenttest.Load(t, New, "testdata/upgraded").Sessions(t) {
		for _, m := range s.Messages {
			if strings.Contains(m.Text, "zircon") && m.Tool != nil {
				results = append(results, m.Text)
			}
		}
	}
	agenttest.Equal(t, results, []string{
		`[task id="ses_d51c33435ffeL76nrME3ywshY0" state="completed"]` + "\n[task result]\nAuditor reports nothing, zircon.",
	})
	agenttest.Equal(t, outputOf("shell", "<task>\nx\n</task>"), "<task>\nx\n</task>")
}

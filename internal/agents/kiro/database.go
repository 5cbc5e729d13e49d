package kiro

import (
	"cmp"
	"fmt"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/wire"
	"github.com/skein-cli/skein/session"
)

// The database also holds credentials and shell history. Only these two tables are ever read.
const (
	tableCurrent = "conversations_v2"
	tableOlder   = "conversations"
	// olderID is the id of a row in the older table, whose key is a directory.
	olderID = "CASE WHEN json_valid(value) THEN json_extract(value, '$.conversation_id') END"
)

func listDatabase(scan *kit.Scan, db *livedb.DB, path string) error {
	current := len(db.Columns(tableCurrent)) > 0
	older := len(db.Columns(tableOlder)) > 0
	if !current && !older && !db.Blank() {
		return db.Require(tableCurrent, "")
	}
	keys := map[string]bool{}
	list := func(table, query string) error {
		return db.Each(query, nil, func(r livedb.Row) error {
			id := r.Str("id")
			key := r.Str("key")
			if id == "" && keys[key] {
				return nil // a leftover of a conversation in the current table
			}
			keys[key] = true
			scan.Refs = append(scan.Refs, agent.Ref{
				ID: cmp.Or(id, fmt.Sprintf("%016x", wire.Hash(key))), Path: path, Stamp: r.Stamp(), Modified: r.Time("updated_at"), Size: r.Int("size"),
				Data: map[string]string{"layout": layoutDatabase, "table": table, "key": key},
			})
			return nil
		})
	}
	if current {
		// One id can lie under two directories; the newest is listed first, and wins.
		const query = "SELECT key, conversation_id AS id, updated_at, octet_length(value) AS size FROM conversations_v2 ORDER BY updated_at DESC"
		if err := list(tableCurrent, query); err != nil {
			return err
		}
	}
	if older {
		return list(tableOlder, "SELECT key, "+olderID+" AS id, octet_length(value) AS size FROM conversations")
	}
	return nil
}

func readDatabase(db *livedb.DB, ref agent.Ref, sink agent.Sink) error {
	// The key is a path, which a copy from another machine has lost. Its database has only the one session.
	query := "SELECT key, value FROM conversations WHERE ?2 IN (key, '') AND coalesce(" + olderID + ", ?1) = ?1"
	args := []any{ref.ID, ref.Data["key"]}
	if ref.Data["table"] == tableCurrent {
		query = "SELECT key, value, created_at FROM conversations_v2 WHERE ?2 IN (key, '') AND conversation_id = ?1 ORDER BY updated_at DESC"
	}
	row, err := db.Session(query, args...)
	if err != nil {
		return err
	}
	conversation, err := jsonv.Parse(row.Bytes("value"))
	if err != nil {
		return fmt.Errorf("conversation %s: %w", ref.ID, err)
	}
	h := sink.Header()
	h.Cwd = row.Str("key")
	h.Created = row.Time("created_at")
	h.Model = cmp.Or(conversation.Str("model_info", "model_id"), conversation.Str("model"))
	h.ContextWindow = conversation.Int("model_info", "context_window_tokens")
	// The summary stands for turns that compaction removed from the start.
	if summary := conversation.Get("latest_summary"); summary.Has() {
		kit.Emitter{Sink: sink}.Compaction(cmp.Or(summary.At(0).Str(), summary.Str()))
	}
	for turn := range conversation.Items("history") {
		exchange(sink, cmp.Or(turn.Get("user"), turn.At(0)), cmp.Or(turn.Get("assistant"), turn.At(1)), turn.Get("request_metadata"))
	}
	return nil
}

func exchange(sink agent.Sink, user, assistant, meta jsonv.Value) {
	h := sink.Header()
	e := kit.Emitter{Sink: sink, Time: cmp.Or(kit.Time(user.Get("timestamp")), kit.Time(meta.Get("request_start_timestamp_ms")))}
	h.Cwd = cmp.Or(h.Cwd, user.Str("env_context", "env_state", "current_working_directory"))
	e.Prompt(user.Str("content"))
	for kind, content := range user.Fields("content") {
		if kind != "Prompt" && kind != "ToolUseResults" && kind != "CancelledToolUses" {
			e.Unknown(kind)
		}
		for result := range content.Items("tool_use_results") {
			toolResult(e, result)
		}
		e.Prompt(cmp.Or(content.Str("prompt"), content.Str()))
	}
	e.Time = cmp.Or(kit.Time(meta.Get("stream_end_timestamp_ms")), e.Time)
	h.Phase = agent.PhaseDone
	for kind, content := range assistant.Fields() {
		if kind != "Response" && kind != "ToolUse" {
			e.Unknown(kind)
		}
		e.Reply(content.Str("content"))
		for use := range content.Items("tool_uses") {
			e.Call(use.Str("id"), use.Str("name"), use.Get("args"))
			h.Phase = agent.PhaseWorking
		}
	}
	h.Model = cmp.Or(meta.Str("model_id"), h.Model)
	usage := session.Usage{
		Input: meta.Int("uncached_input_tokens"), Output: meta.Int("output_tokens"),
		CacheRead: meta.Int("cache_read_input_tokens"), CacheWrite: meta.Int("cache_write_input_tokens"),
	}
	if usage.Total() > 0 {
		h.ContextTokens = usage.Prompt()
		sink.Bill(agent.Call{ID: meta.Str("request_id"), Time: e.Time, Model: h.Model, Usage: usage})
	}
}

// ownedRows selects a conversation in both tables. The older one's key is shared by every
// conversation of a directory, so its row goes only if it has this id, or none.
func ownedRows(db *livedb.DB, path string, t agent.Target) []agent.Rows {
	rows := db.Owned(t.ID, tableCurrent+".conversation_id")
	if db.Columns(tableOlder)["value"] {
		where := "json_valid(value) AND coalesce(" + olderID + " = ?, key = ?)"
		rows = append(rows, agent.Rows{Database: path, Table: tableOlder, Where: where, Args: []any{t.ID, t.Ref.Data["key"]}})
	}
	return rows
}

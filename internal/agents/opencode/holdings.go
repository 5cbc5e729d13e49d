package opencode

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/livedb"
)

// Holdings covers every database and tree of the root: migration leaves copies behind.
func (a Adapter) Holdings(ctx context.Context, t agent.Target) (agent.Holdings, error) {
	held := agent.Holdings{Base: filepath.Dir(a.databaseIn(t.Ref.Root))}
	var scan kit.Scan
	databases, trees := a.stores(&scan, t.Ref.Root)
	if held.Base == a.dataDir() && isDatabase(t.Ref.Root) {
		others, leftovers := a.stores(&scan, agent.Root{Path: held.Base})
		databases = append(databases, slices.DeleteFunc(others, func(path string) bool { return path == t.Ref.Path })...)
		trees = leftovers
	}
	for _, path := range databases {
		scan.Fail(livedb.Read(ctx, path, func(db *livedb.DB) error { return holdRows(&held, db, path, t.ID) }))
	}
	// The agent's own delete reaches one database only, and that of OpenCode 2 leaves the old tables alone.
	elsewhere := slices.ContainsFunc(held.Rows, func(rows agent.Rows) bool { return rows.Database != t.Ref.Path })
	if len(held.Rows) > 0 && !elsewhere && t.Ref.Data[keyVersion] == "" && !a.isV2(t.Ref.Path) {
		held.Command = new(a.command(t.Ref.Path, "session", "delete", t.ID))
	}
	for _, tr := range trees {
		for _, path := range tr.find(&scan, t.ID) {
			held.Paths = append(held.Paths, tr.paths(&scan, t.ID, path)...)
		}
	}
	if diff := filepath.Join(held.Base, "storage", "session_diff", filepath.Base(t.ID)+".json"); disk.Exists(diff) {
		held.Paths = append(held.Paths, diff)
	}
	_, err := scan.Result()
	return held, err
}

// holdRows adds a session's rows in one database. Releases keep adding tables, so every one that names a session counts.
func holdRows(held *agent.Holdings, db *livedb.DB, path, id string) error {
	var own []agent.Rows
	for _, rows := range db.Owned(id, tableV2+".id", tableV1+".id") {
		row, err := db.One("SELECT 1 FROM "+rows.Table+" WHERE id = ?", id)
		if err != nil {
			return err
		}
		if row != nil {
			// The service would take a restored session that has this time for one to resume.
			rows.Omit = kit.AppendIf(nil, rows.Table == tableV2, "time_suspended")
			own = append(own, rows)
		}
	}
	if len(own) == 0 {
		return nil
	}
	held.Rows = append(held.Rows, own...)
	if err := holdBlobs(held, db, path, id); err != nil {
		return err
	}
	// session_share is left out: it holds the link's secret.
	const query = `SELECT t.name AS owned, c.name AS owner FROM sqlite_master AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name != 'session_share' AND c.name IN ('session_id', 'aggregate_id')
		ORDER BY t.name NOT IN ('message', 'session_message', 'event_sequence'), t.name`
	return db.Each(query, nil, func(r livedb.Row) error {
		rows := agent.Rows{Database: path, Table: r.Str("owned"), Where: r.Str("owner") + " = ?", Args: []any{id}}
		// It points to this machine's instructions, which sessions share. Without it, the agent takes them afresh.
		rows.Private = rows.Table == "instruction_state"
		held.Rows = append(held.Rows, rows)
		return nil
	})
}

// holdBlobs adds the attachments that no other session has. They are named one by one, since a delete takes the references first.
func holdBlobs(held *agent.Holdings, db *livedb.DB, path, id string) error {
	if !hasTable(db, "blob_ref") {
		return nil
	}
	const query = `SELECT DISTINCT hash, EXISTS (SELECT 1 FROM blob_ref WHERE hash = own.hash AND session_id != ?1) AS shared
		FROM blob_ref AS own WHERE session_id = ?1 ORDER BY hash`
	const note = "Attachments that another session also has stay in the database, and are not part of this session's copy."
	var hashes []string
	err := db.Each(query, []any{id}, func(r livedb.Row) error {
		if r.Int("shared") == 0 {
			hashes = append(hashes, r.Str("hash"))
		} else if !slices.Contains(held.Remains, note) {
			held.Remains = append(held.Remains, note)
		}
		return nil
	})
	if err != nil || len(hashes) == 0 {
		return err
	}
	list, err := json.Marshal(hashes)
	held.Rows = append(held.Rows, agent.Rows{
		Database: path, Table: "blob", Where: "hash IN (SELECT value FROM json_each(?))", Args: []any{string(list)},
	})
	return err
}

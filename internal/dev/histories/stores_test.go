//go:build linux

package histories

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/sqlite"
)

type storeKind string

const (
	logs       storeKind = "logs (Claude Code)"
	sharedFile storeKind = "a shared file (Jules)"
	database   storeKind = "a database (goose)"
)

// transcript is the messages of a session or of one of its subagents, in one of the store's two places.
type transcript struct {
	session  session
	place    int
	subagent int
	words    []word
}

func (t transcript) String() string {
	name := t.session.String() + strings.Repeat("'", t.place)
	if t.subagent != 0 {
		name += fmt.Sprint("/subagent", t.subagent)
	}
	return name
}

// store is an agent's way to read and write its sessions. It shares no code with skein's adapters.
type store interface {
	// folder is the one that a person might move to another disk and link to.
	folder() string
	id(session) string
	read() ([]transcript, error)
	write(transcript) error
	remove(...transcript) error
}

func newStore(kind storeKind, home string, w *world) store {
	switch kind {
	case logs:
		return logStore{filepath.Join(home, ".claude", "projects"), w}
	case sharedFile:
		return listStore{filepath.Join(home, ".jules"), w}
	}
	return rowStore{filepath.Join(home, ".local", "share", "goose", "sessions"), w}
}

func nativeID(s store, name session) string {
	_, id, _ := strings.Cut(s.id(name), ":")
	return id
}

func roleAt(i int) string { return [...]string{"user", "assistant"}[i%2] }

// updated returns the time of a transcript's latest message.
func (w *world) updated(t transcript) time.Time {
	latest := longAgo
	for _, word := range t.words {
		if at := w.messages[word].time; at.After(latest) {
			latest = at
		}
	}
	return latest
}

// logStore has a log for each transcript. Its places are the folders of the project before and after a move.
type logStore struct {
	dir string
	*world
}

func (s logStore) folder() string { return s.dir }

func (logStore) id(name session) string {
	return fmt.Sprintf("claude:%s-0000-4000-8000-000000000000", strings.Repeat(strings.ToLower(name.String()), 8))
}

func (s logStore) path(t transcript) string {
	project := strings.Map(func(r rune) rune {
		if strings.ContainsRune("/_.", r) {
			return '-'
		}
		return r
	}, s.project) + strings.Repeat(renamed, t.place)
	path := filepath.Join(s.dir, project, nativeID(s, t.session))
	if t.subagent != 0 {
		path = filepath.Join(path, "subagents", fmt.Sprintf("agent-%s%d", t.session, t.subagent))
	}
	return path + ".jsonl"
}

func (s logStore) read() (all []transcript, _ error) {
	for _, name := range []session(sessionNames) {
		for place := range 2 {
			main := transcript{session: name, place: place}
			candidates := []transcript{main}
			entries, _ := os.ReadDir(filepath.Join(strings.TrimSuffix(s.path(main), ".jsonl"), "subagents")) // most have none
			for _, e := range entries {
				sub := main
				if _, err := fmt.Sscanf(e.Name(), "agent-"+name.String()+"%d.jsonl", &sub.subagent); err == nil {
					candidates = append(candidates, sub)
				}
			}
			for _, t := range candidates {
				data, err := os.ReadFile(s.path(t))
				if errors.Is(err, fs.ErrNotExist) {
					continue
				}
				if err != nil {
					return nil, err
				}
				t.words = wordsIn(string(data))
				all = append(all, t)
			}
		}
	}
	return all, nil
}

func (s logStore) write(t transcript) error {
	var data []byte
	var parent any
	for i, word := range t.words {
		id := "00000000-0000-4000-8000-000000000" + strings.TrimPrefix(string(word), "note")
		record := map[string]any{
			"type": roleAt(i), "uuid": id, "parentUuid": parent, "sessionId": nativeID(s, t.session), "cwd": s.project,
			"timestamp": s.messages[word].time, "isSidechain": t.subagent != 0,
			"message": map[string]any{"role": roleAt(i), "id": id, "content": []any{map[string]any{"type": "text", "text": word}}},
		}
		if t.subagent != 0 {
			record["agentId"] = fmt.Sprint(t.session, t.subagent)
		}
		line, err := json.Marshal(record)
		if err != nil {
			return err
		}
		data = append(append(data, line...), '\n')
		parent = id
	}
	path := s.path(t)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	flags := os.O_TRUNC
	if old, err := os.ReadFile(path); err == nil && bytes.HasPrefix(data, old) {
		flags = os.O_APPEND
		data = data[len(old):]
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, s.updated(t)))
}

func (s logStore) remove(transcripts ...transcript) (err error) {
	for _, t := range transcripts {
		err = errors.Join(err, os.Remove(s.path(t)))
	}
	return err
}

// listStore has all sessions in one JSON list, each with its words as the prompt. Its places are two such files.
type listStore struct {
	dir string
	*world
}

type listRow struct {
	ID      string    `json:"id"`
	Prompt  string    `json:"prompt"`
	Created time.Time `json:"createTime"`
	Updated time.Time `json:"updateTime"`
}

type list struct {
	Sessions []listRow `json:"sessions"`
}

func (s listStore) folder() string       { return s.dir }
func (listStore) id(name session) string { return fmt.Sprintf("jules:4200300400%d", name) }

func (s listStore) path(place int) string {
	return filepath.Join(s.dir, [...]string{"sessions.json", "sessions.txt"}[place])
}

func (s listStore) load(place int) (l list, _ error) {
	data, err := os.ReadFile(s.path(place))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err != nil {
		return l, err
	}
	return l, json.Unmarshal(data, &l)
}

func (s listStore) read() (all []transcript, _ error) {
	for place := range 2 {
		l, err := s.load(place)
		if err != nil {
			return nil, err
		}
		for _, row := range l.Sessions {
			name, err := strconv.Atoi(row.ID[len(row.ID)-2:])
			if err != nil {
				return nil, err
			}
			all = append(all, transcript{session: session(name), place: place, words: wordsIn(row.Prompt)})
		}
	}
	return all, nil
}

// replace puts rows where a transcript's row is, or else at the end.
func (s listStore) replace(t transcript, rows ...listRow) error {
	l, err := s.load(t.place)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(l.Sessions, func(r listRow) bool { return r.ID == nativeID(s, t.session) }); i >= 0 {
		l.Sessions = slices.Replace(l.Sessions, i, i+1, rows...)
	} else {
		l.Sessions = append(l.Sessions, rows...)
	}
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(s.path(t.place), data, 0o600)
}

func (s listStore) write(t transcript) error {
	return s.replace(t, listRow{nativeID(s, t.session), fmt.Sprint(t.words), longAgo, s.updated(t)})
}

func (s listStore) remove(transcripts ...transcript) (err error) {
	for _, t := range transcripts {
		err = errors.Join(err, s.replace(t))
	}
	return err
}

// rowStore has all sessions in one SQLite database, with a row for each message. It has one place.
type rowStore struct {
	dir string
	*world
}

const rowSchema = `
	CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, name TEXT, session_type TEXT, working_dir TEXT,
		created_at TIMESTAMP, updated_at TIMESTAMP, parent_session_id TEXT);
	CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions(id),
		role TEXT, content_json TEXT, created_timestamp INTEGER);`

func (s rowStore) folder() string       { return s.dir }
func (rowStore) id(name session) string { return fmt.Sprintf("goose:20260101_%d00", name) }
func (s rowStore) path() string         { return filepath.Join(s.dir, "sessions.db") }

func (rowStore) rowID(t transcript) string {
	return fmt.Sprintf("20260101_%d%02d", t.session, t.subagent)
}

// inTransaction does not wait for a lock: a skein that holds one has been stopped.
func (s rowStore) inTransaction(work func(*sql.Tx) error) error {
	db, err := sqlite.Open(s.path(), "_pragma=journal_mode(wal)&_pragma=synchronous(0)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(rowSchema); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := work(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (s rowStore) read() (all []transcript, err error) {
	err = s.inTransaction(func(tx *sql.Tx) error {
		rows, err := tx.Query(`SELECT s.id, coalesce(group_concat(content_json ORDER BY m.id), '')
			FROM sessions s LEFT JOIN messages m ON session_id = s.id GROUP BY s.id`)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var t transcript
			var id, text string
			if err := rows.Scan(&id, &text); err != nil {
				return err
			}
			if _, err := fmt.Sscanf(id, "20260101_%2d%2d", &t.session, &t.subagent); err != nil {
				return err
			}
			t.words = wordsIn(text)
			all = append(all, t)
		}
		return rows.Err()
	})
	return all, err
}

func (s rowStore) write(t transcript) error {
	id := s.rowID(t)
	kind, parent := "user", ""
	if t.subagent != 0 {
		kind, parent = "sub_agent", nativeID(s, t.session)
	}
	return s.inTransaction(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO sessions VALUES (?, '', ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET updated_at = excluded.updated_at`,
			id, kind, s.project, longAgo.Format(time.DateTime), s.updated(t).Format(time.DateTime), parent)
		if err != nil {
			return err
		}
		var text string
		err = tx.QueryRow(`SELECT coalesce(group_concat(content_json ORDER BY id), '') FROM messages WHERE session_id = ?`, id).Scan(&text)
		if err != nil {
			return err
		}
		// What is no append is written as goose compacts: all rows go, and come again under new ids.
		old := wordsIn(text)
		if len(old) > len(t.words) || !slices.Equal(old, t.words[:len(old)]) {
			old = nil
			if _, err := tx.Exec(`DELETE FROM messages WHERE session_id = ?`, id); err != nil {
				return err
			}
		}
		for i := len(old); i < len(t.words); i++ {
			content := fmt.Sprintf(`[{"type":"text","text":%q}]`, t.words[i])
			_, err := tx.Exec(`INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)`, id, roleAt(i), content, s.messages[t.words[i]].time.Unix())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s rowStore) remove(transcripts ...transcript) error {
	return s.inTransaction(func(tx *sql.Tx) error {
		for _, t := range transcripts {
			if _, err := tx.Exec(`DELETE FROM messages WHERE session_id = ?1; DELETE FROM sessions WHERE id = ?1`, s.rowID(t)); err != nil {
				return err
			}
		}
		return nil
	})
}

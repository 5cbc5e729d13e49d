// Package ledger records every session's billed calls, without any text, in the
// data folder. Totals then survive an agent's clean-up and a rebuilt index.
package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/wire"
)

// version is the format of usage.db. Its pages are [wire.BillPage] records, and its facts [wire.UsageFacts].
const version = 1

const schema = `
CREATE TABLE IF NOT EXISTS sessions (id INTEGER PRIMARY KEY, agent TEXT, root TEXT, ref TEXT, created INTEGER, native_id TEXT, facts TEXT,
	UNIQUE (agent, root, ref, created));
CREATE TABLE IF NOT EXISTS pages (session INTEGER, page INTEGER, ids BLOB, data BLOB, PRIMARY KEY (session, page));
PRAGMA user_version = 1;`

// Account is the session that some bills belong to.
type Account struct {
	wire.Identity
	// Root and RefID say where its adapter listed it.
	Root, RefID string
	wire.UsageFacts
}

// Ledger is the usage.db in a data folder.
type Ledger struct{ Dir string }

func (l Ledger) path() string { return filepath.Join(l.Dir, "usage.db") }

// Exists reports whether anything was ever recorded.
func (l Ledger) Exists() bool {
	_, err := os.Stat(l.path())
	return err == nil
}

// Book is an open ledger.
type Book struct {
	ctx context.Context
	tx  *sql.Tx
}

// Update runs change in one transaction.
func (l Ledger) Update(ctx context.Context, change func(Book) error) error {
	if err := l.update(ctx, change); err != nil {
		return fmt.Errorf("%s: %w", l.path(), err)
	}
	return nil
}

func (l Ledger) update(ctx context.Context, change func(Book) error) error {
	if !l.Exists() {
		if err := os.MkdirAll(l.Dir, 0o700); err != nil {
			return err
		}
		f, err := os.OpenFile(l.path(), os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		f.Close()
	}
	// A rollback journal leaves no deleted rows behind, and this file is written rarely.
	db, err := sqlite.Open(l.path(), "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=secure_delete(1)&_pragma=synchronous(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit it does nothing
	if err := prepare(ctx, tx); err != nil {
		return err
	}
	if err := change(Book{context.WithoutCancel(ctx), tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// prepare creates the tables of a new file, and refuses one of a newer format.
func prepare(ctx context.Context, tx *sql.Tx) error {
	var found int
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return err
	}
	if found > version {
		return fmt.Errorf("written by a newer skein (format %d); upgrade to use it", found)
	}
	if found != 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, schema)
	return err
}

func (b Book) exec(statement string, args ...any) error {
	_, err := b.tx.ExecContext(b.ctx, statement, args...)
	return err
}

// Record stores a session's changed pages, which run to its last.
func (b Book) Record(a Account, pages []wire.BillPage) error {
	text, err := json.Marshal(a.UsageFacts)
	if err != nil {
		return err
	}
	var id int64
	err = b.tx.QueryRowContext(b.ctx, `INSERT INTO sessions (agent, root, ref, created, native_id, facts) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET native_id = excluded.native_id, facts = excluded.facts RETURNING id`,
		a.Agent, a.Root, a.RefID, a.Created, a.NativeID, string(text)).Scan(&id)
	if err != nil || len(pages) == 0 {
		return err
	}
	if err := b.exec(`DELETE FROM pages WHERE session = ? AND page >= ?`, id, pages[0].Number); err != nil {
		return err
	}
	for _, p := range pages {
		if err := b.exec(`INSERT INTO pages VALUES (?, ?, ?, ?)`, id, p.Number, p.IDs, p.Data); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes every record of a session.
func (b Book) Forget(id wire.Identity) error {
	const where = `sessions WHERE agent = ? AND native_id = ? AND created = ?`
	if err := b.exec(`DELETE FROM pages WHERE session IN (SELECT id FROM `+where+`)`, id.Agent, id.NativeID, id.Created); err != nil {
		return err
	}
	return b.exec(`DELETE FROM `+where, id.Agent, id.NativeID, id.Created)
}

// Missing visits the recorded sessions that have does not know, each first by its record with the latest activity.
// A session has one for every root that it has lain in.
func (b Book) Missing(have func(wire.Identity) bool, visit func(Account, []wire.BillPage) error) error {
	rows, err := b.tx.QueryContext(b.ctx, `SELECT id, agent, root, ref, created, native_id, facts FROM sessions
		ORDER BY facts ->> 'updated' DESC, id DESC`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id int64
		var text []byte
		var a Account
		if err := rows.Scan(&id, &a.Agent, &a.Root, &a.RefID, &a.Created, &a.NativeID, &text); err != nil {
			return err
		}
		if have(a.Identity) {
			continue
		}
		pages, err := b.pages(id)
		if err = errors.Join(err, json.Unmarshal(text, &a.UsageFacts)); err != nil {
			return err
		}
		if err := visit(a, pages); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (b Book) pages(id int64) (pages []wire.BillPage, err error) {
	rows, err := b.tx.QueryContext(b.ctx, `SELECT page, ids, data FROM pages WHERE session = ? ORDER BY page`, id)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var p wire.BillPage
		if err := rows.Scan(&p.Number, &p.IDs, &p.Data); err != nil {
			return nil, err
		}
		pages = append(pages, p)
	}
	return pages, rows.Err()
}

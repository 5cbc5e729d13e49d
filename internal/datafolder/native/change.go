package native

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/wire"
)

// change is one write transaction on an agent's database.
type change struct {
	ctx context.Context
	tx  *sql.Tx
}

// changeDB leaves foreign keys off, so that no cascade removes a row that was not copied.
func changeDB(ctx context.Context, store *store, name string, work func(change) error) error {
	// SQLite opens files by path, so the store can only vouch for that just before.
	if _, err := store.stat(name); err != nil {
		return err
	}
	path := store.path(name)
	db, err := sqlite.Open(path, "mode=rw&_txlock=immediate&_pragma=busy_timeout(3000)&_pragma=foreign_keys(0)&_pragma=secure_delete(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	if err := transact(ctx, db, name, work); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func transact(ctx context.Context, db *sql.DB, name string, work func(change) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit it does nothing
	if err := work(change{ctx, tx}); err != nil {
		return err
	}
	if err := durable.Step("commit " + name); err != nil {
		return err
	}
	return tx.Commit()
}

func (c change) exec(statement string, args ...any) error {
	_, err := c.tx.ExecContext(c.ctx, statement, args...)
	return err
}

func (c change) Each(query string, args []any, visit func(livedb.Row) error) error {
	rows, err := c.tx.QueryContext(c.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	targets := make([]any, len(names))
	for i := range targets {
		targets[i] = new(any)
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row := livedb.Row{}
		for i, name := range names {
			row[name] = *targets[i].(*any)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// checkRows refuses rows that are neither as they were copied nor gone.
func checkRows(db querier, d Database) error {
	for _, t := range d.Tables {
		now, err := stateOf(db, t)
		if err != nil {
			return err
		}
		if now == different {
			return fmt.Errorf("table %s: %w", t.Name, ErrChanged)
		}
	}
	return nil
}

func removeRows(c change, d Database) error {
	if err := checkRows(c, d); err != nil {
		return err
	}
	for _, t := range slices.Backward(d.Tables) {
		args, err := wire.DecodeValues(t.Args)
		if err != nil {
			return err
		}
		if err := c.exec("DELETE FROM "+quote(t.Name)+" WHERE "+t.Where, args...); err != nil {
			return err
		}
	}
	return nil
}

// missing returns the tables to fill. A member of which any rows differ is left alone as a
// whole, or its messages could join a session that has since been given its id.
func (r *restorer) missing(db querier, d Database) (tables []Table, _ error) {
	differing := map[int]bool{}
	for _, t := range d.Tables {
		switch now, err := stateOf(db, t); {
		case err != nil:
			return nil, err
		case now == absent:
			tables = append(tables, t)
		case now == different:
			differing[t.Member] = true
			if r.mainPath(r.Sessions[t.Member]) != d.Path {
				r.skipped = append(r.skipped, d.Path)
			} else if !r.InPlace(r.Sessions[t.Member]) {
				return nil, fmt.Errorf("table %s: %w", t.Name, ErrOccupied)
			}
		}
	}
	return slices.DeleteFunc(tables, func(t Table) bool { return differing[t.Member] }), nil
}

// fill inserts the rows that refer to a session before its own, so that the
// triggers which count them into it find nothing to add to.
func (r *restorer) fill(c change, tables []Table) error {
	for _, t := range slices.Backward(tables) {
		if err := r.insert(c, t); err != nil {
			return fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	return nil
}

// rowsOf yields a table's rows. Each is made as it is asked for, since it takes many times the room of its values.
func (r *restorer) rowsOf(t Table) (iter.Seq[livedb.Row], error) {
	data, err := r.bytes(t.Rows)
	if err != nil {
		return nil, err
	}
	if r.IsForeign() && wire.CountValues(data) > maxConfinedValues {
		return nil, errImpossibleSize
	}
	values, err := wire.DecodeValues(data)
	columns := storedColumns(t)
	return func(yield func(livedb.Row) bool) {
		for chunk := range slices.Chunk(values, max(len(columns), 1)) {
			row := livedb.Row{}
			for i := range min(len(chunk), len(columns)) {
				row[columns[i]] = chunk[i]
			}
			if renewer, ok := r.Renewer.(agent.RowRenewer); ok {
				renewer.RenewRow(t.Name, row)
			}
			if !yield(row) {
				return
			}
		}
	}, err
}

// insert gives rows their old numbers if all are free, and otherwise new ones in the same order.
func (r *restorer) insert(c change, t Table) error {
	rows, err := r.rowsOf(t)
	if err != nil {
		return err
	}
	columns := storedColumns(t)
	for row := range rows {
		if len(columns) == len(t.Columns) {
			break
		}
		err := c.Each("SELECT 1 FROM "+quote(t.Name)+" WHERE "+quote(t.RowID)+" = ?", []any{row[t.RowID]}, func(livedb.Row) error {
			columns = t.Columns
			return nil
		})
		if err != nil {
			return err
		}
	}
	quoted := make([]string, len(columns))
	args := make([]any, len(columns))
	for i, column := range columns {
		quoted[i] = quote(column)
	}
	places := strings.TrimSuffix(strings.Repeat("?, ", len(columns)), ", ")
	// OR ABORT overrules a table whose own policy is to replace.
	statement := fmt.Sprintf("INSERT OR ABORT INTO %s (%s) VALUES (%s)", quote(t.Name), strings.Join(quoted, ", "), places)
	for row := range rows {
		for i, column := range columns {
			args[i] = row[column]
		}
		if err := c.exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// createDB makes a database that holds only the copied rows, for a reader.
func (r *restorer) createDB(ctx context.Context, d Database, schema []byte) error {
	statements, err := wire.DecodeValues(schema)
	if err != nil {
		return err
	}
	if err := r.scratchFile(File{Path: d.Path}); err != nil {
		return err
	}
	return changeDB(ctx, r.store, d.Path, func(c change) error {
		for _, statement := range statements {
			text, _ := statement.(string)
			_ = c.exec(text) // one that needs an extension fails; if its rows were copied, so does fill
		}
		return r.fill(c, d.Tables)
	})
}

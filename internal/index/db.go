package index

import (
	"context"
	"database/sql"
	"strings"
	"sync"
	"sync/atomic"
)

// DB is an index in SQLite.
type DB struct {
	sql *sql.DB
	// catalogPath is empty for an index in memory.
	catalogPath string
	latest      atomic.Pointer[Snapshot]
	// loading lets those who want a new snapshot at the same time share one. It guards previous.
	loading  sync.Mutex
	previous *Snapshot
	// updating lets a change wait for another of this process for longer than SQLite would.
	updating sync.Mutex
}

// Close closes the database.
func (d *DB) Close() error { return d.sql.Close() }

func (d *DB) begin(ctx context.Context, options sql.TxOptions) (*Reader, error) {
	tx, err := d.sql.BeginTx(context.Background(), &options)
	if err != nil {
		return nil, err
	}
	return &Reader{ctx: ctx, db: d, tx: tx, prepared: map[string]*sql.Stmt{}}, nil
}

// Read opens a view.
func (d *DB) Read(ctx context.Context) (*Reader, error) {
	return d.begin(ctx, sql.TxOptions{ReadOnly: true})
}

// Snapshot returns the present sessions and segments.
func (d *DB) Snapshot(ctx context.Context) (*Snapshot, error) {
	r, err := d.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Snapshot()
}

// Begin starts a change. End it with Commit or Close.
func (d *DB) Begin(ctx context.Context) (*Tx, error) {
	r, err := d.begin(ctx, sql.TxOptions{})
	if err != nil {
		return nil, err
	}
	t := &Tx{Reader: *r, dead: map[int64][]int64{}}
	var chores string
	// Writing first takes the lock that keeps other writers out until the commit.
	err = t.one(`UPDATE state SET generation = generation + 1 RETURNING generation, removal, last_id, chores`, nil,
		&t.counters.Generation, &t.counters.Removal, &t.lastID, &chores)
	if err != nil {
		t.Close()
		return nil, err
	}
	t.Chores = strings.Fields(chores)
	return t, nil
}

// Update runs change in a transaction and commits it.
func (d *DB) Update(ctx context.Context, change func(*Tx) error) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	t, err := d.Begin(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := change(t); err != nil {
		return err
	}
	return t.Commit()
}

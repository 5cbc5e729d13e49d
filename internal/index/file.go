package index

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// version is raised with any change to the schema, an encoding or the way text becomes terms.
const version = 13

const schema = `
CREATE TABLE state (birth INTEGER, generation INTEGER, removal INTEGER, last_id INTEGER, chores TEXT, packed INTEGER);
INSERT INTO state VALUES (abs(random()), 0, 0, 0, '` + ChoreBuild + `', 0);
CREATE TABLE sessions (id INTEGER PRIMARY KEY, generation INTEGER, entry BLOB);
CREATE INDEX sessions_by_generation ON sessions (generation);
CREATE TABLE details (session INTEGER PRIMARY KEY, detail BLOB, progress BLOB);
CREATE TABLE bills (session INTEGER, page INTEGER, generation INTEGER, ids BLOB, data BLOB, PRIMARY KEY (session, page));
CREATE TABLE bodies (id INTEGER PRIMARY KEY, session INTEGER, first INTEGER, last INTEGER, part INTEGER,
	size INTEGER, digest INTEGER, segment INTEGER);
CREATE INDEX bodies_by_session ON bodies (session, first);
CREATE INDEX bodies_unindexed ON bodies (part) WHERE segment = 0;
CREATE TABLE texts (id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE segments (id INTEGER PRIMARY KEY, part INTEGER, generation INTEGER, docs BLOB);
CREATE TABLE blocks (segment INTEGER, last BLOB, data BLOB);
CREATE INDEX blocks_by_term ON blocks (segment, last);
CREATE TABLE journal (number INTEGER PRIMARY KEY, change BLOB);
CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB);`

// Deleted text is overwritten, so that a purge leaves none of it in free pages.
const options = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(1)&_pragma=secure_delete(1)" +
	"&_pragma=journal_size_limit(50331648)&_pragma=wal_autocheckpoint(8000)"

// File is an index in a cache folder or in memory.
type File struct {
	*DB
	// Path is empty for an index in memory.
	Path string

	opened fs.FileInfo
	anchor *sql.Conn // an index in memory lasts as long as a connection to it
}

// ErrReplaced reports that another process rebuilt the index, which must be opened again.
var ErrReplaced = errors.New("the index was replaced")

// IsDamaged reports whether err says that the index must be rebuilt.
func IsDamaged(err error) bool {
	return errors.Is(err, pack.ErrCorrupt) || sqlite.IsCorrupt(err) || sqlite.IsBadSchema(err)
}

// IsUnwritable reports whether err says that the cache folder is full or read-only.
func IsUnwritable(err error) bool {
	_, isPath := errors.AsType[*fs.PathError](err)
	return isPath || sqlite.IsFull(err) || sqlite.IsReadOnlyFolder(err)
}

// Open opens the index in dir, creating an empty one if there is none.
func Open(ctx context.Context, dir string) (*File, error) {
	// The version is in the name, so that two releases in use side by side do not rebuild in turn.
	f := &File{Path: filepath.Join(dir, fmt.Sprintf("index-%d.db", version))}
	var err error
	if f.opened, err = statOrCreate(ctx, f.Path); err != nil {
		return nil, err
	}
	db, err := sqlite.Open(f.Path, "mode=rw&"+options)
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(8)
	f.DB = &DB{sql: db, catalogPath: f.Path + "-catalog"}
	return f, nil
}

func statOrCreate(ctx context.Context, path string) (fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil {
		return info, nil
	}
	if err := create(ctx, path, nil); err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// create builds an empty index beside path and moves it there, unless a file other than replaced is there by then.
func create(ctx context.Context, path string, replaced fs.FileInfo) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "create.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if now, err := os.Stat(path); err == nil && !os.SameFile(now, replaced) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a failure shows below
	for _, e := range entries {
		var n int
		if _, err := fmt.Sscanf(e.Name(), "index-%d.db", &n); err == nil && n <= version {
			os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	draft := path + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db, err := sqlite.Open(draft, "_pragma=page_size(4096)&_pragma=journal_mode(off)&_pragma=synchronous(0)")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, schema+"PRAGMA journal_mode = wal;")
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return durable.Rename(draft, path)
}

// InMemory returns an empty index that ends with the process.
func InMemory(ctx context.Context) (*File, error) {
	db, err := sqlite.Open("/"+rand.Text(), "vfs=memdb&_txlock=immediate&_pragma=busy_timeout(60000)")
	if err != nil {
		return nil, err
	}
	f := &File{DB: &DB{sql: db}}
	if f.anchor, err = db.Conn(ctx); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if _, err := f.anchor.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close closes the index. Views that are open stay usable.
func (f *File) Close() error {
	if f.anchor != nil {
		f.anchor.Close()
	}
	return f.DB.Close()
}

// Replaced reports whether the file was deleted or rebuilt since it was opened.
func (f *File) Replaced() bool {
	if f.Path == "" {
		return false
	}
	now, err := os.Stat(f.Path)
	return err != nil || !os.SameFile(now, f.opened)
}

// Discard closes the index and puts an empty one in its place.
func (f *File) Discard(ctx context.Context) error {
	f.Close()
	if f.Path == "" {
		return nil
	}
	return create(ctx, f.Path, f.opened)
}

// Scrub empties the write-ahead log, which can still hold deleted text.
func (f *File) Scrub(ctx context.Context) error { return sqlite.Checkpoint(ctx, f.sql) }

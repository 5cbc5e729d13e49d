package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/wire"
)

// maxRenewed bounds a file that is read into memory to be renewed.
const maxRenewed = 128 << 20

// RestoreOptions adjust [Copy.Restore].
type RestoreOptions struct {
	// InPlace reports whether the agent has a member already, so that what lies in its place is no obstacle.
	InPlace func(Member) bool
	// Renewer is a [agent.FileRenewer] or [agent.RowRenewer] if the session is old enough to be erased again.
	Renewer any
	// Modified, if set, is the time that the files get.
	Modified time.Time
	// TakeBack removes the files again if not all can be written.
	TakeBack bool
}

type restorer struct {
	*Copy
	RestoreOptions
	store   *store
	skipped []string
	// written are the files that it has made, as they were then.
	written map[string]fs.FileInfo
}

// Restore puts back whatever is missing under base, and never overwrites. It fails with
// [ErrOccupied] before it writes if a session's own place is taken, and returns the
// lesser paths that it left as they were. A second try finishes an interrupted one.
func (c *Copy) Restore(ctx context.Context, base string, o RestoreOptions) (skipped []string, _ error) {
	if c.IsForeign() {
		return nil, errors.New("a copy from elsewhere is not put back as it is")
	}
	r, err := c.restorer(base, o)
	if err != nil {
		return nil, err
	}
	defer r.store.close()
	files, folders := c.split()
	if err := c.Verify(); err != nil {
		return nil, err
	}
	files, err = r.vacant(files)
	if err != nil {
		return nil, err
	}
	databases, err := r.usable(ctx)
	if err != nil {
		return nil, err
	}
	err = r.write(ctx, files, folders, databases)
	if err != nil && o.TakeBack {
		r.takeBack(folders)
	}
	slices.Sort(r.skipped)
	return slices.Compact(r.skipped), err
}

// Unpack lays the copy out in a scratch folder, where its adapter can read it.
func (c *Copy) Unpack(ctx context.Context, dir string) error {
	r, err := c.restorer(dir, RestoreOptions{})
	if err != nil {
		return err
	}
	defer r.store.close()
	for _, f := range c.Files {
		if f.Mode.IsRegular() {
			if err := r.scratchFile(f); err != nil {
				return err
			}
		}
	}
	if err := r.write(ctx, nil, nil, nil); err != nil {
		return err
	}
	for _, d := range c.Databases {
		if _, err := r.store.stat(d.Path); err == nil {
			continue
		}
		schema, err := c.schemaOf(ctx, d)
		if err != nil {
			return err
		}
		if err := r.createDB(ctx, d, schema); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) schemaOf(ctx context.Context, d Database) ([]byte, error) {
	if c.IsForeign() {
		return c.plainSchema(ctx, d)
	}
	return c.bytes(d.Schema)
}

// takeBack removes the files that it made and that nobody has written to since, and then the folders that are empty.
func (r *restorer) takeBack(folders []File) {
	for name, made := range r.written {
		root, inner := r.store.at(name)
		if made != nil && isUnchanged(made, look(root, inner)) {
			_ = root.Remove(inner) // a second try takes what stays for its own
		}
	}
	for _, f := range slices.Backward(folders) {
		root, inner := r.store.at(f.Path)
		_ = root.Remove(inner) // one that holds anything stays
	}
}

func (r *restorer) scratchFile(f File) error {
	root, name := r.store.at(f.Path)
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(r.unpack(out, f.Data), out.Close())
}

func (c *Copy) restorer(base string, o RestoreOptions) (*restorer, error) {
	if err := os.MkdirAll(base, 0o700); err != nil {
		return nil, err
	}
	if o.InPlace == nil {
		o.InPlace = func(Member) bool { return false }
	}
	store, err := c.openStore(base)
	return &restorer{Copy: c, RestoreOptions: o, store: store, written: map[string]fs.FileInfo{}}, err
}

// vacant returns the files whose places are free.
func (r *restorer) vacant(files []File) (free []File, _ error) {
	mains := r.mains()
	occupied := map[string]bool{}
	for _, f := range files {
		info, err := r.store.lstat(f.Path)
		member, isMain := mains[f.Path]
		switch {
		case isVolatile(f):
		case disk.Missing(err):
			free = append(free, f)
		case err != nil:
			return nil, err
		case r.holds(f, info):
		case isMain && isEmptyFile(info):
			free = append(free, f)
		case !isMain:
			r.skipped = append(r.skipped, f.Path)
			occupied[f.Path] = true
		case r.InPlace(member):
			occupied[f.Path] = true
		default:
			return nil, fmt.Errorf("%s: %w", r.store.path(f.Path), ErrOccupied)
		}
	}
	// A journal belongs to one state of its database.
	return slices.DeleteFunc(free, func(f File) bool {
		return occupied[strings.TrimSuffix(strings.TrimSuffix(f.Path, "-wal"), "-journal")]
	}), nil
}

// holds reports whether what lies in a file's place is that file: its copy, or its original with the secret lines.
func (r *restorer) holds(f File, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || !f.Mode.IsRegular() {
		root, name := r.store.at(f.Path)
		link, err := root.Readlink(name)
		return err == nil && link == f.Link
	}
	if info.Size() != r.sizeOf(f) {
		return checkFile(r.store, f) == nil
	}
	theirs, err := sumOf(r.store, f.Path)
	ours := wire.NewSum()
	return err == nil && r.writeFile(ours, f) == nil && theirs == ours.Sum64()
}

// isEmptyFile reports what a crash leaves of a transcript. It has nothing to lose.
func isEmptyFile(info fs.FileInfo) bool { return info.Mode().IsRegular() && info.Size() == 0 }

// usable returns the databases to restore into. A session does without one that only lists it.
func (r *restorer) usable(ctx context.Context) (databases []Database, _ error) {
	mains := r.mains()
	for _, d := range r.Databases {
		_, isMain := mains[d.Path]
		switch err := r.checkRoom(ctx, d); {
		case err == nil:
			databases = append(databases, d)
		case !isMain:
			r.skipped = append(r.skipped, d.Path)
		case disk.Missing(err):
			return nil, fmt.Errorf("the agent must first create its database: %w", err)
		default:
			return nil, err
		}
	}
	return databases, nil
}

// checkRoom refuses a database that is missing, or in which other rows have taken the session's place.
func (r *restorer) checkRoom(ctx context.Context, d Database) error {
	if _, err := r.store.stat(d.Path); err != nil {
		return err
	}
	return livedb.Read(ctx, r.store.path(d.Path), func(db *livedb.DB) error {
		_, err := r.missing(db, d)
		return err
	})
}

// write restores last what a session is listed by, so that none is listed before it is whole.
func (r *restorer) write(ctx context.Context, files, folders []File, databases []Database) error {
	var first, last []func() error
	mains := r.mains()
	add := func(name string, step func() error) {
		if _, isMain := mains[name]; isMain {
			last = append(last, step)
		} else {
			first = append(first, step)
		}
	}
	for _, f := range folders {
		root, name := r.store.at(f.Path)
		first = append(first, func() error { return root.MkdirAll(name, f.Mode.Perm()|0o700) })
	}
	for _, f := range slices.Backward(files) {
		_, isMain := mains[f.Path]
		add(f.Path, func() error { return r.file(f, isMain) })
	}
	for _, s := range r.Shared {
		add(s.Path, func() error { return r.shared(s) })
	}
	for _, d := range databases {
		add(d.Path, func() error { return r.database(ctx, d) })
	}
	for _, step := range append(first, last...) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) database(ctx context.Context, d Database) error {
	return changeDB(ctx, r.store, d.Path, func(tx change) error {
		tables, err := r.missing(tx, d)
		if err != nil {
			return err
		}
		return r.fill(tx, tables)
	})
}

func (r *restorer) file(f File, isMain bool) error {
	root, name := r.store.at(f.Path)
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if f.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(f.Link, name)
	}
	fill := func(w io.Writer) error { return r.writeFile(w, f) }
	if renewer, ok := r.Renewer.(agent.FileRenewer); ok && isMain && r.sizeOf(f) <= maxRenewed {
		var data bytes.Buffer
		if err := fill(&data); err != nil {
			return err
		}
		fill = durable.Bytes(renewer.RenewFile(f.Path, data.Bytes()))
	}
	return durable.Write(root, name, f.Mode.Perm(), fill, func(temp string) error {
		if !r.Modified.IsZero() {
			_ = root.Chtimes(temp, r.Modified, r.Modified) // it only orders a list
		}
		r.written[f.Path] = look(root, temp)
		// Unlike a rename, a link cannot replace anything, but not every file system has links.
		if err := root.Link(temp, name); err == nil {
			return nil
		}
		if info, err := root.Lstat(name); !disk.Missing(err) && (err != nil || !isEmptyFile(info)) {
			return fmt.Errorf("%s: %w", f.Path, ErrOccupied)
		}
		return root.Rename(temp, name)
	})
}

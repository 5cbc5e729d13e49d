package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/wire"
)

// Bounds on a copy from elsewhere, unpacked: all of it, and the parts that are held in memory.
const (
	maxForeign       = 16 << 30
	maxForeignInRAM  = 1 << 30
	maxForeignPieces = 100_000
)

var (
	errImpossibleSize = errors.New("its native copy claims an impossible size")
	// ErrNoDatabase refuses a session whose rows have no database to go into.
	ErrNoDatabase = &agent.Unsupported{
		Reason: "the agent has not yet made its database on this machine", Suggestion: "Start it once, and try again.",
	}
)

// Stage lays out a copy from another machine in a scratch folder, which stands for the store at root. It
// returns the root as it lies there, and the folder of the real store that the scratch folder corresponds to.
//
// Nothing in the copy is trusted. Links, file modes and whatever lay outside its root are left out, and none of its
// SQL is run. Its databases get the schema that the store has, and unless the copy was made of this very
// store, only the one that lists the session is taken: the others name paths of their machine.
func (c *Copy) Stage(ctx context.Context, scratch, root string, ofThisStore bool) (staged, base string, _ error) {
	if err := c.checkForeign(); err != nil {
		return "", "", err
	}
	top := c.Sessions[0].Ref
	inner := c.nameOf(top.Root.Path)
	main := c.nameOf(top.Path)
	staged, base = scratch, root
	if inner == main && inner != "" { // the root is a file
		staged = filepath.Join(scratch, path.Base(inner))
		base = filepath.Dir(root)
		inner = strings.TrimSuffix(inner, path.Base(inner))
		if filepath.Base(staged) != filepath.Base(root) {
			return "", "", &agent.Unsupported{Reason: "the agent's store has another name on this machine"}
		}
	} else if inner != "" {
		inner += "/"
	}
	own := Copy{Manifest: Manifest{Format: c.Format}, Data: c.Data}
	for _, f := range c.Files {
		if name, ok := strings.CutPrefix(f.Path, inner); ok && f.Mode.IsRegular() && !isVolatile(f) {
			own.Files = append(own.Files, File{Path: name, Data: f.Data})
		}
	}
	for _, s := range c.Shared {
		if name, ok := strings.CutPrefix(s.Path, inner); ok {
			s.Path = name
			own.Shared = append(own.Shared, s)
		}
	}
	if err := own.Unpack(ctx, scratch); err != nil {
		return "", "", err
	}
	for _, d := range c.Databases {
		name, ok := strings.CutPrefix(d.Path, inner)
		if !ok || d.Path != main && (!ofThisStore || !disk.Exists(filepath.Join(base, name))) {
			continue
		}
		if err := own.stageDB(ctx, scratch, base, Database{Path: name, Tables: d.Tables}); err != nil {
			return "", "", err
		}
	}
	return staged, base, nil
}

// nameOf makes a path of the copy's own system relative to its base. It is "" for any other path.
func (m *Manifest) nameOf(abs string) string {
	rest, ok := strings.CutPrefix(abs, m.Origin)
	rest = strings.Trim(strings.ReplaceAll(rest, `\`, "/"), "/")
	if !ok || !fs.ValidPath(rest) || !filepath.IsLocal(rest) {
		return ""
	}
	return rest
}

// Lists reports whether a member is listed by a path, once its root lies at root.
func (m *Manifest) Lists(root, path string) bool {
	inner := m.nameOf(m.Sessions[0].Ref.Root.Path)
	name, err := relative(root, path)
	return err == nil && slices.ContainsFunc(m.Sessions, func(member Member) bool {
		return m.nameOf(member.Ref.Path) == strings.TrimPrefix(inner+"/"+name, "/")
	})
}

func (m *Manifest) checkForeign() error {
	var names []string
	var onDisk, all int64
	for _, f := range m.Files {
		names = append(names, f.Path)
		onDisk += f.Data.Size
	}
	for _, s := range m.Shared {
		names = append(names, s.Path)
	}
	for _, d := range m.Databases {
		names = append(names, d.Path)
	}
	for _, name := range names {
		if !fs.ValidPath(name) || name == "." || !filepath.IsLocal(name) || strings.ContainsAny(name, "\\\x00") {
			return fmt.Errorf("its native copy names %q, which is outside the agent's folder", name)
		}
	}
	for _, b := range m.blobs() {
		all += b.Size
		strayCuts := len(b.Cuts) > 0 && m.Version == wire.ManifestVersion
		if strayCuts || b.Size < 0 || b.Size > maxForeign || all > maxForeign || len(b.Frames) > maxForeignPieces {
			return errImpossibleSize
		}
	}
	if all-onDisk > maxForeignInRAM || m.IsForeign() && all-onDisk > maxConfinedInRAM || len(names) > maxForeignPieces {
		return errImpossibleSize
	}
	return nil
}

func (c *Copy) stageDB(ctx context.Context, scratch, base string, d Database) error {
	var schema []byte
	local := filepath.Join(base, d.Path)
	if !disk.Exists(local) {
		return ErrNoDatabase
	}
	err := livedb.Read(ctx, local, func(db *livedb.DB) (err error) {
		schema, err = schemaOf(db)
		return err
	})
	if err != nil {
		return err
	}
	r, err := c.restorer(scratch, RestoreOptions{})
	if err != nil {
		return err
	}
	defer r.store.close()
	err = r.createDB(ctx, d, schema)
	if err == nil || ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) || sqlite.IsFull(err) {
		return err
	}
	return &agent.Unsupported{Reason: "its native copy does not fit the agent's database on this machine (" + err.Error() + ")"}
}

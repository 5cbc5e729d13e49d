package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/wire"
)

// Source is a session and what its adapter says that it holds.
type Source struct {
	Member
	Holdings agent.Holdings
}

// base returns the folder that the source's paths must stay inside.
func (s Source) base() string {
	base := cmp.Or(s.Holdings.Base, s.Ref.Root.Path)
	if info, err := os.Stat(base); err == nil && !info.IsDir() {
		return filepath.Dir(base)
	}
	return base
}

// capture is one copy in the making.
type capture struct {
	ctx context.Context
	Update
	packer packer
	old    *Copy
	mend   bool
	// loose leaves the contents of files out.
	loose bool
	// mains has the paths by which the sources are listed.
	mains map[string]bool
	// oldFiles and oldTables hold the previous copy's parts, and seen this one's paths.
	oldFiles  map[string]File
	oldTables map[tableName]Table
	seen      map[string]bool
}

// Capture copies sessions, parents first, and writes the data to w. With a nil w it only describes them.
func Capture(ctx context.Context, home string, sources []Source, w io.Writer) (*Manifest, error) {
	u, err := (&Copy{}).Update(ctx, home, sources, w, false)
	if err != nil {
		return nil, err
	}
	return &u.Manifest, nil
}

// Update is [Capture] for sessions of which c is an earlier copy: it writes only what has to follow c's data.
// What their agent has erased since is carried over. Without c.Data, a part that was rewritten is stored whole.
// With mend it trusts no part of c that it has not read back.
func (c *Copy) Update(ctx context.Context, home string, sources []Source, w io.Writer, mend bool) (*Update, error) {
	return c.newCapture(ctx, w, mend).run(home, sources)
}

func (c *Copy) newCapture(ctx context.Context, w io.Writer, mend bool) *capture {
	return &capture{
		ctx: ctx, packer: packer{w, c.DataSize}, old: c, mend: mend,
		mains: map[string]bool{}, oldFiles: map[string]File{}, oldTables: c.tablesByName(), seen: map[string]bool{},
	}
}

func (c *capture) run(home string, sources []Source) (*Update, error) {
	c.begin(home, sources)
	for i, s := range sources {
		if err := c.source(i, s); err != nil {
			return nil, err
		}
	}
	c.DataSize = c.packer.at
	if !c.IsEmpty() {
		c.carryOver()
	}
	return &c.Update, nil
}

func (c *capture) begin(home string, sources []Source) {
	c.Version = wire.ManifestVersion
	c.rewritten = map[string]bool{}
	c.rewrittenRows = map[wire.Identity]bool{}
	c.Origin = sources[0].base()
	for _, s := range sources {
		c.Origin = disk.Enclosing(c.Origin, s.base())
		c.Sessions = append(c.Sessions, s.Member)
	}
	c.Base = filepath.ToSlash(c.Origin)
	if name, err := relative(home, c.Origin); err == nil && home != "" {
		c.Base = "~/" + name
	}
	for _, member := range c.Sessions {
		c.mains[c.mainPath(member)] = true
	}
	for _, f := range c.old.Files {
		c.oldFiles[f.Path] = f
	}
}

func (c *capture) source(member int, s Source) error {
	base := s.base()
	// confined returns a path's name in the copy, if it is strictly inside the source's own base.
	confined := func(path string) (string, error) {
		name, err := relative(base, path)
		if err != nil {
			return "", err
		}
		if name == "." {
			return "", fmt.Errorf("%s is the agent's whole folder", path)
		}
		return relative(c.Origin, path)
	}
	for _, path := range s.Holdings.Paths {
		name, err := confined(path)
		if err != nil {
			return err
		}
		if err := c.tree(name, true, s.Holdings.SecretLine); err != nil {
			return err
		}
	}
	for _, entries := range s.Holdings.Entries {
		name, err := confined(entries.Path)
		if err != nil {
			return err
		}
		if err := c.shared(name, entries); err != nil {
			return err
		}
	}
	for rest := s.Holdings.Rows; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Database == rest[0].Database {
			n++
		}
		name, err := confined(rest[0].Database)
		if err != nil {
			return err
		}
		if err := c.rows(name, member, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

// tree copies a file or a folder. It follows no link, since one could lead to credentials.
func (c *capture) tree(name string, top bool, secret func([]byte) bool) error {
	if c.seen[name] {
		return nil // a parent's folder holds its subagents
	}
	abs := filepath.Join(c.Origin, name)
	info, err := os.Lstat(abs)
	if disk.Missing(err) {
		return nil
	}
	if err := cmp.Or(err, c.ctx.Err()); err != nil {
		return err
	}
	f := File{Path: name, Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
	var children []fs.DirEntry
	switch {
	case f.Mode&fs.ModeSymlink != 0 && top:
		err = fmt.Errorf("%s is a symbolic link, which skein does not follow", abs)
	case f.Mode&fs.ModeSymlink != 0:
		f.Link, err = os.Readlink(abs)
	case f.Mode.IsDir():
		children, err = os.ReadDir(abs)
	case isVolatile(f):
	default:
		f.Size = info.Size()
		f.Modified = info.ModTime().UnixNano()
		err = c.file(&f, abs, secret)
	}
	if err != nil {
		return err
	}
	c.seen[name] = true
	c.Files = append(c.Files, f)
	for _, child := range children {
		if err := c.tree(path.Join(name, child.Name()), false, secret); err != nil {
			return err
		}
	}
	return nil
}

// isVolatile reports whether a file has no contents worth a copy:
// a socket, a pipe, or the side file that any SQLite reader changes.
func isVolatile(f File) bool {
	return f.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 || f.Mode.IsRegular() && strings.HasSuffix(f.Path, "-shm")
}

// isTransient reports whether a file must go when its agent removes it: a stale journal would corrupt its database.
func isTransient(f File) bool {
	endings := []string{"-wal", "-journal", ".lock", ".tmp"}
	return slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(f.Path, end) })
}

func (c *capture) file(f *File, abs string, secret func([]byte) bool) error {
	if c.loose {
		return nil
	}
	old, had := c.oldFiles[f.Path]
	// Side files are many, and are written once. A transcript is always compared.
	if had && old.Size == f.Size && old.Modified == f.Modified && !c.mains[f.Path] && !c.mend {
		f.Edges = old.Edges
		f.Data = old.Data
		f.Sum = old.Sum
		return nil
	}
	source, err := disk.Open(abs)
	if err != nil {
		return err
	}
	defer source.Close()
	content := func() io.Reader { return withoutLines(io.NewSectionReader(source, 0, f.Size), secret) }
	stored, grew, err := c.store(part{old.Data, old.Sum}, content)
	if err != nil {
		return err
	}
	f.Data = stored.Blob
	f.Sum = stored.sum
	if f.Edges, _, err = wire.Edges(source, f.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", abs, ErrChanged)
	}
	continues := grew || c.mend && c.isDamagedStartOf(old, source)
	if !continues {
		c.rewritten[f.Path] = true
	}
	return err
}

// isDamagedStartOf judges a damaged file of the first release by all that is left to go by.
func (c *capture) isDamagedStartOf(old File, source io.ReaderAt) bool {
	if old.Sum != 0 {
		return false
	}
	edges, _, err := wire.Edges(source, old.Size)
	return err == nil && edges == old.Edges && c.old.unpack(io.Discard, old.Data) != nil
}

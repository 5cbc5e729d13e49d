// Package authorship finds the edits that wrote the lines of a file or a commit, by their content.
//
// The index names the bodies that mention a file, and their calls give the edits to it (gather.go), from
// any checkout (place.go). The file is then followed through git's versions of it (trace.go), and in each
// the edits claim the lines that are new there (settle.go). Nothing is stored for this.
package authorship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

// Sizes in bytes: of a file, and of all its versions that are followed, from the latest back.
const (
	maxFile    = 16 << 20
	maxHistory = 128 << 20
)

// Finder answers from one state of an index.
type Finder struct {
	Records index.Records
	Engine  *search.Engine

	// read holds bodies by id, since one often has the edits of several names and files.
	read map[int64][]session.Message
	// deeds holds those of the steps in these bodies that were asked for.
	deeds map[stepKey][]card.Deed
}

// stepKey names a step by its session and its messages' indexes.
type stepKey struct {
	row          *catalog.Row
	call, result int
}

func (f *Finder) deedsOf(row *catalog.Row, step card.Step) []card.Deed {
	key := stepKey{row, step.Call.Index, step.Result.Index}
	deeds, known := f.deeds[key]
	if !known {
		deeds = card.Deeds(step.Call, step.Result)
		f.deeds[key] = deeds
	}
	return deeds
}

// File is a text file with its past.
type File struct {
	// Path has no links in it, and Top is the working tree that holds it, or "".
	Path, Top string
	Lines     []string

	// Ready waits for the versions, which git fetches meanwhile.
	Ready func() error

	tree     *tree
	name     string
	versions []*version
}

// Open reads a file, and starts on its versions if it is in a repository.
func Open(ctx context.Context, env agent.Env, path string) (*File, error) {
	f := &File{Path: disk.RealPath(env.Abs(path))}
	var err error
	if f.Lines, err = readLines(f.Path); err != nil {
		return nil, fault.Invalid("cannot blame %s: %v", path, err)
	}
	var repository *git.Repository
	top := filepath.VolumeName(f.Path) + string(filepath.Separator)
	if f.Top = git.Top(filepath.Dir(f.Path)); f.Top != "" {
		top = f.Top
		if repository, err = git.Open(ctx, env, top); err != nil {
			return nil, err
		}
	}
	f.tree = newTree(top, env.Home, repository)
	name, err := filepath.Rel(top, f.Path)
	if err != nil {
		return nil, err
	}
	f.name = filepath.ToSlash(name)
	f.Ready = sync.OnceValue(f.readVersions)
	go f.Ready() //nolint:errcheck // the next call returns the same
	return f, nil
}

func (f *File) readVersions() error {
	if f.Top != "" {
		if err := f.readPast(); err != nil {
			return err
		}
	}
	now := &version{blob: "now", name: f.name, authored: uncommitted, committed: uncommitted, lines: f.Lines}
	// A new file in the place of a deleted one has none of its lines.
	if n := len(f.versions); n > 0 && (!f.versions[n-1].deleted || f.IsTracked()) {
		now.parent = "HEAD"
	}
	f.versions = append(f.versions, now)
	return nil
}

// IsTracked reports whether the current commit has the file.
func (f *File) IsTracked() bool {
	if f.Top == "" {
		return false
	}
	files, _ := f.tree.repository.Files("HEAD") // without commits it has none
	return files[f.name] != ""
}

func readLines(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case err != nil:
		return nil, errors.Unwrap(err)
	case info.IsDir():
		return nil, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is larger than %d MB", maxFile>>20)
	}
	content, err := disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, isText := linesOf(content)
	if !isText {
		return nil, errors.New("it is a binary file")
	}
	return lines, nil
}

func (f *File) readPast() error {
	head, err := f.tree.repository.Resolve("HEAD")
	if err != nil || head == "" {
		return err
	}
	if f.versions, err = versionsOf(f.tree.repository, head, f.name); err != nil || f.versions != nil {
		return err
	}
	former, err := f.formerName(head)
	if err != nil || former == "" {
		return err
	}
	f.versions, err = versionsOf(f.tree.repository, head, former)
	return err
}

// versionsOf returns those of a file up to a commit, oldest first.
func versionsOf(repository *git.Repository, tip, name string) (versions []*version, err error) {
	commits, err := repository.History(tip, name)
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, c := range commits {
		for _, change := range c.Changes {
			if n := len(versions); n > 0 && change.After == "" {
				versions[n-1].deleted = true
			}
			if change.After == "" {
				continue
			}
			versions = append(versions, versionOf(c, change))
			blobs = append(blobs, change.After)
		}
	}
	slices.Reverse(blobs)
	contents, err := repository.Blobs(blobs, maxFile, maxHistory)
	return withContents(versions, contents), err
}

// withContents gives versions their lines. One that cannot be had, as in a partial clone, is squashed into the next.
func withContents(all []*version, contents map[string][]byte) (versions []*version) {
	parents := map[string]string{} // of those that are left out
	for _, v := range all {
		if parent, ok := parents[v.parent]; ok {
			v.parent = parent
		}
		content, ok := contents[v.blob]
		if !ok {
			parents[v.blob] = v.parent
			continue
		}
		v.lines, _ = linesOf(content) // while it was binary it had none
		versions = append(versions, v)
	}
	return versions
}

func versionOf(c git.Commit, change git.Change) *version {
	committed := c.Committed.UnixMilli() + second - 1
	return &version{
		blob: change.After, parent: change.Before, name: change.Path,
		authored: min(c.Authored.UnixMilli()+second-1, committed), committed: committed,
	}
}

// Authors returns that of each line of a file, or nil where no session wrote it.
func (f *Finder) Authors(file *File) ([]*Author, error) {
	g := f.gathering(file.tree)
	// Those under its present name are gathered while git is at work.
	if err := cmp.Or(g.add(alias{file.name, uncommitted}), file.Ready()); err != nil {
		return nil, err
	}
	last, err := g.follow(file.versions)
	if err != nil || last == nil {
		return make([]*Author, len(file.Lines)), err
	}
	return last.authors(), nil
}

// follow returns the state of a file's last version, or nil if no session changed it.
func (g *gathering) follow(versions []*version) (*state, error) {
	until := int64(uncommitted)
	for _, v := range slices.Backward(versions) {
		if err := g.add(alias{v.name, until}); err != nil {
			return nil, err
		}
		until = v.committed
	}
	forms := newForms()
	if err := g.addUnrecordedName(forms, versions[0]); err != nil {
		return nil, err
	}
	edits := g.inOrder(forms, versions)
	if len(edits) == 0 {
		return nil, nil
	}
	return follow(forms, versions, edits), nil
}

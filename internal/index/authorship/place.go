package authorship

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
)

// kinship says how sure it is that a folder was a checkout of the tree that is being asked about.
type kinship int

const (
	unrelated kinship = iota
	// unheardOf is a folder that is gone or on another machine, and namesake such a one that has the tree's name.
	unheardOf
	namesake
	same
)

// tree is the folder that a file is named from: a repository's working tree, or else any folder above the file.
type tree struct {
	top, home string
	// repository is nil for a folder without git, whose top is the root of its file system.
	repository *git.Repository
	// project is the main working tree, and remote its origin.
	project, remote string

	root   func() string
	clones map[string]bool
	places map[placeKey]place
}

type placeKey struct {
	row        *catalog.Row
	file, name string
}

type place struct {
	theirs, ours string
	kin          kinship
}

func newTree(top, home string, repository *git.Repository) *tree {
	t := &tree{top: top, home: home, repository: repository, clones: map[string]bool{}, places: map[placeKey]place{}}
	if repository != nil {
		t.project = cmp.Or(project.Repository(top, home), top)
		t.remote = project.Origin(t.project)
		t.root = sync.OnceValue(func() string {
			root, _ := repository.Root() // one without commits has no clones
			return root
		})
	}
	return t
}

// slashed spells a path of any system one way.
func slashed(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

func isWithin(file, dir string) bool { return project.Within(project.Key(file), project.Key(dir)) }

// absolute returns what a session meant by a path, if it was in dir.
func (t *tree) absolute(file, dir string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return slashed(t.home + "/" + rest)
	}
	if card.IsRooted(file) {
		return slashed(file)
	}
	return slashed(dir + "/" + file)
}

// isClone reports whether a folder of this machine is a working tree of the same repository.
func (t *tree) isClone(dir string) bool {
	is, known := t.clones[dir]
	if known || t.repository == nil {
		return is
	}
	main := cmp.Or(project.Repository(dir, t.home), dir)
	remote := project.Origin(main)
	switch {
	case !disk.Exists(filepath.Join(dir, ".git")):
	case main == t.project || remote != "" && remote == t.remote:
		is = true
	case t.root() != "":
		commit, _ := t.repository.At(dir).Resolve(t.root()) // one that cannot be read is not known to be a clone
		is = commit != ""
	}
	t.clones[dir] = is
	return is
}

func (t *tree) hasName(name string) bool {
	return strings.EqualFold(name, project.Name(t.top)) || strings.EqualFold(name, project.Name(t.project)) ||
		strings.EqualFold(name, project.Name(t.remote))
}

// isHome reports whether a session worked in this tree or its repository, so that its paths can be short.
func (t *tree) isHome(row *catalog.Row, file string) bool {
	if t.repository == nil {
		return row.Cwd != "" && isWithin(file, row.Cwd) || row.LastCwd != "" && isWithin(file, row.LastCwd)
	}
	return isWithin(row.Cwd, t.top) || isWithin(t.top, row.Cwd) || project.Key(row.Project) == project.Key(t.project) ||
		t.remote != "" && row.Remote == t.remote || row.Project != "" && t.hasName(project.Name(row.Project))
}

// mayBeKin rules out the sessions of projects that are known to be others.
func (t *tree) mayBeKin(row *catalog.Row) bool {
	if row.Remote != "" && t.remote != "" && project.Name(row.Remote) == project.Name(t.remote) {
		return true
	}
	if isHere(row.Project) {
		return t.isClone(row.Project)
	}
	return row.Remote == "" || t.remote == ""
}

func isHere(dir string) bool { return filepath.IsAbs(dir) && disk.Exists(dir) }

// checkout returns the folder in which a session's file has a name, the folder of this tree that stands for it, and how sure that is.
func (t *tree) checkout(row *catalog.Row, file, name string) (theirs, ours string, kin kinship) {
	key := placeKey{row, file, name}
	p, known := t.places[key]
	if !known {
		p.theirs, p.ours, p.kin = t.findCheckout(row, file, name)
		t.places[key] = p
	}
	return p.theirs, p.ours, p.kin
}

func (t *tree) findCheckout(row *catalog.Row, file, name string) (theirs, ours string, kin kinship) {
	own := slashed(filepath.Join(t.top, name))
	if project.Key(file) == project.Key(own) || isHere(file) && slashed(disk.RealPath(file)) == own {
		return slashed(t.top), t.top, same
	}
	if t.repository == nil {
		return t.movedFolder(row, file, own)
	}
	cut := len(file) - len(name) - 1
	isNamed := cut >= 0 && (file[cut:] == "/"+name || project.HasDrive(file) && strings.EqualFold(file[cut:], "/"+name))
	if !isNamed {
		return "", "", unrelated
	}
	return file[:cut], t.top, t.kinshipOf(row, file[:cut])
}

// movedFolder is checkout without git, where the session's own folder is all that says where its project began.
func (t *tree) movedFolder(row *catalog.Row, file, own string) (theirs, ours string, kin kinship) {
	theirs = slashed(row.Project)
	rest, isInside := strings.CutPrefix(file, theirs+"/")
	ours, isAlike := strings.CutSuffix(own, "/"+rest)
	switch {
	case !isInside || !isAlike:
	case path.Base(theirs) == path.Base(ours):
		kin = namesake
	case !isHere(theirs):
		kin = unheardOf
	}
	return theirs, ours, kin
}

func (t *tree) kinshipOf(row *catalog.Row, dir string) kinship {
	if isHere(dir) {
		switch {
		case disk.RealPath(dir) == t.top || t.isClone(dir):
			return same
		case git.Top(dir) == "" && t.hasName(path.Base(dir)):
			return namesake
		}
		return unrelated
	}
	isWorktree := strings.HasSuffix(path.Dir(dir), "worktrees") || strings.Contains(dir, "worktrees/") && slashed(row.Cwd) == dir
	if isWithin(dir, t.top) || isWithin(dir, t.project) {
		if isWorktree {
			return same
		}
		return unrelated // a folder of this tree that has since been removed
	}
	isOwn := isWithin(slashed(row.Cwd), dir) || isWithin(slashed(row.LastCwd), dir) || isWorktree
	switch {
	case isOwn && (project.Key(row.Project) == project.Key(t.project) || t.remote != "" && row.Remote == t.remote):
		return same
	case t.hasName(path.Base(dir)) || isWorktree && t.hasName(project.Name(row.Project)):
		return namesake
	case isOwn && (row.Remote == "" || t.remote == ""):
		return unheardOf
	case isOwn && project.Name(row.Remote) == project.Name(t.remote): // a fork
		return namesake
	}
	return unrelated
}

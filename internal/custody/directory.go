package custody

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/launch"
	"github.com/skein-cli/skein/internal/source"
)

// InNamesake returns the directories that may stand for another machine's cwd in its project, going by that project's name.
func InNamesake(v *source.View, cwd, projectDir string) []string {
	namesake := onlyProjectNamed(v, project.Name(projectDir))
	if namesake == "" {
		return nil
	}
	inside, _ := project.Rebase(cwd, projectDir, namesake)
	return []string{inside, namesake}
}

// onlyProjectNamed returns the current project if it has this name, else the only known one that has, else "".
func onlyProjectNamed(v *source.View, name string) string {
	env := v.Setup.Env
	if current := cmp.Or(project.Repository(env.Cwd, env.Home), env.Cwd); project.Name(current) == name {
		return current
	}
	var found string
	for _, row := range v.Catalog.Rows {
		if project.Name(row.Project) != name || row.Project == found || !launch.IsDir(row.Project) {
			continue
		}
		if found != "" {
			return ""
		}
		found = row.Project
	}
	return found
}

// directories says where on this machine the directories of a bundle's are.
type directories struct {
	view *source.View
	// asked has the person's own pairs, and all the directory for what they leave.
	asked map[string]string
	all   string
	// home is the other machine's.
	home  string
	mutex sync.Mutex
	found map[[2]string]string
}

func newDirectories(env agent.Env, o ImportRequest) (*directories, error) {
	d := &directories{asked: map[string]string{}, found: map[[2]string]string{}}
	for from, to := range o.Map {
		if !project.IsAbs(from) || to == "" {
			return nil, fault.New(fault.InvalidArgument, fmt.Sprintf("cannot map %q to %q", from, to),
				"Give a full path as the other machine had it, and a directory of this one.")
		}
		d.asked[from] = disk.RealPath(env.Abs(to))
	}
	if o.Cwd == "" {
		return d, nil
	}
	d.all = disk.RealPath(env.Abs(o.Cwd))
	return d, needsDirectory(d.all, "Name the project's directory on this machine.")
}

func needsDirectory(dir, suggestion string) error {
	if launch.IsDir(dir) {
		return nil
	}
	e := fault.New(fault.DirectoryMissing, dir+" is not a directory", suggestion)
	e.Detail = map[string]any{"cwd": dir}
	return e
}

// of returns the directory for a session that is here already, or else is nil.
func (d *directories) of(cwd, projectDir string, here *catalog.Row) string {
	if cwd == "" {
		return ""
	}
	var longest, mapped string
	for from, to := range d.asked {
		if dir, below := project.Rebase(cwd, from, to); below && len(from) > len(longest) {
			longest = from
			mapped = dir
		}
	}
	if dir := cmp.Or(mapped, d.all); dir != "" {
		return disk.RealPath(dir)
	}
	if here != nil {
		return here.Cwd
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	key := [2]string{cwd, projectDir}
	if d.found[key] == "" {
		d.found[key] = d.guess(cwd, projectDir)
	}
	return d.found[key]
}

// guess prefers a directory that exists. On a new machine none may yet, and the project is expected at its old place in the home folder.
func (d *directories) guess(cwd, projectDir string) string {
	atHome, _ := project.Rebase(cwd, d.home, d.view.Setup.Env.Home)
	candidates := append([]string{atHome, cwd}, InNamesake(d.view, cwd, projectDir)...)
	if i := slices.IndexFunc(candidates, launch.IsDir); i >= 0 {
		return disk.RealPath(candidates[i])
	}
	return atHome
}

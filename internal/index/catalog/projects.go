package catalog

import (
	"cmp"
	"strings"

	"github.com/skein-cli/skein/internal/base/project"
)

// uniteProjects gives one folder one name, however its sessions spell it, and
// puts those of a folder that is gone with another checkout of their repository.
func uniteProjects(lists ...[]*Row) {
	first := map[string]*Row{} // by spelling
	for _, rows := range lists {
		for _, r := range rows {
			if other := first[r.Project]; r.Project != "" && (other == nil || other.Remote == "" && r.Remote != "") {
				first[r.Project] = r
			}
		}
	}
	byKey := map[string]*Row{}
	byRemote := map[string]*Row{}
	for spelling, r := range first {
		key := project.Key(spelling)
		byKey[key] = better(byKey[key], r)
		if r.Remote != "" {
			byRemote[r.Remote] = better(byRemote[r.Remote], r)
		}
	}
	names := map[string]string{}
	for spelling := range first {
		best := byKey[project.Key(spelling)]
		if remote := cmp.Or(best.Remote, first[spelling].Remote); best.Homeless && remote != "" {
			best = byKey[project.Key(byRemote[remote].Project)]
		}
		if best.Project != spelling {
			names[spelling] = best.Project
		}
	}
	if len(names) == 0 {
		return
	}
	for _, rows := range lists {
		for _, r := range rows {
			if name, renamed := names[r.Project]; renamed {
				entry := *r.Entry // entries are shared
				entry.Project = name
				r.Entry = &entry
			}
		}
	}
}

// better returns the row whose project makes the better name: a folder that exists,
// then one that is no worktree, then a spelling that has kept its capitals. a may be nil.
func better(a, b *Row) *Row {
	if a == nil {
		return b
	}
	faults := func(r *Row) (n int) {
		for _, fault := range []bool{
			r.Homeless, strings.Contains(r.Project, "worktree"), r.Project == strings.ToLower(r.Project), !strings.Contains(r.Project, `\`),
		} {
			n *= 2
			if fault {
				n++
			}
		}
		return n
	}
	if cmp.Or(cmp.Compare(faults(a), faults(b)), cmp.Compare(a.Project, b.Project)) <= 0 {
		return a
	}
	return b
}

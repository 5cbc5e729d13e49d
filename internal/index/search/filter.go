package search

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
)

type test = func(*catalog.Row) bool

// Compile turns filters into one test. The values of an agent: filter must be agents' own names by now.
// Its only error is an impossible date. It leaves commit: to the caller, since that needs git.
func Compile(filters []query.Filter, env agent.Env, now time.Time, facts Facts) (func(*catalog.Row) bool, error) {
	filters = slices.DeleteFunc(slices.Clone(filters), func(f query.Filter) bool { return f.Key == "commit" })
	alternatives := make([][]test, len(filters))
	for i, f := range filters {
		for _, value := range f.Values {
			t, err := compile(f.Key, value, env, now, facts)
			if err != nil {
				return nil, err
			}
			alternatives[i] = append(alternatives[i], t)
		}
	}
	return func(r *catalog.Row) bool {
		for i, f := range filters {
			if slices.ContainsFunc(alternatives[i], func(t test) bool { return t(r) }) == f.Exclude {
				return false
			}
		}
		return true
	}, nil
}

func compile(key, value string, env agent.Env, now time.Time, facts Facts) (test, error) {
	lower := strings.ToLower(value)
	contains := func(text string) bool { return strings.Contains(strings.ToLower(text), lower) }
	named := func(text string) bool {
		stem, wild := strings.CutSuffix(lower, "*")
		matched, _ := path.Match(lower, strings.ToLower(text)) // a bad pattern matches nothing
		return matched || strings.EqualFold(text, value) || wild && strings.HasPrefix(strings.ToLower(text), stem)
	}
	switch key {
	case "agent":
		return func(r *catalog.Row) bool { return r.Agent == value }, nil
	case "dir":
		if !isPath(value) {
			return func(r *catalog.Row) bool { return contains(r.Cwd) }, nil
		}
		dir := absolute(value, env)
		spellings := []string{project.Key(dir), project.Key(resolved(dir))}
		return func(r *catalog.Row) bool {
			return slices.ContainsFunc(spellings, func(key string) bool {
				within := func(path string) bool { return project.Within(project.Key(path), key) }
				return within(r.Cwd) || within(r.LastCwd) || project.Key(r.Project) == key
			})
		}, nil
	case "project":
		if !isPath(value) {
			return func(r *catalog.Row) bool { return named(project.Name(r.Project)) }, nil
		}
		dir := absolute(value, env)
		spellings := []string{project.Key(dir), project.Key(project.Of(dir, env.Home))}
		return func(r *catalog.Row) bool { return slices.Contains(spellings, project.Key(r.Project)) }, nil
	case "branch":
		return func(r *catalog.Row) bool { return named(r.Branch) }, nil
	case "model":
		return func(r *catalog.Row) bool { return contains(r.Model) || named(r.Model) }, nil
	case "machine":
		return func(r *catalog.Row) bool { return slices.ContainsFunc(r.Machines(), named) }, nil
	case "tag":
		return func(r *catalog.Row) bool { return slices.ContainsFunc(facts.Tags(r), named) }, nil
	case "date":
		period, err := query.ParseDate(value, now)
		_, notAnAge := query.ParseAge(strings.TrimLeft(value, "<>="))
		return func(r *catalog.Row) bool { return activeIn(r, period, notAnAge == nil, facts) }, err
	}
	return func(r *catalog.Row) bool { return facts.Is(r, value) }, nil
}

func isPath(value string) bool {
	return filepath.IsAbs(value) || project.HasDrive(value) || value[0] == '/' || value[0] == '~' || value == "." || value == ".." ||
		strings.HasPrefix(filepath.ToSlash(value), "./") || strings.HasPrefix(filepath.ToSlash(value), "../")
}

// absolute leaves a Unix path as it is on Windows, where it can only be another machine's.
func absolute(value string, env agent.Env) string {
	if value[0] == '/' {
		return path.Clean(value)
	}
	if project.HasDrive(value) {
		return value
	}
	return env.Abs(value)
}

// resolved follows the links in a path of this system. Agents record real directories.
func resolved(dir string) string {
	if !filepath.IsAbs(dir) {
		return dir
	}
	return disk.RealPath(dir)
}

// activeIn reports whether anything happened in the session during a period. An age is about its last activity only.
func activeIn(r *catalog.Row, p query.Period, isAge bool, facts Facts) bool {
	within := p.Has
	if within(r.Updated) || isAge {
		return within(r.Updated)
	}
	if r.Created == 0 || r.Created >= p.To || r.Updated < p.From {
		return false
	}
	for tally := range r.Tallies.All() {
		if within(tally.Time) {
			return true
		}
	}
	return within(cmp.Or(r.Began, r.Created)) || facts.HadMessage(r, p)
}

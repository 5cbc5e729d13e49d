package git

import (
	"fmt"
	"strings"

	"github.com/skein-cli/skein/internal/base/fault"
)

// State is where a working tree stands.
type State struct {
	// Branch is empty if HEAD is detached, and Head is the zero commit before the first.
	Branch string
	Head   Commit
	// Changes are what is not committed, each as git's two letters, a space and the path: " M a.go", "?? new/".
	Changes []string
}

// State looks at the working tree, and leaves it and git's index as they are.
func (r *Repository) State() (s State, err error) {
	unfiltered, err := r.withoutFilters()
	if err != nil {
		return s, err
	}
	// A submodule has a configuration of its own.
	out, err := r.run(append(unfiltered, "status", "--porcelain", "-z", "--branch", "--no-renames", "--ignore-submodules=all")...)
	if err != nil {
		return s, err
	}
	entries := strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
	s.Changes = entries[1:]
	branch, _, _ := strings.Cut(strings.TrimPrefix(entries[0], "## "), "...")
	if branch != "HEAD (no branch)" {
		s.Branch = strings.TrimPrefix(branch, "No commits yet on ")
	}
	head, err := r.Resolve("HEAD")
	if err != nil || head == "" {
		return s, err
	}
	s.Head, err = r.Show(head)
	return s, err
}

// withoutFilters returns the options that empty every configured filter, which git would run to compare a file.
func (r *Repository) withoutFilters() (options []string, err error) {
	names, err := r.run("config", "--list", "--name-only", "-z")
	for name := range strings.SplitSeq(names, "\x00") {
		if !strings.HasPrefix(name, "filter.") {
			continue
		}
		if strings.Contains(name, "=") { // git would take the rest for the value
			return nil, fault.New(fault.Failed, fmt.Sprintf("%s has the setting %q, which cannot be turned off", r.Top, name), "")
		}
		options = append(options, "-c", name+"=")
	}
	return options, err
}

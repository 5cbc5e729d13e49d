package refresh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// listing is what one root holds.
type listing struct {
	root agent.Root
	refs []agent.Ref
	// unchanged reports that the root's witnesses are as they were, so refs was not asked for.
	unchanged bool
	witness   uint64
	errs      []error
}

// past gives a listing what it needs from the index, which is being loaded meanwhile.
type past struct {
	snapshot  func() (*index.Snapshot, error)
	witnesses func() map[string]uint64
	listed    func() map[string][]*index.Entry
}

const witnessNote = "witnesses"

func witnessKey(agentName string, root agent.Root) string {
	return agentName + "\x00" + root.Path + "\x00" + root.Kind
}

func (r *Refresher) loadWitnesses(ctx context.Context) map[string]uint64 {
	stamps := map[string]uint64{}
	reader, err := r.Index.Read(ctx)
	if err != nil {
		return stamps
	}
	defer reader.Close()
	if note, err := reader.Note(witnessNote); err != nil || json.Unmarshal(note, &stamps) != nil {
		clear(stamps) // every root is then listed
	}
	return stamps
}

// Roots returns the places where a looks, including the project directories that it asks for.
func Roots(a *registry.Agent, env agent.Env, snapshot func() (*index.Snapshot, error)) []agent.Root {
	roots := a.Roots()
	if !a.InProjects {
		return roots
	}
	dirs := map[string]bool{env.Cwd: true}
	if s, err := snapshot(); err == nil {
		for _, e := range s.Entries {
			dirs[e.Cwd] = true
			dirs[e.Project] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if filepath.IsAbs(dir) {
			roots = append(roots, agent.Root{Path: dir, Kind: agent.KindProject})
		}
	}
	return roots
}

// listAgent lists every root of one agent. A folder that two roots name counts once.
func (r *Refresher) listAgent(ctx context.Context, a *registry.Agent, before past) (listings []listing) {
	type place struct {
		kind string
		info fs.FileInfo
	}
	var seen []place
	for _, root := range Roots(a, r.Env, before.snapshot) {
		l := list(ctx, a, root, before.witnesses)
		if len(l.refs) > 0 || l.unchanged {
			if info, err := os.Stat(root.Path); err == nil {
				if slices.ContainsFunc(seen, func(p place) bool { return p.kind == root.Kind && os.SameFile(p.info, info) }) {
					l = listing{root: root}
				}
				seen = append(seen, place{root.Kind, info})
			}
		}
		listings = append(listings, l)
	}
	return listings
}

func list(ctx context.Context, a *registry.Agent, root agent.Root, witnesses func() map[string]uint64) (l listing) {
	l.root = root
	err := registry.Guard(func() (err error) {
		if w, ok := a.Adapter.(agent.Witnesser); ok {
			if files := w.Witness(root); slices.ContainsFunc(files, disk.Exists) {
				l.witness = wire.Mix(disk.StampFiles(files...), uint64(a.Version))
				l.unchanged = witnesses != nil && witnesses()[witnessKey(a.Name, root)] == l.witness
				if l.unchanged {
					return nil
				}
			}
		}
		l.refs, err = a.Adapter.List(ctx, root)
		return err
	})
	l.errs = flatten(err)
	return l
}

func flatten(err error) (all []error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			all = append(all, flatten(err)...)
		}
		return all
	}
	if err != nil {
		all = append(all, err)
	}
	return all
}

// warningOf separates an error's path from its cause.
func warningOf(agentName, path string, err error) Warning {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Error() == err.Error() {
		return Warning{Agent: agentName, Path: cmp.Or(e.Path, path), Message: "cannot " + e.Op + ": " + e.Err.Error()}
	}
	return Warning{Agent: agentName, Path: path, Message: err.Error()}
}

// unmounted returns an error if path is missing because a link on the way to it leads nowhere.
func unmounted(path string) error {
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(at); err == nil {
			if _, err := os.Stat(at); err != nil {
				return &fs.PathError{Op: "follow the link", Path: at, Err: errors.Unwrap(err)}
			}
			break
		}
	}
	return nil
}

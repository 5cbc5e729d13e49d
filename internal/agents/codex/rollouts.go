package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/agents/kit"
)

// rollout is one file of a session. Its id differs from the thread's only after a revert.
type rollout struct {
	kit.Entry
	thread, id string
}

func rolloutOf(e kit.Entry) rollout {
	thread, id, _ := strings.Cut(nameID(e.Name), "_")
	return rollout{e, thread, cmp.Or(id, thread)}
}

// rolloutDirs are the folders of a root that hold rollouts, at most maxDepth levels further down.
var rolloutDirs = []string{"sessions", archive}

const maxDepth = 4

// rollouts returns every copy of every rollout, the plain ones before the compressed.
func rollouts(scan *kit.Scan, root string) (all []rollout) {
	for _, dir := range rolloutDirs {
		scan.Walk(filepath.Join(root, dir), maxDepth, func(e kit.Entry) {
			if file := rolloutOf(e); file.thread != "" {
				all = append(all, file)
			}
		})
	}
	slices.SortStableFunc(all, func(a, b rollout) int { return plainFirst(a.Path, b.Path) })
	return all
}

func plainFirst(a, b string) int {
	switch isPacked := strings.HasSuffix(a, ".zst"); {
	case isPacked == strings.HasSuffix(b, ".zst"):
		return 0
	case isPacked:
		return 1
	}
	return -1
}

// addRollouts lists those in a folder. The folders of years, and of their months, are listed side by side.
func addRollouts(scan *kit.Scan, e kit.Entry, depth int) {
	switch {
	case !e.IsDir:
		if file := rolloutOf(e); file.thread != "" {
			scan.Add(file.thread, file.Path)
		}
	case depth < 2:
		scan.Fork(scan.Dir(e.Path), func(part *kit.Scan, inner kit.Entry) { addRollouts(part, inner, depth+1) })
	default:
		scan.Walk(e.Path, maxDepth-depth, func(file kit.Entry) { addRollouts(scan, file, depth) })
	}
}

// joinReverted leaves, of a session that has several rollouts, the ref of the last. It returns the earlier ones by session.
func joinReverted(scan *kit.Scan) (earlier map[string][]string) {
	if !slices.ContainsFunc(scan.Refs, func(ref agent.Ref) bool { return strings.Contains(filepath.Base(ref.Path), "_") }) {
		return nil
	}
	var all []rollout
	for _, ref := range scan.Refs {
		all = append(all, rolloutOf(kit.Entry{Name: filepath.Base(ref.Path), Path: ref.Path}))
	}
	reverted := revertedThreads(all)
	scan.Refs = slices.DeleteFunc(scan.Refs, func(ref agent.Ref) bool {
		paths := reverted[ref.ID]
		return len(paths) > 0 && ref.Path != paths[len(paths)-1]
	})
	for thread, paths := range reverted {
		reverted[thread] = paths[:len(paths)-1]
	}
	return reverted
}

// revertedThreads returns the files of each session that has several rollouts, oldest first.
func revertedThreads(all []rollout) map[string][]string {
	files := map[string][]rollout{}
	for _, file := range all {
		if file.id != file.thread {
			files[file.thread] = nil
		}
	}
	for _, file := range all {
		if list, ok := files[file.thread]; ok && !slices.ContainsFunc(list, func(r rollout) bool { return r.id == file.id }) {
			files[file.thread] = append(list, file)
		}
	}
	paths := map[string][]string{}
	for thread, list := range files {
		// The time in a name is local, so it can run backwards. Later ids are UUIDv7, which sort by time.
		slices.SortFunc(list, func(a, b rollout) int {
			return strings.Compare(strings.TrimPrefix(a.id, thread), strings.TrimPrefix(b.id, thread))
		})
		for _, file := range list {
			paths[thread] = append(paths[thread], file.Path)
		}
	}
	return paths
}

// nameID returns what follows the time in a rollout's file name, or "" for any other file.
func nameID(name string) string {
	name, ok := strings.CutPrefix(strings.TrimSuffix(name, ".zst"), "rollout-")
	ext := filepath.Ext(name)
	if !ok || ext != ".jsonl" && ext != ".json" {
		return ""
	}
	name = strings.TrimSuffix(name, ext)
	const date, dateTime = len("2006-01-02-"), len("2006-01-02T15-04-05-")
	switch {
	case len(name) > dateTime && name[date-1] == 'T':
		return name[dateTime:]
	case len(name) > date && name[4] == '-' && name[date-1] == '-':
		return name[date:]
	}
	return name
}

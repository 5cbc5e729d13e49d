package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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

// rollouts returns every copy of every rollout, the plain ones before the compressed.
func rollouts(scan *kit.Scan, root string) []rollout {
	var plain, packed []rollout
	for _, dir := range []string{"sessions", archive} {
		scan.Walk(filepath.Join(root, dir), 4, func(e kit.Entry) {
			if file := rolloutOf(e); file.thread != "" && strings.HasSuffix(e.Name, ".zst") {
				packed = append(packed, file)
			} else if file.thread != "" {
				plain = append(plain, file)
			}
		})
	}
	return append(plain, packed...)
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

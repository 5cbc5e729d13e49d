package authorship

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

const (
	// probes is how many lines of a file are looked up to find it under another name, and probeSize the most bytes of each.
	probes, probeSize = 3, 200
	// maxProbed is the most bodies that a line can be in and still tell one file.
	maxProbed = 24
)

// isRenamed reports whether two texts are alike enough for one file: each has half of the other.
func isRenamed(a, b *text) bool {
	here, all := a.shared(b)
	there, others := b.shared(a)
	return here > 0 && 2*here >= all && 2*there >= others
}

// formerName finds a rename that is not committed yet: the file of a commit that is gone and is most like this one.
func (f *File) formerName(head string) (former string, err error) {
	files, err := f.tree.repository.Files(head)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return disk.Exists(filepath.Join(f.Top, name)) })
	contents, err := f.tree.repository.Blobs(slices.Sorted(maps.Values(files)), maxFile, maxHistory)
	forms := newForms()
	now := forms.text(f.Lines)
	least := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lines, _ := linesOf(contents[files[name]]) // a binary file is like none
		if was := forms.text(lines); isRenamed(was, now) && (former == "" || was.distance(now) < least) {
			former = name
			least = was.distance(now)
		}
	}
	return former, err
}

// addUnrecordedName finds a rename that neither git nor a session saw: of a
// file that a session wrote, that is gone, and that is like the first version.
func (g *gathering) addUnrecordedName(f *forms, first *version) error {
	if slices.ContainsFunc(g.edits, func(e *edit) bool { return e.Whole && e.earliest <= first.committed }) {
		return nil
	}
	bodies, err := g.bodiesWith(f, first)
	if err != nil {
		return err
	}
	found, err := g.scan(bodies, func(m *session.Message) bool { return m.Tool != nil })
	if err != nil {
		return err
	}
	born := f.text(first.lines)
	for _, s := range found {
		for _, step := range s.steps {
			for _, deed := range card.Deeds(step.Call, step.Result) {
				file := g.tree.absolute(deed.File, s.row.Cwd)
				name, ok := g.nameOf(file, slashed(g.tree.top), g.tree.top)
				if ok && deed.Whole && !disk.Exists(file) && isRenamed(f.text(deed.New), born) {
					return g.add(alias{name, first.committed})
				}
			}
		}
	}
	return nil
}

// bodiesWith returns those of this tree's sessions that may have one of a version's longest lines.
func (g *gathering) bodiesWith(f *forms, v *version) (bodies []search.Body, err error) {
	lines := slices.DeleteFunc(slices.Clone(v.lines), func(line string) bool {
		return len(line) > probeSize || f.all[f.of(line)].weight < timelyStrength
	})
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(len(strings.TrimSpace(b)), len(strings.TrimSpace(a))) })
	file := slashed(filepath.Join(g.tree.top, v.name))
	for _, line := range lines[:min(len(lines), probes)] {
		found, err := g.Engine.Bodies(g.Records, line, false, postings.Tool.Set())
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(b search.Body) bool { return !g.tree.isHome(b.Row, file) || slices.Contains(bodies, b) })
		if len(found) <= maxProbed {
			bodies = append(bodies, found...)
		}
	}
	return bodies, nil
}

package authorship

import (
	"cmp"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/postings"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

const (
	// maxNames bounds the names that one file is followed through.
	maxNames = 16
	// maxSightings is how many of a session's latest looks at a file say what was in it.
	maxSightings = 4
)

// alias is a path that a file had in its tree, up to a time.
type alias struct {
	name  string
	until int64
}

// gathering collects the edits to one file from the index.
type gathering struct {
	*Finder
	tree  *tree
	names []alias
	edits []*edit
	// doubts holds the checkouts that only their content can show to be of this tree.
	doubts  map[string]*doubt
	details map[*catalog.Row]*index.Detail
}

func (f *Finder) gathering(t *tree) *gathering {
	return &gathering{Finder: f, tree: t, doubts: map[string]*doubt{}, details: map[*catalog.Row]*index.Detail{}}
}

// add collects the edits under one name, unless it has them, and under those that sessions renamed the file from.
func (g *gathering) add(a alias) error {
	if len(g.names) == maxNames || slices.ContainsFunc(g.names, func(known alias) bool { return known.name == a.name }) {
		return nil
	}
	g.names = append(g.names, a)
	bodies, err := g.bodiesOf(a.name)
	if err != nil {
		return err
	}
	base := path.Base(a.name)
	found, err := g.scan(bodies, func(m *session.Message) bool { return mentions(m, base) })
	if err != nil {
		return err
	}
	byRow := map[*catalog.Row][]card.Step{}
	var rows []*catalog.Row
	for _, s := range found {
		if byRow[s.row] == nil && s.steps != nil {
			rows = append(rows, s.row)
		}
		byRow[s.row] = append(byRow[s.row], s.steps...)
	}
	var earlier []alias
	for _, row := range rows {
		renamed, err := g.addSession(row, byRow[row], a, bodies)
		if err != nil {
			return err
		}
		earlier = append(earlier, renamed...)
	}
	for _, a := range earlier {
		if err := g.add(a); err != nil {
			return err
		}
	}
	return nil
}

// bodiesOf looks a file up by as much of its path as each session can be relied on to have written.
func (g *gathering) bodiesOf(name string) (bodies []search.Body, err error) {
	file := slashed(filepath.Join(g.tree.top, name))
	qualified := project.Name(g.tree.top) + "/" + name
	if g.tree.repository == nil {
		name = path.Base(file)
		qualified = path.Join(path.Base(path.Dir(file)), name)
	}
	taken := map[int64]bool{}
	for _, lookup := range []struct {
		phrase string
		admits func(*catalog.Row) bool
	}{
		{path.Base(name), func(row *catalog.Row) bool { return g.tree.isHome(row, file) }},
		{qualified, func(*catalog.Row) bool { return true }},
		{name, g.tree.mayBeKin},
	} {
		found, err := g.Engine.Bodies(g.Records, lookup.phrase, false, postings.File.Set())
		if err != nil {
			return nil, err
		}
		for _, body := range found {
			if !taken[body.ID] && lookup.admits(body.Row) {
				taken[body.ID] = true
				bodies = append(bodies, body)
			}
		}
	}
	return bodies, nil
}

// addSession takes the edits among one session's steps, and returns the names that it renamed the file from.
func (g *gathering) addSession(row *catalog.Row, steps []card.Step, a alias, read []search.Body) (renamed []alias, err error) {
	slices.SortFunc(steps, func(x, y card.Step) int { return x.At().Index - y.At().Index })
	base := path.Base(a.name)
	var looks []card.Step
	var edits []*edit
	for _, step := range steps {
		if at := step.At(); !mentions(&at, base) {
			continue
		}
		deeds := g.deedsOf(row, step)
		if len(deeds) == 0 {
			looks = append(looks, step)
		}
		author := &Author{Row: row, Index: step.At().Index, Time: step.At().Time}
		for _, deed := range deeds {
			e := newEdit(deed, author, a.name)
			e.call = step.At().Tool.CallID
			ours, err := g.locate(e, steps)
			if err != nil {
				return nil, err
			}
			if ours == "" || e.earliest > a.until {
				continue
			}
			if from, ok := g.nameOf(g.tree.absolute(e.File, row.Cwd), e.checkout, ours); ok && e.MovedTo != "" {
				renamed = append(renamed, alias{from, e.latest})
			}
			edits = append(edits, e)
		}
	}
	g.edits = append(g.edits, edits...)
	return renamed, g.addSightings(edits, looks, read)
}

func newEdit(deed card.Deed, author *Author, name string) *edit {
	millis := index.Millis(author.Time)
	row := author.Row
	return &edit{
		Deed: deed, Author: author, name: name,
		earliest: cmp.Or(millis, row.Began, row.Created), latest: cmp.Or(millis, row.Updated, math.MaxInt64),
	}
}

// nameOf returns the name in this tree of a file in a session's checkout.
func (g *gathering) nameOf(file, theirs, ours string) (string, bool) {
	rest, isInside := strings.CutPrefix(file, strings.TrimSuffix(theirs, "/")+"/")
	name, err := filepath.Rel(g.tree.top, filepath.Join(ours, rest))
	return filepath.ToSlash(name), isInside && err == nil && filepath.IsLocal(name)
}

// locate gives an edit its checkout, and returns the folder of this tree that stands for it; "" if it is to another file.
func (g *gathering) locate(e *edit, steps []card.Step) (ours string, err error) {
	file := cmp.Or(e.MovedTo, e.File)
	if !strings.EqualFold(path.Base(slashed(file)), path.Base(e.name)) {
		return "", nil
	}
	dirs := []string{e.Row.Cwd}
	// A shell stays where an earlier command left it. That matters only if the path leads nowhere from the start.
	if !card.IsRooted(file) && !disk.Exists(g.tree.absolute(file, e.Row.Cwd)) {
		if g.details[e.Row] == nil {
			if g.details[e.Row], err = g.Records.Detail(e.Row.Key); err != nil {
				return "", err
			}
		}
		dirs = append(dirs, g.details[e.Row].Visited...)
	}
	for _, dir := range dirs {
		theirs, ours, kin := g.tree.checkout(e.Row, g.tree.absolute(file, dir), e.name)
		if kin == unrelated {
			continue
		}
		e.checkout = theirs
		if kin != same {
			g.doubt(e, ours, kin, steps)
		}
		return ours, nil
	}
	return "", nil
}

// addSightings tells a session's edits what it had been shown of the file. A shell's looks can be in bodies that were not read.
func (g *gathering) addSightings(edits []*edit, looks []card.Step, read []search.Body) error {
	if len(edits) == 0 {
		return nil
	}
	row := edits[0].Row
	base := path.Base(edits[0].name)
	if slices.ContainsFunc(edits, func(e *edit) bool { return e.Whole && !e.Created }) {
		more, err := g.looksElsewhere(row, base, read)
		if err != nil {
			return err
		}
		looks = append(looks, more...)
		slices.SortFunc(looks, func(x, y card.Step) int { return x.At().Index - y.At().Index })
	}
	looks = slices.DeleteFunc(looks, func(s card.Step) bool { return !g.shows(s, edits[0]) })
	for _, e := range edits {
		end, _ := slices.BinarySearchFunc(looks, e.Index, func(s card.Step, index int) int { return s.At().Index - index })
		for _, look := range looks[max(0, end-maxSightings):end] {
			e.seen = append(e.seen, look.Result.Text)
		}
		if e.Whole {
			looks = looks[end:]
		}
	}
	return nil
}

func (g *gathering) looksElsewhere(row *catalog.Row, base string, read []search.Body) (looks []card.Step, err error) {
	bodies, err := g.Engine.Bodies(g.Records, base, false, postings.Tool.Set())
	if err != nil {
		return nil, err
	}
	bodies = slices.DeleteFunc(bodies, func(b search.Body) bool { return b.Row != row || slices.Contains(read, b) })
	found, err := g.scan(bodies, func(m *session.Message) bool { return mentions(m, base) })
	for _, s := range found {
		looks = append(looks, s.steps...)
	}
	return looks, err
}

// shows reports whether a step's output can be the text of the file that an edit is to.
func (g *gathering) shows(s card.Step, e *edit) bool {
	if s.Call.Tool == nil || s.Result.Tool == nil || s.Result.Tool.IsError || s.Call.Tool.Writes {
		return false
	}
	return len(s.Call.Tool.Files) == 0 || slices.ContainsFunc(s.Call.Tool.Files, func(file string) bool {
		return strings.HasSuffix(g.tree.absolute(file, e.Row.Cwd), "/"+e.name)
	})
}

// inOrder returns the edits that are to this file, oldest first, given all that it has held.
func (g *gathering) inOrder(f *forms, versions []*version) []*edit {
	g.resolveDoubts(f, versions)
	edits := slices.DeleteFunc(slices.Clone(g.edits), func(e *edit) bool {
		d := g.doubts[e.checkout]
		return len(e.New)+len(e.Old) == 0 || d != nil && !d.isKin
	})
	slices.SortStableFunc(edits, func(x, y *edit) int {
		return cmp.Or(cmp.Compare(x.earliest, y.earliest), cmp.Compare(x.Row.Created, y.Row.Created), y.Row.N-x.Row.N, x.Index-y.Index)
	})
	return withoutCopies(edits)
}

// withoutCopies leaves a call to the oldest session that has it. The index tells a fork's copied history only where that was billed.
func withoutCopies(edits []*edit) []*edit {
	type call struct {
		id, text string
		at       int64
	}
	makers := map[call]*catalog.Row{}
	return slices.DeleteFunc(edits, func(e *edit) bool {
		c := call{e.call, strings.Join(e.New, "\n"), e.earliest}
		if makers[c] == nil {
			makers[c] = e.Row
		}
		return e.call != "" && makers[c] != e.Row
	})
}

package refresh

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// difference is that between one agent's stores and the index. Its fields are those of a [plan].
type difference struct {
	jobs      []*job
	gone      []*index.Entry
	moved     map[*index.Entry]bool
	warnings  []Warning
	witnesses map[string]uint64
}

// comparison is one under way.
type comparison struct {
	difference
	Options
	agent *registry.Agent
	// claims has the entries first, in their order, and then what is listed without one. ids finds the last with each id.
	claims []claim
	ids    map[string]int32
}

// claim is an id that the index has, or that a root lists, or both.
type claim struct {
	entry *index.Entry
	// by is the listing that has named it, if any has, and path the file that it named.
	by   *listing
	path string
	// previous is the claim before it with the same id, counted from 1.
	previous int32
}

func compare(a *registry.Agent, listings []listing, indexed []*index.Entry, o Options) difference {
	c := comparison{Options: o, agent: a, ids: map[string]int32{}}
	c.moved = map[*index.Entry]bool{}
	c.witnesses = map[string]uint64{}
	sieve := newSieve(a, listings, indexed, o)
	for i, e := range indexed {
		if sieve.passes(sieve.entryLots[i]) {
			c.add(e.RefID, claim{entry: e})
		}
	}
	for i := range listings {
		l := &listings[i]
		if l.unchanged || l.errs != nil {
			c.spare(l)
		}
		for _, err := range l.errs {
			c.warnings = append(c.warnings, warningOf(a.Name, l.root.Path, err))
		}
		for k := range l.refs {
			if sieve.passes(sieve.refLots[i][k]) {
				c.take(l, &l.refs[k])
			}
		}
	}
	for _, unlisted := range c.claims {
		if unlisted.by == nil && o.Only == nil {
			c.miss(unlisted.entry, listings)
		}
	}
	return c.difference
}

func (c *comparison) add(id string, added claim) {
	added.previous = c.ids[id]
	c.claims = append(c.claims, added)
	c.ids[id] = int32(len(c.claims))
}

// find returns the claim of a source's entry, and the claim by which a root of a profile has listed its id. Either can be nil.
func (c *comparison) find(source index.Source, profile string) (own, listed *claim) {
	for n := c.ids[source.RefID]; n > 0; n = c.claims[n-1].previous {
		switch found := &c.claims[n-1]; {
		case found.by == nil && found.entry.Source == source:
			own = found
		case found.by != nil && found.by.root.Profile == profile:
			listed = found
		}
	}
	return own, listed
}

// spare takes for present the entries that a listing would have named, had it been made in full.
func (c *comparison) spare(l *listing) {
	for i := range c.claims {
		spared := &c.claims[i]
		e := spared.entry
		if spared.by != nil || e.Root != l.root.Path || e.Kind != l.root.Kind {
			continue
		}
		if _, listed := c.find(e.Source, e.Profile); listed == nil && (l.unchanged || l.spares(e)) {
			spared.by = l
			spared.path = e.Path
			c.present(e)
		}
	}
}

func (c *comparison) present(e *index.Entry) {
	if e.Problem != "" {
		c.warnings = append(c.warnings, Warning{Agent: c.agent.Name, Path: e.Path, Message: e.Problem})
	}
}

// take matches a ref with its entry, and plans to read it if they differ.
func (c *comparison) take(l *listing, ref *agent.Ref) {
	source := index.Source{Agent: c.agent.Name, Root: l.root.Path, Kind: l.root.Kind, RefID: ref.ID}
	own, first := c.find(source, l.root.Profile)
	// Of two layouts the first has the session. Of two files in one, only reading both tells which is in use.
	if first != nil {
		var again *claim
		source = source.Twin(ref.Path)
		own, again = c.find(source, l.root.Profile)
		sameLayout := first.by.root.Kind == l.root.Kind && filepath.Ext(first.path) == filepath.Ext(ref.Path)
		if !sameLayout || first.path == ref.Path || again != nil {
			return
		}
	}
	var old *index.Entry
	if own == nil {
		c.add(source.RefID, claim{by: l, path: ref.Path})
	} else {
		own.by = l
		own.path = ref.Path
		old = own.entry
	}
	stamp := stampOf(c.agent, ref)
	if old != nil && old.Stamp == stamp && (!old.Unfinished || c.Outline) && old.Path == ref.Path {
		c.present(old)
	} else if c.Only == nil || c.Only(source) {
		ref.Root = l.root
		c.jobs = append(c.jobs, &job{agent: c.agent, source: source, ref: *ref, stamp: stamp, old: old})
	}
}

// miss decides whether an entry that no listing has named is gone.
func (c *comparison) miss(e *index.Entry, listings []listing) {
	inScope := slices.ContainsFunc(listings, func(l listing) bool { return l.root.Path == e.Root })
	// A root that only another shell's variables name is left alone while its files exist.
	if !inScope && disk.Exists(e.Path) {
		return
	}
	if err := unmounted(e.Path); err != nil {
		if w := warningOf(c.agent.Name, e.Root, err); inScope && !slices.Contains(c.warnings, w) {
			c.warnings = append(c.warnings, w)
		}
		return
	}
	_, elsewhere := c.find(index.Source{RefID: e.ListedID()}, e.Profile)
	c.gone = append(c.gone, e)
	c.moved[e] = inScope && elsewhere != nil
}

// spares reports whether an error may be why the listing lacks e.
func (l listing) spares(e *index.Entry) bool {
	return slices.ContainsFunc(l.errs, func(err error) bool {
		failed, ok := errors.AsType[*fs.PathError](err)
		return !ok || project.Within(e.Path, failed.Path)
	}) && !slices.ContainsFunc(l.refs, func(ref agent.Ref) bool { return ref.ID == e.ListedID() })
}

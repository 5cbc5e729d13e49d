package authorship

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
)

const (
	// kinWeight is how much of a file an unheard-of checkout must have had.
	kinWeight = 24
	// maxWitnesses bounds the other files that are compared.
	maxWitnesses = 12
)

// doubt is a folder that is gone or on another machine. Two projects can have a
// file of one name with the same boilerplate in it, so its other files must agree too.
type doubt struct {
	kin  kinship
	ours string
	// steps are those of its sessions that were read.
	steps map[*catalog.Row][]card.Step
	rows  []*catalog.Row
	edits []*edit
	isKin bool
}

func (g *gathering) doubt(e *edit, ours string, kin kinship, steps []card.Step) {
	d := g.doubts[e.checkout]
	if d == nil {
		d = &doubt{ours: ours, steps: map[*catalog.Row][]card.Step{}}
		g.doubts[e.checkout] = d
	}
	if d.steps[e.Row] == nil {
		d.rows = append(d.rows, e.Row)
	}
	d.kin = max(d.kin, kin)
	d.steps[e.Row] = steps
	d.edits = append(d.edits, e)
}

func (g *gathering) resolveDoubts(f *forms, versions []*version) {
	if len(g.doubts) == 0 {
		return
	}
	held := map[int32]bool{}
	for _, v := range versions {
		for _, line := range v.lines {
			held[f.of(line)] = true
		}
	}
	for theirs, d := range g.doubts {
		var common, all int
		for _, e := range d.edits {
			for _, line := range slices.Concat(e.Old, e.New) {
				id := f.of(line)
				all += f.all[id].weight
				if held[id] {
					common += f.all[id].weight
				}
			}
		}
		hadFile := d.kin == namesake || common >= kinWeight && 2*common >= all
		d.isKin = hadFile && g.othersAgree(f, theirs, d)
	}
}

// othersAgree reports whether a third of the other files that were written there are here too: by name for a namesake, and else by content.
func (g *gathering) othersAgree(f *forms, theirs string, d *doubt) bool {
	written := map[string][]string{}
	for _, row := range d.rows {
		for _, step := range d.steps[row] {
			if len(written) >= maxWitnesses {
				break
			}
			for _, deed := range card.Deeds(step.Call, step.Result) {
				name, ok := g.nameOf(g.tree.absolute(deed.File, row.Cwd), theirs, d.ours)
				isOther := !slices.ContainsFunc(g.names, func(a alias) bool { return strings.EqualFold(a.name, name) })
				if ok && isOther && len(deed.New) > 0 {
					written[name] = append(written[name], deed.New...)
				}
			}
		}
	}
	agreeing := 0
	for name, lines := range written {
		file := filepath.Join(g.tree.top, name)
		if d.kin == namesake && disk.Exists(file) {
			agreeing++
			continue
		}
		now, _ := readLines(file) // one that is not here does not agree
		if common, all := f.text(lines).shared(f.text(now)); now != nil && 3*common >= all {
			agreeing++
		}
	}
	const few = 3 // that may all have been renamed since
	return 3*agreeing >= len(written) || d.kin == namesake && (len(written) <= few || agreeing > 0)
}

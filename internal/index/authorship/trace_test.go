package authorship

import (
	"strings"
	"testing"

	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
)

func split(content string) []string { return strings.Split(content, "\n") }

// FuzzFollow has one session edit a committed file and another take that back, before somebody adds to it.
// An edit may own only lines that are new, and lines are paired only with their like.
func FuzzFollow(f *testing.F) {
	const call = "total := addEverythingUp(prices, taxes, discounts)"
	f.Add("func a() {\n\treturn 1\n}\n", "\treturn 1", call+"\n\n\treturn total", "", byte(0))
	f.Add(call+"\n}\n", call, "total := addEverythingUp(\n\tprices, taxes,\n\tdiscounts,\n)", "1\t"+call, byte(1))
	f.Add("a\n"+call+"\nb\n"+call, "taxes", "duties", "", byte(6))
	f.Fuzz(func(t *testing.T, file, old, text, seen string, flags byte) {
		changed := strings.Replace(file, old, text, 1+int(flags&2))
		versions := []*version{
			{blob: "1", authored: 0, committed: 0, lines: split(file)},
			{blob: "2", parent: "1", authored: 2e9, committed: 2e9, lines: split(changed)},
			{blob: "3", parent: "merged", authored: uncommitted, committed: uncommitted, lines: split(changed + "\n" + seen)},
		}
		made := func(from, to string, at int64) *edit {
			deed := card.Deed{Edit: card.Edit{Old: split(from), New: split(to), Whole: flags&1 != 0}, Everywhere: flags&2 != 0}
			return &edit{Deed: deed, Author: &Author{Row: &catalog.Row{}}, earliest: at, latest: at, seen: []string{seen}}
		}
		forms := newForms()
		last := follow(forms, versions, []*edit{made(old, text, 1e9), made(text, old, 1e9+int64(flags&4)*1e9)})
		if authors := last.authors(); len(authors) != len(last.lines) {
			t.Fatalf("%d authors for %q", len(authors), last.lines)
		}
		first := forms.text(split(file))
		second := forms.text(split(changed))
		inSecond := compare(second, last.text).inA
		m := compare(first, second)
		for j, owner := range last.owners {
			if at := inSecond[j]; owner.edit != nil && at >= 0 && m.inA[at] >= 0 {
				t.Errorf("an edit owns the old line %q", last.lines[last.numbers[j]])
			}
		}
		for j, i := range m.inA {
			isWrapped := m.strength[j] >= nearStrength
			if i >= 0 && (m.inB[i] < 0 || !isWrapped && first.ids[i] != second.ids[j]) {
				t.Errorf("%q is paired with %q", first.form(i).key, second.form(j).key)
			}
		}
	})
}

package authorship

import (
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
)

// Author is the message whose edit wrote a line.
type Author struct {
	Row   *catalog.Row
	Index int
	// Time is zero if the agent recorded none.
	Time time.Time
}

// edit is a deed to the file that is being traced.
type edit struct {
	card.Deed
	*Author
	// call is the agent's own id for the call, if it has one.
	call string
	// checkout is where the session had the repository, and name the file's path in it.
	checkout, name string
	// earliest and latest bound its time, in Unix milliseconds.
	earliest, latest int64
	// seen are the outputs that had shown its session the file.
	seen []string

	// The rest is set by prepare, and kept up by a trace.

	before, after *text
	// added marks the lines of after that are new, and removed lists the forms that are gone.
	added   []bool
	removed []int32
	// addedForms are those of the added lines, in order.
	addedForms []int32
	// landed reports that an earlier version has lines of its, and spent marks all that such versions had.
	landed bool
	spent  []bool
	// late counts the versions after its time in which it was looked for.
	late int
}

// prepare works out which lines an edit added. Those that it only moved, indented or wrapped are not among them.
func (e *edit) prepare(f *forms) {
	old := e.Old
	if e.Whole && !e.Created {
		old = e.seenLines()
	}
	e.before = f.text(old)
	e.after = f.text(e.New)
	e.added = make([]bool, len(e.after.ids))
	e.spent = make([]bool, len(e.after.ids))
	m := compare(e.before, e.after)
	for j, partner := range m.inA {
		e.added[j] = partner == unpaired
		if e.added[j] {
			e.addedForms = append(e.addedForms, e.after.ids[j])
		}
	}
	slices.Sort(e.addedForms)
	for i, partner := range m.inB {
		if partner == unpaired && !e.Whole {
			e.removed = append(e.removed, e.before.ids[i])
		}
	}
}

func (e *edit) seenLines() (lines []string) {
	for _, output := range e.seen {
		lines = append(lines, unnumbered(output)...)
	}
	return lines
}

// isBlind reports that the record does not say what was there before, so its lines may have been.
func (e *edit) isBlind() bool { return !e.Created && (e.Whole || len(e.Old) == 0) }

// weightOf returns that of the lines which it added and which have one of the forms, given in order. Each form counts once.
func (e *edit) weightOf(forms []int32) (weight int) {
	for a, b := e.addedForms, forms; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] == b[0]:
			weight += e.after.forms.all[b[0]].weight
			fallthrough
		default:
			b = b[1:]
		}
	}
	return weight
}

// addsBlank reports whether it added a blank line next to one of its lines: above for a step of -1, below for 1.
func (e *edit) addsBlank(i, step int) bool {
	number := e.after.numbers[i] + step
	hasMore := e.after.length-len(e.after.ids) > e.before.length-len(e.before.ids)
	return hasMore && number >= 0 && number < len(e.New) && keyOf(e.New[number]) == ""
}

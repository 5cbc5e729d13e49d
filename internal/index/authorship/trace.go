package authorship

import (
	"math"
	"slices"
)

// maxTips bounds the branches that a merged version is compared with.
const maxTips = 4

// version is the file in one commit, or as it is now.
type version struct {
	// blob names its content, and parent that of the version that it was made from.
	blob, parent string
	// name is its path in the tree.
	name string
	// authored and committed are Unix milliseconds, rounded up. They differ once a commit is amended or rebased.
	authored, committed int64
	lines               []string
	// deleted reports that the next commit to the file removed it.
	deleted bool
}

// uncommitted is the time of the file as it is now.
const uncommitted = math.MaxInt64

// claim is one line of an edit.
type claim struct {
	edit *edit
	// line is its place in the edit's new text, or -1.
	line     int
	strength int
}

// state is a version with an owner for each line.
type state struct {
	*version
	*text
	owners []claim
	// fresh marks the lines that no parent has.
	fresh []bool
	// since is when its parent was made.
	since   int64
	parents []*state
}

// trace follows a file through its versions, oldest first. A line keeps its owner from
// version to version, and only in the version in which it is new can an edit claim it.
type trace struct {
	forms  *forms
	edits  []*edit
	byBlob map[string]*state
	// tips are the states that none has been made from yet, the latest last.
	tips []*state
}

// follow returns the state of the last version. The edits are in order of time.
func follow(f *forms, versions []*version, edits []*edit) (last *state) {
	t := &trace{forms: f, edits: edits, byBlob: map[string]*state{}}
	earliest := int64(uncommitted)
	for _, e := range edits {
		e.prepare(f)
		earliest = min(earliest, e.earliest)
	}
	// Of the versions before any edit, only the last matters.
	for len(versions) > 2 && versions[0].committed < earliest && versions[1].committed < earliest {
		versions = versions[1:]
	}
	next := f.text(versions[0].lines)
	for k, v := range versions {
		last = &state{version: v, text: next}
		next = nil
		if k+1 < len(versions) {
			next = f.text(versions[k+1].lines)
		}
		t.inherit(last)
		if slices.Contains(last.fresh, true) {
			t.settle(last, next)
		}
		last.parents = nil
		t.byBlob[v.blob] = last
		t.tips = append(t.tips, last)
	}
	return last
}

// inherit gives a state the owners of its parent's lines. A parent that no commit made is a merge of the tips.
func (t *trace) inherit(s *state) {
	s.owners = make([]claim, len(s.ids))
	s.fresh = slices.Repeat([]bool{true}, len(s.ids))
	if parent := t.byBlob[s.parent]; parent != nil {
		s.parents = []*state{parent}
	} else if s.parent != "" {
		s.parents = slices.Clone(t.tips[max(0, len(t.tips)-maxTips):])
		slices.Reverse(s.parents)
	}
	for _, parent := range s.parents {
		isUsed := len(s.parents) == 1
		for j, i := range compare(parent.text, s.text).inA {
			if i != unpaired && s.fresh[j] {
				s.owners[j] = parent.owners[i]
				s.fresh[j] = false
				isUsed = true
			}
		}
		if isUsed {
			s.since = max(s.since, parent.authored)
			t.tips = slices.DeleteFunc(t.tips, func(tip *state) bool { return tip == parent })
		}
	}
}

// authors returns one for each line of the version, or nil. A brace or a blank line goes with its neighbours.
func (s *state) authors() []*Author {
	authors := make([]*Author, s.length)
	above := -1 // the latest line that is not trivial
	for below := 0; below <= len(s.ids); below++ {
		if below < len(s.ids) && s.form(below).weight == 0 {
			continue
		}
		s.between(above, below, authors)
		if below < len(s.ids) && s.owners[below].edit != nil {
			authors[s.numbers[below]] = s.owners[below].edit.Author
		}
		above = below
	}
	return authors
}

// between finds authors for the trivial and blank lines between two others, either of which can be beyond the file.
func (s *state) between(above, below int, authors []*Author) {
	first, end := 0, s.length
	var upper, lower claim
	if above >= 0 {
		first = s.numbers[above] + 1
		upper = s.owners[above]
	}
	if below < len(s.ids) {
		end = s.numbers[below]
		lower = s.owners[below]
	}
	isEnclosed := upper.edit != nil && (below == len(s.ids) || lower.isOf(upper.edit)) || lower.edit != nil && above < 0
	edge := upper // the owner of the latest line that is not blank
	for number, j := first, above+1; number < end; number++ {
		next := lower
		if j < below {
			next = s.owners[j]
		}
		var owner claim
		switch isBlank := j == below || s.numbers[j] != number; {
		case isBlank && edge.addsBlank(1):
			owner = edge
		case isBlank && next.addsBlank(-1) && lower.isOf(next.edit):
			owner = next
		case !isBlank && next.edit != nil && (upper.isOf(next.edit) || lower.isOf(next.edit)):
			owner = next
		case isEnclosed && above < 0:
			owner = lower
		case isEnclosed:
			owner = upper
		}
		if j < below && s.numbers[j] == number {
			edge = owner
			j++
		}
		if owner.edit != nil {
			authors[number] = owner.edit.Author
		}
	}
}

// isOf reports whether the claim is of the same session as an edit.
func (c claim) isOf(e *edit) bool { return c.edit != nil && c.edit.Row == e.Row }

func (c claim) addsBlank(step int) bool {
	return c.edit != nil && c.line >= 0 && c.edit.addsBlank(c.line, step)
}

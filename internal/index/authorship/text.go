package authorship

import (
	"bytes"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxWeight bounds what one line counts for, so that a long one is no proof by itself.
const maxWeight = 40

// form is what a formatter leaves of a line: it has no space, one kind of quote, and no comma or semicolon at its end.
type form struct {
	key string
	// bare also lacks what a formatter adds when it wraps a line.
	bare string
	// weight counts its letters and digits. A line without any, such as a brace, is trivial.
	weight int
}

// forms numbers the forms of all lines that one trace sees. Number 0 is a blank line.
type forms struct {
	all           []form
	byLine, byKey map[string]int32
}

func newForms() *forms {
	return &forms{all: []form{{}}, byLine: map[string]int32{}, byKey: map[string]int32{"": 0}}
}

func keyOf(line string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return -1
		case r == '\'':
			return '"'
		}
		return r
	}, line), ",;")
}

func (f *forms) of(line string) int32 {
	id, known := f.byLine[line]
	if !known {
		id = f.ofKey(keyOf(line))
		f.byLine[line] = id
	}
	return id
}

func (f *forms) ofKey(key string) int32 {
	if id, known := f.byKey[key]; known {
		return id
	}
	weight := 0
	bare := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			weight++
		} else if strings.ContainsRune(`(),;\`, r) {
			return -1
		}
		return r
	}, key)
	f.byKey[key] = int32(len(f.all))
	f.all = append(f.all, form{key, bare, min(weight, maxWeight)})
	return f.byKey[key]
}

// text is the lines of a file or an edit that are not blank.
type text struct {
	forms *forms
	ids   []int32
	// numbers are their places among all lines, of which there are length.
	numbers []int
	length  int

	places map[int32][]int
}

func (f *forms) text(lines []string) *text {
	t := &text{forms: f, length: len(lines), ids: make([]int32, 0, len(lines)), numbers: make([]int, 0, len(lines))}
	for number, line := range lines {
		if id := f.of(line); id != 0 {
			t.ids = append(t.ids, id)
			t.numbers = append(t.numbers, number)
		}
	}
	return t
}

func (t *text) form(i int) *form { return &t.forms.all[t.ids[i]] }

// where returns the lines that have a form.
func (t *text) where(id int32) []int {
	if t.places == nil {
		t.places = make(map[int32][]int, len(t.ids))
		first := make([]int, len(t.ids)) // most lines are the only one of their form
		for i, id := range t.ids {
			first[i] = i
			if known := t.places[id]; known != nil {
				t.places[id] = append(known, i)
			} else {
				t.places[id] = first[i : i+1 : i+1]
			}
		}
	}
	return t.places[id]
}

// shared returns the weight of t's lines that other has anywhere, and that of all of them.
func (t *text) shared(other *text) (common, all int) {
	for i, id := range t.ids {
		all += t.form(i).weight
		if other.where(id) != nil {
			common += t.form(i).weight
		}
	}
	return common, all
}

// distance returns the weight of the lines that only one of two texts has.
func (t *text) distance(other *text) int {
	here, all := t.shared(other)
	there, others := other.shared(t)
	return all - here + others - there
}

// linesOf returns the lines of a file, or false if it is binary.
func linesOf(content []byte) (lines []string, isText bool) {
	decoded, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), content)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return nil, false
	}
	for line := range strings.Lines(string(decoded)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, true
}

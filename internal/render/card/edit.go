package card

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/base/jsonv"
)

// Edit is one change to one file: New takes the place of Old. Both can have unchanged lines around the change.
// It is what a call asked for; the call's result says whether it was made.
type Edit struct {
	// File is the path as the call gave it.
	File     string
	Old, New []string
	// Whole reports that New is all of the file, and Deleted that there is no file afterwards.
	Whole, Deleted bool
	// MovedTo is the file's path afterwards, if that differs.
	MovedTo string
	// Near is what a patch says of the place, such as the enclosing function.
	Near string
}

// The names that the arguments of an edit go by.
var (
	oldNames = []string{"oldstring", "oldstr", "oldtext", "old", "search", "before", "targetcontent"}
	newNames = []string{
		"newstring", "newstr", "newtext", "new", "replace", "after", "replacementcontent", "newsource", "inserttext", "codeedit",
	}
	wholeNames = []string{"content", "contents", "filetext", "codecontent"}
	patchNames = []string{"patch", "patchtext", "diff", "unifieddiff"}
)

// takeEdits adds the edits that arguments spell, at any depth, and returns the arguments that are no part of one.
func (c *Card) takeEdits(arguments []argument, file string) (rest []argument) {
	before := len(c.Edits)
	if at := find(arguments, fileNames...); at >= 0 {
		file = arguments[at].value.Str()
	}
	if at := find(arguments, newNames...); at >= 0 {
		edit := Edit{File: file, New: linesOf(arguments[at].value.Str())}
		arguments = slices.Delete(arguments, at, at+1)
		if at := find(arguments, oldNames...); at >= 0 {
			edit.Old = linesOf(arguments[at].value.Str())
			arguments = slices.Delete(arguments, at, at+1)
		}
		c.Edits = append(c.Edits, edit)
	}
	for _, a := range arguments {
		rest = append(rest, c.takeEditsOf(a, file)...)
	}
	if at := find(rest, fileNames...); at >= 0 && len(c.Edits) > before && c.Edits[before].File == file {
		return slices.Delete(rest, at, at+1)
	}
	return rest
}

// takeEditsOf adds the edits within one argument, and returns what is left of it.
func (c *Card) takeEditsOf(a argument, file string) (rest []argument) {
	before := len(c.Edits)
	text := a.value.Str()
	switch {
	case !a.value.IsString():
		rest = c.takeEdits(argumentsOf(a.name, a.value), file)
	case (a.is(wholeNames...) || a.is(patchNames...)) && replacements().start.MatchString(text):
		for _, block := range replacements().block.FindAllStringSubmatch(text, -1) {
			c.Edits = append(c.Edits, Edit{File: file, Old: linesOf(block[1]), New: linesOf(block[2])})
		}
	case a.is(wholeNames...):
		c.Edits = append(c.Edits, Edit{File: file, New: linesOf(text), Whole: true})
	case strings.Contains(text, beginPatch):
		lead, patch, _ := strings.Cut(text, beginPatch)
		patch, trail, _ := strings.Cut(patch, endPatch)
		c.Edits = append(c.Edits, readPatch(patch, file)...)
		// A script can do more than apply its patch.
		if strings.TrimSpace(lead+trail) != "" {
			rest = []argument{{a.name, jsonv.Of(jsonv.Quote(lead + "…" + trail))}}
		}
	case a.name == "input" && strings.Contains(text, `"*** Begin Patch\n`): // a program, which can do more than apply them
		for _, source := range programs().patch.FindAllString(text, -1) {
			c.Edits = append(c.Edits, readPatch(literal(source), file)...)
		}
		rest = []argument{{a.name, jsonv.Of(jsonv.Quote(programs().patch.ReplaceAllString(text, "…")))}}
	case a.is(patchNames...):
		c.Edits = append(c.Edits, readPatch(text, file)...)
	}
	if len(c.Edits) == before {
		return []argument{a}
	}
	return rest
}

// replacements finds edits that are written as marked blocks of old and new lines.
var replacements = sync.OnceValue(func() (r struct{ start, block *regexp.Regexp }) {
	r.start = regexp.MustCompile(`^\s*[<-]{5,} SEARCH\r?\n`)
	r.block = regexp.MustCompile(`(?ms)^[<-]{5,} SEARCH\r?\n(.*?)^={5,}\r?\n(.*?)^[>+]{5,} REPLACE`)
	return r
})

const (
	beginPatch = "*** Begin Patch\n"
	endPatch   = "\n*** End Patch"
)

// readPatch returns an edit for each hunk of a unified diff, or of the form that starts with [beginPatch].
func readPatch(patch, file string) (edits []Edit) {
	edit := Edit{File: file}
	next := func(following Edit) {
		if edit.Old != nil || edit.New != nil || edit.Whole || edit.Deleted || edit.MovedTo != following.MovedTo {
			edits = append(edits, edit)
		}
		edit = following
	}
	lines := linesOf(patch)
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.HasPrefix(line, "*** Move to: "):
			edit.MovedTo = strings.TrimPrefix(line, "*** Move to: ")
		case strings.HasPrefix(line, "*** "):
			if action, path, ok := strings.Cut(line, " File: "); ok {
				next(Edit{File: path, Whole: action == "*** Add", Deleted: action == "*** Delete"})
			}
		case isFileHeader(lines[i:]):
			next(editOfHeader(line, lines[i+1]))
			i++
			if edit.Whole || edit.Deleted {
				i++ // its only hunk
			}
		case strings.HasPrefix(line, "@@"):
			near := line[strings.LastIndex(line, "@@")+len("@@"):]
			next(Edit{File: edit.File, MovedTo: edit.MovedTo, Near: strings.TrimSpace(near)})
		case strings.HasPrefix(line, "+"):
			edit.New = append(edit.New, line[1:])
		case strings.HasPrefix(line, "-"):
			edit.Old = append(edit.Old, line[1:])
		case line == "" || line[0] == ' ':
			edit.Old = append(edit.Old, strings.TrimPrefix(line, " "))
			edit.New = append(edit.New, strings.TrimPrefix(line, " "))
		}
	}
	next(Edit{})
	return edits
}

// isFileHeader asks for a hunk after the two names, since changed lines can look like them.
func isFileHeader(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], "@@")
}

func editOfHeader(from, to string) Edit {
	const nothing = "/dev/null"
	from, _, _ = strings.Cut(from[len("--- "):], "\t")
	to, _, _ = strings.Cut(to[len("+++ "):], "\t")
	if to == nothing {
		return Edit{File: strings.TrimPrefix(from, "a/"), Deleted: true}
	}
	return Edit{File: strings.TrimPrefix(to, "b/"), Whole: from == nothing}
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

func editedFiles(edits []Edit) (files []string) {
	for _, e := range edits {
		files = append(files, cmp.Or(e.MovedTo, e.File))
	}
	return slices.Compact(files)
}

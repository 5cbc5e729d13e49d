package replay

import (
	"fmt"
	"slices"
	"strings"
)

// line is one of the source's, with the session that wrote it; "" stands for the person.
type line struct {
	text, author string
	// earlier are the authors of the same text where the change that added it took it from: it was moved, or broken in other places.
	earlier []string
}

type file struct {
	name, blob string
	style      style
	lines      []line
}

// style is what a formatter has done to a file.
type style struct{ tabs, quotes, wrapped bool }

// spell returns lines as the working tree has them.
func (f *file) spell(lines []line) (spelt []string) {
	const width = 70
	for _, l := range lines {
		code := strings.TrimLeft(l.text, " \t")
		indent := l.text[:len(l.text)-len(code)]
		if f.style.tabs {
			indent = strings.NewReplacer("    ", "\t", "\t", "  ").Replace(indent)
		}
		if f.style.quotes {
			code = strings.ReplaceAll(code, `"`, "'")
		}
		call, rest, _ := strings.Cut(code, "(")
		if arguments, ok := strings.CutSuffix(rest, ")"); ok && f.style.wrapped && len(l.text) > width {
			spelt = append(spelt, indent+call+"(", indent+"    "+arguments+",", indent+")")
		} else {
			spelt = append(spelt, indent+code)
		}
	}
	return spelt
}

func joined(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// hunk puts new lines in the place of old ones, from the line at.
type hunk struct {
	at   int
	old  []line
	new  []string
	done bool
	// removed and added are the old lines and the new text, without what a formatter changes.
	removed []string
	added   string
}

// change is the hunks of one commit in one file, in order.
type change struct {
	*file
	hunks []*hunk
}

func (r *Replay) changeOf(f *file, blob, text string) *change {
	c := &change{file: f}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	before := f.blob
	f.blob = blob
	if before == "" {
		c.hunks = []*hunk{{new: lines}}
		return c
	}
	for header := range strings.Lines(r.git(r.source, "diff", "--no-ext-diff", "--histogram", "--unified=0", before, blob)) {
		if strings.HasPrefix(header, "@@ ") {
			fields := strings.Fields(header)
			at, end := span(fields[1])
			from, to := span(fields[2])
			c.hunks = append(c.hunks, &hunk{at: at, old: slices.Clone(f.lines[at:end]), new: lines[from:to]})
		}
	}
	return c
}

// span reads one side of a hunk's header, such as -12,3.
func span(side string) (from, to int) {
	count := 1
	_, _ = fmt.Sscanf(side[1:], "%d,%d", &from, &count) // a count of one is left out
	if count > 0 {
		from--
	}
	return from, from + count
}

// unspaced is a line's text whatever its indentation.
func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

// linesOf returns a hunk's new lines. One that it only indents keeps its author.
func (c *change) linesOf(h *hunk, author string) (lines []line) {
	old := slices.Clone(h.old)
	for _, text := range h.new {
		if at := slices.IndexFunc(old, func(l line) bool { return unspaced(l.text) == unspaced(text) }); at >= 0 {
			lines = append(lines, line{text, old[at].author, append(c.sourcesOf(text), author)})
			old = slices.Delete(old, at, at+1)
		} else {
			lines = append(lines, line{text, author, c.sourcesOf(text)})
		}
	}
	return lines
}

var punctuation = strings.NewReplacer(" ", "", "\t", "", ",", "", "(", "", ")", "", "'", `"`, ";", "")

// sourcesOf returns the authors of the removed lines that have a new line's text, or that it is made of or a part of.
func (c *change) sourcesOf(text string) (authors []string) {
	const telling = 8
	text = punctuation.Replace(text)
	for _, h := range c.hunks {
		if h.removed == nil {
			h.strip()
		}
		for i, old := range h.removed {
			isPart := min(len(old), len(text)) >= telling && (strings.Contains(old, text) || strings.Contains(text, old))
			if old == text || isPart && strings.Contains(h.added, old) && strings.Contains(strings.Join(h.removed, ""), text) {
				authors = append(append(authors, h.old[i].author), h.old[i].earlier...)
			}
		}
	}
	slices.Sort(authors)
	return slices.Compact(authors)
}

func (h *hunk) strip() {
	h.added = punctuation.Replace(strings.Join(h.new, ""))
	h.removed = []string{}
	for _, l := range h.old {
		h.removed = append(h.removed, punctuation.Replace(l.text))
	}
}

func (c *change) apply(h *hunk, author string) {
	c.lines = slices.Replace(c.lines, h.at, h.at+len(h.old), c.linesOf(h, author)...)
	h.done = true
	for _, later := range c.hunks[slices.Index(c.hunks, h)+1:] {
		later.at += len(h.new) - len(h.old)
	}
}

// edit is a hunk as a tool takes it, with unchanged lines above and below.
type edit struct{ above, old, new, below []string }

func (e edit) before() string { return strings.Join(slices.Concat(e.above, e.old, e.below), "\n") }
func (e edit) after() string  { return strings.Join(slices.Concat(e.above, e.new, e.below), "\n") }

// editOf adds context until the old text is in the file once, as the tools demand.
func (c *change) editOf(h *hunk, context int) edit {
	e := edit{old: c.spell(h.old)}
	for _, text := range h.new {
		e.new = append(e.new, c.spell([]line{{text: text}})...)
	}
	whole := joined(c.spell(c.lines))
	for end := h.at + len(h.old); ; context++ {
		e.above = c.spell(c.lines[max(0, h.at-context):h.at])
		e.below = c.spell(c.lines[end:min(len(c.lines), end+context)])
		if context > len(c.lines) || strings.TrimSpace(e.before()) != "" && strings.Count(whole, e.before()) == 1 {
			return e
		}
	}
}

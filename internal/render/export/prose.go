package export

import (
	"bytes"
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/skein-cli/skein/internal/render/markup"
)

const (
	// maxParsed is the size above which prose is fenced without a look at it.
	maxParsed = 100 << 10
	// maxRepairs bounds the rounds of escaping, each of which can bring more to light: the lines within a block of HTML.
	maxRepairs = 4
	// sequel stands for the rest of the document.
	sequel = "\n\n# next\n"
)

// literal returns what a person typed so that a viewer shows just that: in a fence, if Markdown would change it.
func literal(typed string) string {
	bare := strings.TrimRight(typed, "\n")
	if len(bare) > maxParsed || strings.ContainsAny(bare, "|~") {
		return fenced(typed, "text")
	}
	var shown strings.Builder
	_ = goldmark.Convert([]byte(bare), &shown) // a builder takes everything
	untagged := strings.NewReplacer("</p>\n<p>", "\n\n", "<p>", "", "</p>\n", "", "<code>", "`", "</code>", "`").Replace(shown.String())
	if strings.Contains(untagged, "<") || html.UnescapeString(untagged) != bare {
		return fenced(typed, "text")
	}
	return bare
}

// contained returns prose that holds no HTML, loads no image, and leaves no fence open to swallow what follows.
// Only those places are changed, unless that does not help.
func contained(prose string) string {
	if len(prose) > maxParsed {
		return fenced(prose, "markdown")
	}
	// A table's cells part text that is one span of code to a viewer without tables.
	viewers := []parser.Parser{goldmark.DefaultParser(), goldmark.New(goldmark.WithExtensions(markup.Tables{})).Parser()}
	source := strings.TrimRight(prose, "\n")
	for range maxRepairs {
		sound := true
		for _, viewer := range viewers {
			repaired, wasSound := repair(viewer, source)
			sound = sound && wasSound
			source = repaired
		}
		if sound {
			return source
		}
	}
	return fenced(prose, "markdown")
}

func repair(viewer parser.Parser, source string) (repaired string, wasSound bool) {
	document := viewer.Parse(text.NewReader([]byte(source + sequel)))
	starts := liveStarts(document, source)
	if len(starts) > 0 {
		return escapeAt(source, starts), false
	}
	last := document.LastChild()
	if last.Kind() == ast.KindFencedCodeBlock {
		opening := strings.TrimLeft(source[max(0, last.Pos()):], " ")
		fence := opening[:len(opening)-len(strings.TrimLeft(opening, "`~"))]
		return source + "\n" + fence, false
	}
	return source, last.Kind() == ast.KindHeading
}

// liveStarts returns, in order, where each tag, image and link to a script begins.
func liveStarts(document ast.Node, source string) (starts []int) {
	add := func(from int, sign string) {
		from = min(max(from, 0), len(source))
		starts = append(starts, from+max(0, strings.Index(source[from:], sign)))
	}
	runs := func(target []byte) bool { return bytes.Contains(bytes.ToLower(target), []byte("script:")) }
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // the walker returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.RawHTML:
			add(n.Segments.At(0).Start, "<")
		case *ast.HTMLBlock:
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				if line.Start < len(source) && strings.HasPrefix(strings.TrimLeft(source[line.Start:], " "), "<") {
					add(line.Start, "<")
				}
			}
		case *ast.Image:
			add(n.Pos(), "!")
		case *ast.Link:
			if runs(n.Destination) {
				add(n.Pos(), "[")
			}
		case *ast.AutoLink:
			if runs(n.URL([]byte(source))) {
				add(n.Pos(), "<")
			}
		}
		return ast.WalkContinue, nil
	})
	slices.Sort(starts)
	return slices.Compact(starts)
}

// escapeAt puts a backslash before each place.
func escapeAt(source string, starts []int) string {
	var out strings.Builder
	at := 0
	for _, start := range starts {
		before := source[at:start]
		out.WriteString(before)
		// A viewer that links bare addresses would take the backslash for a part of one.
		word := strings.ToLower(before[strings.LastIndexAny(before, " \n")+1:])
		if strings.Contains(word, "://") || strings.Contains(word, "www.") {
			out.WriteByte(' ')
		}
		out.WriteByte('\\')
		at = start
	}
	return out.String() + source[at:]
}

// Package markup renders messages as HTML for the web pages and the HTML export.
// Transcript text only ever becomes text: its own HTML is shown, not obeyed, its
// images are links, and no inline style or script is needed.
package markup

import (
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/highlight"
	"github.com/skein-cli/skein/internal/render/present"
)

// maxRendered is the size above which text is shown plainly, since parsing Markdown can take more than linear time.
const maxRendered = 100 << 10

var markdown = sync.OnceValue(func() goldmark.Markdown {
	// Without the parsers for raw HTML, a tag is text like any other.
	blocks := []util.PrioritizedValue{
		util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	}
	inlines := []util.PrioritizedValue{
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewEmphasisParser(), 500),
		util.Prioritized(bareLinks{}, 900),
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))),
		goldmark.WithExtensions(Tables{}, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(nodes{}, 1))),
	)
})

// Markdown returns untrusted Markdown as HTML.
func Markdown(text string) string {
	var out strings.Builder
	if len(text) > maxRendered || markdown().Convert([]byte(text), &out) != nil {
		return Code(text, "")
	}
	return out.String()
}

// Code returns a highlighted block. name is a language or a file's path.
func Code(code, name string) string {
	var out strings.Builder
	out.WriteString("<pre><code>")
	writeTokens(&out, code, name)
	out.WriteString("</code></pre>\n")
	return out.String()
}

func writeTokens(out *strings.Builder, code, name string) {
	if len(code) > maxRendered {
		name = ""
	}
	for _, token := range highlight.Code(code, name) {
		if token.Class == highlight.Plain {
			out.WriteString(html.EscapeString(token.Text))
		} else {
			out.WriteString(`<span class="` + string(token.Class) + `">` + html.EscapeString(token.Text) + "</span>")
		}
	}
}

// diff returns a block of changed lines.
func diff(lines []card.Line) string {
	classes := map[card.Change]string{
		card.Same: "same", card.Added: "added", card.Removed: "removed", card.Gap: "gap", card.Heading: "file",
	}
	var out strings.Builder
	out.WriteString(`<pre class="diff"><code>`)
	for _, line := range lines {
		// The sign is text, so that it is selected and copied with its line.
		out.WriteString(`<span class="line ` + classes[line.Change] + `"><span class="sign">` + string(line.Change) + "</span>")
		writeTokens(&out, present.Safe(line.Text), line.File)
		out.WriteString("\n</span>")
	}
	out.WriteString("</code></pre>\n")
	return out.String()
}

// quotedDiff gives no sign to a line that had none, such as a header, so that a copy of the patch still applies.
func quotedDiff(code string) string {
	lines := card.QuotedDiff(code)
	written := strings.Split(code, "\n")
	for i := range min(len(lines), len(written)) {
		if !strings.HasPrefix(written[i], string(lines[i].Change)) {
			lines[i].Change = ""
		}
	}
	return diff(lines)
}

// nodes renders the parts of Markdown that goldmark would render unsafely or plainly.
type nodes struct{}

func (nodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		code := string(n.Lines().Value(source))
		language := string(n.(*ast.FencedCodeBlock).Language(source))
		block := Code(code, language)
		if language == "diff" {
			block = quotedDiff(code)
		}
		_, err := w.WriteString(block)
		return ast.WalkContinue, err
	})
	r.Register(extast.KindTable, func(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
		tag := "</table>\n"
		if entering {
			tag = `<table tabindex="0">` + "\n" // so that keys can scroll a wide one
		}
		_, err := w.WriteString(tag)
		return ast.WalkContinue, err
	})
	r.Register(extast.KindTaskCheckBox, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		box := `<input type="checkbox" aria-label="Not done" disabled> `
		if n.(*extast.TaskCheckBox).IsChecked {
			box = `<input type="checkbox" aria-label="Done" disabled checked> `
		}
		_, err := w.WriteString(box)
		return ast.WalkContinue, err
	})
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return link(w, string(n.(*ast.Link).Destination), "", entering)
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		_, err := w.WriteString(linked(string(n.(*ast.AutoLink).Label(source))))
		return ast.WalkContinue, err
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return link(w, string(n.(*ast.Image).Destination), "[image] ", entering)
	})
}

// link follows only web addresses. Any other target is shown beside its text.
func link(w util.BufWriter, target, label string, entering bool) (ast.WalkStatus, error) {
	opening := label
	closing := " <code>" + html.EscapeString(target) + "</code>"
	if strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://") {
		opening = anchor(target) + label
		closing = "</a>"
	}
	if !entering {
		opening = closing
	}
	_, err := w.WriteString(opening)
	return ast.WalkContinue, err
}

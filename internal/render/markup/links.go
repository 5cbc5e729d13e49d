package markup

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// addressPattern is a web address in prose: with its brackets in pairs, and without the punctuation that follows it.
const addressPattern = `https?://(?:[\pL\pN\-._~:/?#@!$&*+,;=%]|\([\w\-.%]*\))*(?:[\pL\pN\-/#=]|\([\w\-.%]*\))`

var (
	address        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(addressPattern) })
	leadingAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + addressPattern) })
)

func anchor(target string) string {
	return `<a href="` + html.EscapeString(target) + `" rel="noopener noreferrer nofollow">`
}

// linked escapes plain text, and makes links of the web addresses in it.
func linked(plain string) string {
	var out strings.Builder
	at := 0
	for _, span := range address().FindAllStringIndex(plain, -1) {
		target := plain[span[0]:span[1]]
		out.WriteString(html.EscapeString(plain[at:span[0]]) + anchor(target) + html.EscapeString(target) + "</a>")
		at = span[1]
	}
	return out.String() + html.EscapeString(plain[at:])
}

// bareLinks finds the same addresses in Markdown. goldmark's own extension also
// takes git@host for mail, and misses localhost and an address in quotes.
type bareLinks struct{}

// Trigger lists what can stand before an address. A space also stands for the start of a text.
func (bareLinks) Trigger() []byte { return []byte(` (<"'=:`) }

func (b bareLinks) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before := 0
	if bytes.IndexByte(b.Trigger(), line[0]) >= 0 {
		before = 1
	}
	if !bytes.HasPrefix(line[before:], []byte("http")) || context.IsInLinkLabel() {
		return nil
	}
	size := len(leadingAddress().Find(line[before:]))
	if size == 0 {
		return nil
	}
	start := segment.Start + before
	ast.MergeOrAppendTextSegment(parent, segment.WithStop(start))
	block.Advance(before + size)
	return ast.NewAutoLink(ast.AutoLinkURL, ast.NewTextSegment(text.NewSegment(start, start+size)))
}

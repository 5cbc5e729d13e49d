package markup

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// CSS styles what [Message] returns, in light and dark.
//
//go:embed transcript.css
var CSS string

// Message returns one message as an element with the id m<index>. Prompts and replies are open and the
// rest is folded. dir is the session's. imageURL, which must be trusted, is where an image's data is.
func Message(m session.Message, dir, imageURL string) string {
	c := card.Of(m, dir)
	classes := "message " + word(string(m.Role)) + " " + word(string(m.Kind))
	notes := ""
	if c.Added > 0 {
		notes += fmt.Sprintf(`<span class="good">+%d</span>`, c.Added)
	}
	if c.Removed > 0 {
		notes += fmt.Sprintf(`<span class="bad">−%d</span>`, c.Removed)
	}
	for _, note := range c.Notes() {
		classes += " " + word(note)
		notes += `<span class="state">` + note + `</span>`
	}
	notes += fmt.Sprintf(`<a class="index" href="#m%d">#%[1]d</a>`, m.Index)
	label := c.Speaker
	if m.Kind == session.KindToolCall {
		label = cmp.Or(c.Tool, label)
	}
	label = `<span class="speaker">` + html.EscapeString(present.Line(label)) + "</span>"

	if c.Step {
		const folded = `<details class="%s" id="m%d"><summary>%s<span class="gist">%s</span>%s</summary>` +
			`<div class="body">%s</div></details>`
		return fmt.Sprintf(folded+"\n", classes, m.Index, label, html.EscapeString(c.Summary), notes, Body(c, ""))
	}
	if !m.Time.IsZero() {
		label += `<time datetime="` + m.Time.Format(time.RFC3339) + `">` + m.Time.UTC().Format("2006-01-02 15:04 UTC") + "</time>"
	}
	content := Body(c, "")
	if imageURL != "" {
		content = `<img src="` + html.EscapeString(imageURL) + `" alt="` + html.EscapeString(m.Text) + `" loading="lazy">`
	}
	const open = `<article class="%s" id="m%d"><header>%s%s</header><div class="body">%s</div></article>`
	return fmt.Sprintf(open+"\n", classes, m.Index, label, notes, content)
}

// word makes one class name of a role or kind, which can come from a program's own adapter.
func word(text string) string {
	return strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return '-'
		}
		return r
	}, text)
}

// Body returns a card's content, without a heading. Text that is not prose is highlighted as that of file, if one is given.
func Body(c card.Card, file string) string {
	if c.Markdown {
		return Markdown(present.Safe(c.Text))
	}
	if c.Typed {
		return typed(present.Safe(c.Text))
	}
	var out strings.Builder
	if c.Command != "" {
		out.WriteString(Code(present.Safe(c.Command), "sh"))
	}
	if c.Diff != nil {
		out.WriteString(diff(c.Changes()))
	}
	if c.Fields != nil {
		out.WriteString(`<dl class="arguments">`)
		for _, f := range c.Fields {
			value := "<dd>"
			if isTall(f.Value) {
				value = `<dd class="tall" tabindex="0">`
			}
			out.WriteString("<dt>" + escape(f.Label) + "</dt>" + value + escape(f.Value) + "</dd>")
		}
		out.WriteString("</dl>\n")
	}
	if c.Text != "" {
		out.WriteString(Code(present.Safe(c.Text), file))
	}
	if c.Remarks != "" {
		out.WriteString(`<p class="remarks">` + escape(c.Remarks) + "</p>\n")
	}
	return out.String()
}

// isTall reports a value that is given a box of its own to scroll in.
func isTall(value string) bool {
	const lines, width = 16, 60
	return strings.Count(value, "\n")+len(value)/width > lines
}

// typed shows text letter for letter. Indented lines, as of code or a traceback, line up only in a fixed width.
func typed(text string) string {
	classes := "typed"
	if strings.Contains(text, "\n  ") || strings.Contains(text, "\t") {
		classes += " aligned"
	}
	return `<div class="` + classes + `">` + linked(text) + "</div>\n"
}

func escape(text string) string { return html.EscapeString(present.Safe(text)) }

package export

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// markdown keeps prose as it was written wherever that cannot affect the rest of the document.
type markdown struct{}

func (markdown) Begin(w io.Writer, s session.Session) {
	fmt.Fprintf(w, "# %s\n\n", escape(titleOf(s)))
	for _, f := range facts(s) {
		fmt.Fprintf(w, "- **%s:** %s\n", f.Label, escape(f.Value))
	}
}

func (markdown) Message(w io.Writer, m session.Message, _ string) {
	c := card.Of(m, "")
	level := "###"
	if m.IsPrompt() || m.IsReply() {
		level = "##"
	}
	label := c.Speaker + " " + c.Tool
	for _, note := range c.Notes() {
		label += " (" + note + ")"
	}
	label = fmt.Sprintf("%d. %s", m.Index, escape(present.Line(label)))
	if !m.Time.IsZero() {
		label += m.Time.UTC().Format(" · 2006-01-02 15:04:05 UTC")
	}
	fmt.Fprintf(w, "\n%s %s\n\n%s\n", level, label, bodyOf(c))
}

func (markdown) End(io.Writer) {}

func bodyOf(c card.Card) string {
	languages := map[card.Part]string{card.CommandPart: "sh", card.DiffPart: "diff"}
	var blocks []string
	for part, content := range c.Parts() {
		content = present.Safe(content)
		switch {
		case part == card.RemarksPart:
			blocks = append(blocks, "> "+escape(present.Line(content)))
		case c.Typed:
			blocks = append(blocks, literal(content))
		case c.Markdown:
			blocks = append(blocks, contained(content))
		default:
			blocks = append(blocks, fenced(content, languages[part]))
		}
	}
	return strings.Join(blocks, "\n\n")
}

// fenced uses a fence longer than any run of backticks inside.
func fenced(content, language string) string {
	longest, run := 2, 0
	for _, c := range []byte(content) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}

// outerUnderscores are those that can mark emphasis. One inside a word cannot.
var outerUnderscores = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b_+|_+\b`) })

func escape(line string) string {
	line = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`, "&", `\&`).Replace(line)
	if strings.Count(line, "~") > 1 {
		line = strings.ReplaceAll(line, "~", `\~`)
	}
	return outerUnderscores().ReplaceAllStringFunc(line, func(run string) string { return strings.Repeat(`\_`, len(run)) })
}

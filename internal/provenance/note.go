package provenance

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/internal/source"
)

// maxListed bounds each list of a note, which is for reading. The JSON has them whole.
const maxListed = 25

// Markdown returns the log as a stand-up note.
func (l *Log) Markdown(home string) string {
	var note strings.Builder
	fmt.Fprintf(&note, "# Work %s\n", l.period())
	if len(l.Projects) == 0 {
		note.WriteString("\nNothing was recorded.\n")
		return note.String()
	}
	said := func(item Item) string {
		return fmt.Sprintf("%s (%s %s)", plain(item.Text), item.Agent, plain(item.ShortID))
	}
	for _, p := range l.Projects {
		fmt.Fprintf(&note, "\n## %s\n\n%s%s\n", plain(project.Name(p.Project)), code(present.Path(p.Project, home)), cost(" · ", p.Spending))
		list(&note, "Asked", p.Asked, said)
		list(&note, "Changed", p.Changed, func(item Item) string { return code(item.Text) })
		list(&note, "Committed", p.Committed, func(item Item) string {
			if item.Hash == "" {
				return said(item)
			}
			return code(item.Hash) + " " + said(item)
		})
		list(&note, "Left open", p.Open, said)
	}
	if l.Total.Calls > 0 {
		fmt.Fprintf(&note, "\n%s\n", cost("**Total:** ", l.Total))
	}
	return note.String()
}

func (l *Log) period() string {
	spell := func(t time.Time, back time.Duration) string {
		if hour, minute, second := t.Clock(); hour+minute+second == 0 {
			return t.Add(-back).Format(time.DateOnly)
		}
		return t.Format("2006-01-02 15:04")
	}
	from := spell(l.Since, 0)
	switch {
	case l.Until == nil:
		return "since " + from
	case spell(*l.Until, time.Second) == from:
		return "on " + from
	}
	return "from " + from + " to " + spell(*l.Until, time.Second)
}

func cost(lead string, s source.Spending) string {
	if s.Calls == 0 {
		return ""
	}
	return lead + present.Spent(s.CostUSD, s.CostEstimated, len(s.UnpricedModels) > 0) + " · " + present.Tokens(s.Usage) + " tokens"
}

func list(note *strings.Builder, title string, items []Item, line func(Item) string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(note, "\n**%s**\n\n", title)
	for _, item := range items[:min(len(items), maxListed)] {
		fmt.Fprintf(note, "- %s\n", line(item))
	}
	if more := len(items) - maxListed; more > 0 {
		fmt.Fprintf(note, "- and %d more\n", more)
	}
}

// markup matches the character after which text would become a block, a link, a picture or HTML.
var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^[-#>+*=~`|]|[\\\\<\\[]") })

// plain keeps a line of a transcript from being more than text. Emphasis and code in it do no harm.
func plain(text string) string { return markup().ReplaceAllString(present.Line(text), `\$0`) }

func code(text string) string { return "`" + strings.ReplaceAll(present.Line(text), "`", "'") + "`" }

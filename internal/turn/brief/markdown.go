package brief

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// section is a part of a brief: quoted text, or a list with the most important item first.
type section struct {
	title string
	text  string
	items []string
}

// Markdown returns the brief of s, in at most tokens if that leaves room to say how to read more.
func (d *Digest) Markdown(s session.Session, tokens int) string {
	size := tokens * TokenSize
	prose := func(title, text string) section { return section{title: title, text: excerpt(text, size)} }
	sections := []section{
		prose("Goal", d.goal), prose("Summary at the last compaction", d.summary),
		prose("Latest request", d.request), prose("Last prompt", d.aside),
	}
	if d.answered {
		sections = append(sections, prose("Last reply", d.reply))
	}
	facts := []string{s.Agent, present.Plural(s.TurnCount, "turn")}
	if s.Cwd != "" {
		facts = append(facts, "in "+s.Cwd)
	}
	if s.Branch != "" {
		facts = append(facts, "on branch "+s.Branch)
	}
	title := oneLine(excerpt(s.Title, min(callSize, size/10)))
	heading := fmt.Sprintf("# %s\n%s\n", title, oneLine(excerpt(strings.Join(facts, ", "), size/5)))
	return compose(heading, append(sections, d.state(s)...), readMore(s), size)
}

// state returns the sections that say where the work stands.
func (d *Digest) state(s session.Session) []section {
	var files, failed, open []string
	listed := map[string]bool{} // a call and its result can name one file in two ways
	for _, file := range d.files() {
		if relative, err := filepath.Rel(s.Cwd, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
		if !listed[file] {
			files = append(files, file)
			listed[file] = true
		}
	}
	for _, f := range slices.Backward(d.failures) {
		failed = append(failed, f.call+" → "+f.output)
	}
	if d.prompts > 0 && !d.answered {
		open = append(open, "The latest request has no reply.")
	}
	open = append(open, d.tasks.open()...)
	if len(d.pending) > 0 {
		open = append(open, "No result recorded for "+callLine(d.pending[len(d.pending)-1]))
	}
	return []section{
		{title: "Why it stopped", items: d.Stop}, {title: "Changed files", items: files}, {title: "Git now", items: d.Git},
		{title: "Failed commands", items: failed}, {title: "Open work", items: open},
	}
}

func readMore(s session.Session) string {
	return fmt.Sprintf("\n## Read more\n`skein read %s --anchor tail --tokens 4000`, or with `--search WORDS`\n", present.ShellWord(s.ID))
}

// compose shares what size leaves beside the heading and the ending among the sections.
func compose(heading string, sections []section, ending string, size int) string {
	needs := make([]int, len(sections))
	for i, s := range sections {
		needs[i] = len(s.render(math.MaxInt))
	}
	for i, given := range share(size-len(heading)-len(ending), needs) {
		heading += sections[i].render(given)
	}
	return heading + ending
}

// render returns the section in at most size bytes, or "" if it is empty or has no room.
func (s section) render(size int) string {
	title := "\n## " + s.title + "\n"
	var body string
	size -= len(title) + 1
	if s.text != "" {
		body = present.ClipMiddle(quoted(s.text), size)
	} else {
		body = list(s.items, size)
	}
	if !strings.HasPrefix(body, "> ") && !strings.HasPrefix(body, "- ") {
		return ""
	}
	return title + body + "\n"
}

// list returns as many items as fit, and counts the others.
func list(items []string, size int) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + oneLine(excerpt(item, callSize+resultSize))
	}
	if whole := strings.Join(lines, "\n"); len(whole) <= size || len(lines) <= 1 {
		return present.ClipMiddle(whole, size)
	}
	const more = "\n- and %d more"
	size -= len(fmt.Sprintf(more, len(lines)))
	text := present.ClipMiddle(lines[0], size)
	rest := lines[1:]
	for len(rest) > 1 && len(text)+1+len(rest[0]) <= size {
		text = text + "\n" + rest[0]
		rest = rest[1:]
	}
	return text + fmt.Sprintf(more, len(rest))
}

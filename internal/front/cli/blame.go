package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/render/present"
)

const (
	// The cells of the margin beside a file's lines: its usual width, and the least that a narrow terminal leaves it.
	marginCells, leastMargin = 40, 30
	// saidSize bounds, in bytes, each thing that is quoted about one line.
	saidSize = 1500
)

func (a *app) blameCommand() *cobra.Command {
	var o skein.BlameOptions
	cmd := &cobra.Command{
		Use:   "blame FILE[:LINE[-LINE]]",
		Short: "Show which session wrote each line of a file, and why",
		Long: `Show, beside each run of lines, the session that wrote it, its agent, the date and the
prompt. For one line, also show what the agent said around the edit.

Lines are matched by content with the edits in past sessions, through renames,
reformatting and other checkouts. A line that cannot be matched has no session.`,
		Example: "  skein blame src/auth.go\n  skein blame src/auth.go:42\n  skein blame src/auth.go:10-30 --json",
		Args:    between(1, 1),
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			file := args[0]
			if _, err := os.Lstat(file); err != nil { // a name can end like a line
				var hasLines bool
				if file, o.First, o.Last, hasLines = present.CutLines(file); hasLines && o.First == 0 {
					return usageError("there is no line 0", "Lines count from 1.")
				}
			}
			o.Agents = a.agents
			blame, err := c.Blame(ctx, file, o)
			if err != nil {
				return err
			}
			return answerRows(a, blame, blame.Lines, blame.Meta, func() {
				if o.First > 0 && o.First == o.Last {
					a.printOrigin(file, blame)
				} else {
					a.printBlame(file, blame)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&o.Redact, "redact", false, "mask keys, tokens and passwords")
	return cmd
}

func (a *app) printBlame(file string, blame *skein.Blame) {
	a.page()
	width := marginCells
	if a.width > 0 {
		width = max(leastMargin, a.width/3)
	}
	var digits, answered int
	if len(blame.Lines) > 0 {
		digits = len(strconv.Itoa(blame.Lines[len(blame.Lines)-1].Line))
	}
	for _, run := range envelope.Runs(blame) {
		margin := a.margin(run, width)
		for i := range max(len(run.Lines), min(len(margin), 2)) { // a run of one line still has its prompt
			beside, number, text := strings.Repeat(" ", width), "", ""
			if i < len(margin) {
				beside = margin[i]
			} else if run.Session != nil {
				beside = a.style(dim, present.Pad("│", width))
			}
			if i < len(run.Lines) {
				number = strconv.Itoa(run.Lines[i].Line)
				text = present.Safe(strings.ReplaceAll(run.Lines[i].Text, "\t", "    "))
			}
			a.printf("%s", strings.TrimRight(fmt.Sprintf("%s %s  %s", beside, a.style(dim, fmt.Sprintf("%*s", digits, number)), text), " "))
		}
		if run.Session != nil {
			answered += len(run.Lines)
		}
	}
	a.hintf("Sessions wrote %d of %s. For the story of one: skein blame %s", answered, present.Plural(len(blame.Lines), "line"),
		present.Line(present.ShellWord(file+":LINE")))
}

// margin returns the heading of a run and its prompt, each padded to width. An id is never cut.
func (a *app) margin(run envelope.Run, width int) []string {
	if run.Session == nil {
		return nil
	}
	id := present.Line(run.Session.ShortID)
	rest := " " + run.Session.Agent + " " + run.Time.Local().Format(time.DateOnly)
	lines := []string{a.style(yellow, id) + a.style(magenta, present.Pad(rest, max(width-present.Width(id), len(rest))))}
	if run.Prompt != "" {
		lines = append(lines, a.style(dim, "│ ")+present.Pad(present.Clip(present.Line(run.Prompt), width-2), width-2))
	}
	return lines
}

func (a *app) printOrigin(file string, blame *skein.Blame) {
	run := envelope.Runs(blame)[0]
	line := run.Lines[0]
	a.printf("%s  %s\n", a.style(dim, fmt.Sprintf("%s:%d", present.Line(file), line.Line)), present.Line(line.Text))
	if run.Session == nil {
		a.printf("No session is known to have written this line.")
		return
	}
	s := run.Session
	a.printFacts([]present.Fact{
		{Label: "Session", Value: a.style(yellow, present.Line(s.ShortID)) + "  " + present.Line(s.Title)},
		{Label: "Agent", Value: s.Agent},
		{Label: "Written", Value: fmt.Sprintf("%s, in message %d", present.When(run.Time, time.Now()), run.Index)},
	})
	quote := func(title, text string) {
		text = present.Safe(present.ClipMiddle(strings.TrimSpace(text), saidSize))
		a.printf("\n%s\n  %s", a.style(bold, title), strings.ReplaceAll(text, "\n", "\n  "))
	}
	if run.Prompt != "" {
		quote("Prompt", run.Prompt)
	}
	for _, m := range blame.Context {
		quote(either(m.Index < run.Index, "Before the edit", "After the edit"), m.Text)
	}
	id := present.Line(present.ShellWord(s.ShortID))
	read := fmt.Sprintf("skein read %s --after %d --limit 20", id, run.Index-1)
	if s.AbandonedCount > 0 {
		read += " --branches"
	}
	resume := "skein resume " + id
	if a.options.Hub {
		read += " --hub"
		resume = "skein hub pull " + id + " && " + resume
	}
	a.printf("")
	a.printFacts([]present.Fact{{Label: "Read on", Value: read}, {Label: "Resume", Value: resume}})
}

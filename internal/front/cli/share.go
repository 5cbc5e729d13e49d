package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func (a *app) shareCommands() []*cobra.Command {
	return []*cobra.Command{a.exportCommand(), a.diffCommand()}
}

func (a *app) exportCommand() *cobra.Command {
	var o skein.ExportOptions
	formats := []string{"md", "html", "json", "jsonl"}
	cmd := &cobra.Command{
		Use:   "export ID [FILE]",
		Short: "Write a whole transcript as Markdown, HTML or JSON",
		Long: `Write a whole transcript to stdout, or to FILE, whose ending then gives the format.
The HTML is one file that loads nothing and runs nothing. Secrets that an agent saw
are in its transcript: add --redact before you share it.`,
		Example:           "  skein export 3f2a91c0 session.html --redact\n  skein export 3f2a91c0 --format jsonl",
		Args:              between(1, 2),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if len(args) == 1 || args[1] == "-" {
				return a.exportToStdout(ctx, c, a.id(args[0]), o)
			}
			if ending := strings.TrimPrefix(filepath.Ext(args[1]), "."); o.Format == "" && slices.Contains(formats, ending) {
				o.Format = ending
			}
			info, err := exportToFile(ctx, c, a.id(args[0]), args[1], o)
			if err != nil {
				return err
			}
			return a.answer(exported{
				Session: info.Session, Format: cmp.Or(o.Format, "md"), File: &args[1],
			}, info.Meta, func() { a.hintf("Wrote %s.", args[1]) })
		}),
	}
	cmd.Flags().StringVar(&o.Format, "format", "", "`format` of the document: md (the default), html, json or jsonl")
	cmd.Flags().BoolVar(&o.Redact, "redact", false, "mask keys, tokens and passwords, and leave images out")
	cmd.Flags().BoolVar(&o.Branches, "branches", false, "include turns undone by a rewind")
	a.completeFlag(cmd, "format", choices(formats...))
	return cmd
}

// exported is the result of export --json: the document itself, or the file that holds it.
type exported struct {
	Session session.Session `json:"session"`
	Format  string          `json:"format"`
	File    *string         `json:"file"`
	Content *string         `json:"content"`
}

func (a *app) exportToStdout(ctx context.Context, c *skein.Client, id string, o skein.ExportOptions) error {
	if !a.wantsJSON() {
		info, err := c.Export(ctx, id, progressClearer{a}, o)
		if err != nil {
			return err
		}
		a.warn(info.Meta)
		return nil
	}
	var content strings.Builder
	info, err := c.Export(ctx, id, &content, o)
	if err != nil {
		return err
	}
	return a.answer(exported{Session: info.Session, Format: cmp.Or(o.Format, "md"), Content: new(content.String())}, info.Meta, nil)
}

// progressClearer writes data once the progress bar is out of its way.
type progressClearer struct{ *app }

func (p progressClearer) Write(data []byte) (int, error) {
	p.clearProgress()
	return p.out.Write(data)
}

// exportToFile leaves an existing file as it is unless the export succeeds.
func exportToFile(ctx context.Context, c *skein.Client, id, path string, o skein.ExportOptions) (*skein.SessionInfo, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, usageError(path+" is not a regular file", "Leave the file out to write to stdout.")
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".skein-export-")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	info, err := c.Export(ctx, id, draft, o)
	if err = cmp.Or(err, draft.Close()); err != nil {
		return nil, err
	}
	return info, os.Rename(draft.Name(), path)
}

func (a *app) diffCommand() *cobra.Command {
	var o skein.DiffOptions
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two sessions",
		Long: `Show the beginning that two sessions share, the messages that differ after it, and
the differences in files touched, tokens and cost. Across agents, only prompts and
replies are compared.`,
		Args:              between(2, 2),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			d, err := c.Diff(ctx, a.id(args[0]), a.id(args[1]), o)
			if err != nil {
				return err
			}
			return answerRows(a, d, d.Changes, d.Meta, func() { a.printComparison(d) })
		}),
	}
	cmd.Flags().BoolVar(&o.Conversation, "conversation", false, "compare only prompts and replies")
	return cmd
}

func (a *app) printComparison(d *skein.Comparison) {
	a.page()
	t := table{columns: []column{
		{}, {title: "ID", style: yellow}, {title: "AGENT", style: magenta}, {title: "TITLE", least: 20},
		{title: "MSGS", right: true}, {title: "TOKENS", right: true}, {title: "COST", right: true},
	}}
	for i, s := range []session.Session{d.A, d.B} {
		cost := present.Cost(s.CostUSD, s.CostEstimated)
		messages := present.Exact(int64(s.MessageCount))
		label := []string{"A", "B"}[i]
		t.add(label, present.Line(s.ShortID), s.Agent, present.Line(s.Title), messages, present.Tokens(s.Usage), cost)
	}
	a.printTable(&t)
	shared := present.Plural(d.Shared, "message")
	switch {
	case d.PartsAt == nil:
		a.printf("\nBoth have the same %s.", shared)
	case d.Shared == 0:
		a.printf("\nThey differ from the start, in %s:", present.Plural(len(d.Changes), "message"))
	default:
		a.printf("\nThey share their first %s, then differ in %d:", shared, len(d.Changes))
	}
	line := func(style, sign string, m *session.Message) {
		if m == nil {
			return
		}
		text := present.Line(card.Of(*m, "").String())
		label := fmt.Sprintf("%s %5s %-9s ", sign, fmt.Sprint("#", m.Index), present.Line(present.Speaker(m.Role, m.Kind)))
		if a.width > 0 {
			text = present.Clip(text, a.width-len(label))
		}
		a.printf("%s%s", a.style(style, label), text)
	}
	for _, change := range d.Changes {
		line(red, "- A", change.A)
		line(green, "+ B", change.B)
	}
	var facts []present.Fact
	for i, files := range [][]string{d.Files.OnlyA, d.Files.OnlyB, d.Files.Both} {
		if len(files) > 0 {
			facts = append(facts, present.Fact{
				Label: []string{"Files only in A", "Files only in B", "Files in both"}[i], Value: present.Line(strings.Join(files, ", ")),
			})
		}
	}
	if u := d.Usage; u != nil {
		facts = append(facts, present.Fact{
			Label: "Tokens, B - A",
			Value: fmt.Sprintf("%+d input, %+d output, %+d cache read, %+d cache write", u.Input, u.Output, u.CacheRead, u.CacheWrite),
		})
	}
	if d.CostUSD != nil {
		facts = append(facts, present.Fact{Label: "Cost, B - A", Value: fmt.Sprintf("%+.4f USD", *d.CostUSD)})
	}
	a.printf("")
	a.printFacts(facts)
}

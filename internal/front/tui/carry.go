package tui

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
)

func (u *ui) askToArchive() {
	ids := idsOf(u.targets())
	prepare(u, func(ctx context.Context) (*skein.ArchivePlan, error) {
		return u.client.PlanArchive(ctx, skein.ArchiveOptions{IDs: ids})
	}, func(plan *skein.ArchivePlan) {
		if len(plan.Sessions) == 0 {
			u.warn("Already out of the agent's store.")
			return
		}
		notes := []string{"This leaves the agent's store and stays searchable and counted. Resuming brings it back."}
		for _, d := range plan.Sessions {
			notes = append(notes, slices.DeleteFunc(slices.Clone(d.Notes), func(note string) bool { return slices.Contains(notes, note) })...)
		}
		u.ask(&dialog{
			title: heading("Archive "+present.Plural(len(plan.Sessions), "session")).Add(draw.Dim, " "+present.Bytes(plan.Bytes)),
			body:  prose(strings.Join(notes, "\n")), verb: "archive",
			confirm: func() {
				carry(u, "archiving", func(ctx context.Context) (*skein.ArchiveResult, error) { return u.client.Archive(ctx, plan) },
					func(r *skein.ArchiveResult) (string, skein.Meta) {
						return "Archived " + present.Plural(len(r.Archived), "session") + " and freed " + present.Bytes(r.Freed) + ".", r.Meta
					})
			},
		})
	})
}

// carry runs a change to many sessions, and shows what describe says of it.
func carry[T any](u *ui, doing string, work func(context.Context) (T, error), describe func(T) (string, skein.Meta)) {
	busy(u, doing, work, func(result T, err error) {
		u.top().reload()
		if err != nil {
			u.fail(err)
			return
		}
		clear(u.browser.marked)
		text, meta := describe(result)
		u.say(text)
		if len(meta.Warnings) > 0 {
			u.ask(&dialog{title: heading(text), body: prose(withWarnings(nil, meta))})
		}
	})
}

func withWarnings(lines []string, meta skein.Meta) string {
	for _, w := range meta.Warnings {
		lines = append(lines, present.Line(w.String()))
	}
	return strings.Join(lines, "\n")
}

func (u *ui) askToMove() {
	s := u.top().subject()
	from := cmp.Or(s.Project, s.Cwd)
	if from == "" {
		u.warn("This session records no directory.")
		return
	}
	d := &dialog{title: heading("Move a project's sessions"), body: prose("Where is " + present.Line(from) + " now?"), verb: "go on"}
	d.submit = func(to string) {
		o := skein.MoveOptions{From: from, To: to, DryRun: true}
		prepare(u, func(ctx context.Context) (*skein.MoveResult, error) { return u.client.Move(ctx, o) },
			func(plan *skein.MoveResult) { u.offerMove(plan, o) })
	}
	u.ask(d)
}

func (u *ui) offerMove(plan *skein.MoveResult, o skein.MoveOptions) {
	o.DryRun = false
	lines := []string{
		"From " + present.Line(o.From) + " to " + present.Line(o.To) + ".",
		"To take it back, run skein move with --undo.",
	}
	if len(plan.Spared) > 0 {
		lines = append(lines, "This leaves "+present.Plural(len(plan.Spared), "running session")+".")
	}
	u.ask(&dialog{
		title: heading("Move " + present.Plural(len(plan.Sessions), "session")), body: prose(withWarnings(lines, plan.Meta)), verb: "move",
		confirm: func() {
			carry(u, "moving", func(ctx context.Context) (*skein.MoveResult, error) { return u.client.Move(ctx, o) },
				func(r *skein.MoveResult) (string, skein.Meta) {
					return "Moved " + present.Plural(len(r.Sessions), "session") + ".", r.Meta
				})
		},
	})
}

func (u *ui) askToBundle() {
	targets := u.targets()
	d := &dialog{
		title: heading("Bundle " + nameOf(targets)), verb: "write",
		body: prose("The file is not redacted: it holds every secret that these sessions saw."),
	}
	d.field.set("~/skein-" + time.Now().Format("20060102-150405") + ".tar")
	d.submit = func(file string) {
		carry(u, "bundling", func(ctx context.Context) (*skein.BundleResult, error) {
			return u.client.BundleFile(ctx, file, skein.BundleOptions{IDs: idsOf(targets)})
		}, func(r *skein.BundleResult) (string, skein.Meta) {
			return "Bundled " + present.Plural(r.Sessions, "session") + " in " + present.Line(file), r.Meta
		})
	}
	u.ask(d)
}

func (u *ui) askToImport() {
	d := &dialog{title: heading("Import a bundle"), body: prose("Its file:"), verb: "go on"}
	d.submit = func(file string) {
		prepare(u, u.importer(file, true), func(plan *skein.ImportResult) {
			u.ask(&dialog{
				title: heading("Import " + outcomesOf(plan)), verb: "import",
				body: prose(withWarnings([]string{"To choose the directories, run skein import with --map."}, plan.Meta)),
				confirm: func() {
					carry(u, "importing", u.importer(file, false), func(r *skein.ImportResult) (string, skein.Meta) {
						return "Imported " + outcomesOf(r) + ".", r.Meta
					})
				},
			})
		})
	}
	u.ask(d)
}

func (u *ui) importer(file string, dryRun bool) func(context.Context) (*skein.ImportResult, error) {
	if rest, atHome := strings.CutPrefix(file, "~/"); atHome {
		file = filepath.Join(u.Home, rest)
	}
	return func(ctx context.Context) (*skein.ImportResult, error) {
		in, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		return u.client.Import(ctx, in, skein.ImportOptions{DryRun: dryRun})
	}
}

func outcomesOf(r *skein.ImportResult) string {
	var outcomes []string
	for _, s := range r.Sessions {
		outcomes = append(outcomes, s.Outcome)
	}
	return present.Outcomes("session", outcomes)
}

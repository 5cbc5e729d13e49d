package tui

import (
	"context"
	"slices"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// askToDelete shows the plan that a yes carries out.
func (u *ui) askToDelete() {
	targets := u.targets()
	ids := idsOf(targets)
	u.notice = draw.Text(draw.Dim, " Finding what belongs to "+nameOf(targets)+"…")
	prepare(u, func(ctx context.Context) (*skein.DeletePlan, error) {
		return u.client.PlanDelete(ctx, ids, skein.DeleteOptions{})
	}, func(plan *skein.DeletePlan) {
		u.notice = nil
		count := present.Plural(len(plan.Sessions), "session")
		u.ask(&dialog{
			title: draw.Text(draw.Bad|draw.Bold, "Delete "+count).Add(draw.Dim, " "+present.Bytes(plan.Bytes)),
			body:  func(p draw.Page) []draw.Line { return u.planLines(plan, p) },
			verb:  "delete", confirm: func() { u.delete(plan) },
		})
	})
}

// planLines starts with whether the delete can be undone, which must be in sight however long the plan is.
func (u *ui) planLines(plan *skein.DeletePlan, p draw.Page) []draw.Line {
	lines := p.Text(draw.Plain, "This goes to the trash. To undo it, press "+u.keyOf("undo")+" or run skein restore.")
	if final := slices.DeleteFunc(slices.Clone(plan.Sessions), func(d skein.Deletion) bool { return d.Restorable }); len(final) > 0 {
		lines = p.Text(draw.Bad|draw.Bold, "For "+present.Plural(len(final), "session")+" this cannot be undone.")
	}
	for _, d := range plan.Sessions {
		lines = append(lines, nil, u.headline(&d.Session))
		if !d.Restorable {
			lines = append(lines, draw.Text(draw.Bad, "   cannot be undone"))
		}
		for _, step := range d.Steps {
			action := draw.Text(draw.Dim, "   "+step.Action+" ")
			size := draw.Line(nil)
			if step.Bytes > 0 {
				size = draw.Text(draw.Dim, present.Bytes(step.Bytes))
			}
			target := draw.Text(draw.Plain, present.Path(step.Target, u.Home)).ClipLeft(p.Width - action.Width() - size.Width() - 2)
			lines = append(lines, draw.Spread(action.Join(target), size, p.Width))
		}
		for _, note := range d.Notes {
			lines = append(lines, draw.Hang(draw.Space(3), draw.Space(3), p.Inset(3).Text(draw.Warning, note))...)
		}
	}
	return lines
}

func (u *ui) delete(plan *skein.DeletePlan) {
	busy(u, "deleting", func(ctx context.Context) (*skein.DeleteResult, error) {
		return u.client.Delete(ctx, plan)
	}, func(result *skein.DeleteResult, err error) {
		if err != nil {
			u.fail(err)
		}
		if result != nil && len(result.Deleted) > 0 {
			u.forget(result.Deleted)
		}
		u.top().reload()
	})
}

// forget unmarks deleted sessions, closes their screens, and notes those that undo can bring back.
func (u *ui) forget(deleted []skein.Deletion) {
	var restorable []session.Session
	for _, d := range deleted {
		delete(u.browser.marked, d.Session.ID)
		u.stack = slices.DeleteFunc(u.stack, func(s screen) bool {
			return s != u.browser && s.subject() != nil && s.subject().ID == d.Session.ID
		})
		if d.Restorable {
			restorable = append(restorable, d.Session)
		}
	}
	text := "Deleted " + present.Plural(len(deleted), "session") + "."
	if restorable != nil {
		u.deleted, text = append(u.deleted, restorable), text+" Press "+u.keyOf("undo")+" to undo."
	}
	u.say(text)
}

// undo restores the last delete. What fails to come back stays in the trash.
func (u *ui) undo() {
	last := len(u.deleted) - 1
	if last < 0 {
		u.warn("Nothing to undo. For earlier deletes, run: skein trash")
		return
	}
	sessions := u.deleted[last]
	u.deleted = u.deleted[:last]
	u.change(sessions, "Restored", func(ctx context.Context, c *skein.Client, id string) (*skein.SessionInfo, error) {
		return c.Restore(ctx, id)
	})
}

package tui

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func organiseActions() []*action {
	return section("Organise",
		&action{name: "mark", help: "mark the row", keys: "space", in: inList, needs: aSession, run: func(u *ui) { u.browser.mark() }},
		&action{name: "rename", help: "rename", keys: "r", in: everywhere, needs: aSession, changes: true, run: (*ui).rename},
		&action{name: "tag", help: "edit tags", keys: "t", in: everywhere, needs: aSession, changes: true, run: (*ui).tag},
		&action{name: "star", help: "star or unstar", keys: "*", in: everywhere, needs: aSession, changes: true, run: (*ui).star},
		&action{name: "keep", help: "keep a copy, or not", keys: "a", in: everywhere, needs: aSession, changes: true, run: (*ui).keep},
		&action{name: "delete", help: "delete", keys: "D", in: everywhere, needs: aSession, changes: true, run: (*ui).askToDelete},
		&action{name: "undo", help: "undo the last delete", keys: "u", in: inList, changes: true, run: (*ui).undo},
		&action{name: "archive", help: "archive", keys: "A", in: everywhere, needs: aSession, changes: true, run: (*ui).askToArchive},
		&action{name: "move", help: "move its project", keys: "M", in: everywhere, needs: aSession, changes: true, run: (*ui).askToMove},
		&action{name: "bundle", help: "write a bundle", keys: "B", in: everywhere, needs: aSession, run: (*ui).askToBundle},
		&action{name: "import", help: "import a bundle", keys: "I", in: inList, changes: true, run: (*ui).askToImport},
	)
}

// targets returns the marked sessions, the latest first, or else the one in sight.
func (u *ui) targets() []session.Session {
	if u.top() != u.browser || len(u.browser.marked) == 0 {
		return []session.Session{*u.top().subject()}
	}
	return slices.SortedFunc(maps.Values(u.browser.marked), func(a, b session.Session) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
}

func idsOf(sessions []session.Session) (ids []string) {
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

// nameOf returns a session's title, or how many there are.
func nameOf(sessions []session.Session) string {
	if len(sessions) == 1 {
		return titleOf(&sessions[0])
	}
	return present.Plural(len(sessions), "session")
}

// labelChange changes one session's labels, and labelSwitch turns one of them on or off.
type (
	labelChange func(ctx context.Context, c *skein.Client, id string) (*skein.SessionInfo, error)
	labelSwitch func(c *skein.Client, ctx context.Context, id string, on bool) (*skein.SessionInfo, error)
)

// change applies a change to sessions in turn, until one fails.
func (u *ui) change(sessions []session.Session, done string, apply labelChange) {
	client := u.actor()
	busy(u, "saving", func(ctx context.Context) (changed []session.Session, err error) {
		for _, s := range sessions {
			info, err := apply(ctx, client, s.ID)
			if err != nil {
				return changed, err
			}
			changed = append(changed, info.Session)
		}
		return changed, nil
	}, func(changed []session.Session, err error) {
		for _, s := range changed {
			delete(u.browser.marked, s.ID)
		}
		u.checkCleanUp()
		u.top().reload()
		if err != nil {
			u.fail(err)
		} else {
			u.say(done + " " + nameOf(changed))
		}
	})
}

func (u *ui) rename() {
	s := *u.top().subject()
	d := &dialog{title: heading("Rename"), body: prose("An empty name brings the agent's own title back."), verb: "rename"}
	d.field.set(present.Line(s.Title))
	d.submit = func(name string) {
		u.change([]session.Session{s}, "Named it", func(ctx context.Context, c *skein.Client, id string) (*skein.SessionInfo, error) {
			return c.Rename(ctx, id, name)
		})
	}
	u.ask(d)
}

// tag edits the tags that the targets have in common, and leaves their others.
func (u *ui) tag() {
	targets := u.targets()
	shared := slices.Clone(targets[0].Tags)
	for _, s := range targets {
		shared = slices.DeleteFunc(shared, func(tag string) bool { return !slices.Contains(s.Tags, tag) })
	}
	d := &dialog{title: heading("Tag " + nameOf(targets)), body: prose("Separate tags with spaces."), verb: "save"}
	for _, tag := range shared {
		d.field.insert(tag + " ")
	}
	d.submit = func(text string) {
		add := strings.Fields(strings.NewReplacer(",", " ", "#", " ").Replace(strings.ToLower(text)))
		remove := slices.DeleteFunc(shared, func(tag string) bool { return slices.Contains(add, tag) })
		u.change(targets, "Tagged", func(ctx context.Context, c *skein.Client, id string) (*skein.SessionInfo, error) {
			return c.Tag(ctx, id, add, remove)
		})
	}
	u.ask(d)
}

// toggle turns something on for all the targets, or off if they all have it.
func (u *ui) toggle(has func(session.Session) bool, turnedOn, turnedOff string, set labelSwitch) {
	targets := u.targets()
	done := turnedOff
	on := slices.ContainsFunc(targets, func(s session.Session) bool { return !has(s) })
	if on {
		done = turnedOn
	}
	u.change(targets, done, func(ctx context.Context, c *skein.Client, id string) (*skein.SessionInfo, error) {
		return set(c, ctx, id, on)
	})
}

func (u *ui) star() {
	u.toggle(func(s session.Session) bool { return s.Starred }, "Starred", "Unstarred", (*skein.Client).Star)
}

func (u *ui) keep() {
	u.toggle(func(s session.Session) bool { return s.Kept }, "Keeping", "No longer keeping", (*skein.Client).Keep)
}

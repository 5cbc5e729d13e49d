package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// keepFlags are the things that keep can be asked to do.
type keepFlags struct{ all, off, list, verify bool }

func (a *app) keepCommand() *cobra.Command {
	var f keepFlags
	cmd := &cobra.Command{
		Use:   "keep [ID | --all | --verify]",
		Short: "Keep a copy that outlives the agent's clean-up",
		Long: `Keep a compressed copy of a session, or with --all of every session from now on.
Each skein command brings the copies up to date. If the agent erases a kept session
it stays listed and searchable, and restore or resume puts it back. If it loses
turns, they stay in a version, which keep ID lists and read and restore take.

With no argument, show what is kept and what is about to be erased.`,
		Example:           "  skein keep --all\n  skein keep 3f2a91c0\n  skein keep 3f2a91c0 --off\n  skein keep --verify",
		Args:              between(0, 1),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if err := f.check(args, a.agents); err != nil {
				return err
			}
			switch {
			case len(args) == 1:
				return a.keepOne(ctx, c, a.id(args[0]), f)
			case f.verify:
				return a.verify(ctx, c)
			case f.all:
				return a.showKeepStatus(c.KeepAll(ctx, !f.off))
			}
			return a.showKeepStatus(c.Keeping(ctx))
		}),
	}
	cmd.Flags().BoolVar(&f.all, "all", false, "keep every session, future ones included")
	cmd.Flags().BoolVar(&f.off, "off", false, "remove the session's copy; with --all, stop keeping new sessions")
	cmd.Flags().BoolVar(&f.list, "list", false, "only list the session's versions")
	cmd.Flags().BoolVar(&f.verify, "verify", false, "read every copy back and mend it; exit 1 if that fails")
	return cmd
}

func (f keepFlags) check(args, agents []string) error {
	switch {
	case f.verify && (f.off || f.list || len(args)+len(agents) > 0):
		return usageError("--verify checks every copy", "Leave out the rest. To check one copy, run: skein keep ID")
	case f.all && len(args)+len(agents) > 0:
		return usageError("--all keeps every session of every agent", "Leave out the id and --agent, or leave out --all.")
	case f.list && (f.off || len(args) == 0):
		return usageError("--list takes a session id and nothing else", "To list the kept sessions, run: skein list is:kept")
	case f.off && !f.all && len(args) == 0:
		return usageError("--off needs a session id or --all", "See: skein keep --help")
	}
	return nil
}

func (a *app) keepOne(ctx context.Context, c *skein.Client, id string, f keepFlags) (err error) {
	var info *skein.SessionInfo
	if f.list {
		info, err = c.Get(ctx, id)
	} else {
		info, err = c.Keep(ctx, id, !f.off)
	}
	if err != nil {
		return err
	}
	return a.answer(info, info.Meta, func() {
		a.printf("%s %s", present.Line(info.Session.ID), either(info.Session.Kept, "is kept", "is not kept"))
		a.printVersions(info.Versions)
	})
}

func (a *app) printVersions(versions []session.Session) {
	if len(versions) == 0 {
		return
	}
	t := table{columns: []column{{title: "VERSION"}, {title: "LAST ACTIVE"}, {title: "MESSAGES", right: true}, {title: "TITLE", least: 12}}}
	for _, v := range versions {
		t.add(present.Line(v.ShortID), v.UpdatedAt.Local().Format("2006-01-02 15:04"), strconv.Itoa(v.MessageCount), present.Line(v.Title))
	}
	a.printf("")
	a.printTable(&t)
	a.hintf("These have messages that were lost since. Give one's id to skein read or skein restore.")
}

func (a *app) verify(ctx context.Context, c *skein.Client) error {
	result, err := c.Verify(ctx, skein.VerifyOptions{})
	if err != nil {
		return err
	}
	return a.answer(result, result.Meta, func() {
		a.printf("Read back the copies of %s: %s.", present.Plural(result.Read, "session"),
			either(result.Mended == 0, "all are sound", strconv.Itoa(result.Mended)+" had to be mended, and all are sound now"))
	})
}

func (a *app) showKeepStatus(status *skein.KeepStatus, err error) error {
	if err != nil {
		return err
	}
	return a.answer(status, status.Meta, func() { a.printKeepStatus(status) })
}

// describeKept says how many copies there are, and how far they can be relied on.
func describeKept(s *skein.KeepStatus) string {
	text := present.Plural(s.Sessions, "session") + " (" + present.Bytes(s.Bytes) + ")"
	switch {
	case s.Damaged > 0:
		return text + ", " + strconv.Itoa(s.Damaged) + " damaged; run: skein keep --verify"
	case s.Sessions == 0:
		return "nothing; to keep every session, run: skein keep --all"
	case s.VerifiedAt == nil:
		return text + ", never verified; run: skein keep --verify"
	}
	return text + ", last verified " + s.VerifiedAt.Local().Format(time.DateOnly)
}

func (a *app) printKeepStatus(s *skein.KeepStatus) {
	a.printf("%s kept in %s.", present.Plural(s.Sessions, "session"), present.Bytes(s.Bytes))
	if s.Damaged > 0 {
		a.printf("%s", a.style(red, "Damaged beyond mending: "+strconv.Itoa(s.Damaged)+". For their names, run: skein keep --verify"))
	}
	if s.Gone > 0 {
		a.printf("Erased by their agents and only here: %d.", s.Gone)
	}
	for _, expiry := range s.AtRisk {
		a.printf("%s", a.style(yellow, present.Line(expiry.String())))
	}
	if s.All {
		a.hintf("New sessions are kept whenever skein runs. If weeks can pass between runs, schedule it with: skein setup --only keep")
	} else if len(s.AtRisk) == 0 {
		a.hintf("To keep every session from now on, run: skein keep --all")
	}
}

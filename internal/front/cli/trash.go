package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func (a *app) trashCommand() *cobra.Command {
	var shown window
	list := a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
		trash, err := c.Trash(ctx)
		if err != nil {
			return err
		}
		trash.Sessions = within(shown, slices.DeleteFunc(trash.Sessions, func(s skein.Trashed) bool {
			name, _, _ := strings.Cut(s.ID, ":")
			return !a.chosen(name)
		}))
		return answerRows(a, trash, trash.Sessions, trash.Meta, func() { a.printTrash(trash) })
	})
	cmd := &cobra.Command{
		Use:   "trash",
		Short: "List deleted sessions, or empty the trash",
		Long:  "List the deleted sessions. Each stays for 30 days; skein restore brings it back.",
		Args:  cobra.NoArgs,
		RunE:  list,
	}
	alias := &cobra.Command{Use: "list", Hidden: true, Args: cobra.NoArgs, RunE: list}
	shown.addTo(cmd, "sessions")
	shown.addTo(alias, "sessions")
	cmd.AddCommand(alias, a.emptyTrashCommand())
	return cmd
}

func (a *app) emptyTrashCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "empty [ID...]",
		Short:             "Remove these sessions, or all, from the trash for good",
		ValidArgsFunction: a.completeTrashed,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if len(args) == 0 && len(a.agents) > 0 {
				return usageError("the trash is emptied for all agents at once", "Leave out --agent, or name the sessions.")
			}
			trash, err := c.Trash(ctx)
			if err != nil {
				return err
			}
			if !yes && !c.ReadOnly() && len(trash.Sessions) > 0 {
				all := fmt.Sprintf("%s (%s)", present.Plural(len(trash.Sessions), "session"), present.Bytes(trash.Bytes))
				what := cmp.Or(present.Line(strings.Join(args, ", ")), all)
				if err := a.askFirst(ctx, "Remove "+what+" from the trash? This cannot be undone."); err != nil {
					return err
				}
			}
			trash, err = c.EmptyTrash(ctx, a.ids(args)...)
			if err != nil {
				return err
			}
			return answerRows(a, trash, trash.Sessions, trash.Meta, func() {
				a.printf("Removed %s (%s) from the trash.", present.Plural(len(trash.Sessions), "session"), present.Bytes(trash.Bytes))
			})
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) printTrash(trash *skein.TrashList) {
	if len(trash.Sessions) == 0 {
		a.hintf("%s", either(trash.Bytes == 0, "The trash is empty.", "Nothing in the trash matches."))
		return
	}
	t := table{columns: []column{
		{title: "ID"}, {title: "DELETED", right: true}, {title: "EXPIRES", style: dim, optional: 1},
		{title: "SIZE", right: true}, {title: "TITLE", least: 12},
	}}
	for _, s := range trash.Sessions {
		expires := s.ExpiresAt.Local().Format(time.DateOnly)
		t.add(present.Line(s.ID), present.Age(s.DeletedAt, time.Now()), expires, present.Bytes(s.Bytes), present.Line(s.Title))
	}
	a.printTable(&t)
	for _, s := range trash.Sessions {
		if s.Interrupted {
			a.hintf("The delete of %s was interrupted. Delete it again%s.", s.ID, either(s.Restorable, ", or restore it", ""))
		} else if s.ReadableCopy != nil {
			a.hintf("%s %s. Its text is in %s", s.ID, either(s.Restorable, "found its place taken", "cannot be restored"), *s.ReadableCopy)
		}
	}
}

func (a *app) restoreCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "restore ID|--all",
		Short: "Give a deleted or erased session back to its agent",
		Long: `Give a session back to its agent, from the trash or, if the agent erased it, from
its kept copy. Nothing is ever overwritten.

Given a version from skein keep ID, put that in the session's place. What was there
becomes a version itself.

With --all, give back every session that was archived or erased. The trash stays.`,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if all {
				return a.restoreAll(ctx, c)
			}
			info, err := c.Restore(ctx, a.id(args[0]))
			return a.changed(info, err, func(s session.Session) string {
				return either(s.Gone, "is a kept copy again; restore it once more to give it to its agent", "is restored: "+s.Title)
			})
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every session that only its kept copy has")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if !all && len(args) != 1 {
			return usageError("restore takes one session id, or --all", "Find one with skein trash, or with: skein list is:gone")
		}
		if all && len(args) > 0 {
			return usageError("restore takes either an id or --all", "See: skein restore --help")
		}
		return nil
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		trashed, _ := a.completeTrashed(cmd, args, typed)
		listed, directive := a.completeIDs(cmd, args, typed)
		return append(trashed, listed...), directive
	}
	return cmd
}

func (a *app) completeTrashed(cmd *cobra.Command, _ []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if c, err := a.client(); err == nil {
		trash, _ := c.Trash(cmd.Context()) // it fails only if cancelled
		for _, s := range trash.Sessions {
			if strings.HasPrefix(s.ID, typed) {
				ids = append(ids, cobra.CompletionWithDesc(present.Line(s.ID), present.Clip(present.Line(s.Title), 70)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

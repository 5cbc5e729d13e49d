package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

func (a *app) organiseCommands() []*cobra.Command {
	return []*cobra.Command{
		a.renameCommand(), a.tagCommand(), a.starCommand(), a.keepCommand(),
		a.archiveCommand(), a.deleteCommand(), a.pruneCommand(), a.trashCommand(), a.restoreCommand(),
		a.bundleCommand(), a.importCommand(), a.moveCommand(),
	}
}

// takesIDFirst is takesID for a command with further arguments.
func (a *app) takesIDFirst(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = a.completeIDs
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd.Name()+" needs a session id", "Find one with: skein search WORDS")
		}
		return nil
	}
	return cmd
}

// changed prints a session after a change to it, in text as one line.
func (a *app) changed(info *skein.SessionInfo, err error, outcome func(session.Session) string) error {
	if err != nil {
		return err
	}
	return a.answer(info, info.Meta, func() { a.printf("%s", present.Line(info.Session.ID+" "+outcome(info.Session))) })
}

func (a *app) renameCommand() *cobra.Command {
	var reset bool
	cmd := a.takesIDFirst(&cobra.Command{
		Use:     "rename ID NAME",
		Short:   "Give a session a name",
		Long:    "Give a session a name, which skein shows and searches in place of its title.\nThe agent's own store is not changed.",
		Example: "  skein rename 3f2a91c0 Token refresh bug\n  skein rename 3f2a91c0 --clear",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if reset == (len(args) > 1) {
				return usageError("rename takes either a name or --clear", "See: skein rename --help")
			}
			info, err := c.Rename(ctx, a.id(args[0]), strings.Join(args[1:], " "))
			return a.changed(info, err, func(s session.Session) string { return "is now called: " + s.Title })
		}),
	})
	cmd.Flags().BoolVar(&reset, "clear", false, "go back to the agent's title")
	return cmd
}

func (a *app) tagCommand() *cobra.Command {
	var remove bool
	cmd := a.takesIDFirst(&cobra.Command{
		Use:     "tag ID [TAG...]",
		Short:   "Add, remove or show a session's tags",
		Long:    "Add tags to a session, or show them. Find tagged sessions with tag:NAME.",
		Example: "  skein tag 3f2a91c0 auth bug\n  skein tag 3f2a91c0 --remove bug\n  skein list tag:auth",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) (err error) {
			var info *skein.SessionInfo
			switch id, tags := a.id(args[0]), strings.FieldsFunc(strings.Join(args[1:], ","), func(r rune) bool { return r == ',' }); {
			case remove && len(tags) == 0:
				return usageError("name the tags to remove", "See them with: skein tag "+args[0])
			case remove:
				info, err = c.Tag(ctx, id, nil, tags)
			case len(args) > 1:
				info, err = c.Tag(ctx, id, tags, nil)
			default:
				info, err = c.Get(ctx, id)
			}
			return a.changed(info, err, func(s session.Session) string {
				return either(len(s.Tags) > 0, "is tagged: "+strings.Join(s.Tags, ", "), "has no tags")
			})
		}),
	})
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the tags instead")
	return cmd
}

func (a *app) starCommand() *cobra.Command {
	var off bool
	cmd := a.takesID(&cobra.Command{
		Use:   "star ID",
		Short: "Star a session, which also keeps it",
		Long:  "Star a session. It is then kept, prune spares it, and is:starred finds it.",
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			info, err := c.Star(ctx, a.id(args[0]), !off)
			return a.changed(info, err, func(s session.Session) string {
				return either(s.Starred, "is starred", "is not starred") + either(s.Kept, ", and has a kept copy", "")
			})
		}),
	})
	cmd.Flags().BoolVar(&off, "off", false, "remove the star; the kept copy stays")
	return cmd
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

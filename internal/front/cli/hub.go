package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

// hubReaders are the commands that take --hub, beside the terminal UI.
var hubReaders = []string{
	"list", "search", "blame", "log", "show", "read", "export", "diff", "watch", "context", "usage", "stats", "prices", "serve", "mcp",
}

func (a *app) checkHubFlag(cmd *cobra.Command) error {
	if !a.options.Hub || !cmd.HasParent() || cmd.Parent().Name() == "hub" || slices.Contains(hubReaders, cmd.Name()) {
		return nil
	}
	return &skein.Error{
		Code: skein.CodeUnsupportedOperation, Message: cmd.Name() + " works on this machine's sessions, and takes no --hub",
		Suggestion: "Bring a session here with: skein hub pull ID. Take one off the hub with: skein hub remove ID",
	}
}

func (a *app) hubCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "hub",
		Short: "Share sessions between machines through PostgreSQL",
		Long: `A hub is a PostgreSQL database that holds the sessions of many machines. Name it in
SKEIN_HUB_URL, or as url in the [hub] table of config.toml.

With --hub, the terminal UI and these commands answer from it:
  ` + strings.Join(hubReaders, ", "),
		Example: "  skein hub push --native\n  skein search --hub refresh token machine:laptop\n  skein hub pull 3f2a91c0 --cwd ~/src/shop",
		Args:    cobra.NoArgs,
		RunE:    a.run(a.hubStatus),
	}
	cmd.AddCommand(a.hubPushCommand(), a.hubPullCommand(), a.hubRemoveCommand(), &cobra.Command{
		Use:   "status",
		Short: "Show the hub's machines, and what this one has yet to push",
		Args:  cobra.NoArgs,
		RunE:  a.run(a.hubStatus),
	}, &cobra.Command{
		Use:   "init",
		Short: "Create or upgrade the hub's tables",
		Long:  "Create or upgrade the hub's tables without pushing. A push does so by itself if its role may.",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, _ []string) error {
			if err := c.HubInit(ctx); err != nil {
				return err
			}
			return a.answer(struct{}{}, skein.Meta{}, func() { a.printf("The hub is ready.") })
		}),
	})
	return []*cobra.Command{cmd}
}

func (a *app) hubStatus(ctx context.Context, c *skein.Client, _ []string) error {
	s, err := c.HubStatus(ctx)
	if err != nil {
		return err
	}
	return answerRows(a, s, s.Machines, s.Meta, func() {
		a.printFacts([]present.Fact{
			{Label: "Hub", Value: present.Line(s.Address)},
			{Label: "Server", Value: "PostgreSQL " + present.Line(s.Server) + either(s.Encrypted, ", with TLS", ", without TLS")},
			{Label: "Schema", Value: either(s.Schema == 0, "none yet", fmt.Sprint("version ", s.Schema))},
			{Label: "Holds", Value: present.Plural(s.Sessions, "session") + " in " + present.Bytes(s.Bytes)},
			{
				Label: "This machine",
				Value: s.Machine + ", " + either(s.Pending == 0, "nothing", present.Plural(s.Pending, "session")) + " to push",
			},
		})
		t := table{columns: []column{
			{title: "MACHINE", style: yellow}, {title: "ROLE", least: 8}, {title: "SESSIONS", right: true},
			{title: "NATIVE", right: true}, {title: "UNREDACTED", right: true}, {title: "CHANGED", right: true, style: dim},
		}}
		count := func(n int) string { return present.Exact(int64(n)) }
		for _, m := range s.Machines {
			changed := present.Age(m.ChangedAt, time.Now())
			t.add(present.Line(m.Name), present.Line(m.Role), count(m.Sessions), count(m.NativeCopies), count(m.Unredacted), changed)
		}
		if !slices.ContainsFunc(s.Machines, func(m skein.HubMachine) bool { return m.Unredacted > 0 }) {
			t.drop("UNREDACTED")
		}
		if len(s.Machines) > 0 {
			a.printf("")
			a.printTable(&t)
		}
	})
}

func (a *app) hubPullCommand() *cobra.Command {
	var o skein.HubPullOptions
	cmd := &cobra.Command{
		Use:   "pull ID",
		Short: "Bring a session here, so that it can be resumed",
		Long: `Place a session where its agent looks on this machine, under the project's path here.
An older state of it goes to the trash. One that has gone on differently is never
overwritten. Without a native copy, the conversation is handed to a new session.`,
		Example: "  skein hub pull 3f2a91c0 --cwd ~/src/shop && skein resume 3f2a91c0",
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			a.options.Hub = true
			return a.completeIDs(cmd, args, typed)
		},
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			result, err := c.HubPull(ctx, a.id(args[0]), o)
			if err != nil {
				return err
			}
			return a.answer(result, result.Meta, func() {
				a.printf(map[skein.PullOutcome]string{
					skein.PullPlaced:    "Placed %s under %s.",
					skein.PullUpdated:   "Replaced %s under %s with the hub's. What was here is in the trash.",
					skein.PullUnchanged: "%s is already here, under %s, with all that the hub has.",
					skein.PullHandedOff: "Handed the conversation to %s under %s.",
				}[result.Outcome], present.Line(result.Session.ID), present.Path(result.Session.Cwd, a.home))
				a.hintf("Continue it with: skein resume %s", present.ShellWord(present.Line(result.Session.ShortID)))
			})
		}),
	}
	cmd.Flags().StringVar(&o.Cwd, "cwd", "", "the project's `directory` on this machine")
	cmd.Flags().StringVar(&o.Machine, "machine", "", "take it from the machine with this `name`, not the latest")
	cmd.Flags().StringVar(&o.To, "to", "", "hand the conversation to a new session of this `agent` instead")
	a.completeFlag(cmd, "to", a.completeAgents)
	return cmd
}

func (a *app) hubRemoveCommand() *cobra.Command {
	var o skein.HubRemoveOptions
	var yes bool
	cmd := &cobra.Command{
		Use:     "remove [ID...]",
		Aliases: []string{"rm"},
		Short:   "Take sessions off the hub for good",
		Long: `Take sessions and their subagents off the hub: text, search terms, token counts and
native copies. No machine's store changes, and only "hub push --again" sends them again.`,
		Example: `  skein hub remove 3f2a91c0
  skein hub remove --query project:payroll --dry-run
  skein hub remove --machine old-laptop`,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			for _, arg := range args {
				o.IDs = append(o.IDs, a.id(arg))
			}
			if len(a.agents) > 0 && (o.Query != "" || len(args) == 0) {
				o.Query = "agent:" + strings.Join(a.agents, ",") + " " + o.Query
			}
			if !yes && !o.DryRun {
				if err := a.confirmRemoval(ctx, c, o); err != nil {
					return err
				}
			}
			removal, err := c.HubRemove(ctx, o)
			if err != nil {
				return err
			}
			return answerRows(a, removal, removal.Sessions, removal.Meta, func() {
				if o.DryRun && len(removal.Sessions) > 0 {
					a.printSessions(removal.Sessions)
				}
				verb := either(o.DryRun, "Would remove", "Removed")
				a.printf("%s %s from the hub.", verb, present.Plural(len(removal.Sessions), "session"))
			})
		}),
	}
	cmd.Flags().StringVar(&o.Query, "query", "", "remove the sessions that match this `query`")
	cmd.Flags().StringVar(&o.Machine, "machine", "", "remove only what the machine with this `name` pushed; alone, all of that")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "list them, and remove nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) confirmRemoval(ctx context.Context, c *skein.Client, o skein.HubRemoveOptions) error {
	o.DryRun = true
	plan, err := c.HubRemove(ctx, o)
	if err != nil || len(plan.Sessions) == 0 {
		return err
	}
	if !a.wantsJSON() {
		a.printSessions(plan.Sessions)
	}
	return a.askFirst(ctx, "Remove "+present.Plural(len(plan.Sessions), "session")+" from the hub? This cannot be undone.")
}

package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
)

const notRedacted = "It is not redacted: it holds every secret that these sessions saw."

func (a *app) bundleCommand() *cobra.Command {
	var o skein.BundleOptions
	var file string
	cmd := &cobra.Command{
		Use:   "bundle ID...|--all|--query QUERY --file FILE|-",
		Short: "Write sessions to one file, for a backup or another machine",
		Long: `Write sessions to one tar file that skein import reads: their agents' own files and
rows, with subagents, versions, the origins that forks need, names, tags, stars and
usage. Agents' logins and settings are left out.

` + notRedacted,
		Example:           "  skein bundle --all --file sessions.tar\n  ssh laptop skein bundle 3f2a91c0 --file - | skein import -",
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			o.IDs = a.ids(args)
			o.Agents = a.agents
			result, err := a.writeBundle(ctx, c, file, o)
			if err != nil {
				return err
			}
			for _, s := range result.Spared {
				result.Meta.Warnings = append(result.Meta.Warnings, skein.Warning{Message: "only the usage of " + s.ID + " is in it: " + s.Reason})
			}
			return a.answer(result, result.Meta, func() {
				erased := either(result.Erased > 0, " and the usage of "+strconv.Itoa(result.Erased)+" more", "")
				a.notef("Bundled %s%s in %s. %s", present.Plural(result.Sessions, "session"), erased, present.Bytes(result.Bytes), notRedacted)
			})
		}),
	}
	cmd.Flags().BoolVar(&o.All, "all", false, "every session")
	cmd.Flags().StringVar(&o.Query, "query", "", "those that match this `query`")
	cmd.Flags().StringVarP(&file, "file", "f", "", "the `file` to write, or - for stdout")
	_ = cmd.MarkFlagRequired("file") // it was just added
	return cmd
}

func (a *app) writeBundle(ctx context.Context, c *skein.Client, file string, o skein.BundleOptions) (*skein.BundleResult, error) {
	switch {
	case file != "-":
		return c.BundleFile(ctx, file, o)
	case a.wantsJSON():
		return nil, usageError("a bundle and JSON cannot both go to stdout", "Name a file, or leave --json out.")
	case isTerminal(os.Stdout):
		return nil, usageError("a bundle is not written to a terminal", "Name a file, or pipe it to: skein import -")
	}
	return c.Bundle(ctx, os.Stdout, o)
}

func (a *app) importCommand() *cobra.Command {
	o := skein.ImportOptions{Map: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "import FILE|-",
		Short: "Give the sessions of a bundle to their agents here",
		Long: `Give each session of a bundle to its agent, ready to resume. One that no store here
can take is kept, and so searchable and counted. One that is here already is brought
up to date; if it went on in both places, the bundle's side becomes a version.

A project is looked for at its old place in the home folder, at its old path, and by
its name. Importing twice changes nothing.`,
		Example: "  skein import sessions.tar --dry-run\n  skein import sessions.tar --map 'C:\\src=~/src'\n" +
			"  ssh laptop skein bundle 3f2a91c0 --file - | skein import - --cwd .",
		Args: between(1, 1),
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			if len(a.agents) > 0 {
				return usageError("import takes a whole bundle, and no --agent", "Choose the agent when you make the bundle.")
			}
			in, err := openBundle(ctx, args[0])
			if err != nil {
				return err
			}
			defer in.Close()
			result, err := c.Import(ctx, in, o)
			if err != nil {
				return err
			}
			return answerRows(a, result, result.Sessions, result.Meta, func() { a.printImport(result, o.DryRun) })
		}),
	}
	cmd.Flags().Func("map", "put what was in and below a directory in another: `OLD=NEW`; can be repeated", func(pair string) error {
		from, to, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("it must be OLD=NEW")
		}
		o.Map[from] = to
		return nil
	})
	cmd.Flags().StringVar(&o.Cwd, "cwd", "", "put every session that --map leaves in this `directory`")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would be done, and do nothing")
	return cmd
}

func openBundle(ctx context.Context, file string) (io.ReadCloser, error) {
	if file == "-" && isTerminal(os.Stdin) {
		return nil, usageError("no bundle is piped in", "Name a file, or run: skein bundle ID --file - | skein import -")
	}
	if file == "-" {
		return interruptible(ctx, os.Stdin), nil
	}
	in, err := os.Open(file)
	if err != nil {
		return nil, usageError("cannot read "+file+": "+errors.Unwrap(err).Error(), "Name a file that skein bundle wrote.")
	}
	return interruptible(ctx, in), nil
}

// interruptible lets Ctrl-C end the wait for a pipe whose other end has stalled.
func interruptible(ctx context.Context, in *os.File) io.ReadCloser {
	if info, err := in.Stat(); err == nil && info.Mode().IsRegular() {
		return in
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, in)
		w.CloseWithError(err)
	}()
	return r
}

// mostListed is how many sessions a report names, unless it is a dry run's.
const mostListed = 20

func (a *app) printImport(result *skein.ImportResult, dryRun bool) {
	var outcomes []string
	reasons := map[string]int{}
	for _, s := range result.Sessions {
		outcomes = append(outcomes, s.Outcome)
		if s.Reason != "" {
			reasons[s.Reason]++
		}
		if dryRun || len(result.Sessions) <= mostListed || s.Outcome == "diverged" {
			a.printf("%-9s  %s  %s  %s", s.Outcome, a.style(bold, present.Line(s.ID)), present.Clip(present.Line(s.Title), 50),
				a.style(dim, present.Line(present.Path(s.Cwd, a.home))))
		}
	}
	a.printf("%s.", present.Outcomes("session", outcomes))
	if result.Erased > 0 {
		a.printf("The usage of %s is counted too.", present.Plural(result.Erased, "erased session"))
	}
	a.printReasons("Note", reasons)
	switch {
	case dryRun:
		a.hintf("This was a dry run; nothing was imported.")
	case slices.Contains(outcomes, "diverged"):
		a.hintf("skein show ID lists a session's versions, and skein restore VERSION puts one in its place.")
	case slices.Contains(outcomes, "kept"):
		a.hintf("Kept sessions are searchable and counted. Once their agent can take them, run: skein restore --all")
	case len(result.Sessions) == 1:
		a.hintf("Go on with: skein resume %s", present.ShellWord(result.Sessions[0].ID))
	}
}

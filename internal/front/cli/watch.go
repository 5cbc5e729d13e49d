package cli

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/render/present"
)

// watchFlags are those of watch.
type watchFlags struct {
	skein.WatchOptions
	limit   count
	notify  bool
	program string
}

func (a *app) watchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch [ID]",
		Short: "Follow one session, or all, as they change",
		Long: `Print new messages and changes of state as they happen, until interrupted. With JSON
output each line is one event: ready, created, appended, rewritten, gone, reset or
state. Pass an event's cursor to --after to continue from it later, with no message
missed or repeated.`,
		Example:           "  skein watch --notify\n  skein watch --exec ./page-me\n  skein watch 3f2a91c0 --after 0 --output jsonl",
		Args:              between(0, 1),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, c *skein.Client, args []string) error {
			f.Agents = a.agents
			if len(args) > 0 {
				f.ID = a.id(args[0])
			}
			if a.wantsJSON() {
				a.output = "jsonl"
			}
			if _, err := exec.LookPath(f.program); f.program != "" && err != nil {
				return usageError(err.Error(), "--exec takes one program, with no arguments and no shell. Put anything more in a script.")
			}
			return a.watch(ctx, c, f)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Cursor, "after", "", "continue after this `cursor`; with an ID, also a message index")
	flags.VarP(&f.limit, "limit", "n", "stop after `n` changes to transcripts")
	flags.BoolVar(&f.Poll, "poll", false, "do without file notifications, as on a network drive")
	flags.BoolVar(&f.notify, "notify", false, "notify the desktop, or else the terminal, when a session needs you or is done")
	flags.StringVar(&f.program, "exec", "", "run this `program` for each change of state, with the event on its stdin")
	return cmd
}

func (a *app) watch(ctx context.Context, c *skein.Client, f watchFlags) error {
	notices := notifier{active: map[string]bool{}}
	var runs *runQueue
	if f.program != "" {
		runs = startRuns(ctx, f.program)
		defer runs.finish()
	}
	var seen count
	for event, err := range c.Watch(ctx, f.WatchOptions) {
		if err != nil {
			return err
		}
		if err := a.printEvent(event, f.ID != ""); err != nil {
			return err
		}
		if event.Type != skein.EventReady && event.Type != skein.EventState {
			seen++
		}
		if a.out.Flush() != nil || seen == f.limit && f.limit > 0 {
			break
		}
		if runs != nil && event.Type == skein.EventState {
			runs.events <- event
		}
		if !f.notify {
			continue
		}
		if err := notices.take(ctx, event); err != nil {
			a.notef("warning: %s", err)
		}
	}
	return nil
}

func (a *app) printEvent(e skein.Event, single bool) error {
	if e.Type == skein.EventReady {
		a.warn(e.Meta)
	}
	switch {
	case a.wantsJSON():
		return a.encode(e)
	case e.Type == skein.EventReady:
		a.hintf("Watching. Press Ctrl-C to stop.")
	case e.Session == nil:
		a.hintf("The index was rebuilt, so some changes were missed.")
	case single && e.Type == skein.EventState:
		a.hintf("%s", strings.TrimSuffix("Now "+present.StateInFull(*e.Session)+": "+present.Line(e.Session.Asking), ": "))
	case single:
		if e.Type != skein.EventAppended {
			a.printf("%s\n", a.style(yellow, "Session "+string(e.Type)+"."))
		}
		for _, m := range e.Messages {
			a.printMessage(m, skein.ReadOptions{})
		}
	default:
		a.printActivity(e)
	}
	return nil
}

// printActivity prints a line for each message of one session among many.
func (a *app) printActivity(e skein.Event) {
	s := e.Session
	line := func(label, text string) {
		clock := time.Now().Format(time.TimeOnly)
		id := present.Line(s.Agent + " " + s.ShortID)
		text = present.Line(present.ClipBytes(text, 1000))
		if a.width > 0 {
			text = present.Clip(text, a.width-present.Width(clock+id)-12)
		}
		a.printf("%s %s %s %s", a.style(dim, clock), a.style(yellow, id), a.style(dim, present.Pad(present.Line(label), 9)), text)
	}
	switch e.Type {
	case skein.EventGone:
		line(string(e.Type), s.NativeID)
	case skein.EventState:
		line(present.State(*s), cmp.Or(s.Asking, s.Title))
	case skein.EventRewritten:
		line(string(e.Type), s.Title)
	case skein.EventCreated:
		line(string(e.Type), s.Title)
		fallthrough
	default:
		for _, m := range e.Messages {
			c := card.Of(m, s.Cwd)
			line(c.Speaker, c.String())
		}
	}
}

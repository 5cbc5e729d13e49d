package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// notifyPatience bounds the wait for a desktop that does not answer.
const notifyPatience = 2 * time.Second

// notifier tells the person when a session comes to need them.
type notifier struct {
	// active holds the sessions that have said something since they were last done.
	active map[string]bool
}

func (n *notifier) take(ctx context.Context, e skein.Event) error {
	s := e.Session
	if s == nil {
		return nil
	}
	if slices.ContainsFunc(e.Messages, session.Message.IsReply) {
		n.active[s.ID] = true
	}
	// A session that was only opened, or interrupted by the person, is no news to them.
	isDone := s.WaitingFor == session.WaitPrompt && n.active[s.ID] && !present.HasFailed(*s)
	if e.Type != skein.EventState || !isDone && !present.IsStuck(*s) {
		return nil
	}
	delete(n.active, s.ID)
	title := present.Line(s.Agent) + " in " + present.Project(*s) + " is " + either(isDone, "done", present.StateInFull(*s))
	body := present.Clip(present.Line(cmp.Or(s.Asking, skein.Redact(s.Title))), 200)
	if notifyDesktop(ctx, title, body) == nil {
		return nil
	}
	return notifyTerminal(title, body)
}

// notifyDesktop passes the texts as arguments, never as code.
func notifyDesktop(ctx context.Context, title, body string) error {
	ctx, stop := context.WithTimeout(ctx, notifyPatience)
	defer stop()
	switch {
	case os.Getenv("SSH_CONNECTION") != "" && os.Getenv("DISPLAY") == "":
		return errors.New("the person is at another machine")
	case runtime.GOOS == "darwin":
		const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		return exec.CommandContext(ctx, "osascript", "-e", script, "--", title, body).Run()
	}
	// The body is read as markup, after its backslashes are.
	body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(body)
	return exec.CommandContext(ctx, "notify-send", "--app-name=skein", "--", title, body).Run()
}

// notifyTerminal rings the bell too, which tmux and terminals without notifications show in their own way.
func notifyTerminal(title, body string) error {
	terminal, err := os.OpenFile(either(runtime.GOOS == "windows", "CONOUT$", "/dev/tty"), os.O_WRONLY, 0)
	if err != nil {
		return errors.New("there is neither a desktop nor a terminal to notify")
	}
	defer terminal.Close()
	sequence := ansi.Notify(title + ": " + body)
	if os.Getenv("TMUX") != "" {
		sequence = ansi.TmuxPassthrough(sequence)
	}
	_, err = terminal.WriteString(sequence + "\a")
	return err
}

// runQueue runs a program on events, one after the other, so that a slow one holds up neither the output nor their order.
type runQueue struct {
	events  chan skein.Event
	running sync.WaitGroup
}

func startRuns(ctx context.Context, program string) *runQueue {
	q := &runQueue{events: make(chan skein.Event, 1000)}
	q.running.Go(func() {
		for e := range q.events {
			if err := runOn(ctx, program, e); err != nil && ctx.Err() == nil {
				fmt.Fprintf(os.Stderr, "warning: %s: %v\n", program, err)
			}
		}
	})
	return q
}

func (q *runQueue) finish() {
	close(q.events)
	q.running.Wait()
}

// runOn gives a program an event on its stdin. Its output goes to stderr, since stdout is the stream of events.
func runOn(ctx context.Context, program string, e skein.Event) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Stdin = bytes.NewReader(append(line, '\n'))
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

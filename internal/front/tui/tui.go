// Package tui is skein's terminal UI: a list that is searched as you type, a
// preview, a transcript reader, and a table of actions on the session in view.
//
// Screens form a stack, and the root only routes. Nothing here waits: every call
// to the library is a [task], whose answer is dropped if a newer one has started.
package tui

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/tui/draw"
	"github.com/skein-cli/skein/internal/setup/config"
	"github.com/skein-cli/skein/session"
)

// framesPerSecond is Bubble Tea's highest. It draws nothing while nothing changes.
const framesPerSecond = 120

// Options say how the UI starts.
type Options struct {
	// Local is set when the client is the hub's. It pulls a session and resumes it.
	Local *skein.Client
	// List holds the first query, the agents and subagents to show, and how to match if not by the best.
	List   skein.ListOptions
	Config *config.Config
	// Home is the folder to write as ~.
	Home string
	// Activity must be what the client reports its progress to.
	Activity *Activity
	// NoRefresh shows the index as it is.
	NoRefresh bool
	// Live starts on the board of running sessions.
	Live bool
	// Notice is shown until the first key.
	Notice string
}

// screen is one level of the stack.
type screen interface {
	scope() scope
	// subject is the session that actions apply to, or nil.
	subject() *session.Session
	// reload asks again for what is shown, after the sessions or the window have changed.
	reload()
	// move goes down by lines, or up by a negative number. It stops at the ends.
	move(lines int)
	click(x, y int)
	render() []draw.Line
}

// ui is the root model.
type ui struct {
	Options
	ctx context.Context
	// client refreshes before it answers, which suits an action. index answers at once.
	client, index *skein.Client

	theme   draw.Theme
	hues    map[string]draw.Style
	actions []*action
	// width and height are the room for a screen, above the hint bar.
	width, height int

	browser *browser
	stack   []screen
	dialog  *dialog
	waiting []*dialog
	// notice replaces the hints until the next key.
	notice draw.Line
	// held are the keys that wait for the results of a query or a jump before them.
	held []tea.KeyPressMsg

	live      live
	preparing task
	// working names the long jobs under way.
	working []string
	// deleted are the sessions of each delete that can be undone, the latest last.
	deleted [][]session.Session
	// unprompted is set while the end of such a job is handled.
	unprompted bool
	// away reports that another program has the terminal, or is about to; returned is when the last one gave it back.
	away     bool
	returned time.Time
	// leaving quits once the work is done.
	leaving bool
	pending []tea.Cmd
}

// Run shows the UI until the person leaves it.
func Run(ctx context.Context, client *skein.Client, o Options) error {
	// Ctrl-C in an agent reaches this process too, and must not end it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	u, err := newUI(ctx, client, o)
	if err != nil {
		return &skein.Error{Code: skein.CodeInvalidConfig, Message: err.Error()}
	}
	return u.run()
}

func (u *ui) run() error {
	options := []tea.ProgramOption{tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler()}
	if os.Getenv("NO_COLOR") != "" {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	program := tea.NewProgram(u, options...)
	defer u.quitOnSignals(program)()
	if _, err := program.Run(); !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	return nil
}

func newUI(ctx context.Context, client *skein.Client, o Options) (*ui, error) {
	u := &ui{Options: o, ctx: ctx, client: client, index: client.WithoutRefresh(), width: 80, height: 23}
	u.hues = map[string]draw.Style{}
	for i, a := range client.Agents() {
		u.hues[a.Name] = draw.Hue(i)
	}
	u.browser = newBrowser(u)
	u.stack = []screen{u.browser}
	if o.Notice != "" {
		u.warn(o.Notice)
	}
	return u, u.configure()
}

func (u *ui) Init() tea.Cmd {
	if u.Config.UI.Theme == "" {
		u.do(tea.RequestBackgroundColor)
	}
	return u.flush()
}

func (u *ui) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case step:
		msg()
	case tea.WindowSizeMsg:
		u.width = max(msg.Width, 1)
		u.height = max(msg.Height-1, 1)
		u.top().reload()
	case tea.BackgroundColorMsg:
		if u.Config.UI.Theme == "" {
			u.theme.Light = !msg.IsDark()
		}
	case tea.ColorProfileMsg:
		u.theme.NoColour = msg.Profile < colorprofile.ANSI256
	case tea.KeyPressMsg:
		u.press(msg)
	case tea.PasteMsg:
		u.paste(msg.Content)
	case tea.MouseMsg:
		u.point(msg)
	}
	u.nextDialog()
	u.release()
	return u, u.flush()
}

func (u *ui) View() tea.View {
	lines := append(draw.Rows(u.top().render(), u.height), u.footer())
	var cursor *tea.Cursor
	if u.dialog != nil {
		cursor = u.dialog.draw(lines, u.width)
	} else if editor, ok := u.top().(editor); ok && editor.editing() != nil {
		cursor = editor.editing().cursor(0, 0)
	}
	view := tea.View{Content: u.theme.Render(lines, u.width), Cursor: cursor, AltScreen: true}
	if mouse := u.Config.UI.Mouse; mouse == nil || *mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

func (u *ui) top() screen { return u.stack[len(u.stack)-1] }

func (u *ui) push(s screen) {
	u.stack = append(u.stack, s)
	s.reload()
}

// pop uncovers a screen, which has done no work while it was covered.
func (u *ui) pop() {
	u.stack = u.stack[:len(u.stack)-1]
	u.top().reload()
}

// quit waits for changes under way, so that none is cut short.
func (u *ui) quit() {
	u.leaving = len(u.working) > 0
	if u.leaving {
		u.warn("Still " + u.working[0] + "; quitting after that. ^c quits now.")
	} else {
		u.do(tea.Quit)
	}
}

func (u *ui) say(text string) { u.notice = draw.Text(draw.Good, " "+text) }

// explain returns an error's message and the next thing to try.
func explain(err error) string {
	if failure, ok := errors.AsType[*skein.Error](err); ok {
		return strings.TrimSpace(failure.Message + "\n" + failure.Suggestion)
	}
	return err.Error()
}

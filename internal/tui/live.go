package tui

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/tui/draw"
)

const (
	// reloadEvery is the least time between two reloads while sessions change.
	reloadEvery = 100 * time.Millisecond
	// ageEvery is how often ages are drawn again.
	ageEvery = 30 * time.Second
)

// Activity carries news of a refresh to the UI without ever making the refresh wait.
type Activity struct {
	progress atomic.Pointer[skein.Progress]
	changed  chan struct{}
}

// NewActivity returns an activity with nothing to report.
func NewActivity() *Activity { return &Activity{changed: make(chan struct{}, 1)} }

// Report suits [skein.Options.Progress].
func (a *Activity) Report(p skein.Progress) {
	if a.progress.Store(&p); p.Total > 0 {
		a.signal()
	}
}

func (a *Activity) signal() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// live is the state of the work that keeps the screen current.
type live struct {
	watching task
	// refreshed reports that the first refresh has ended.
	refreshed bool
	// warning stands above the list.
	warning string
}

func (u *ui) startLive() {
	u.live.refreshed = u.NoRefresh
	u.listen()
	u.tick()
	u.watch()
}

func (u *ui) tick() { u.after(ageEvery, u.tick) }

// listen reloads the top screen after each change.
func (u *ui) listen() {
	u.do(func() tea.Msg {
		select {
		case <-u.ctx.Done():
			return nil
		case <-u.Activity.changed:
			return step(func() {
				u.top().reload()
				u.after(reloadEvery, u.listen)
			})
		}
	})
}

// watch brings the index up to date and keeps it so.
func (u *ui) watch() {
	if u.NoRefresh {
		return
	}
	start(u, &u.live.watching, func(ctx context.Context) (*skein.RefreshResult, error) {
		return u.client.Refresh(ctx, skein.RefreshOptions{})
	}, func(result *skein.RefreshResult, err error) {
		u.live.refreshed, u.live.warning = true, ""
		if err != nil {
			u.live.warning = "The list may be out of date: " + err.Error()
		} else if warnings := result.Meta.Warnings; len(warnings) > 0 {
			u.live.warning = "Not everything could be read; skein doctor says more. " + warnings[0].String()
		}
		u.top().reload()
	})
}

// progress shows how far the first refresh has come.
func (u *ui) progress() draw.Line {
	p := u.Activity.progress.Load()
	if u.live.refreshed || p == nil || p.Total == 0 {
		return nil
	}
	return draw.Text(draw.Dim, p.Stage+" ").Join(draw.Bar(draw.Accent, p.Done, p.Total, 10)).Add(draw.Dim, fmt.Sprintf(" %2d%%  ", min(p.Done, p.Total)*100/p.Total))
}

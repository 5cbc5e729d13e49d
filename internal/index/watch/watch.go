// Package watch says when the stores may have changed, and how little can be
// read to find out. File notifications make it prompt; polling makes it certain.
package watch

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// A full scan waits for a multiple of what the last one took, which bounds its share of a core.
const (
	pollFactor, leastPoll         = 400, 2 * time.Second
	fallbackFactor, leastFallback = 150, 250 * time.Millisecond
	// listFactor does the same for listing one agent's stores after a notification.
	listFactor = 10
	// gather is how long a burst of notifications is collected.
	gather = 2 * time.Millisecond
)

// Work is what to look at.
type Work struct {
	// All asks for every store, Agents for some agents' stores, and Sessions for what was appended to some sessions.
	All      bool
	Agents   []string
	Sessions []int64
}

// Root is a place where an agent keeps sessions.
type Root struct{ Agent, Path string }

// Watcher serves one goroutine.
type Watcher struct {
	notifier *fsnotify.Watcher // nil when polling
	// lost tells that notifications were lost.
	lost chan struct{}
	// degraded reports that some folder could not be watched.
	degraded bool
	watched  map[string]*watch
	// used is the cost of what is watched, and round counts the calls of Follow.
	used, round int
	// full reports that the limit left out the folder of some session.
	full bool
	limits
	// files has the index row of each session's file; 0 for a file that holds several.
	files map[string]int64

	nextPoll, nextList time.Time
	waiting            []string // agents to list at nextList
}

// New returns a watcher. With poll, it asks for no notifications.
func New(poll bool) *Watcher {
	w := &Watcher{watched: map[string]*watch{}, limits: limitsOf(runtime.GOOS), lost: make(chan struct{}, 1)}
	if !poll {
		w.notifier, _ = fsnotify.NewBufferedWatcher(1024) // without one, it polls
	}
	w.degraded = w.notifier == nil
	if w.notifier != nil {
		go w.noteLosses(w.notifier.Errors)
	}
	return w
}

// noteLosses takes each error at once: the notifier sends some while it holds the lock that Add and Close need.
func (w *Watcher) noteLosses(failures <-chan error) {
	for range failures {
		select {
		case w.lost <- struct{}{}:
		default:
		}
	}
}

// Close stops the notifications.
func (w *Watcher) Close() {
	if w.notifier != nil {
		w.notifier.Close()
	}
}

// Done tells the watcher what some work took.
func (w *Watcher) Done(work Work, took time.Duration) {
	now := time.Now()
	switch {
	case work.All && (w.degraded || w.full || w.opensFiles):
		w.nextPoll = now.Add(min(max(leastFallback, took*fallbackFactor), time.Minute))
	case work.All:
		w.nextPoll = now.Add(min(max(leastPoll, took*pollFactor), time.Minute))
	case work.Agents != nil:
		w.nextList = now.Add(min(took*listFactor, leastPoll))
	}
}

// IsNone reports that there is nothing to look at.
func (w Work) IsNone() bool { return !w.All && w.Agents == nil && w.Sessions == nil }

// Next waits for the next work, or until a deadline, at which there may be none.
func (w *Watcher) Next(ctx context.Context, deadline time.Time) (work Work, err error) {
	var events <-chan fsnotify.Event
	if w.notifier != nil {
		events = w.notifier.Events
	}
	var burstEnd time.Time
	for {
		due := w.nextPoll
		if w.waiting != nil && w.nextList.Before(due) {
			due = w.nextList
		}
		if deadline.Before(due) {
			due = deadline
		}
		if work.Sessions != nil || due.Before(burstEnd) {
			due = burstEnd
		}
		select {
		case <-ctx.Done():
			return work, ctx.Err()
		case <-w.lost:
			w.nextPoll = time.Time{}
		case event := <-events:
			w.note(event, &work)
			if burstEnd.IsZero() && (work.Sessions != nil || w.waiting != nil) {
				burstEnd = time.Now().Add(gather)
			}
		case now := <-time.After(time.Until(due)):
			work.All = !now.Before(w.nextPoll)
			if work.All || !now.Before(w.nextList) {
				work.Agents, w.waiting = w.waiting, nil
			}
			return work, nil
		}
	}
}

func (w *Watcher) note(event fsnotify.Event, work *Work) {
	// Reading a database changes its -shm file, and must not look like news.
	if event.Op == fsnotify.Chmod || strings.HasSuffix(event.Name, "-shm") {
		return
	}
	key, known := w.files[event.Name]
	if event.Op == fsnotify.Write && key != 0 {
		if !slices.Contains(work.Sessions, key) {
			work.Sessions = append(work.Sessions, key)
		}
		return
	}
	_, isLog := w.files[strings.TrimSuffix(event.Name, "-wal")]
	ext := filepath.Ext(event.Name)
	if event.Op == fsnotify.Write && !known && !isLog && (ext == ".log" || strings.HasSuffix(ext, "-wal")) {
		return // an agent's own diagnostics
	}
	for _, agentName := range w.agentsOf(event.Name) {
		if info, err := os.Stat(event.Name); event.Has(fsnotify.Create) && err == nil && info.IsDir() {
			w.addTree(agentName, event.Name)
		}
		if !slices.Contains(w.waiting, agentName) {
			w.waiting = append(w.waiting, agentName)
		}
	}
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		w.forget(event.Name)
	}
}

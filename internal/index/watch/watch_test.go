package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
)

func TestOurOwnReadOfADatabaseIsNoNews(t *testing.T) {
	db := filepath.Join(t.TempDir(), "store.db")
	for suffix, want := range map[string]int{"-shm": 0, "-wal": 1} {
		w := New(true)
		w.watched[filepath.Dir(db)] = &watch{agents: []string{"agent"}}
		w.files = map[string]int64{db: 0}
		w.note(fsnotify.Event{Name: db + suffix, Op: fsnotify.Write}, new(Work))
		if len(w.waiting) != want {
			t.Errorf("a write to %s lists %v", suffix, w.waiting)
		}
	}
}

func TestAnOverflowLeadsToAFullScan(t *testing.T) {
	w := New(false)
	defer w.Close()
	w.nextPoll = time.Now().Add(time.Hour)
	w.notifier.Errors <- fsnotify.ErrEventOverflow
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // only so that a missing scan fails
	defer cancel()
	if work, err := w.Next(ctx, w.nextPoll); !work.All || err != nil {
		t.Errorf("got %+v, %v", work, err)
	}
}

func TestAFolderThatCannotBeWatchedQuickensThePoll(t *testing.T) {
	w := New(false)
	w.limits = limitsOf("linux")
	w.Close() // it now refuses folders, as at the system's limit
	w.Follow([]Root{{"agent", t.TempDir()}}, nil)
	w.Done(Work{All: true}, 0)
	if time.Until(w.nextPoll) > leastFallback {
		t.Errorf("the next poll is in %s", time.Until(w.nextPoll))
	}
}

// A folder that is renamed and at once removed, as by a delete, makes the notifier report an error.
func TestVanishingFoldersDoNotBlockTheWatcher(t *testing.T) {
	w := New(false)
	root := t.TempDir()
	done := make(chan error)
	go func() {
		var err error
		for i := range 200 {
			dir := filepath.Join(root, strconv.Itoa(i))
			err = errors.Join(err, os.Mkdir(dir, 0o700))
			w.add("agent", dir)
			err = errors.Join(err, os.Rename(dir, dir+".old"), os.Remove(dir+".old"))
		}
		w.Close()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(time.Minute): // only so that a deadlock fails
		t.Error("the watcher is stuck")
	}
}

// store makes files under a new root, and returns a row for each, the first as the most recent.
func store(t *testing.T, names ...string) (root string, rows []*catalog.Row) {
	root = t.TempDir()
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, &catalog.Row{Entry: &index.Entry{Source: index.Source{Agent: "agent", Root: root}, Path: path}})
	}
	return root, rows
}

func wantWatched(t *testing.T, w *Watcher, root string, names ...string) {
	t.Helper()
	for i, name := range names {
		names[i] = filepath.Join(root, name)
	}
	if got := slices.Sorted(slices.Values(w.notifier.WatchList())); !slices.Equal(got, names) {
		t.Errorf("watching %q, want %q", got, names)
	}
}

func TestTheBudgetGoesToTheMostRecentSessions(t *testing.T) {
	root, rows := store(t, "c/1.jsonl", "b/1.jsonl", "a/1.jsonl")
	w := New(false)
	defer w.Close()
	w.limits = limits{budget: 3}
	roots := []Root{{"agent", root}}
	w.Follow(roots, rows)
	wantWatched(t, w, root, "", "b", "c")
	w.Done(Work{All: true}, 0)
	if time.Until(w.nextPoll) > leastFallback {
		t.Errorf("the next poll is in %s", time.Until(w.nextPoll))
	}
	slices.Reverse(rows)
	w.Follow(roots, rows)
	wantWatched(t, w, root, "", "a", "b")
	if w.Follow(roots, rows) {
		t.Error("the choice does not settle")
	}
}

func TestNoFolderWithOtherFilesIsOpened(t *testing.T) {
	root, rows := store(t, "logs/1.jsonl", "mixed/1.jsonl", "top.jsonl", "store.db", "store.db-wal", "auth.json", "mixed/token.json")
	w := New(false)
	defer w.Close()
	w.limits = limitsOf("darwin")
	w.Follow([]Root{{"agent", root}}, rows[:4])
	wantWatched(t, w, root, "logs", "mixed/1.jsonl", "store.db-wal", "top.jsonl")
}

package vault

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// TrashLife is how long a deleted session stays in the trash.
const TrashLife = 30 * 24 * time.Hour

const (
	entryFile      = "entry.json"
	transcriptFile = "transcript.txt"
	// unfinishedFile marks a delete that has yet to end. Removing it needs no room on the disk.
	unfinishedFile = "unfinished"
	// awaitingFile marks a session that was taken to be replaced, until its successor is in the store.
	awaitingFile = "awaiting"
)

// Entry is one deleted session with its subagents: a [wire.TrashEntry] in its folder.
type Entry struct {
	Sessions          []wire.Identity
	Title, Cwd        string
	Purge, Restorable bool
	StillKept         bool
	Commands          map[int]agent.Command

	Unfinished bool
	// AwaitsSuccessor keeps it from expiring.
	AwaitsSuccessor bool
	dir             string
}

func (v Vault) trashDir() string { return filepath.Join(v.Dir, "trash") }

// DeletedAt returns when the entry was made.
func (e *Entry) DeletedAt() time.Time { return timeOf(e.dir) }

// timeOf returns the zero time for a folder that skein did not name.
func timeOf(dir string) time.Time {
	t, _ := time.Parse(wire.FolderTime, filepath.Base(dir))
	return t
}

// Bytes returns the room that the entry takes.
func (e *Entry) Bytes() int64 { return sizeOf(e.dir) }

// Transcript returns the path of the conversation as text, or "".
func (e *Entry) Transcript() string {
	path := filepath.Join(e.dir, transcriptFile)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// Copy returns what was taken from the agent's store; nil if the session was only a kept copy.
func (e *Entry) Copy() (*Stored, error) {
	s, err := load(e.dir, manifestFile)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return s, err
}

// Trash returns the entries that can be read, newest first, and the problems of the others.
func (v Vault) Trash() (entries []*Entry, problems []error) {
	dirs, err := folders(v.trashDir())
	if err != nil {
		problems = append(problems, err)
	}
	for _, dir := range slices.Backward(dirs) {
		e, err := loadEntry(dir)
		if err != nil {
			problems = append(problems, err)
		} else {
			entries = append(entries, e)
		}
	}
	return entries, problems
}

func loadEntry(dir string) (*Entry, error) {
	var d wire.TrashEntry
	path := filepath.Join(dir, entryFile)
	if err := durable.LoadJSON(path, wire.TrashVersion, &d); err != nil {
		return nil, err
	}
	if len(d.Sessions) == 0 {
		return nil, errors.New(path + " is damaged, and is left as it is: it names no session")
	}
	_, err := os.Stat(filepath.Join(dir, unfinishedFile))
	return &Entry{
		Sessions: d.Sessions, Title: d.Title, Cwd: d.Cwd, Purge: d.Purge, Restorable: d.Restorable, Commands: d.Commands,
		StillKept: d.StillKept, Unfinished: err == nil, dir: dir,
		AwaitsSuccessor: disk.Exists(filepath.Join(dir, awaitingFile)),
	}, nil
}

func (e *Entry) document() wire.TrashEntry {
	return wire.TrashEntry{
		Format: wire.Format{Version: wire.TrashVersion}, StillKept: e.StillKept,
		Sessions: e.Sessions, Title: e.Title, Cwd: e.Cwd, Purge: e.Purge, Restorable: e.Restorable, Commands: e.Commands,
	}
}

// Reload returns the entry as it is now, or nil if it has left the trash.
func (e *Entry) Reload() (*Entry, error) {
	now, err := loadEntry(e.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return now, err
}

// Begin stores an unfinished entry with a copy of the sources, which it reads back. Only then may they be removed.
// It fails with [native.ErrChanged] unless they hold exactly what the plan found.
func (w *Writer) Begin(ctx context.Context, e *Entry, sources []native.Source, planned *native.Manifest, transcript []byte) error {
	e.Unfinished = true
	e.dir = filepath.Join(w.trashDir(), newName())
	return w.build(e.dir, func(dir string) error {
		if len(sources) > 0 {
			if err := w.copyInto(ctx, dir, sources, planned, e.Purge); err != nil {
				return err
			}
		}
		if transcript != nil {
			if err := durable.Save(filepath.Join(dir, transcriptFile), transcript); err != nil {
				return err
			}
		}
		if err := os.WriteFile(filepath.Join(dir, unfinishedFile), nil, 0o600); err != nil {
			return err
		}
		if e.AwaitsSuccessor {
			if err := os.WriteFile(filepath.Join(dir, awaitingFile), nil, 0o600); err != nil {
				return err
			}
		}
		return durable.SaveJSON(filepath.Join(dir, entryFile), e.document())
	})
}

// copyInto stores a copy in dir and reads it back. For a purge it stores only the manifest.
func (w *Writer) copyInto(ctx context.Context, dir string, sources []native.Source, planned *native.Manifest, purge bool) error {
	s := &Stored{Dir: dir, name: manifestFile}
	err := appendData(dir, 0, func(out io.Writer, _ io.ReaderAt) (err error) {
		if purge {
			out = nil
		}
		s.Manifest, err = native.Capture(ctx, w.Home, sources, out)
		return err
	})
	if err != nil {
		return err
	}
	if s.IsEmpty() && !planned.IsEmpty() {
		return native.ErrEmpty
	}
	if !native.Same(s.Manifest, planned) {
		return native.ErrChanged
	}
	if err := s.save(); err != nil || purge {
		return err
	}
	return s.With((*native.Copy).Verify)
}

// SaveTranscript adds to an entry the text that read makes of its copy, laid out in dir.
func (w *Writer) SaveTranscript(ctx context.Context, e *Entry, s *Stored, read func(dir string) ([]byte, error)) error {
	l := w.layOut(s, nil)
	defer l.close()
	if err := l.unpack(ctx); err != nil {
		return err
	}
	text, err := read(l.dir)
	if err != nil {
		return err
	}
	return durable.Save(filepath.Join(e.dir, transcriptFile), text)
}

// Finish ends a delete. The kept copies go into the entry, or they would list the session again.
func (w *Writer) Finish(e *Entry) error {
	err := w.takeFamilies(e.Sessions, func(dir string) error {
		return moveGenerations(dir, filepath.Join(e.dir, "kept", filepath.Base(dir)))
	})
	if err != nil {
		return err
	}
	return w.Abandon(e)
}

// Abandon leaves an entry as an ordinary one, which no later delete will try to finish.
func (w *Writer) Abandon(e *Entry) error {
	if err := durable.Step("finish"); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(e.dir, unfinishedFile)); err != nil {
		return err
	}
	e.Unfinished = false
	return nil
}

// Succeed lets an entry that awaited a successor expire like any other.
func (w *Writer) Succeed(e *Entry) error {
	if err := durable.Step("remove " + awaitingFile); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(e.dir, awaitingFile)); !errors.Is(err, os.ErrNotExist) && err != nil {
		return err
	}
	e.AwaitsSuccessor = false
	return nil
}

// ReturnKept makes the kept copies in an entry kept again.
func (w *Writer) ReturnKept(e *Entry) error {
	families, err := folders(filepath.Join(e.dir, "kept"))
	if err != nil {
		return err
	}
	for _, family := range families {
		key, ok := ParseKey(filepath.Base(family))
		if !ok {
			continue
		}
		if err := w.changeFamilies(func() error { return moveGenerations(family, w.familyDir(key)) }, key); err != nil {
			return err
		}
	}
	return nil
}

// moveGenerations joins one family's folder to another, which need not exist.
func moveGenerations(from, to string) error {
	dirs, err := folders(from)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := durable.Move(dir, filepath.Join(to, filepath.Base(dir))); err != nil {
			return err
		}
	}
	return os.RemoveAll(from)
}

// Drop removes an entry for good.
func (w *Writer) Drop(e *Entry) error { return w.discard(e.dir) }

// Expired returns the entries whose time is up. One that cannot be read, perhaps a newer skein's, never expires.
func (v Vault) Expired(now time.Time) (entries []*Entry) {
	dirs, _ := folders(v.trashDir()) // Trash reports it
	for _, dir := range dirs {
		if at := timeOf(dir); !at.IsZero() && now.Sub(at) > TrashLife {
			if e, err := loadEntry(dir); err == nil && !e.AwaitsSuccessor {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

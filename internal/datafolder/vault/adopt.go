package vault

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// Generation is foreign copies that share their data, oldest first.
type Generation struct {
	Data      *io.SectionReader
	Manifests []*native.Manifest
}

// Adoption asks for foreign copies to be kept.
type Adoption struct {
	Top        wire.Identity
	Generation Generation
	// Latest puts them after the family's copies, so that the last stands in for the session. Otherwise they are versions.
	Latest bool
	// Reader, if set, finds the earlier copies that the latest has all of.
	Reader Reader
}

// Adopt keeps copies from elsewhere as a generation of their own, which nothing is ever added to.
func (w *Writer) Adopt(ctx context.Context, a Adoption) error {
	family := KeyOf(a.Top)
	var members []native.Source
	for _, m := range a.Generation.Manifests {
		for _, member := range m.Sessions {
			members = append(members, native.Source{Member: member})
		}
	}
	if err := errors.Join(w.gather(family, members), w.dropRoster()); err != nil {
		return err
	}
	defer w.recount(family)
	name, err := w.makeWay(family, a.Latest)
	if err != nil {
		return err
	}
	if err := w.build(filepath.Join(w.familyDir(family), name), a.Generation.store); err != nil {
		return err
	}
	if !a.Latest || a.Reader == nil {
		return nil
	}
	return w.reconcile(ctx, w.History(family), KeepRequest{Reader: a.Reader, Thorough: true})
}

// makeWay returns a name that comes after, or before, those of a family's generations.
func (w *Writer) makeWay(family Key, latest bool) (string, error) {
	h := w.History(family)
	switch {
	case h.Problem != nil:
		return "", h.Problem
	case latest || len(h.Copies) == 0:
		return nameAfter(h.Copies), nil
	}
	// In the first format the fullest copy stands in, which could now be the foreign one.
	if last := h.latest(); last != nil && last.Version == wire.ManifestVersion {
		last.markSharing(true)
		if err := last.save(); err != nil {
			return "", err
		}
	}
	return timeOf(h.Copies[0].Dir).Add(-time.Second).Format(wire.FolderTime), nil
}

func (g Generation) store(dir string) error {
	err := appendData(dir, 0, func(out io.Writer, _ io.ReaderAt) error {
		_, err := io.Copy(out, io.NewSectionReader(g.Data, 0, g.Data.Size()))
		return err
	})
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	for i, m := range g.Manifests {
		if !m.IsForeign() {
			return errors.New("a copy from elsewhere was not confined")
		}
		s := &Stored{m, dir, manifestFile}
		if i < len(g.Manifests)-1 {
			s.name = now.Add(time.Duration(i)).Format(wire.FolderTime) + ".json"
		}
		s.DataSize = g.Data.Size()
		for k := range s.Sessions {
			s.Sessions[k].Stamp = wire.Mix(s.Sessions[k].Digest, uint64(now.UnixNano())) | 1 // no store has it, and 0 means lost
		}
		if err := s.With((*native.Copy).Verify); err != nil {
			return err
		}
		if err := s.save(); err != nil {
			return err
		}
	}
	return nil
}

// Scratch lends work an empty folder. If the process is killed, the next change to the vault clears it.
func (w *Writer) Scratch(work func(dir string) error) error {
	dir, err := w.workDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

package vault

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

// KeepRequest asks for the copy of one family.
type KeepRequest struct {
	// Top is the session at the family's top, which need not be in the store.
	Top     wire.Identity
	Sources []native.Source
	// Reader tells whether a session that was rewritten has lost messages.
	Reader Reader
	// Thorough reads the copy back, and takes from the store again whatever is damaged.
	Thorough bool
}

// Kept says what [Writer.Keep] did.
type Kept struct {
	*Stored
	// Lost are the sessions that now lack messages, of which a version was set aside.
	Lost []native.Member
	// CarriesMain reports that the store no longer has the file by which one of the sessions is listed.
	CarriesMain bool
}

// Keep copies a session and its subagents, or adds what is new to their copy. Copies only grow:
// what the agent erased is carried over, and a copy that has messages which the new one lacks stays beside it.
// Different families can be kept at once.
func (w *Writer) Keep(ctx context.Context, r KeepRequest) (kept Kept, err error) {
	family := KeyOf(r.Top)
	if err := w.gather(family, r.Sources); err != nil {
		return kept, err
	}
	defer w.recount(family)
	h := w.History(family)
	latest := h.latest()
	// An update of a foreign copy would carry its files over into one that is trusted.
	if latest == nil || latest.IsForeign() {
		kept.Stored, err = w.beginGeneration(ctx, family, r.Sources, h.Copies)
		if err != nil || latest == nil {
			return kept, err
		}
		r.Thorough = true
		return kept, w.reconcile(ctx, w.History(family), r)
	}
	if kept, err = w.update(ctx, h, r); err != nil {
		return kept, err
	}
	wasLesser := slices.ContainsFunc(latest.Sessions, func(m native.Member) bool { return m.Lesser })
	if len(h.Copies) > 1 && (r.Thorough || wasLesser || latest.Version == wire.ManifestVersion) {
		if err := w.reconcile(ctx, w.History(family), r); err != nil {
			return kept, err
		}
	}
	w.repackIfWasteful(family, h, kept)
	return kept, nil
}

// gather takes in the copies of subagents that were kept while their parent was not known.
func (w *Writer) gather(family Key, sources []native.Source) error {
	for _, s := range sources {
		own := KeyOf(s.Identity)
		if own == family || !disk.Exists(w.familyDir(own)) {
			continue
		}
		err := w.changeFamilies(func() error { return moveGenerations(w.familyDir(own), w.familyDir(family)) }, own, family)
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) beginGeneration(ctx context.Context, family Key, sources []native.Source, earlier []*Stored) (*Stored, error) {
	if err := w.dropRoster(); err != nil {
		return nil, err
	}
	s := &Stored{name: manifestFile}
	final := filepath.Join(w.familyDir(family), nameAfter(earlier))
	err := w.build(final, func(dir string) error {
		s.Dir = dir
		err := appendData(dir, 0, func(out io.Writer, _ io.ReaderAt) (err error) {
			s.Manifest, err = native.Capture(ctx, w.Home, sources, out)
			return err
		})
		if err != nil {
			return err
		}
		if s.IsEmpty() {
			return native.ErrEmpty
		}
		s.markSharing(len(earlier) > 0)
		return s.save()
	})
	s.Dir = final
	return s, err
}

// nameAfter returns a name for the next generation, whatever the clock says.
func nameAfter(earlier []*Stored) string {
	if len(earlier) == 0 {
		return newName()
	}
	return max(newName(), justAfter(filepath.Base(earlier[len(earlier)-1].Dir)))
}

func (s *Stored) markSharing(hasEarlier bool) {
	if hasEarlier || s.HasCuts() {
		s.Version = wire.SharingManifestVersion
	}
}

// update appends to the latest copy's data, sets its manifest aside if that has anything of its own, and only then replaces it.
func (w *Writer) update(ctx context.Context, h *History, r KeepRequest) (kept Kept, _ error) {
	old := h.latest()
	mend := r.Thorough || !old.IsWhole()
	var u *native.Update
	err := appendData(old.Dir, old.DataSize, func(out io.Writer, data io.ReaderAt) (err error) {
		u, err = (&native.Copy{Manifest: *old.Manifest, Data: data}).Update(ctx, w.Home, r.Sources, out, mend)
		return err
	})
	if err != nil {
		return kept, err
	}
	if u.IsEmpty() {
		return kept, native.ErrEmpty
	}
	kept.Stored = &Stored{&u.Manifest, old.Dir, manifestFile}
	kept.CarriesMain = u.CarriesMain
	earlier, err := w.judge(ctx, r.Reader, old, kept.Stored, u.Doubtful)
	if err != nil {
		return kept, err
	}
	kept.Lost = slices.DeleteFunc(slices.Clone(earlier.Sessions), func(m native.Member) bool { return m.Continued || m.Lesser })
	if len(kept.Lost) > 0 || u.DropsBytes {
		if err := w.dropRoster(); err != nil {
			return kept, err
		}
		if err := earlier.save(); err != nil {
			return kept, err
		}
		h.Copies = slices.Insert(h.Copies, len(h.Copies)-1, earlier)
	}
	kept.markSharing(len(h.Copies) > 1)
	return kept, kept.save()
}

func (w *Writer) repackIfWasteful(family Key, h *History, kept Kept) {
	earlier := manifestsOf(h.generation(kept.Dir))
	if !kept.Wasteful(earlier[:len(earlier)-1]...) {
		return
	}
	now := w.History(family)
	if now.Problem != nil {
		return // a manifest that cannot be read may need this data
	}
	// The copy is up to date all the same, and a verification reports whatever damage stands in the way.
	_ = w.repack(now.generation(kept.Dir), newName())
}

func manifestsOf(copies []*Stored) []*native.Manifest {
	manifests := make([]*native.Manifest, len(copies))
	for i, s := range copies {
		manifests[i] = s.Manifest
	}
	return manifests
}

// repack replaces a generation by one of another name that has only the bytes which these copies use.
func (w *Writer) repack(copies []*Stored, name string) error {
	if err := w.dropRoster(); err != nil {
		return err
	}
	last := copies[len(copies)-1]
	err := w.build(filepath.Join(filepath.Dir(last.Dir), name), func(dir string) error {
		err := last.With(func(c *native.Copy) error {
			defer func() { *last.Manifest = c.Manifest }()
			return appendData(dir, 0, func(out io.Writer, _ io.ReaderAt) error {
				return c.Repack(out, manifestsOf(copies[:len(copies)-1])...)
			})
		})
		if err != nil {
			return err
		}
		for _, s := range copies {
			moved := &Stored{s.Manifest, dir, s.name}
			if s == last {
				moved.name = manifestFile
			}
			if err := errors.Join(moved.With((*native.Copy).Verify), moved.save()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.discard(last.Dir)
}

// Unkeep removes the kept copies that have these sessions at their top.
func (w *Writer) Unkeep(ids ...wire.Identity) error { return w.takeFamilies(ids, w.discard) }

// takeFamilies calls take, which takes a folder away, for each session that has one.
func (w *Writer) takeFamilies(ids []wire.Identity, take func(dir string) error) error {
	for _, id := range ids {
		family := KeyOf(id)
		if disk.Exists(w.familyDir(family)) {
			if err := w.changeFamilies(func() error { return take(w.familyDir(family)) }, family); err != nil {
				return err
			}
		}
		w.forget(family)
	}
	return nil
}

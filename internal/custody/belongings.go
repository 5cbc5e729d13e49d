package custody

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein-cli/skein/internal/datafolder/bundle"
	"github.com/skein-cli/skein/internal/datafolder/labels"
	"github.com/skein-cli/skein/internal/datafolder/ledger"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/internal/wire"
)

// labelsOf returns the labels of a bundled session's own members, less what a person could not have typed.
func labelsOf(s *bundle.Session) (own []wire.Labelled) {
	const mostTags = 100
	members := map[wire.Identity]bool{}
	for _, c := range append([]*native.Copy{s.Now}, s.Earlier...) {
		for _, m := range c.Sessions {
			members[m.Identity] = true
			m.NativeID = wire.VersionID(m.NativeID, m.Digest)
			members[m.Identity] = true
		}
	}
	for _, l := range s.Labels {
		if !members[l.Identity] {
			continue
		}
		delete(members, l.Identity)
		label := labels.Label{Starred: l.Starred}
		if renaming, err := Renaming(l.Name); err == nil {
			renaming.apply(&label)
		}
		if tagging, err := Tagging(l.Tags[:min(len(l.Tags), mostTags)], nil); err == nil {
			tagging.apply(&label)
		}
		own = append(own, wire.Labelled{Identity: l.Identity, Label: label})
	}
	return own
}

func joinLabels(ours, theirs labels.Label) labels.Label {
	tags := slices.Compact(slices.Sorted(slices.Values(slices.Concat(ours.Tags, theirs.Tags))))
	return labels.Label{Name: cmp.Or(ours.Name, theirs.Name), Tags: tags, Starred: ours.Starred || theirs.Starred}
}

// enterLabels adds to the labels here, and takes nothing from them: a name that was given on this machine stays.
func (im *importing) enterLabels(ctx context.Context) error {
	join := func(s *labels.Set) (changed bool) {
		for _, a := range im.arrivals {
			if a == nil {
				continue
			}
			for _, theirs := range a.labels {
				ours := s.Sessions[theirs.Identity]
				joined := joinLabels(ours, theirs.Label)
				changed = changed || joined.Name != ours.Name || joined.Starred != ours.Starred || !slices.Equal(joined.Tags, ours.Tags)
				s.Sessions[theirs.Identity] = joined
			}
		}
		return changed
	}
	now, err := labels.Load(im.setup.Dirs.Data)
	if err != nil || !join(&now) {
		return err
	}
	return labels.Update(ctx, im.setup.Dirs.Data, func(s *labels.Set) { join(s) })
}

// newUsage returns the erased sessions of which the bundle has every call that is known here, and more.
func (im *importing) newUsage(v *source.View) (map[wire.Identity]bool, error) {
	erased := map[wire.Identity]*catalog.Row{}
	for _, row := range v.Catalog.Erased {
		erased[row.Identity()] = row
	}
	owed := map[wire.Identity]bool{}
	err := im.bundle.EachUsage(func(u *wire.BundledUsage, pages []wire.BillPage) (err error) {
		if v.Catalog.Find(u.Identity) != nil {
			return nil
		}
		var known []wire.BillPage
		if row := erased[u.Identity]; row != nil {
			if known, err = v.Records.BillPages(row.Key, 0, 0); err != nil {
				return err
			}
		}
		ours := callsIn(known)
		theirs := callsIn(pages)
		if len(theirs) > len(ours) && slices.Equal(theirs[:len(ours)], ours) {
			owed[u.Identity] = true
		}
		return nil
	})
	return owed, err
}

// callsIn returns each call's id and time. Both sides have been checked.
func callsIn(pages []wire.BillPage) (calls [][2]uint64) {
	for _, page := range pages {
		bills, _ := page.Bills()
		for _, b := range bills {
			calls = append(calls, [2]uint64{b.ID, uint64(b.Time)})
		}
	}
	return calls
}

// importedRoot stands in the ledger for the store of a session that was never on this machine.
const importedRoot = "imported"

func (im *importing) enterUsage(ctx context.Context, owed map[wire.Identity]bool) error {
	if len(owed) == 0 {
		return nil
	}
	return im.local.EnterErased(ctx, func(enter func(ledger.Account, []wire.BillPage) error) error {
		return im.bundle.EachUsage(func(u *wire.BundledUsage, pages []wire.BillPage) error {
			if !owed[u.Identity] {
				return nil
			}
			facts := u.UsageFacts
			facts.Cwd = im.dirs.of(u.Cwd, u.Project, nil)
			facts.Project = im.dirs.of(u.Project, u.Project, nil)
			return enter(ledger.Account{Identity: u.Identity, Root: importedRoot, RefID: u.NativeID, UsageFacts: facts}, pages)
		})
	})
}

package custody

import (
	"context"
	"fmt"

	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
)

// A rival is another session that a store lists under the same id. Put back beside it, one of the two would hide the other.

// listing is what a store knows a session by.
type listing struct{ agent, profile, id string }

func listingOf(m native.Member) listing { return listing{m.Agent, m.Ref.Root.Profile, m.Ref.ID} }

// rivalOf returns nil for a session that is in its store, too.
func rivalOf(sessions *catalog.Catalog, m native.Member) *catalog.Row {
	if own := sessions.Find(m.Identity); own != nil && !own.Gone {
		return nil
	}
	for row := range sessions.Namesakes(m.Agent, m.NativeID) {
		inStore := !row.Gone && !row.Erased && row.Messages > 0
		if inStore && (listing{row.Agent, row.Profile, row.ListedID()}) == listingOf(m) {
			return row
		}
	}
	return nil
}

// checkVacant is for a session in the trash.
func (k *Keeper) checkVacant(ctx context.Context, m native.Member) error {
	var rival *catalog.Row
	err := k.lookAgain(ctx, func(v *source.View) error {
		rival = rivalOf(v.Catalog, m)
		return nil
	})
	if err != nil || rival == nil {
		return err
	}
	return fmt.Errorf("%s: %w", rival.Path, native.ErrOccupied)
}

// claim refuses a kept session that has a rival, or of which this revival has brought one back.
func (r *revival) claim(m native.Member) error {
	if rival := rivalOf(r.sessions, m); rival != nil && !r.replaced[rival.Identity()] {
		return fault.New(fault.Occupied, "cannot restore "+m.ID()+": another session has its id in "+rival.Path,
			"It can be read as it is. To make room, run: skein archive "+rival.Top().ID())
	}
	if r.claimed[listingOf(m)] {
		return fault.New(fault.Occupied, "cannot restore a second session with the id "+m.ID(), "It stays kept, and can be read as it is.")
	}
	if r.claimed == nil {
		r.claimed = map[listing]bool{}
	}
	r.claimed[listingOf(m)] = true
	return nil
}

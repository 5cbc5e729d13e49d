package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/wire"
)

func (v Vault) verifiedPath() string { return filepath.Join(v.Dir, "verified.json") }

// Verified returns how far the copies have been read back. A file that cannot be read only costs a new round.
func (v Vault) Verified() wire.Verified {
	var d wire.Verified
	if err := durable.LoadJSON(v.verifiedPath(), wire.VerifiedVersion, &d); err != nil {
		return wire.Verified{}
	}
	return d
}

// SaveVerified records it.
func (w *Writer) SaveVerified(d wire.Verified) error {
	d.Version = wire.VerifiedVersion
	return durable.SaveJSON(w.verifiedPath(), d)
}

// Families returns the keys of all folders of kept copies.
func (v Vault) Families() []Key {
	keys, _ := v.families() // the roster reports it
	return keys
}

// Damage is what is wrong with a family's copies.
type Damage struct {
	Cause error
	// States are the keys of the sessions and versions that it costs, as far as they are known.
	States []Key
}

// Verify reads back each copy that has a session or a version of a family. It returns nil if all are sound.
func (v Vault) Verify(family Key) *Damage {
	h := v.History(family)
	if h.Problem != nil {
		return &Damage{Cause: h.Problem}
	}
	if len(h.Copies) == 0 {
		return &Damage{Cause: fmt.Errorf("%s: %w", v.familyDir(family), fs.ErrNotExist), States: []Key{family}}
	}
	held := map[*Stored][]Key{h.Copies[len(h.Copies)-1]: nil}
	for key, s := range h.States {
		held[s.Copy] = append(held[s.Copy], key)
	}
	var damage Damage
	for _, s := range h.Copies {
		keys, matters := held[s]
		if !matters {
			continue
		}
		if err := s.With((*native.Copy).Verify); err != nil {
			damage.Cause = errors.Join(damage.Cause, fmt.Errorf("%s: %w", s.Path(), err))
			damage.States = append(damage.States, h.costOf(s, keys)...)
		}
	}
	if damage.Cause == nil {
		return nil
	}
	return &damage
}

// costOf returns those of a damaged copy's states whose own parts are damaged, or else all, since it is unpacked whole.
func (h *History) costOf(s *Stored, keys []Key) []Key {
	own := slices.DeleteFunc(slices.Clone(keys), func(key Key) bool {
		part := s.Select(func(m native.Member) bool { return m.Identity == h.States[key].Identity })
		return part.With((*native.Copy).Verify) == nil
	})
	if len(own) == 0 {
		return keys
	}
	return own
}

// Holds fails unless the family's latest copy has each part that a manifest lists, and reads back.
func (v Vault) Holds(family Key, m *native.Manifest) error {
	h := v.History(family)
	if h.Problem != nil {
		return h.Problem
	}
	latest := h.latest()
	if latest == nil || !latest.Holds(m) {
		return native.ErrChanged
	}
	return latest.With((*native.Copy).Verify)
}

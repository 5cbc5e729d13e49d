package custody

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/datafolder/native"
	"github.com/skein-cli/skein/internal/datafolder/vault"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/wire"
)

// parcel is a session on its way into a bundle.
type parcel struct {
	wire.BundledSession
	family Family
	row    *catalog.Row
	roster *vault.Roster
	// data are the parts of spool that the copies number.
	spool *os.File
	data  []*io.SectionReader
	size  int64
	err   error
}

// pack copies a session from its store, and adds what only its kept copies have.
func (k *Keeper) pack(ctx context.Context, p *parcel) (err error) {
	if p.spool, err = os.OpenFile(k.setup.TempPath("bundle"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	_ = os.Remove(p.spool.Name()) // so that no kill leaves it; where an open file cannot go, close removes it
	if !p.row.Gone {
		if err := p.packStore(ctx, k.setup.Env.Home); err != nil {
			return err
		}
	}
	if !p.Kept {
		return nil
	}
	finder := k.vault.Finder(p.roster)
	h := finder.HistoryOf(keyOf(p.row))
	if !p.row.Gone {
		return cmp.Or(h.Problem, p.packKept(ctx, h, nil))
	}
	now, err := finder.Find(keyOf(p.row))
	if err != nil {
		return err
	}
	return cmp.Or(h.Problem, p.packKept(ctx, h, now.Copy))
}

func (p *parcel) close() {
	if p.spool != nil {
		p.spool.Close()
		os.Remove(p.spool.Name())
	}
}

// addData makes a data file of what write writes, and returns its number.
func (p *parcel) addData(write func(io.Writer) error) (int, error) {
	out := io.NewOffsetWriter(p.spool, p.size)
	if err := write(out); err != nil {
		return 0, err
	}
	size, err := out.Seek(0, io.SeekCurrent)
	p.data = append(p.data, io.NewSectionReader(p.spool, p.size, size))
	p.size += size
	return len(p.data) - 1, err
}

func (p *parcel) packStore(ctx context.Context, home string) error {
	if err := p.family.AskPortable(ctx); err != nil {
		return err
	}
	var m *native.Manifest
	number, err := p.addData(func(w io.Writer) (err error) {
		m, err = native.Capture(ctx, home, p.family.Sources, w)
		return err
	})
	if err != nil {
		return err
	}
	if m.IsEmpty() {
		return native.ErrEmpty
	}
	p.Copies = append(p.Copies, wire.BundledCopy{Data: number, Manifest: wire.Manifest(*m)})
	return nil
}

// packKept adds the copies that have a version or an erased session. now is the one that stands in for the top one, if that is gone.
func (p *parcel) packKept(ctx context.Context, h *vault.History, now *vault.Stored) error {
	wanted := p.wantedOf(h, now)
	for rest := h.Copies; len(rest) > 0; {
		var generation []*vault.Stored
		for dir := rest[0].Dir; len(rest) > 0 && rest[0].Dir == dir; rest = rest[1:] {
			if wanted[rest[0]] != nil {
				generation = append(generation, rest[0])
			}
		}
		if generation == nil {
			continue
		}
		if err := p.packGeneration(ctx, generation, wanted, now); err != nil {
			return err
		}
	}
	return nil
}

// wantedOf returns, by copy, the sessions whose state in it the bundle would otherwise lack.
func (p *parcel) wantedOf(h *vault.History, now *vault.Stored) map[*vault.Stored]map[wire.Identity]bool {
	inStore := map[wire.Identity]bool{}
	for _, s := range p.family.Sources {
		inStore[s.Identity] = now == nil
	}
	wanted := map[*vault.Stored]map[wire.Identity]bool{}
	for _, s := range h.States {
		if !s.IsVersion && inStore[s.Identity] {
			continue
		}
		if wanted[s.Copy] == nil {
			wanted[s.Copy] = map[wire.Identity]bool{}
		}
		wanted[s.Copy][s.Identity] = true
	}
	return wanted
}

// packGeneration writes the data anew, so that no byte goes along which these copies do not use.
func (p *parcel) packGeneration(
	ctx context.Context, generation []*vault.Stored, wanted map[*vault.Stored]map[wire.Identity]bool, now *vault.Stored,
) error {
	var manifests []*native.Manifest
	for _, s := range generation {
		m := s.Without(p.privateOf(ctx, s))
		for i := range m.Sessions {
			m.Sessions[i].Continued = !wanted[s][m.Sessions[i].Identity]
			m.Sessions[i].Lesser = false
		}
		manifests = append(manifests, m)
	}
	last := len(generation) - 1
	number, err := p.addData(func(w io.Writer) error {
		return generation[last].With(func(c *native.Copy) error {
			c.Manifest = *manifests[last]
			manifests[last] = &c.Manifest
			return c.Repack(w, manifests[:last]...)
		})
	})
	for i, m := range manifests {
		at := len(p.Copies)
		if generation[i] == now {
			at = 0
		}
		p.Copies = slices.Insert(p.Copies, at, wire.BundledCopy{Data: number, Manifest: wire.Manifest(*m)})
	}
	return err
}

func (p *parcel) privateOf(ctx context.Context, s *vault.Stored) (paths []string) {
	owner, ok := p.family.Agent.Adapter.(agent.Owner)
	if !ok {
		return nil
	}
	for _, member := range s.Sessions {
		held, _ := owner.Holdings(ctx, member.Target()) // it may miss the session's files, which are gone
		paths = append(paths, held.Private...)
	}
	return paths
}

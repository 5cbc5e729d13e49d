package refresh

import (
	"hash/maphash"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/setup/registry"
	"github.com/skein-cli/skein/internal/wire"
)

// sieve tells which of an agent's ids need comparing. Matching each ref with its entry reads memory at random, and
// nearly all are as they were. So ids are dealt into lots, and a lot whose refs and entries have one sum is passed over.
type sieve struct {
	seed maphash.Seed
	// sums are those of the refs less those of the entries.
	sums     [lotCount]uint64
	doubtful [lotCount]bool
	// entryLots and refLots are in the order of the entries, and of each listing's refs.
	entryLots []uint8
	refLots   [][]uint8
}

const lotCount = 256

func newSieve(a *registry.Agent, listings []listing, indexed []*index.Entry, o Options) *sieve {
	s := &sieve{seed: maphash.MakeSeed(), entryLots: make([]uint8, len(indexed)), refLots: make([][]uint8, len(listings))}
	for i, e := range indexed {
		id := e.ListedID()
		lot, sum := s.sum(e.Root, e.Kind, id, e.Path, e.Stamp)
		s.entryLots[i] = lot
		s.sums[lot] -= sum
		s.doubtful[lot] = s.doubtful[lot] || e.Problem != "" || id != e.RefID || e.Unfinished && !o.Outline
	}
	listed := map[string]bool{}
	for i, l := range listings {
		// A later root of a profile has only the ids that the earlier ones lack.
		isLater := listed[l.root.Profile]
		listed[l.root.Profile] = isLater || len(l.refs) > 0 || l.unchanged || l.errs != nil
		s.refLots[i] = make([]uint8, len(l.refs))
		for k := range l.refs {
			ref := &l.refs[k]
			lot, sum := s.sum(l.root.Path, l.root.Kind, ref.ID, ref.Path, stampOf(a, ref))
			s.refLots[i][k] = lot
			s.sums[lot] += sum
			s.doubtful[lot] = s.doubtful[lot] || isLater
		}
	}
	return s
}

func (s *sieve) sum(root, kind, id, path string, stamp uint64) (lot uint8, sum uint64) {
	ofID := maphash.String(s.seed, id)
	return uint8(ofID), wire.Mix(ofID, maphash.String(s.seed, root), maphash.String(s.seed, kind), maphash.String(s.seed, path), stamp)
}

func (s *sieve) passes(lot uint8) bool { return s.sums[lot] != 0 || s.doubtful[lot] }

// stampOf also changes when the agent's reader does.
func stampOf(a *registry.Agent, ref *agent.Ref) uint64 { return wire.Mix(ref.Stamp, uint64(a.Version)) }

package search

import (
	"errors"
	"slices"
	"sync"

	"github.com/skein-cli/skein/internal/base/parallel"
	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
)

// maxPrefetched bounds the sessions whose text is held at once.
const maxPrefetched = 1000

// sharedBodies lets several goroutines fetch bodies. Unpacking and matching them, the larger part, needs no lock.
type sharedBodies struct {
	index.Records
	mu sync.Mutex
}

func (v *sharedBodies) Body(id int64) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.Records.Body(id)
}

// each calls f for every candidate, on several cores. f gets a run with a reader of its own, and may change only its candidate.
func (r *run) each(candidates []*candidate, f func(*run, *candidate) error) error {
	if len(candidates) == 0 {
		return nil
	}
	if err := r.prefetch(candidates); err != nil {
		return err
	}
	count := min(index.Workers(), len(candidates)/2)
	for len(r.helpers) < count-1 {
		helper := *r
		helper.reader = textReader{}
		helper.helpers = nil
		r.helpers = append(r.helpers, &helper)
	}
	workers := append([]*run{r}, r.helpers...)
	errs := make([]error, len(workers))
	parallel.Each(len(candidates), count, func(worker, i int) {
		if errs[worker] == nil {
			errs[worker] = f(workers[worker], candidates[i])
		}
	})
	return errors.Join(errs...)
}

// scoreAll gives each candidate its first score, on several cores if there are many.
func scoreAll(all []candidate, score func(*catalog.Row) float64) []*candidate {
	const leastShare = 2000
	candidates := make([]*candidate, len(all))
	var scorers sync.WaitGroup
	for share := range slices.Chunk(all, max(leastShare, len(all)/index.Workers()+1)) {
		scorers.Go(func() {
			for i := range share {
				share[i].score = score(share[i].row)
			}
		})
	}
	for i := range all {
		candidates[i] = &all[i]
	}
	scorers.Wait()
	return candidates
}

// prefetch spares a hub a round trip for each document that is likely to be read next.
func (r *run) prefetch(candidates []*candidate) error {
	remote, ok := r.index.(*sharedBodies).Records.(index.Prefetcher)
	if !ok || len(candidates) > maxPrefetched {
		return nil
	}
	var bodies []int64
	for _, c := range candidates {
		read := r.reading(c)
		if r.Query.Loose != nil {
			for _, d := range r.plan(c) {
				bodies = append(bodies, r.docs.docs[d].body)
			}
			continue
		}
		for i := 0; i < min(2, len(read.unread)) && len(read.best) == 0; i++ {
			if doc := r.docs.docs[read.unread[i]]; i == 0 || doc.part == index.Talk {
				bodies = append(bodies, doc.body)
			}
		}
	}
	if len(bodies) < 2 {
		return nil
	}
	return remote.Prefetch(bodies)
}

package index

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// maxWorkers bounds memory on machines with many cores.
	maxWorkers = 8
	// waitingChanges lets the workers go on while a commit waits for the disk.
	waitingChanges = 12
)

// Workers returns how many goroutines read or index at once.
func Workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// Preparer makes one of several changes, which is then committed by itself. It serves one goroutine.
type Preparer func(ctx context.Context, n int) (change func(*Tx) error, err error)

// UpdateAll prepares count changes on every core and commits them on one. Whoever calls it must be the only writer.
func (d *DB) UpdateAll(ctx context.Context, count int, newPreparer func() Preparer, progress func(done, total int64)) error {
	if count == 0 {
		return nil
	}
	progress(0, int64(count))
	changes := make(chan func(*Tx) error, waitingChanges)
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(Workers(), count) {
		group.Go(func() error {
			prepare := newPreparer()
			for n := int(taken.Add(1)); n <= count && ctx.Err() == nil; n = int(taken.Add(1)) {
				change, err := prepare(ctx, n-1)
				if err != nil {
					return err
				}
				select {
				case changes <- change:
				case <-ctx.Done():
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		for done := range count {
			select {
			case change := <-changes:
				if err := d.Update(ctx, change); err != nil {
					return err
				}
				progress(int64(done+1), int64(count))
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

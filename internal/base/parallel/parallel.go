// Package parallel spreads many short pieces of work over a few goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Each calls work for every item below count, and tells it which of the workers it runs on. Worker 0 is the caller,
// so one item starts no goroutine. A panic on another worker becomes the caller's, where it can be recovered.
func Each(count, workers int, work func(worker, item int)) {
	var taken atomic.Int64
	run := func(worker int) {
		for item := int(taken.Add(1)) - 1; item < count; item = int(taken.Add(1)) - 1 {
			work(worker, item)
		}
	}
	var helpers sync.WaitGroup
	var cause atomic.Pointer[any]
	defer func() {
		helpers.Wait()
		if c := cause.Load(); c != nil {
			panic(*c)
		}
	}()
	for worker := 1; worker < min(workers, count); worker++ {
		helpers.Go(func() {
			defer func() {
				if c := recover(); c != nil {
					cause.Store(&c)
				}
			}()
			run(worker)
		})
	}
	run(0)
}

package parallel

import (
	"slices"
	"testing"
)

func TestEveryItemIsDoneOnce(t *testing.T) {
	for _, count := range []int{0, 1, 3, 1000} {
		for workers := range 5 {
			times := make([]int, count)
			Each(count, workers, func(_, item int) { times[item]++ })
			if !slices.Equal(times, slices.Repeat([]int{1}, count)) {
				t.Errorf("%d workers did %d items %v times", workers, count, times)
			}
		}
	}
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	begun := make(chan struct{})
	Each(2, 2, func(worker, _ int) {
		if worker == 0 {
			<-begun
			return
		}
		close(begun)
		panic("broken")
	})
}

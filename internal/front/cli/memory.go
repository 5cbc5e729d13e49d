package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// usualMemory is what the runtime may hold before it collects garbage. Most commands end before that.
const usualMemory = 128 << 20

// deferCollection spares short commands the collector, which would run several times in their few milliseconds,
// and an index the hundreds of runs that reading makes while little is held.
func deferCollection() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const leastHeap = 4 << 20 // the runtime's first goal at 100 percent
	debug.SetGCPercent(usualMemory / leastHeap * 100)
	limitMemory(0)
}

// limitMemory leaves a large heap room to grow by half, and is called again after each collection.
func limitMemory(live int64) {
	debug.SetMemoryLimit(max(usualMemory, live*3/2))
	runtime.AddCleanup(new([64]byte), func(name string) {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		limitMemory(int64(sample[0].Value.Uint64()))
	}, "/gc/heap/live:bytes")
}

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastGoal is the heap up to which no garbage is collected. Most commands end before that.
const leastGoal = 96 << 20

// leastPercent is how far a larger heap grows between collections. It is mostly text, which costs nothing to mark.
const leastPercent = 25

// deferCollection spares short commands the collector, which would run several times in their few milliseconds,
// and an index the hundreds of runs that reading makes while little is held.
func deferCollection() {
	if os.Getenv("GOGC") == "" {
		aimCollector(0)
	}
}

// aimCollector sets the next goal from the heap that is in use, and calls itself after that collection.
func aimCollector(live uint64) {
	const leastHeap = 4 << 20 // the runtime's least goal at 100 percent
	debug.SetGCPercent(max(leastPercent, int(100*leastGoal/max(live, leastHeap))-100))
	runtime.AddCleanup(new([64]byte), func(name string) {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		aimCollector(sample[0].Value.Uint64())
	}, "/gc/heap/live:bytes")
}

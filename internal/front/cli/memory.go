package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstCollection is the heap at which garbage is first collected. Most commands end before that.
const firstCollection = 80 << 20

// laterPercent is how far the heap then grows between collections. A large one is mostly text, which costs nothing to mark.
const laterPercent = 50

// deferCollection spares short commands the collector, which would run several times in their few milliseconds.
func deferCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const leastHeap = 4 << 20 // the runtime's first goal at 100 percent
	debug.SetGCPercent(firstCollection / leastHeap * 100)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, laterPercent)
}

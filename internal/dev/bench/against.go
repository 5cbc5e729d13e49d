package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// against compares whole commands with those of another build, which has an index of its own.
func (b *bench) against(program string) {
	other := new(*b)
	other.state += "-other"
	var err error
	other.binary, err = filepath.Abs(program)
	check(err)
	defer os.RemoveAll(other.state)
	header(fmt.Sprintf("On %d sessions (%d MB)", b.truth.Sessions, b.truth.Bytes/1e6), "The other build", "This one", "Times")
	compare := func(name string, rounds int, measure func(*bench) time.Duration) {
		times := inTurns(rounds, func() time.Duration { return measure(other) }, func() time.Duration { return measure(b) })
		fmt.Printf("| %s | %s | %s | %.2f |\n", name, ms(times.base), ms(times.own), times.ratio)
	}
	slowRounds := min(b.runs, coldRounds)
	if b.truth.Bytes > 4e9 {
		slowRounds = 1
	}
	b.scan() // it puts the corpus in the page cache
	for _, command := range []string{"list", "usage"} {
		compare("The first `"+command+"`, with no index", slowRounds, func(x *bench) time.Duration {
			check(os.RemoveAll(x.state))
			return x.once(x.binary, command)
		})
	}
	last := map[*bench]cold{}
	compare("Cold index, all text", slowRounds, func(x *bench) time.Duration {
		last[x] = x.coldIndex()
		return last[x].took
	})
	megabytes := func(name string, theirs, ours int64) {
		fmt.Printf("| %s | %d MB | %d MB | %.2f |\n", name, theirs/1e6, ours/1e6, ratio(ours, theirs))
	}
	megabytes("Peak memory while indexing", last[other].memory, last[b].memory)
	megabytes("Index size", last[other].size, last[b].size)

	quick := func(name string, args ...string) {
		compare(name, max(15, b.runs), func(x *bench) time.Duration { return x.once(x.binary, args...) })
	}
	quick("`list`", "list")
	quick("`usage`", "usage")
	quick("`read`, one page", "read", b.truth.Needles[0].Session, "--limit", "50")
	for _, s := range b.searches() {
		quick("`search`, "+s[0], "search", s[1])
	}
	header("This build's hardest queries", "Measured", "")
	b.hardQueries()
}

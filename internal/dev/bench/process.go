package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

func (b *bench) environ() []string {
	return append([]string{
		"HOME=" + b.home, "PATH=" + os.Getenv("PATH"), "TZ=UTC",
		"SKEIN_CONFIG_DIR=" + b.state, "SKEIN_CACHE_DIR=" + filepath.Join(b.state, "cache"), "SKEIN_DATA_DIR=" + filepath.Join(b.state, "data"),
	}, b.vars...)
}

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = b.environ()
	cmd.Dir = b.home
	return cmd
}

// once returns a process's wall time.
func (b *bench) once(program string, args ...string) time.Duration {
	return timeOf(b.command(program, args...))
}

func timeOf(cmd *exec.Cmd) time.Duration {
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%q: %v", cmd.Args, err)
	}
	return time.Since(start)
}

// paired are the medians of a measure, of the one that it is compared with, and of their ratio in each round.
type paired struct {
	own, base time.Duration
	ratio     float64
}

// inTurns takes turns between two measures, since a shared machine's speed drifts.
func inTurns(rounds int, base, own func() time.Duration) paired {
	var bases, owns []time.Duration
	var ratios []float64
	for round := range rounds {
		bases = append(bases, base())
		owns = append(owns, own())
		ratios = append(ratios, ratio(owns[round], bases[round]))
	}
	slices.Sort(bases)
	slices.Sort(owns)
	slices.Sort(ratios)
	return paired{owns[rounds/2], bases[rounds/2], ratios[rounds/2]}
}

// measureAlone is the argument that makes this program the go-between of [bench.peak].
const measureAlone = "measure-alone"

// peak is once for skein, started by a fresh process: Linux counts the parent's memory in a child's peak.
func (b *bench) peak(args ...string) (took time.Duration, memory int64) {
	self, err := os.Executable()
	check(err)
	out, err := b.command(self, append([]string{measureAlone, b.binary}, args...)...).Output()
	check(err)
	_, err = fmt.Sscan(string(out), &took, &memory)
	check(err)
	return took, memory
}

func runAlone(argv []string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	start := time.Now()
	check(cmd.Run())
	fmt.Println(int64(time.Since(start)), peakMemory(cmd.ProcessState))
}

func median(runs int, measure func() time.Duration) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return times[runs/2]
}

// timed returns the median time of skein with these arguments.
func (b *bench) timed(args ...string) time.Duration {
	return median(b.runs, func() time.Duration {
		return b.once(b.binary, args...)
	})
}

// scan returns the time that ripgrep takes over the corpus.
func (b *bench) scan() time.Duration {
	return b.once("rg", "--hidden", "--no-ignore", "-l", "-i", "-F", b.truth.Needles[0].Word, b.home)
}

// scaled is a time, and the time of a scan just then.
type scaled struct{ took, scan time.Duration }

func (s scaled) scans() float64 { return ratio(s.took, s.scan) }

func byScans(x, y scaled) int { return cmp.Compare(x.scans(), y.scans()) }

// inScans takes turns between a measure and scans, since a shared machine's speed drifts. Each
// round counts the faster of the scans around it, and the median round is returned.
func (b *bench) inScans(rounds int, measure func() time.Duration) scaled {
	all := make([]scaled, rounds)
	before := b.scan()
	for i := range all {
		took := measure()
		after := b.scan()
		all[i] = scaled{took, min(before, after)}
		before = after
	}
	slices.SortFunc(all, byScans)
	return all[rounds/2]
}

// quick measures skein with these arguments in scans.
func (b *bench) quick(rounds int, args ...string) scaled {
	return b.inScans(rounds, func() time.Duration {
		return median(3, func() time.Duration {
			return b.once(b.binary, args...)
		})
	})
}

// cold is what indexing from nothing took.
type cold struct {
	scaled
	memory, size int64
}

func (b *bench) coldIndex() (c cold) {
	check(os.RemoveAll(b.state))
	c.took, c.memory = b.peak("index")
	check(filepath.WalkDir(filepath.Join(b.state, "cache"), func(_ string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		c.size += info.Size()
		return nil
	}))
	return c
}

// ask runs skein with --json and decodes the result.
func ask[T any](b *bench, args ...string) T {
	out, err := b.command(b.binary, append(args, "--json")...).Output()
	check(err)
	var document struct{ Result T }
	check(json.Unmarshal(out, &document))
	return document.Result
}

func header(title string, columns ...string) {
	fmt.Printf("\n| %s |", title)
	rule := "|---|"
	for _, column := range columns {
		fmt.Printf(" %s |", column)
		rule += "---|"
	}
	fmt.Printf("\n%s\n", rule)
}

func ms(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }

func ratio[N ~int64](a, b N) float64 { return float64(a) / float64(b) }

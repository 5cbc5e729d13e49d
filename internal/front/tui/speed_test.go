//go:build unix

package tui_test

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/skein-cli/skein/internal/front/tui/tuitest"
)

// idleTime is how long the UI is left alone to measure what that costs.
const idleTime = 10 * time.Second

// BenchmarkTerminal times the real program in a pseudo-terminal, up to the emulator's screen, over
// the sessions in the home folder $SKEIN_BENCH_HOME. $SKEIN_BENCH_CACHE may name an index of them to reuse.
// With $SKEIN_BENCH_AGAINST, another build, keys are typed into both in turns; its index is $SKEIN_BENCH_OTHER_CACHE.
func BenchmarkTerminal(b *testing.B) {
	home := Home(os.Getenv("SKEIN_BENCH_HOME"))
	if home == "" {
		b.Skip("SKEIN_BENCH_HOME is not set")
	}
	built, err := program()
	must(b, err)
	skein := indexed(b, home, built, os.Getenv("SKEIN_BENCH_CACHE"))
	start := func(b *testing.B) user {
		u := sit(b, skein(), 160, 48)
		u.press("", "▌")
		return u
	}
	b.Run("FirstFrame", func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			began := time.Now()
			u := start(b)
			times = append(times, time.Since(began))
			u.Close()
		}
		report(b, times)
	})
	b.Run("Keystroke", func(b *testing.B) {
		users := []user{start(b)}
		if other := os.Getenv("SKEIN_BENCH_AGAINST"); other != "" {
			users = append(users, sit(b, indexed(b, home, other, os.Getenv("SKEIN_BENCH_OTHER_CACHE"))(), 160, 48))
			users[1].press("", "▌")
		}
		time.Sleep(time.Second)
		times := make([][]time.Duration, len(users))
		for b.Loop() {
			for _, query := range []string{"connection refused", "func test error", "parse the header", `"return nil" buffer`} {
				for i, u := range users {
					times[i] = append(times[i], u.timeTyping(query)...)
				}
			}
		}
		report(b, times[0])
		if len(users) > 1 {
			b.ReportMetric(percentile(times[1], 50), "other-ms-p50")
			b.ReportMetric(percentile(times[0], 50)/percentile(times[1], 50), "times")
		}
	})
	// A process's CPU time is known when it ends, so this is the difference between a short life and a long one.
	b.Run("Idle", func(b *testing.B) {
		cpu := func(life time.Duration) time.Duration {
			u := start(b)
			time.Sleep(life)
			u.Close()
			return u.Cmd.ProcessState.UserTime() + u.Cmd.ProcessState.SystemTime()
		}
		var spent time.Duration
		for b.Loop() {
			spent += cpu(2*time.Second+idleTime) - cpu(2*time.Second)
		}
		b.ReportMetric(100*float64(spent)/float64(b.N)/float64(idleTime), "%cpu")
		b.ReportMetric(0, "ns/op")
	})
}

// indexed has a program index a home folder, and returns the way to run it there.
func indexed(b *testing.B, home Home, program, cache string) func(args ...string) *exec.Cmd {
	own := b.TempDir()
	cache = cmp.Or(cache, b.TempDir())
	skein := func(args ...string) *exec.Cmd {
		cmd := home.Command(program, args...)
		cmd.Env = append(cmd.Env, "SKEIN_CACHE_DIR="+cache, "SKEIN_DATA_DIR="+own, "SKEIN_CONFIG_DIR="+own)
		return cmd
	}
	must(b, skein("index").Run())
	return skein
}

// timeTyping returns how long each letter took to be answered. The prompt is a thin › until the rows are the query's.
func (u user) timeTyping(query string) (times []time.Duration) {
	for i := range query {
		began := time.Now()
		u.Type(query[i : i+1])
		if query[i] != ' ' { // a space cannot be seen to arrive
			must(u.t, u.Until(func(screen string) bool { return strings.HasPrefix(screen, " ❯ "+query[:i+1]+" ") }))
			times = append(times, time.Since(began))
		}
		time.Sleep(80 * time.Millisecond) // a fast typist
	}
	u.press(CtrlU, "❯ Search")
	return times
}

func percentile(times []time.Duration, percent int) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)*percent/100].Seconds() * 1000
}

func report(b *testing.B, times []time.Duration) {
	b.ReportMetric(percentile(times, 50), "ms-p50")
	b.ReportMetric(percentile(times, 95), "ms-p95")
	b.ReportMetric(0, "ns/op")
}

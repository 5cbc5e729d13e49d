package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein"
)

const openSessions = 10

// live measures with ten sessions open, whose markers name this process, and a tmux server of its own to be asked.
func (b *bench) live() {
	b.coldIndex()
	b.vars = []string{"TMUX_TMPDIR=" + b.state}
	b.once("tmux", "new-session", "-d", "cat")
	defer b.once("tmux", "kill-server")
	sessions := ask[skein.SessionList](b, "list", "--agent", "claude").Sessions[:openSessions]
	markers := filepath.Join(b.home, ".claude", "sessions")
	check(os.MkdirAll(markers, 0o700))
	defer os.RemoveAll(markers)
	mark := func(n int, status string) {
		const marker = `{"pid":%d,"sessionId":%q,"status":%q,"waitingFor":"permission prompt"}`
		text := fmt.Appendf(nil, marker, os.Getpid(), sessions[n].NativeID, status)
		check(os.WriteFile(filepath.Join(markers, fmt.Sprint(n, ".json")), text, 0o600))
	}
	states := []string{"busy", "waiting", "idle"}
	for n := range sessions {
		mark(n, states[n%len(states)])
	}
	if open := ask[skein.Status](b, "status").Sessions; len(open) != openSessions {
		log.Fatalf("%d sessions are open", len(open))
	}

	header(fmt.Sprintf("%d of %d sessions open", openSessions, b.truth.Sessions), "Measured")
	const input = `{"session_id":"s","rate_limits":{"five_hour":{"used_percentage":42,"resets_at":4000000000}}}`
	for _, args := range [][]string{{"status", "--output", "line"}, {"statusline"}, {"status"}} {
		times := inTurns(4*b.runs, func() time.Duration { return b.once(b.binary, "list") }, func() time.Duration {
			cmd := b.command(b.binary, args...)
			cmd.Stdin = strings.NewReader(input)
			return timeOf(cmd)
		})
		fmt.Printf("| `%s` | %s, %.2f of a `list` |\n", strings.Join(args, " "), ms(times.own), times.ratio)
	}
	var delays []time.Duration
	b.watching(func(next func() skein.Event) {
		for round := range b.runs {
			time.Sleep(time.Duration(round) * 37 * time.Millisecond) // so as not to keep step with the watcher
			start := time.Now()
			mark(0, states[(round+1)%len(states)])
			if next().Type != skein.EventState {
				log.Fatal("the watcher did not report the state")
			}
			delays = append(delays, time.Since(start))
		}
	})
	slices.Sort(delays)
	fmt.Printf("| A change of state reaches `watch`: median, slowest | %s, %s |\n", ms(delays[len(delays)/2]), ms(slices.Max(delays)))
	fmt.Printf("| `watch`, idle | %.2f%% of a core |\n", 100*b.idleShare())
}

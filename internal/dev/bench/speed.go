package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/index/refresh"
)

// searches are the kinds of query that are timed.
func (b *bench) searches() [][2]string {
	return [][2]string{
		{"rare word", b.truth.Needles[len(b.truth.Needles)/2].Word},
		{"common words", "return error value"},
		{"a question of ten words", "why does the scheduler preempt goroutines during garbage collection marking"},
		{"rare phrase", `"must be a multiple of"`},
		{"common phrase", `"the zero value"`},
	}
}

func (b *bench) headline() cold {
	scan := median(7, b.scan) // which also puts the corpus in the page cache
	conversation := b.inScans(coldRounds, b.untilConversation)
	var c cold
	whole := b.inScans(coldRounds, func() time.Duration {
		run := b.coldIndex()
		c.memory = max(c.memory, run.memory)
		c.size = run.size
		return run.took
	})
	c.scaled = whole
	title := fmt.Sprintf("On %d sessions (%d MB); a scan is about %s", b.truth.Sessions, b.truth.Bytes/1e6, ms(scan))
	header(title, "Measured", "")
	fmt.Printf("| Cold index, all text | %.1f s | %.0f scans |\n", whole.took.Seconds(), whole.scans())
	fmt.Printf("| Conversation text searchable, first run | %.1f s | %.0f scans |\n",
		conversation.took.Seconds(), conversation.scans())
	quick := func(name string, args ...string) {
		s := b.quick(b.runs, args...)
		fmt.Printf("| %s | %s | %.2f scan |\n", name, ms(s.took), s.scans())
	}
	for _, s := range b.searches() {
		quick("`search`, "+s[0], "search", s[1])
	}
	typical, slowest := b.sampledPhrases()
	fmt.Printf("| `search`, %d sampled phrases: median (slowest) | %s (%s) | %.2f scan (%.2f) |\n",
		phraseCount, ms(typical.took), ms(slowest.took), typical.scans(), slowest.scans())
	b.hardQueries()
	quick("`list`", "list")
	quick("`usage`", "usage")
	quick("`read`, one page", "read", b.truth.Needles[0].Session, "--limit", "50")
	quick("`index`, nothing changed", "index")
	fmt.Printf("| `version` | %.1f ms | |\n", b.timed("version").Seconds()*1000)
	fmt.Printf("| Cost to `list` of the agents that are not installed | %.1f ms | |\n", b.absentAgents().Seconds()*1000)
	fmt.Printf("| Peak memory while indexing | %d MB | |\n", c.memory/1e6)
	fmt.Printf("| Index size | %d MB | %.1f%% of the corpus |\n", c.size/1e6, 100*ratio(c.size, b.truth.Bytes))
	return c
}

// hardQueries times phrases that are rare or absent, though nearly every session has their words or signs.
func (b *bench) hardQueries() {
	for _, phrase := range []string{
		"22 in the", "is 64 and", "to be if not", "1 2 7 3", "12 7", "a 0 b", "of of", "with with", "return return", "0 if", "%%%%", "}}}{",
		"1 1 1 1 1 1 1", "))))))))",
	} {
		s := b.quick(3, "search", `"`+phrase+`"`)
		fmt.Printf("| `search '%q'` | %s | %.2f scans |\n", phrase, ms(s.took), s.scans())
	}
}

const coldRounds, phraseCount = 3, 30

// sampledPhrases times searches for three or four words in a row, taken at random from prompts, replies and tool output.
func (b *bench) sampledPhrases() (typical, slowest scaled) {
	random := rand.New(rand.NewPCG(1, 1))
	var times []scaled
	for _, needle := range b.truth.Needles[:min(len(b.truth.Needles), phraseCount)] {
		messages := ask[skein.Page](b, "read", needle.Session, "--limit", "0", "--detail", "full").Messages
		var words []string
		for len(words) < 4 {
			words = strings.FieldsFunc(messages[random.IntN(len(messages))].Text, func(r rune) bool {
				return !unicode.IsLetter(r) && !unicode.IsDigit(r)
			})
		}
		phrase := strings.Join(words[random.IntN(len(words)-3):][:3+random.IntN(2)], " ")
		times = append(times, b.quick(3, "search", `"`+phrase+`"`))
	}
	slices.SortFunc(times, byScans)
	return times[len(times)/2], times[len(times)-1]
}

// absentAgents returns how much faster a list is when the configuration disables every agent that has no store.
func (b *bench) absentAgents() time.Duration {
	var config []byte
	for _, source := range ask[skein.DoctorReport](b, "doctor").Sources {
		if source.SessionCount == 0 {
			config = fmt.Appendf(config, "[agents.%s]\ndisabled = true\n", source.Name)
		}
	}
	path := filepath.Join(b.state, "config.toml")
	return median(b.runs, func() time.Duration {
		check(os.WriteFile(path, config, 0o600))
		few := b.once(b.binary, "list")
		// The same file, so that reading it costs the same.
		check(os.WriteFile(path, bytes.ReplaceAll(config, []byte("true"), []byte("false")), 0o600))
		all := b.once(b.binary, "list")
		check(os.Remove(path))
		return all - few
	})
}

// untilConversation times a first run up to the moment when only tool output is left
// to index, stops it there, and checks that every word planted in a prompt or reply is found.
func (b *bench) untilConversation() (took time.Duration) {
	self, err := os.Executable()
	check(err)
	check(os.RemoveAll(b.state))
	took = b.once(self, stopEarly)
	for _, needle := range b.truth.Needles[:min(len(b.truth.Needles), 60)] {
		if found := ask[skein.SessionList](b, "list", needle.Word, "--no-refresh"); needle.Where != "tool" && found.Total != 1 {
			log.Fatalf("%s is not searchable at that moment", needle.Word)
		}
	}
	return took
}

// stopEarly is the argument that makes this program the process that untilConversation times.
const stopEarly = "index-conversations"

func indexConversations() {
	c, err := skein.Open(skein.Options{Progress: func(p skein.Progress) {
		if p.Stage != string(refresh.Reading) {
			os.Exit(0)
		}
	}})
	check(err)
	_, err = c.Refresh(context.Background(), skein.RefreshOptions{})
	check(err)
}

// verify stops the benchmark if speed came at the price of a wrong answer.
func (b *bench) verify() {
	for _, needle := range b.truth.Needles {
		found := ask[skein.SessionList](b, "search", needle.Word, "--no-refresh")
		if found.Total != 1 || found.Sessions[0].ID != needle.Session || len(found.Sessions[0].Matches) == 0 || len(found.Respelled) > 0 {
			log.Fatalf("the planted word %s is not found in %s alone", needle.Word, needle.Session)
		}
	}
	rows := ask[skein.UsageReport](b, "usage", "--by", "agent").Rows
	for _, row := range rows {
		if *row.Usage != b.truth.Usage[row.Key] || len(rows) != len(b.truth.Usage) {
			log.Fatalf("%s used %+v, want %+v", row.Key, *row.Usage, b.truth.Usage[row.Key])
		}
	}
	fmt.Printf("\nAll %d planted words are found, and the token totals of %d agents are exact.\n", len(b.truth.Needles), len(rows))
}

func (b *bench) besideCcusage(program string) {
	program, err := exec.LookPath(program)
	check(err)
	args := []string{"daily", "--offline", "--json"}
	out, err := b.command(program, args...).Output()
	check(err)
	var theirs struct{ Totals struct{ TotalCost float64 } }
	check(json.Unmarshal(out, &theirs))
	var fastTimes []time.Duration
	slow := median(7, func() time.Duration {
		fastTimes = append(fastTimes, b.timed("usage", "--json"))
		return b.once(program, args...)
	})
	slices.Sort(fastTimes)
	fast := fastTimes[len(fastTimes)/2]
	cost := *ask[skein.UsageReport](b, "usage").Total.CostUSD
	header("Daily usage", "Time", "Cost")
	fmt.Printf("| `ccusage daily --offline --json` | %s | $%.2f |\n", ms(slow), theirs.Totals.TotalCost)
	apart := 100 * math.Abs(cost/theirs.Totals.TotalCost-1)
	fmt.Printf("| `skein usage --json` | %s, %.0f times faster | $%.2f, %.3f%% apart |\n", ms(fast), ratio(slow, fast), cost, apart)
}

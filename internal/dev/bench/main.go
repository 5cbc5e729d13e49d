// Bench measures skein as whole processes on a generated corpus and prints the
// tables of docs/performance.md. Times are given in scans: one scan is ripgrep
// reading the same corpus in the same run, so the figures carry across machines.
//
//	go run ./internal/dev/bench [-sessions 2000] [-dir DIR] [-large] [-hub] [-bundle] [-live] [-ccusage PROGRAM]
//	go run ./internal/dev/bench -blame REPOSITORY [-misses] [-seed 1]
//	go run ./internal/dev/bench -against PROGRAM [-sessions 2000 | -copies HOME] [-large]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/skein-cli/skein/session"
)

// truth is what the corpus's generator says a correct reader finds.
type truth struct {
	Sessions int
	Bytes    int64
	Usage    map[string]session.Usage
	Needles  []needle
}

// needle is a word that only one session has.
type needle struct{ Word, Session, Where string }

// bench is one corpus and the binary to run on it.
type bench struct {
	binary, home, state string
	truth               truth
	runs                int
	vars                []string
}

func main() {
	if len(os.Args) == 2 && os.Args[1] == stopEarly {
		indexConversations()
		return
	}
	if len(os.Args) > 2 && os.Args[1] == measureAlone {
		runAlone(os.Args[2:])
		return
	}
	sessions := flag.Int("sessions", 2000, "sessions in the corpus")
	dir := flag.String("dir", filepath.Join(os.TempDir(), "skein-bench"), "where corpora stay between runs")
	runs := flag.Int("runs", 15, "rounds for each quick command, of which the median counts")
	large := flag.Bool("large", false, "also measure ten times the sessions, and one 2 GB transcript (needs 14 GB of disk)")
	ccusage := flag.String("ccusage", "", "the ccusage program, to compare usage with")
	misses := flag.Bool("misses", false, "measure only the ranking, or with -blame only the attributions, and name what misses")
	hub := flag.Bool("hub", false, "measure only the hub, under .ci/postgres; with -large, also ten machines' sessions")
	live := flag.Bool("live", false, "measure only what tells of running sessions")
	blame := flag.String("blame", "", "measure only blame, on a replay of this git repository's history")
	seed := flag.Uint64("seed", 1, "decides who makes which change in that replay")
	against := flag.String("against", "", "only compare with this `program`, another build of skein, in turns")
	copies := flag.String("copies", "", "with -against, use many copies of the transcripts in this home `folder` as the corpus")
	bundle := flag.Bool("bundle", false, "measure only bundle and import")
	flag.Parse()
	log.SetFlags(0)

	check(os.MkdirAll(*dir, 0o700))
	binary := filepath.Join(*dir, "skein")
	build := exec.Command("go", "build", "-o", binary, "./cmd/skein")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	check(build.Run())
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())

	if *blame != "" {
		b, r := replayed(binary, *dir, *blame, *seed, *runs)
		b.attribution(r, *misses)
		if *misses {
			return
		}
		b.blaming(r, newBench(binary, *dir, *sessions, *runs).home)
		return
	}
	if *copies != "" && *against != "" {
		copiesOf(*copies, binary, *dir, *runs).against(*against)
		return
	}
	b := newBench(binary, *dir, *sessions, *runs)
	if *against != "" {
		b.against(*against)
		if *large {
			b.appendsToAFork(*dir)
		}
		return
	}
	if *hub {
		b.pushing()
		if *large {
			newBench(binary, *dir, *sessions*hubMachines, *runs).sharing(*dir)
		}
		return
	}
	if *bundle {
		b.carrying(*dir)
		return
	}
	if *live {
		b.live()
		return
	}
	if *misses {
		b.ranking(true)
		return
	}
	base := b.headline()
	b.verify()
	if *ccusage != "" {
		b.besideCcusage(*ccusage)
	}
	b.ranking(false)
	if *large {
		newBench(binary, *dir, *sessions*10, *runs/4+1).growth(base)
		b.oneTranscript(*dir)
	}
}

func newBench(binary, dir string, sessions, runs int) *bench {
	b := &bench{binary: binary, home: filepath.Join(dir, "corpus-"+strconv.Itoa(sessions)), state: filepath.Join(dir, "state"), runs: runs}
	answers := filepath.Join(b.home, "truth.json")
	if _, err := os.Stat(answers); err != nil {
		log.Printf("writing %s", b.home)
		generate := exec.Command("go", "run", "./internal/dev/bench/corpus", "-out", b.home, "-sessions", strconv.Itoa(sessions))
		generate.Stderr = os.Stderr
		check(generate.Run())
	}
	text, err := os.ReadFile(answers)
	check(err)
	check(json.Unmarshal(text, &b.truth))
	return b
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

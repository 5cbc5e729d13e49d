package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

// growth measures a larger corpus against the figures of the base one.
func (b *bench) growth(base cold) {
	scan := median(3, b.scan)
	c := b.coldIndex()
	header(fmt.Sprintf("On %d sessions (%d MB); a scan is about %s", b.truth.Sessions, b.truth.Bytes/1e6, ms(scan)), "Measured", "")
	fmt.Printf("| Cold index | %.0f s | %.1f times |\n", c.took.Seconds(), ratio(c.took, base.took))
	fmt.Printf("| Index size | %d MB | %.1f times |\n", c.size/1e6, ratio(c.size, base.size))
	fmt.Printf("| Peak memory | %d MB | %.2f times |\n", c.memory/1e6, ratio(c.memory, base.memory))
	for _, s := range b.searches() {
		search := b.quick(b.runs, "search", s[1])
		fmt.Printf("| `search`, %s | %s | %.2f scan |\n", s[0], ms(search.took), search.scans())
	}
	fmt.Printf("| `watch`, idle | %.2f%% of a core | |\n", 100*b.idleShare())
}

// joined writes some transcripts, over and over with fresh ids, into one file in a home folder of its own.
func (b *bench) joined(dir string, sessions []session.Session, size int64) (one *bench, file *os.File, written int64) {
	one = new(*b)
	one.home = filepath.Join(dir, "one")
	check(os.RemoveAll(one.home))
	path := filepath.Join(one.home, strings.TrimPrefix(sessions[0].Path, b.home))
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.Create(path)
	check(err)
	for i := 0; written < size; i++ {
		text, err := os.ReadFile(sessions[i%len(sessions)].Path)
		check(err)
		round := fmt.Sprint(i / len(sessions))
		newIDs := strings.NewReplacer(`"msg_`, `"msg_`+round, `uid":"`, `uid":"`+round, `"parentUuid":null`, `"parentUuid":"earlier"`)
		n, err := io.WriteString(file, newIDs.Replace(string(text)))
		check(err)
		written += int64(n)
	}
	return one, file, written
}

// appendsToAFork times index after one more line, in a session whose first calls another has too.
func (b *bench) appendsToAFork(dir string) {
	sessions := ask[skein.SessionList](b, "list", "--agent", "claude", "--limit", "0").Sessions
	appender := func(name string, size int64) func() time.Duration {
		one, file, _ := b.joined(filepath.Join(dir, name), sessions, size)
		one.state = filepath.Join(dir, name, "state")
		start := make([]byte, 200<<10)
		_, err := file.ReadAt(start, 0)
		check(err)
		origin := filepath.Join(filepath.Dir(file.Name()), "origin.jsonl")
		check(os.WriteFile(origin, start[:bytes.LastIndexByte(start, '\n')+1], 0o600))
		one.coldIndex()
		if !slices.ContainsFunc(ask[skein.SessionList](one, "list").Sessions, func(s session.Session) bool { return s.ForkedFrom != "" }) {
			log.Fatal("there is no fork")
		}
		return func() time.Duration {
			appendReply(file)
			return one.once(b.binary, "index")
		}
	}
	defer os.RemoveAll(filepath.Join(dir, "small"))
	defer os.RemoveAll(filepath.Join(dir, "large"))
	times := inTurns(b.runs, appender("small", 1e6), appender("large", 2e9))
	header("`index` after one more line", "In a fork of 2 MB", "Of 2 GB", "Times")
	fmt.Printf("| | %s | %s | %.2f |\n", ms(times.base), ms(times.own), times.ratio)
}

// oneTranscript measures a small session and a huge one.
func (b *bench) oneTranscript(dir string) {
	b.coldIndex()
	first := ask[skein.SessionList](b, "list", "--agent", "claude", "--limit", "0").Sessions
	header("One transcript",
		"Cold index", "Peak memory", "`index` after one more line", "That line reaches `watch`", "Peak memory of `export`")
	for _, size := range []int64{1e6, 2e9} {
		one, file, written := b.joined(dir, first, size)
		c := one.coldIndex()
		last := ""
		appended := median(b.runs, func() time.Duration {
			last = appendReply(file)
			return one.once(b.binary, "index")
		})
		found := ask[skein.SessionList](one, "list", last, "--no-refresh")
		if found.Total != 1 {
			log.Fatal("the appended line is not found")
		}
		_, exporting := one.peak("export", found.Sessions[0].ID)
		fmt.Printf("| %d MB | %.1f s | %d MB | %s | %s | %d MB |\n",
			written/1e6, c.took.Seconds(), c.memory/1e6, ms(appended), ms(one.watchDelay(file)), exporting/1e6)
		check(file.Close())
		check(os.RemoveAll(one.home))
	}
}

package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/skein-cli/skein"
)

const hubMachines = 10

// emptyHub drops the tables of the throwaway server that .ci/postgres started, and returns its URL.
func emptyHub() string {
	address := os.Getenv("SKEIN_TEST_POSTGRES")
	if address == "" {
		log.Fatal("run this as: .ci/postgres go run ./internal/dev/bench -hub")
	}
	conn, err := pgx.Connect(context.Background(), address)
	check(err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), "DROP SCHEMA IF EXISTS skein CASCADE")
	check(err)
	return address
}

// pushing measures one machine's pushes against its cold index.
func (b *bench) pushing() {
	b.vars = []string{"SKEIN_HUB_URL=" + emptyHub(), "SKEIN_MACHINE=bench"}
	c := b.coldIndex()
	first, memory := b.peak("hub", "push")
	size := ask[skein.HubStatus](b, "hub", "status").Bytes
	header(fmt.Sprintf("Hub, %d sessions; their cold index takes %.1f s", b.truth.Sessions, c.took.Seconds()), "Measured", "")
	fmt.Printf("| First push | %.1f s; %d MB of memory; %d MB on the hub | %.2f cold indexes |\n",
		first.Seconds(), memory/1e6, size/1e6, ratio(first, c.took))
	fmt.Printf("| Push with nothing new | %s | |\n", ms(b.timed("hub", "push")))
	native := b.once(b.binary, "hub", "push", "--native")
	size = ask[skein.HubStatus](b, "hub", "status").Bytes - size
	fmt.Printf("| Adding the native copies | %.1f s; %d MB more | %.2f cold indexes |\n", native.Seconds(), size/1e6, ratio(native, c.took))
	fmt.Printf("| `--native` with nothing new | %s | |\n", ms(b.timed("hub", "push", "--native")))
	b.verifyHub()
}

// sharing deals the corpus out to ten machines, which all push, and measures searching the lot.
func (b *bench) sharing(dir string) {
	address := emptyHub()
	machines := make([]bench, hubMachines)
	for i := range machines {
		home := filepath.Join(dir, "machines", strconv.Itoa(i))
		machines[i] = bench{
			binary: b.binary,
			home:   home,
			state:  filepath.Join(home, "state"),
			vars:   []string{"SKEIN_HUB_URL=" + address, "SKEIN_MACHINE=m" + strconv.Itoa(i)},
		}
	}
	check(os.RemoveAll(filepath.Join(dir, "machines")))
	defer os.RemoveAll(filepath.Join(dir, "machines"))
	dealt := 0
	check(fs.WalkDir(os.DirFS(b.home), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".jsonl" {
			return err
		}
		dealt++
		link := filepath.Join(machines[dealt%hubMachines].home, name)
		check(os.MkdirAll(filepath.Dir(link), 0o700))
		return os.Symlink(filepath.Join(b.home, name), link)
	}))
	for _, m := range machines {
		m.once(b.binary, "hub", "push")
		check(os.RemoveAll(m.state))
	}
	b.vars = machines[0].vars
	b.verifyHub()
	b.searchHub()
}

func (b *bench) searchHub() {
	client, err := skein.Open(skein.Options{Environ: b.environ(), Dir: b.home, Hub: true})
	check(err)
	defer client.Close()
	search := func(query string) time.Duration {
		start := time.Now()
		_, err := client.Search(context.Background(), skein.ListOptions{Query: query, Limit: 20, Match: skein.MatchBest})
		check(err)
		return time.Since(start)
	}
	title := fmt.Sprintf("Hub, %d sessions from %d machines; median and p95", b.truth.Sessions, hubMachines)
	header(title, "An open client, as in `serve`", "`search --hub`, whole process")
	var allWhole, allOpen, afterPush []time.Duration
	for _, s := range b.searches() {
		var whole, open []time.Duration
		for range b.runs {
			took := b.once(b.binary, "search", "--hub", s[1])
			// A change on the hub makes the client forget the terms that it has looked up.
			b.touchHub()
			afterPush = append(afterPush, search(b.truth.Needles[0].Word))
			whole, open = append(whole, took), append(open, search(s[1]))
		}
		fmt.Printf("| %s | %s | %s |\n", s[0], spread(open), spread(whole))
		allWhole = append(allWhole, whole...)
		allOpen = append(allOpen, open...)
	}
	fmt.Printf("| all | %s | %s |\n", spread(allOpen), spread(allWhole))
	fmt.Printf("| rare word, the first search after a push | %s | |\n", spread(afterPush))
}

// touchHub does to the counters what a push does.
func (b *bench) touchHub() {
	conn, err := pgx.Connect(context.Background(), os.Getenv("SKEIN_TEST_POSTGRES"))
	check(err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), "UPDATE skein.machines SET generation = generation + 1 WHERE name = 'm0'")
	check(err)
}

func spread(times []time.Duration) string {
	slices.Sort(times)
	return ms(times[len(times)/2]) + "; " + ms(times[(len(times)*95+99)/100-1])
}

// verifyHub checks the hub's answers against what the corpus's generator planted.
func (b *bench) verifyHub() {
	if total := ask[skein.SessionList](b, "list", "--hub").Total; total != b.truth.Sessions {
		log.Fatalf("the hub lists %d of %d sessions", total, b.truth.Sessions)
	}
	for _, row := range ask[skein.UsageReport](b, "usage", "--hub", "--by", "agent").Rows {
		if *row.Usage != b.truth.Usage[row.Key] {
			log.Fatalf("the hub's usage of %s is %v, not %v", row.Key, *row.Usage, b.truth.Usage[row.Key])
		}
	}
	for i := 0; i < len(b.truth.Needles); i += max(1, len(b.truth.Needles)/40) {
		needle := b.truth.Needles[i]
		if found := ask[skein.SessionList](b, "list", "--hub", needle.Word).Sessions; len(found) != 1 || found[0].ID != needle.Session {
			log.Fatalf("the hub does not find %s in %s", needle.Word, needle.Session)
		}
	}
}

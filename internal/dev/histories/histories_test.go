//go:build linux

package histories

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

var (
	binary    = flag.String("skein", "", "the `binary` to test, in place of one built from this checkout")
	count     = flag.Int("histories", 50, "how many histories to play")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history; the others count on from it")
	examples  = flag.Int("examples", 1, "how many failures of each kind and store to shorten")
)

// printed is how many failures of each kind and store are shown in any case, since one that depends on timing may not come again.
const printed = 3

// player plays one history at a time.
type player struct {
	binary, dir string
	hub         *testhome.Hub
}

func (p player) play(t *testing.T, h history) outcome {
	defer func() { testhome.Check(t, os.RemoveAll(p.dir)) }()
	return play(h, p.binary, p.dir, p.hub)
}

// shorten leaves out each step and upset that the failure does not need.
func (p player) shorten(t *testing.T, h history, o outcome) outcome {
	try := func(change func(*history)) {
		shorter := h
		shorter.steps = slices.Clone(h.steps)
		change(&shorter)
		if again := p.play(t, shorter); again.kind == o.kind {
			h = shorter
			o = again
		}
	}
	if h.linked {
		try(func(h *history) { h.linked = false })
	}
	for before := -1; before != len(h.steps); {
		before = len(h.steps)
		for i := len(h.steps) - 1; i >= 0; i-- {
			if h.steps[i].upset != undisturbed {
				try(func(h *history) { h.steps[i].upset = undisturbed })
			}
			try(func(h *history) { h.steps = slices.Delete(h.steps, i, i+1) })
		}
	}
	return o
}

func (p player) report(h history, o outcome) string {
	text := fmt.Sprintf("seed %d, on %s:\n    %s\n%s: %s", h.seed, h.store, strings.Join(o.script, "\n    "), o.kind, o.detail)
	return readable(strings.TrimSuffix(text, ": "), h.store, p.dir)
}

func build(t *testing.T) string {
	if *binary != "" {
		path, err := filepath.Abs(*binary)
		testhome.Check(t, err)
		return path
	}
	path := filepath.Join(t.TempDir(), "skein")
	if output, err := exec.Command("go", "build", "-o", path, "github.com/skein-cli/skein/cmd/skein").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

// results add up the outcomes.
type results struct {
	mutex    sync.Mutex
	tally    map[string]int
	failures map[string][]uint64
}

// add returns how many such failures there have been, or 0 if the history held.
func (r *results) add(h history, o outcome) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tally["histories on "+string(h.store)]++
	for what, n := range o.tally {
		r.tally[what] += n
	}
	if o.kind == "" {
		return 0
	}
	key := o.kind + ", on " + string(h.store)
	r.failures[key] = append(r.failures[key], h.seed)
	return len(r.failures[key])
}

// A twin in the other file keeps the bytes of an entry that has lost messages. The first seeds do not come upon that.
func TestEntryCutShortBesideItsTwin(t *testing.T) {
	p := player{binary: build(t), dir: filepath.Join(t.TempDir(), "w")}
	h := history{store: sharedFile}
	steps := []step{{act: beginLongAgo}, {command: "keep --all"}, {act: duplicate}, {act: truncate}, {command: "list"}, {act: erase}}
	for i, s := range steps {
		s.session = 'A'
		s.number = i + 1
		h.steps = append(h.steps, s)
	}
	if o := p.play(t, h); o.kind != "" {
		t.Error(p.report(h, o))
	}
}

func TestHistories(t *testing.T) {
	path := build(t)
	hasHub := os.Getenv(testhome.PostgresVariable) != ""
	t.Run("steps that need a hub", func(t *testing.T) { testhome.NeedPostgres(t) })
	r := results{tally: map[string]int{}, failures: map[string][]uint64{}}
	seeds := make(chan uint64, *count)
	for i := range uint64(*count) {
		seeds <- *firstSeed + i
	}
	close(seeds)
	var players sync.WaitGroup
	for range min(*count, 2*runtime.GOMAXPROCS(0)) {
		p := player{binary: path, dir: filepath.Join(t.TempDir(), "w")}
		if hasHub {
			p.hub = testhome.NewHub(t)
		}
		players.Go(func() {
			for seed := range seeds {
				h := newHistory(seed)
				if !hasHub {
					h = h.withoutHub()
				}
				o := p.play(t, h)
				switch nth := r.add(h, o); {
				case nth == 0 && *count == 1:
					t.Log(p.report(h, o))
				case nth == 0:
				case nth <= *examples:
					t.Error(p.report(h, p.shorten(t, h, o)))
				case nth <= printed:
					t.Error(p.report(h, o))
				}
			}
		})
	}
	players.Wait()
	for _, key := range slices.Sorted(maps.Keys(r.failures)) {
		seeds := slices.Sorted(slices.Values(r.failures[key]))
		t.Errorf("%s: %d times, first with the seeds %v", key, len(seeds), seeds[:min(len(seeds), 10)])
	}
	for _, what := range slices.Sorted(maps.Keys(r.tally)) {
		t.Logf("%7d %s", r.tally[what], what)
	}
	// A skein that refused or warned of everything would owe nothing.
	needed := []string{
		"messages kept after they left the store", "upsets in mid-command",
		"ok: delete", "ok: prune", "ok: restore", "ok: import", "ok: move", "ok: archive",
	}
	for _, what := range needed {
		if *count >= 50 && r.tally[what] == 0 {
			t.Errorf("the histories had no %q", what)
		}
	}
}

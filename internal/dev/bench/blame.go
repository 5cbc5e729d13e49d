package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/dev/replay"
)

// replayed returns a bench on a new home folder, in which sessions have replayed a repository.
func replayed(binary, dir, repository string, seed uint64, runs int) (*bench, *replay.Replay) {
	b := &bench{binary: binary, home: filepath.Join(dir, "replay"), state: filepath.Join(dir, "replay-state"), runs: runs}
	check(os.RemoveAll(b.home))
	check(os.RemoveAll(b.state))
	log.Printf("writing %s", b.home)
	return b, replay.Play(repository, b.home, seed)
}

// attribution prints how often blame is right, and with misses each line where it is not.
func (b *bench) attribution(r *replay.Replay, misses bool) {
	s := r.Score(func(path string) []skein.BlameLine { return ask[skein.Blame](b, "blame", path).Lines })
	if misses {
		fmt.Printf("wrong: %s\nmissed: %s\n", strings.Join(s.Wrong, "\nwrong: "), strings.Join(s.Missed, "\nmissed: "))
	}
	share := func(name string, part, whole int) {
		fmt.Printf("| %s | %d of %d | %.2f%% |\n", name, part, whole, 100*float64(part)/float64(whole))
	}
	header(fmt.Sprintf("%d sessions, %d files, %d lines", r.Sessions, s.Files, s.Lines), "Lines")
	share("Attributions that are right", s.Right+s.Moved, s.Attributed)
	share("The same, if only git's diff decides for a moved line", s.Right, s.Attributed)
	share("Agents' lines that get their session", s.Found, s.Written)
}

// blaming times the blame of files of 1,000 lines, with the corpus beside the replay.
func (b *bench) blaming(r *replay.Replay, corpus string) {
	check(filepath.WalkDir(corpus, func(path string, d fs.DirEntry, err error) error {
		target := filepath.Join(b.home, strings.TrimPrefix(path, corpus))
		switch {
		case err != nil:
			return err
		case d.IsDir():
			return os.MkdirAll(target, 0o700)
		}
		return os.Link(path, target)
	}))
	b.once(b.binary, "index")
	const wanted, count = 1000, 5
	sizes := r.Sizes()
	off := func(file string) int { return max(sizes[file]-wanted, wanted-sizes[file]) }
	files := slices.Sorted(maps.Keys(sizes))
	slices.SortStableFunc(files, func(x, y string) int { return off(x) - off(y) })
	header("`blame`", "Lines", "Whole", "Its git", "`list`", "In lists, git aside")
	for _, file := range files[:min(len(files), count)] {
		type round struct{ blame, git, list time.Duration }
		lists := func(x round) float64 { return ratio(x.blame-x.git, x.list) }
		var rounds []round
		for range b.runs {
			rounds = append(rounds, round{b.once(b.binary, "blame", file), b.gitAlone(r.Tree, file), b.once(b.binary, "list")})
		}
		slices.SortFunc(rounds, func(x, y round) int { return cmp.Compare(lists(x), lists(y)) })
		m := rounds[len(rounds)/2]
		fmt.Printf("| %s | %d | %s | %s | %s | %.1f |\n", filepath.Base(file), sizes[file], ms(m.blame), ms(m.git), ms(m.list), lists(m))
	}
}

// gitAlone times the commands that fetch a file's versions.
func (b *bench) gitAlone(top, file string) time.Duration {
	repository, err := git.Open(context.Background(), agent.Env{Vars: map[string]string{"HOME": b.home, "PATH": os.Getenv("PATH")}}, top)
	check(err)
	start := time.Now()
	head, err := repository.Resolve("HEAD")
	check(err)
	commits, err := repository.History(head, strings.TrimPrefix(file, top+"/"))
	check(err)
	var blobs []string
	for _, c := range commits {
		for _, change := range c.Changes {
			blobs = append(blobs, change.After)
		}
	}
	_, err = repository.Blobs(blobs, math.MaxInt, math.MaxInt)
	check(err)
	return time.Since(start)
}

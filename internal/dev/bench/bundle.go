package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein-cli/skein"
)

// carrying measures a bundle of the corpus, and its import into an empty home folder at other paths, against a cold index in each round.
func (b *bench) carrying(dir string) {
	file := filepath.Join(dir, "bundle.tar")
	other := *b
	other.home = filepath.Join(dir, "other")
	other.state = filepath.Join(dir, "other-state")
	var bundling, importing []scaled
	var bundleMemory, importMemory int64
	b.coldIndex() // which puts the corpus in the page cache
	for range coldRounds {
		index := b.coldIndex().took
		took, memory := b.peak("bundle", "--all", "--file", file)
		bundling = append(bundling, scaled{took, index})
		bundleMemory = max(bundleMemory, memory)

		other.emptyStoresOf(b)
		took, memory = other.peak("import", file, "--map", "/="+other.home)
		importing = append(importing, scaled{took, index})
		importMemory = max(importMemory, memory)
	}
	info, err := os.Stat(file)
	check(err)
	header(fmt.Sprintf("On %d sessions (%d MB)", b.truth.Sessions, b.truth.Bytes/1e6), "Measured", "")
	report := func(name string, rounds []scaled, memory int64) {
		slices.SortFunc(rounds, byScans)
		middle := rounds[len(rounds)/2]
		fmt.Printf("| %s | %.1f s | %.2f cold indexes |\n", name, middle.took.Seconds(), middle.scans())
		fmt.Printf("| Its peak memory | %d MB | |\n", memory/1e6)
	}
	report("`bundle --all`", bundling, bundleMemory)
	report("`import`, with the index of what it placed", importing, importMemory)
	fmt.Printf("| The bundle's size | %d MB | %.1f%% of the corpus |\n", info.Size()/1e6, 100*ratio(info.Size(), b.truth.Bytes))
	other.verify()
	for _, s := range ask[skein.SessionList](&other, "list", "--limit", "0").Sessions {
		if s.Gone || !strings.HasPrefix(s.Cwd, other.home) {
			log.Fatalf("%s was not placed at its new path", s.ID)
		}
	}
	check(errors.Join(os.RemoveAll(other.home), os.RemoveAll(other.state), os.Remove(file)))
}

// emptyStoresOf leaves a home folder with only the top folders of another's, so that its agents count as installed.
func (b *bench) emptyStoresOf(full *bench) {
	check(errors.Join(os.RemoveAll(b.home), os.RemoveAll(b.state)))
	for _, source := range ask[skein.DoctorReport](full, "doctor").Sources {
		for _, root := range source.Paths {
			if _, err := os.Stat(root.Path); err == nil {
				check(os.MkdirAll(b.home+strings.TrimPrefix(root.Path, full.home), 0o700))
			}
		}
	}
}

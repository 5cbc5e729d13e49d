package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/skein-cli/skein"
)

// copiesSize is about that of the generated corpus of 2,000 sessions.
const copiesSize = 900e6

var (
	uuids   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`)
	callIDs = regexp.MustCompile(`(\b(?:msg_|req_|toolu_|call_)|agent-)`)
)

// copiesOf makes a corpus of the transcripts in a home folder, each many times under new ids. Some must be Claude Code's.
func copiesOf(home, binary, dir string, runs int) *bench {
	b := &bench{binary: binary, home: filepath.Join(dir, "copies"), state: filepath.Join(dir, "state"), runs: runs}
	check(os.RemoveAll(b.home))
	for round := 0; b.truth.Bytes < copiesSize; round++ {
		check(fs.WalkDir(os.DirFS(home), ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(name) != ".jsonl" {
				return err
			}
			return b.copy(home, name, round)
		}))
		if b.truth.Bytes == 0 {
			log.Fatalf("%s has no transcripts", home)
		}
	}
	b.coldIndex()
	longest := ask[skein.SessionList](b, "list", "--agent", "claude", "sort:messages").Sessions[0]
	file, err := os.OpenFile(longest.Path, os.O_APPEND|os.O_WRONLY, 0)
	check(err)
	defer file.Close()
	b.truth.Needles = []needle{{Word: appendReply(file), Session: longest.ID}}
	return b
}

func (b *bench) copy(home, name string, round int) error {
	text, err := os.ReadFile(filepath.Join(home, name))
	if err != nil {
		return err
	}
	path := filepath.Join(b.home, string(renewed([]byte(name), round)))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	b.truth.Sessions++
	b.truth.Bytes += int64(len(text))
	return os.WriteFile(path, renewed(text, round), 0o600)
}

// renewed changes each id in a way that depends only on it and the round, so that links between records hold.
func renewed(text []byte, round int) []byte {
	text = callIDs.ReplaceAll(text, fmt.Appendf(nil, "${1}%02x", round))
	return uuids.ReplaceAllFunc(text, func(id []byte) []byte {
		h := sha256.Sum256(fmt.Appendf(nil, "%s%d", id, round))
		return fmt.Appendf(nil, "%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
	})
}

package index

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/skein-cli/skein/internal/base/durable"
	"github.com/skein-cli/skein/internal/wire/pack"
)

// The catalog file is the entries of one generation in one run of bytes, since reading them row by row was a third of a quick
// command. The database is the truth: it names the file that it trusts by a random number, and has all that changed since.

// unpackedShare is the part of the entries that may have changed before the file is written again.
const unpackedShare = 32

// loadCatalog returns an empty snapshot unless the file is whole and has this number.
func (d *DB) loadCatalog(number int64) *Snapshot {
	data, _ := os.ReadFile(d.catalogPath)
	r := pack.Unseal(data)
	if r.Int() != number || r.Err() != nil {
		return &Snapshot{}
	}
	s := &Snapshot{}
	s.Generation = r.Int()
	s.Removal = r.Int()
	s.packedRemoval = s.Removal
	common := make([]string, r.Int())
	for i := range common {
		common[i] = r.Str()
	}
	entries := make([]Entry, r.Int())
	s.Entries = make([]*Entry, len(entries))
	for i := range entries {
		e := &entries[i]
		e.Key = r.Int()
		for _, text := range e.commonTexts() {
			*text = common[r.Int()]
		}
		e.readOwn(&r)
		s.Entries[i] = e
	}
	return s
}

func encodeCatalog(s *Snapshot, number int64) []byte {
	var texts, entries, file pack.Writer
	places := map[string]int{}
	for _, e := range slices.SortedFunc(slices.Values(s.Entries), ByRecency) {
		entries.Int(e.Key)
		for _, text := range e.commonTexts() {
			if _, known := places[*text]; !known {
				places[*text] = len(places)
				texts.Str(*text)
			}
			entries.Int(int64(places[*text]))
		}
		e.writeOwn(&entries)
	}
	for _, n := range []int64{number, s.Generation, s.Removal, int64(len(places))} {
		file.Int(n)
	}
	file = append(file, texts...)
	file.Int(int64(len(s.Entries)))
	return append(file, entries...).Sealed()
}

// PackCatalog writes the catalog file if it is far behind, or has a session that was removed. Whoever calls it must be the only writer.
func (d *DB) PackCatalog(ctx context.Context) error {
	s, err := d.Snapshot(ctx)
	if err != nil || d.catalogPath == "" {
		return err
	}
	if s.packedRemoval == s.Removal && s.unpacked*unpackedShare <= len(s.Entries) {
		return nil
	}
	number := rand.Int64()
	draft := d.catalogPath + ".new"
	if err := os.WriteFile(draft, encodeCatalog(s, number), 0o600); err != nil {
		return err
	}
	if err := durable.Rename(draft, d.catalogPath); err != nil {
		return err
	}
	if err := d.Update(ctx, func(t *Tx) error { return t.exec(`UPDATE state SET packed = $1`, number) }); err != nil {
		return err
	}
	packed := *s
	packed.unpacked = 0
	packed.packedRemoval = s.Removal
	d.latest.CompareAndSwap(s, &packed)
	return nil
}

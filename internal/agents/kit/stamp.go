package kit

import (
	"time"

	"github.com/cespare/xxhash/v2"
)

// File is what one stat call says.
type File struct {
	Size     int64
	Modified time.Time
	Regular  bool
	// Stamp covers size, modification time, change time and inode.
	Stamp uint64
	inode uint64
	// changed is the change time in nanoseconds, which unlike Modified cannot be set back.
	changed int64
}

// ClockTick bounds how coarsely file times advance. A file changed within it could
// change again and keep its times, so its stamp is made to differ from any later one.
const ClockTick = 12 * time.Millisecond

// Stat describes the file at path, following links.
func Stat(path string) (File, error) {
	f, err := stat(path)
	if err != nil {
		return f, err
	}
	f.Stamp = Mix(uint64(f.Size), uint64(f.Modified.UnixNano()), uint64(f.changed), f.inode)
	if now := time.Now().UnixNano(); now >= f.changed && now-f.changed < int64(ClockTick) {
		f.Stamp = Mix(f.Stamp, uint64(now))
	}
	return f, nil
}

// StampFiles returns a stamp that changes when any of the files changes, appears or goes.
func StampFiles(paths ...string) (stamp uint64) {
	for _, path := range paths {
		f, _ := Stat(path) // an error is a state like any other
		if f.Size == 0 {
			f.Stamp = 0 // opening a database can create an empty -wal file
		}
		stamp = Mix(stamp, f.Stamp)
	}
	return stamp
}

// Mix combines numbers into a stamp. Their order matters.
func Mix(values ...uint64) (stamp uint64) {
	for _, v := range values {
		stamp = (stamp ^ v + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
		stamp ^= stamp >> 29
	}
	return stamp
}

// Hash combines texts into a stamp.
func Hash(texts ...string) (stamp uint64) {
	for _, text := range texts {
		stamp = Mix(stamp, xxhash.Sum64String(text))
	}
	return stamp
}

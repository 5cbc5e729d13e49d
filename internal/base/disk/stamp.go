package disk

import (
	"time"

	"github.com/skein-cli/skein/internal/wire"
)

// File is what one stat call says.
type File struct {
	Size     int64
	Modified time.Time
	Regular  bool
	// Stamp covers size, modification time, change time and inode.
	Stamp uint64
	Inode uint64
	// Changed is the change time in nanoseconds, which unlike Modified cannot be set back.
	Changed int64
}

// ClockTick bounds how coarsely file times advance. A file changed within it could
// change again and keep its times, so its stamp is made to differ from any later one.
const ClockTick = 12 * time.Millisecond

// Stat describes the file at path, following links.
func Stat(path string) (File, error) { return stamped(stat(path)) }

func stamped(f File, err error) (File, error) {
	if err != nil {
		return f, err
	}
	f.Stamp = wire.Mix(uint64(f.Size), uint64(f.Modified.UnixNano()), uint64(f.Changed), f.Inode)
	if now := time.Now().UnixNano(); now >= f.Changed && now-f.Changed < int64(ClockTick) {
		f.Stamp = wire.Mix(f.Stamp, uint64(now))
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
		stamp = wire.Mix(stamp, f.Stamp)
	}
	return stamp
}

package kit

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skein-cli/skein/internal/base/disk"
	"github.com/skein-cli/skein/internal/base/process"
)

// WroteMarker reports whether the process runs and is old enough to have written the file at path.
func WroteMarker(pid int, path string) bool {
	marker, err := disk.Stat(path)
	if err != nil || !disk.Running(pid) {
		return false
	}
	const clockSlack = time.Minute
	return marker.Modified.Add(clockSlack).After(process.Started(pid))
}

// Locks are the system's file locks, as they were when they were first asked for.
type Locks struct {
	isRead bool
	table  []byte
	err    error
}

// Holder reports whether a process has locked the file at path. Where the system lists
// its locks, it names the process and leaves the lock alone; elsewhere the pid is 0.
func (l *Locks) Holder(path string) (pid int, held bool) {
	file, err := disk.Stat(path)
	if err != nil {
		return 0, false
	}
	if !l.isRead {
		l.table, l.err = os.ReadFile("/proc/locks")
		l.isRead = true
	}
	if l.err != nil {
		return 0, isLocked(path)
	}
	for line := range strings.Lines(string(l.table)) {
		// number, class, mode, access, pid, major:minor:inode
		if f := strings.Fields(line); len(f) > 5 && strings.HasSuffix(f[5], ":"+strconv.FormatUint(file.Inode, 10)) {
			pid, _ = strconv.Atoi(f[4])
			return max(pid, 0), true
		}
	}
	return 0, false
}

// isLocked tries a shared lock, and gives it up at once. A file that cannot be tried counts as locked.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && !disk.Missing(err)
}

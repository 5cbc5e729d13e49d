//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

func stat(path string) (File, error) { return statAt(unix.AT_FDCWD, path, path) }

// StatAt is [Stat] for a file that has a name in an open folder, which spares the kernel the walk down its path.
func StatAt(folder int, name, path string) (File, error) { return stamped(statAt(folder, name, path)) }

func statAt(folder int, name, path string) (File, error) {
	var st unix.Stat_t
	err := unix.Fstatat(folder, name, &st, 0)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(folder, name, &st, 0)
	}
	if err != nil {
		return File{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return File{
		Size: st.Size, Modified: time.Unix(st.Mtim.Unix()), Regular: st.Mode&unix.S_IFMT == unix.S_IFREG,
		Inode: st.Ino, Changed: st.Ctim.Nano(),
	}, nil
}

// Running reports whether a process with this id exists.
func Running(pid int) bool {
	if pid <= 0 {
		return false
	}
	err := unix.Kill(pid, 0)
	return err == nil || errors.Is(err, unix.EPERM)
}

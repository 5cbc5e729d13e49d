// Package process finds programs, and tells what the system knows of another process. What it does not know is the zero value.
package process

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// deepest bounds a walk up the tree, which can change meanwhile.
const deepest = 32

func entry(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Ancestry returns a process and its ancestors, the nearest first.
func Ancestry(pid int) (pids []int) {
	for ; pid > 1 && len(pids) < deepest; pid = parent(pid) {
		pids = append(pids, pid)
	}
	return pids
}

// Args returns the arguments that follow the program's name.
func Args(pid int) []string {
	line, _ := os.ReadFile(entry(pid, "cmdline"))
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")[1:]
}

// Dir returns the working directory.
func Dir(pid int) string {
	dir, _ := os.Readlink(entry(pid, "cwd"))
	return dir
}

// Terminal returns the device that is its input, if that is a terminal.
func Terminal(pid int) string {
	device, _ := os.Readlink(entry(pid, "fd/0"))
	if !strings.HasPrefix(device, "/dev/pts/") && !strings.HasPrefix(device, "/dev/tty") {
		return ""
	}
	return device
}

// StartTicks returns when a process started, in hundredths of a second since boot.
// It sets a process apart from an earlier one with its id.
func StartTicks(pid int) int64 { return statField(pid, 22) }

// Started returns when a process started.
func Started(pid int) time.Time {
	uptime, _ := os.ReadFile("/proc/uptime")
	first, _, _ := strings.Cut(string(uptime), " ")
	sinceBoot, err := time.ParseDuration(first + "s")
	ticks := StartTicks(pid)
	if err != nil || ticks == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(ticks)*10*time.Millisecond - sinceBoot)
}

// statField returns a number by its place in proc_pid_stat(5).
func statField(pid, place int) int64 {
	stat, _ := os.ReadFile(entry(pid, "stat"))
	// The second field is the program's name, which can hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= place-3 {
		return 0
	}
	number, _ := strconv.ParseInt(fields[place-3], 10, 64)
	return number
}

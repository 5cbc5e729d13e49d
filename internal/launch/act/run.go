// Package act carries out the steps that adapters plan: it runs a program without
// a terminal, calls a cloud agent, and creates files all together or not at all.
package act

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/render/present"
)

const (
	// grace is how long a program has to end by itself after being asked to, and
	// how long its output is awaited from children that it left running.
	grace = 2 * time.Second
	// Agents report a session's id at the start or the end of their output.
	headSize = 1 << 20
	tailSize = 64 << 10
)

// Output is what a program left. Of a long stream, only the start and the end are held.
type Output struct {
	Stdout, Stderr []byte
	// ExitCode is 128 plus the signal's number for a program that a signal ended.
	ExitCode int
}

// Tap holds the output of one run.
type Tap struct{ stdout, stderr ends }

// SoFar may be called while the program runs.
func (t *Tap) SoFar() *Output { return &Output{Stdout: t.stdout.bytes(), Stderr: t.stderr.bytes()} }

// Run runs cmd, which must have a context, in a process group of its own and with no
// terminal to ask on. When the context ends, so does the whole group.
// An error means that the program could not be run at all.
func (t *Tap) Run(cmd *exec.Cmd, stdin string) (Output, error) {
	// Linux tells the program of its parent's death when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var insist *time.Timer
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &t.stdout
	cmd.Stderr = &t.stderr
	cmd.SysProcAttr = OwnGroup()
	cmd.WaitDelay = grace
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error {
		// An agent that is interrupted, as by a person, closes its turn. One that is terminated may leave it to be resumed.
		insist = time.AfterFunc(grace/2, func() { _ = stopGroup(cmd.Process.Pid) }) // it is killed if this fails
		return interrupt(cmd.Process.Pid)
	}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return Output{}, err
	}
	if insist != nil {
		insist.Stop()
		killGroup(cmd.Process.Pid)
	}
	return Output{t.stdout.bytes(), t.stderr.bytes(), present.ExitCode(cmd.ProcessState)}, nil
}

// ends keeps the start and the end of a stream.
type ends struct {
	mutex      sync.Mutex
	head, tail []byte
}

func (e *ends) Write(p []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	room := min(len(p), headSize-len(e.head))
	e.head = append(e.head, p[:room]...)
	e.tail = append(e.tail, p[room:]...)
	if len(e.tail) > 2*tailSize {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-tailSize:]...)
		e.tail[0] = '\n' // so that the lines on both sides of the gap stay apart
	}
	return len(p), nil
}

func (e *ends) bytes() []byte {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Concat(e.head, e.tail)
}

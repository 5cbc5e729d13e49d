// Package agent is the contract between skein and one coding agent's stores.
//
// An [Adapter] describes its agent, lists sessions cheaply and reads one into a
// [Sink]. Everything else is an optional interface ([Resumer], [Sender],
// [Importer], [Owner], [LiveLister] and a few for special cases) that returns a plan as data:
// an adapter never writes to a store and never starts the agent.
//
// Package agenttest holds the conformance suite.
package agent

import (
	"context"
	"errors"
	"time"

	"github.com/skein-cli/skein/session"
)

// Adapter reads one agent's stores. Its methods are called from many goroutines.
type Adapter interface {
	// Info describes the agent. It does no I/O.
	Info() Info

	// Roots returns the places where the agent may keep sessions, preferred
	// first, whether or not they exist. It runs on every command: keep it cheap.
	Roots() []Root

	// List returns the sessions under root without reading their transcripts. A
	// missing root is empty, not an error. If a part fails, List returns the rest
	// along with the error (several joined by [errors.Join]); skein then warns, and
	// keeps the sessions under the path of an [io/fs.PathError], or under the whole
	// root for any other error.
	List(ctx context.Context, root Root) ([]Ref, error)

	// Read sends one session to sink. With a nil cursor it reads from the start.
	// An adapter that can continue later returns a cursor, which comes back on the
	// next Read, together with a sink whose Header and Len are as this Read left
	// them. One that returns nil is always read from the start. A bad record costs
	// a [Sink.Warn]; an error keeps the last good reading of the session.
	Read(ctx context.Context, ref Ref, cursor []byte, sink Sink) (next []byte, err error)
}

// ErrReread is returned by [Adapter.Read] when it cannot continue from its
// cursor. skein drops what it has and calls Read again with a nil cursor.
var ErrReread = errors.New("session must be read from the start")

// Info describes an agent. Help, doctor and the documentation derive from it.
type Info struct {
	Name    string // lower case; the first part of a session id
	Title   string // the product's name
	Aliases []string
	Mark    string // two letters
	// Version is raised when Read would give a different result; only this agent is then reread.
	Version int
	// Programs are the names of the agent's executable, preferred first. Empty: it has no command line.
	Programs []string
	// AutoApprove is the documented flag or setting that skips approvals on resume, if any.
	AutoApprove string
	// Variables are the environment variables that move the agent's stores.
	Variables []string
	// Markers are the variables that the agent sets for its children, which skein
	// removes before it starts any agent. SessionVariable is the one that holds the session's id.
	Markers         []string
	SessionVariable string
	// Retention is set if the agent erases old sessions by itself.
	Retention *Retention
	// InProjects asks for each directory that other agents worked in as a further root, of kind [KindProject].
	InProjects bool
	// Recorded is the version of the real program whose stores the reader was checked against.
	// Empty: the reader follows source code and public captures only.
	Recorded string
	// Notes says, in a sentence or two, what a user would not expect.
	Notes string
}

// Root is one place where an agent keeps sessions.
type Root struct {
	Path string
	// Kind tells the adapter's layouts apart. Empty is its main store, and is
	// what a root from skein's configuration file has.
	Kind string
	// Profile groups the roots that share one id space. Within a profile, refs with
	// equal ids are one session and the first listed wins. Across profiles they are
	// one session only if their creation times agree.
	Profile string
	// Override names the variable or setting that chose Path; empty for a default.
	Override string
}

// KindProject is the kind of the roots that [Info.InProjects] asks for.
const KindProject = "project"

// Ref locates one session and tells whether it changed.
type Ref struct {
	// ID is the native id, or any stable key if Read supplies [Header.ID].
	ID string
	// Path is the main file or database.
	Path string
	// Stamp changes whenever anything that Read looks at changes.
	Stamp uint64
	// Modified orders the work, newest first, and dates a session that has no times.
	Modified time.Time
	// Size is the bytes that the session takes, if that is cheap to know.
	Size int64
	// Data carries whatever else List learnt to Read and to the plans.
	Data map[string]string
	// Root is filled in by skein.
	Root Root
}

// Witnesser spares a costly List: skein repeats the last listing of root until
// one of the returned files changes. Nil means that root is always listed.
type Witnesser interface {
	Witness(root Root) []string
}

// LiveLister finds the sessions that a running agent has open.
type LiveLister interface {
	Live(ctx context.Context, root Root) ([]Live, error)
}

// Live is one open session.
type Live struct {
	ID  string // native id
	PID int    // 0 if unknown
	// Phase is set if the marker itself says what the agent is doing.
	Phase Phase
	// WaitingFor is set if the marker says that the agent needs the person, and Dialog names what it shows them.
	WaitingFor session.Wait
	Dialog     string
	// Since is when the marker's state began, and Pane the tmux pane that it names.
	Since time.Time
	Pane  string
}

package registry

import (
	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/settings"
	"github.com/skein-cli/skein/session"
)

// These are abilities of built-in adapters that are too particular to promise in package agent.

// Served is an agent whose sessions a shared service holds, and which tells of them in its terminals' titles.
type Served interface {
	// Service returns the service's process, and the directory of each process that may show one of its
	// sessions: "" if it may show any. Where the system does not tell, terminals is nil.
	Service(root agent.Root) (pid int, terminals map[int]string)
	// ReadTitle returns the session's name in a title, or its start if that is cut, and whether the person is needed.
	ReadTitle(title string) (name string, isCut, needsPerson bool)
	// NeedsApproval reports whether a call cannot run without it. The call does not tell whether it was given.
	NeedsApproval(call session.Message) bool
}

// Queuer can pass a prompt to a session that a process has open. It reports false if that process takes none.
type Queuer interface {
	Queue(t agent.Target, pid int, prompt string) (agent.Command, bool)
}

// Hooked is an agent that tells only a hook when it asks for approval.
type Hooked interface {
	// ReadHook returns the native id of the session that asks, or "" for any other input.
	ReadHook(input []byte) string
}

// StatusLiner is an agent that runs a command for its status line.
type StatusLiner interface {
	// ReadStatusLine returns what the command's input says of the session, which has no NativeID if the input is not this agent's.
	ReadStatusLine(input []byte) (session.Session, []session.Limit)
}

// Configurable is an agent that skein can make itself a part of.
type Configurable interface {
	// Offers returns the edits to the settings of the agent whose first root this is.
	Offers(root agent.Root, self settings.Self) []settings.Offer
}

package skein

import (
	"errors"

	"github.com/skein-cli/skein/internal/base/fault"
)

// Code names a kind of failure. It is an error itself, so that
// errors.Is(err, skein.CodeNotFound) works. Later releases may add codes.
type Code string

func (c Code) Error() string { return string(c) }

// Error is a failure with a stable code and, where there is one, the next thing to try.
type Error struct {
	Code       Code           `json:"code"`
	Message    string         `json:"message"`
	Suggestion string         `json:"suggestion"`
	Detail     map[string]any `json:"detail"`
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error's code.
func (e *Error) Unwrap() error { return e.Code }

// The codes that any method can return.
const (
	CodeInvalidArgument      = Code(fault.InvalidArgument)      // INVALID_ARGUMENT
	CodeInvalidConfig        = Code(fault.InvalidConfig)        // INVALID_CONFIG
	CodeInvalidSource        = Code(fault.InvalidSource)        // INVALID_SOURCE: no such agent
	CodeNotFound             = Code(fault.NotFound)             // SESSION_NOT_FOUND: no such session
	CodeAmbiguous            = Code(fault.Ambiguous)            // AMBIGUOUS_ID: the prefix fits several sessions
	CodeUnsupportedSource    = Code(fault.UnsupportedSource)    // UNSUPPORTED_SOURCE: the agent has no command line
	CodeUnsupportedOperation = Code(fault.UnsupportedOperation) // UNSUPPORTED_OPERATION: this session cannot do that
	CodeReadOnly             = Code(fault.ReadOnly)             // READ_ONLY
	CodeFailed               = Code(fault.Failed)               // FAILED: anything without a code of its own
)

// The codes of reading and restoring.
const (
	CodeStaleCursor = Code(fault.StaleCursor) // STALE_CURSOR: the transcript was rewritten after the cursor was made
	CodeOccupied    = Code(fault.Occupied)    // PLACE_OCCUPIED: a restore would have had to overwrite something
	CodeBadBundle   = Code(fault.BadBundle)   // BAD_BUNDLE: it is cut short, damaged, of a newer format or beyond a limit
)

// The codes of an agent that was not started, and of a turn that did not end well.
const (
	CodeProgramMissing   = Code(fault.ProgramMissing)   // PROGRAM_NOT_FOUND
	CodeDirectoryMissing = Code(fault.DirectoryMissing) // DIRECTORY_NOT_FOUND
	CodeSessionOpen      = Code(fault.SessionOpen)      // SESSION_OPEN: another process has the session open
	CodeApprovalRequired = Code(fault.ApprovalRequired) // APPROVAL_REQUIRED: the agent would run tools unasked, and AutoApprove is not set
	CodeAgentFailed      = Code(fault.AgentFailed)      // AGENT_FAILED: Detail has exit_code and stderr, or a cloud agent's status
	CodeTimeout          = Code(fault.Timeout)          // TIMEOUT: the time given ran out
	CodeUnconfirmed      = Code(fault.Unconfirmed)      // SEND_UNCONFIRMED: the agent reported success, but the session does not show the turn
)

// The codes of jobs.
const (
	CodeJobNotFound  = Code(fault.JobNotFound)  // JOB_NOT_FOUND
	CodeJobCancelled = Code(fault.JobCancelled) // JOB_CANCELLED
	CodeJobCrashed   = Code(fault.JobCrashed)   // JOB_CRASHED: its process died before it could record an end
)

// The codes of a hub's failures. Their messages never hold its password.
const (
	CodeHubUnavailable  = Code(fault.HubUnavailable)  // HUB_UNAVAILABLE: down or silent; trying again may help
	CodeHubRefused      = Code(fault.HubRefused)      // HUB_REFUSED: the login, or what the role may do
	CodeHubIncompatible = Code(fault.HubIncompatible) // HUB_INCOMPATIBLE: its schema is of another release, or its server too old
	CodeDiverged        = Code(fault.Diverged)        // SESSION_DIVERGED: the session went on differently here and on another machine
)

// Meta says how complete an answer is.
type Meta struct {
	Warnings []Warning `json:"warnings"`
	// Partial reports that another refresh was still at work, so recent changes or some text may be missing.
	Partial bool `json:"partial"`
}

// Warning is a problem that cost part of an answer, such as one unreadable store.
type Warning struct {
	Agent   string `json:"agent,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (w Warning) String() string { return fault.Warning(w).String() }

// The types above are declared here, and not as aliases of the rooms' own, because
// their package is part of the released API. What follows converts.

func warningOf(w fault.Warning) Warning { return Warning(w) }

func metaOf(m fault.Meta) Meta {
	return Meta{Warnings: convert(m.Warnings, warningOf), Partial: m.Partial}
}

func errorOf(e *fault.Error) *Error {
	if e == nil {
		return nil
	}
	return &Error{Code: Code(e.Code), Message: e.Message, Suggestion: e.Suggestion, Detail: e.Detail}
}

// publish makes a room's error a public one. Every exported function that can fail defers it.
func publish(err *error) {
	failure, ok := errors.AsType[*fault.Error](*err)
	switch {
	case !ok:
	case *err == error(failure): //nolint:errorlint // one that is not wrapped stays so
		*err = errorOf(failure)
	default:
		*err = wrapped{*err, errorOf(failure)}
	}
}

// wrapped is an error that has a room's error inside, and so the public one too.
type wrapped struct {
	error
	public *Error
}

func (w wrapped) Unwrap() []error { return []error{w.public, w.error} }

// Is also finds the codes of further errors that were joined to the first.
func (w wrapped) Is(target error) bool {
	code, ok := target.(Code)
	return ok && errors.Is(w.error, fault.Code(code))
}

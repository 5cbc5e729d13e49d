// Package fault holds what every room reports with: errors that have a code, and warnings.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/wire"
)

// Error becomes the public error as it leaves package skein.
type Error = wire.Error

// Code names a kind of failure.
type Code = wire.Code

// The codes. Package skein says what each means.
const (
	InvalidArgument      Code = "INVALID_ARGUMENT"
	InvalidConfig        Code = "INVALID_CONFIG"
	InvalidSource        Code = "INVALID_SOURCE"
	NotFound             Code = "SESSION_NOT_FOUND"
	Ambiguous            Code = "AMBIGUOUS_ID"
	UnsupportedSource    Code = "UNSUPPORTED_SOURCE"
	UnsupportedOperation Code = "UNSUPPORTED_OPERATION"
	ReadOnly             Code = "READ_ONLY"
	Failed               Code = "FAILED"
	StaleCursor          Code = "STALE_CURSOR"
	Occupied             Code = "PLACE_OCCUPIED"
	ProgramMissing       Code = "PROGRAM_NOT_FOUND"
	DirectoryMissing     Code = "DIRECTORY_NOT_FOUND"
	SessionOpen          Code = "SESSION_OPEN"
	ApprovalRequired     Code = "APPROVAL_REQUIRED"
	AgentFailed          Code = "AGENT_FAILED"
	Timeout              Code = "TIMEOUT"
	Unconfirmed          Code = "SEND_UNCONFIRMED"
	JobNotFound          Code = "JOB_NOT_FOUND"
	JobCancelled         Code = "JOB_CANCELLED"
	JobCrashed           Code = "JOB_CRASHED"
	HubUnavailable       Code = "HUB_UNAVAILABLE"
	HubRefused           Code = "HUB_REFUSED"
	HubIncompatible      Code = "HUB_INCOMPATIBLE"
	Diverged             Code = "SESSION_DIVERGED"
	BadBundle            Code = "BAD_BUNDLE"
)

// New returns an error. suggestion is the next thing to try, or "".
func New(code Code, message, suggestion string) *Error {
	return &Error{Code: code, Message: message, Suggestion: suggestion}
}

// Invalid refuses an argument.
func Invalid(format string, args ...any) *Error {
	return New(InvalidArgument, fmt.Sprintf(format, args...), "")
}

// BadConfig gives an error in the configuration its code.
func BadConfig(err error) *Error { return New(InvalidConfig, err.Error(), "") }

// Unknown refuses a name, and offers the valid ones.
func Unknown(code Code, what, got string, valid []string) *Error {
	e := New(code, fmt.Sprintf("unknown %s %q", what, got), "Use one of: "+strings.Join(valid, ", ")+".")
	e.Detail = map[string]any{"valid": valid}
	return e
}

// CheckChoice refuses a value that is not among the valid ones.
func CheckChoice[T ~string](what string, got T, valid ...T) error {
	if slices.Contains(valid, got) {
		return nil
	}
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	return Unknown(InvalidArgument, what, string(got), names)
}

// OfAdapter gives an adapter's refusal its code, and leaves any other error as it is.
func OfAdapter(err error) error {
	if refusal, ok := errors.AsType[*agent.Unsupported](err); ok {
		return New(UnsupportedOperation, refusal.Reason, refusal.Suggestion)
	}
	return err
}

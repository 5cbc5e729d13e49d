package card

import (
	"slices"

	"github.com/skein-cli/skein/session"
)

// Step is a call with its result. Either is the zero message if the agent recorded only the other.
type Step struct{ Call, Result session.Message }

// At returns the message that stands for the step.
func (s Step) At() session.Message {
	if s.Call.Tool != nil {
		return s.Call
	}
	return s.Result
}

// Steps pairs calls with their results as a session's messages go by. Some agents record no results, so a
// call that is still without one at the end of its turn counts if the agent went on to reply, and else not.
type Steps struct {
	open []session.Message
	// replied is the index of the latest reply.
	replied int
}

// maxOpen bounds the calls that wait for a result.
const maxOpen = 1024

// Add returns the steps that a message ends.
func (s *Steps) Add(m session.Message) []Step {
	switch {
	case m.IsPrompt():
		return s.End()
	case m.IsReply():
		s.replied = m.Index
	case m.Tool == nil:
	case m.Kind == session.KindToolCall:
		s.open = append(s.open[max(0, len(s.open)-maxOpen):], m)
	default:
		return []Step{s.answer(m)}
	}
	return nil
}

func (s *Steps) answer(result session.Message) Step {
	for at, call := range slices.Backward(s.open) {
		if call.Tool.CallID == result.Tool.CallID && (call.Tool.CallID != "" || !result.Tool.Writes) {
			s.open = slices.Delete(s.open, at, at+1)
			return Step{call, result}
		}
	}
	return Step{Result: result}
}

// Waiting returns the calls that have no result yet.
func (s *Steps) Waiting() []session.Message { return s.open }

// End ends the turn.
func (s *Steps) End() (ended []Step) {
	for _, call := range s.open {
		if call.Index < s.replied {
			ended = append(ended, Step{Call: call})
		}
	}
	s.open = nil
	return ended
}

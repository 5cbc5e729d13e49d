package mockmodel

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/session"
)

// The words in a prompt that make [Acting] bring Claude Code or Codex into a state.
const (
	CueApproval = "RISKY"
	CueQuestion = "UNCLEAR"
	CueSlow     = "SLOWLY"
	CueLimit    = "COSTLY"
)

// What [Acting] asks for, and reports.
const (
	RiskyCommand = "touch /tmp/outside-the-project"
	Question     = "Which database should the cart use?"
	UsedPercent  = 42
)

// Acting returns a script that follows the cue in the latest prompt, and tells
// of a five-hour limit that resets then. A slow answer comes when done is closed.
func Acting(resets time.Time, done <-chan struct{}) func(Request) Reply {
	return func(r Request) Reply {
		reply := Reply{Text: "Done.", Header: limitHeader(UsedPercent, resets)}
		if len(r.Tools) == 0 {
			return reply
		}
		isClaude := slices.Contains(r.Tools, "Bash")
		switch cue := r.cue(); {
		case cue == CueSlow:
			<-done
		case cue == CueLimit:
			return limitReached(isClaude, resets)
		case cue == CueApproval && isClaude:
			reply.Tool = "Bash"
			reply.Input = object{"command": RiskyCommand}
		case cue == CueApproval:
			reply.Tool = "exec_command"
			reply.Input = object{"cmd": RiskyCommand, "sandbox_permissions": "require_escalated", "justification": "May I?"}
		case cue == CueQuestion && isClaude:
			reply.Tool = "AskUserQuestion"
			reply.Input = questions(object{"multiSelect": false})
		case cue == CueQuestion:
			reply.Tool = "request_user_input"
			reply.Input = questions(object{"id": "database"})
		}
		return reply
	}
}

// cue returns the last one that was given, unless it has had its answer.
func (r Request) cue() string {
	for _, m := range slices.Backward(r.History) {
		if m.Role == session.RoleTool || m.Role == session.RoleAssistant {
			break
		}
		for _, cue := range []string{CueApproval, CueQuestion, CueSlow, CueLimit} {
			if strings.Contains(m.Text, cue) && !r.endsInResult() {
				return cue
			}
		}
	}
	return ""
}

// endsInResult allows for the reminders that an agent adds after a tool's result.
func (r Request) endsInResult() bool {
	for _, m := range slices.Backward(r.History) {
		if !strings.HasPrefix(m.Text, "<") {
			return m.Role == session.RoleTool
		}
	}
	return false
}

func questions(question object) object {
	question["question"] = Question
	question["header"] = "Database"
	question["options"] = []object{{"label": "SQLite", "description": "One file."}, {"label": "PostgreSQL", "description": "A server."}}
	return object{"questions": []object{question}}
}

func limitHeader(percent int, resets time.Time) map[string]string {
	at := strconv.FormatInt(resets.Unix(), 10)
	return map[string]string{
		"anthropic-ratelimit-unified-status":         "allowed",
		"anthropic-ratelimit-unified-5h-utilization": strconv.FormatFloat(float64(percent)/100, 'f', 2, 64),
		"anthropic-ratelimit-unified-5h-reset":       at,
		"x-codex-primary-used-percent":               strconv.Itoa(percent),
		"x-codex-primary-window-minutes":             "300",
		"x-codex-primary-reset-at":                   at,
	}
}

func limitReached(isClaude bool, resets time.Time) Reply {
	reply := Reply{Status: http.StatusTooManyRequests, Text: "The usage limit has been reached", Header: limitHeader(100, resets)}
	reply.Problem = object{"type": "usage_limit_reached", "code": nil, "plan_type": "plus", "resets_at": resets.Unix()}
	if isClaude {
		reply.Problem = object{"type": "rate_limit_error"}
		reply.Header["anthropic-ratelimit-unified-status"] = "rejected"
		reply.Header["anthropic-ratelimit-unified-representative-claim"] = "five_hour"
		reply.Header["anthropic-ratelimit-unified-reset"] = strconv.FormatInt(resets.Unix(), 10)
	}
	return reply
}

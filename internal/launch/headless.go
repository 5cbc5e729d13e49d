package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/fault"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/redact"
	"github.com/skein-cli/skein/internal/launch/act"
	"github.com/skein-cli/skein/internal/setup/registry"
)

// lastWordsSize is how many bytes of an agent's last words are reported.
const lastWordsSize = 2000

// Run runs an agent to its end, without a terminal. The output is nil if it never started.
func (l Launcher) Run(ctx context.Context, a *registry.Agent, run Launch, stdin string) (*act.Output, error) {
	return l.RunTapped(ctx, a, run, stdin, new(act.Tap))
}

// RunTapped is Run for a caller that looks at the output meanwhile.
func (l Launcher) RunTapped(ctx context.Context, a *registry.Agent, run Launch, stdin string, tap *act.Tap) (*act.Output, error) {
	cmd, err := l.Command(ctx, run)
	if err != nil {
		return nil, err
	}
	out, err := tap.Run(cmd, stdin)
	switch {
	case err != nil:
		return nil, WhyStopped(ctx, fault.New(fault.AgentFailed, "cannot start "+a.Title+": "+err.Error(), ""))
	case ctx.Err() != nil:
		return &out, WhyStopped(ctx, nil)
	case out.ExitCode != 0:
		return &out, WithOutput(fault.New(fault.AgentFailed, fmt.Sprintf("%s exited with code %d", a.Title, out.ExitCode), ""), &out)
	}
	return &out, nil
}

// Call sends a message to a cloud agent.
func Call(ctx context.Context, a *registry.Agent, r agent.Request) (*act.Output, error) {
	status, body, err := act.Call(ctx, r)
	if err != nil {
		return nil, WhyStopped(ctx, fault.New(fault.AgentFailed, "no answer from "+a.Title+": "+err.Error(),
			"The message may have arrived all the same: read the session before sending it again."))
	}
	if status >= http.StatusMultipleChoices {
		e := fault.New(fault.AgentFailed, fmt.Sprintf("%s answered %d %s\n%s", a.Title, status, http.StatusText(status), LastWords(body)), "")
		e.Detail = map[string]any{"status": status}
		return nil, e
	}
	return &act.Output{Stdout: body}, nil
}

// WithTimeout returns a context whose cause, if the time runs out, is an error for the person. 0 means no bound.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, fault.New(fault.Timeout, fmt.Sprintf("stopped after %s without an answer", timeout),
		"Allow more with --timeout. If the agent waits for a login or an approval, open it with: skein resume ID"))
}

// WhyStopped prefers the reason for which ctx ended, if it did, to an error that follows from it.
func WhyStopped(ctx context.Context, err error) error {
	if timeout, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok {
		return timeout
	}
	return cmp.Or(ctx.Err(), err)
}

// WithOutput adds how an agent ended to an error, and returns it. Some agents give their reason on stdout.
func WithOutput(e *fault.Error, out *act.Output) *fault.Error {
	stderr := LastWords(out.Stderr)
	for _, part := range []string{stderr, closingLines(out.Stdout)} {
		e.Message = strings.TrimSpace(strings.TrimSpace(e.Message) + "\n" + part)
	}
	e.Detail = map[string]any{"exit_code": out.ExitCode, "stderr": stderr, "stdout": LastWords(out.Stdout)}
	return e
}

// LastWords returns the end of an output, redacted.
func LastWords(output []byte) string {
	text := redact.Text(strings.TrimSpace(string(output)))
	return strings.ToValidUTF8(text[max(0, len(text)-lastWordsSize):], "")
}

// closingLines returns the last lines of an output or, if it is JSON events, the last error that they tell of.
func closingLines(output []byte) string {
	const shown = 3
	output = bytes.TrimSpace(output)
	if jsonv.Of(output[bytes.LastIndexByte(output, '\n')+1:]).IsObject() {
		var problem string
		for line := range bytes.Lines(output) {
			event := jsonv.Of(line)
			problem = cmp.Or(event.Str("error", "message"), event.Str("error", "data", "message"), event.Str("error"), problem)
		}
		return LastWords([]byte(problem))
	}
	lines := strings.Split(LastWords(output), "\n")
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}

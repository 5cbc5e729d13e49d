// Package mockmodel is a language model for tests. It speaks the Messages, Responses,
// Chat Completions and GenerateContent protocols well enough for real agents to hold
// a conversation, answers from a script, and remembers what it was asked.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/session"
)

// The tokens that every answer reports, in each protocol's own way of counting.
const (
	inputTokens  = 120
	cachedTokens = 30
	outputTokens = 7
)

// Usage returns what a number of answers were billed.
func Usage(answers int) session.Usage {
	n := int64(answers)
	return session.Usage{Input: n * inputTokens, CacheRead: n * cachedTokens, Output: n * outputTokens}
}

// Request is one call to the model.
type Request struct {
	Model string
	// History holds a message for each text and tool result, without the system prompt.
	History []session.Message
	// Tools names the tools on offer. Side calls, such as for a title, have none.
	Tools []string
	// Body is all of it, as it was sent.
	Body string
}

// Index returns the place in the history of the first message with a role that holds text, or -1.
func (r Request) Index(role session.Role, text string) int {
	return slices.IndexFunc(r.History, func(m session.Message) bool { return m.Role == role && strings.Contains(m.Text, text) })
}

func (r *Request) add(role session.Role, text string) {
	if text != "" {
		r.History = append(r.History, session.Message{Role: role, Text: text})
	}
}

// addContent adds a string, or the texts of a list of parts.
func (r *Request) addContent(role session.Role, content jsonv.Value) {
	if content.IsString() {
		r.add(role, content.Str())
	}
	for part := range content.Items() {
		r.add(role, part.Str("text"))
	}
}

// Reply is the model's answer: a refusal if Status is set, else a call if Tool is, else Text.
type Reply struct {
	Text  string
	Tool  string
	Input map[string]any
	// Status is that of an HTTP error, whose message is Text. Problem replaces the error's other fields.
	Status  int
	Problem map[string]any
	// Header is added to the response. Providers tell of usage limits there.
	Header map[string]string
}

func (r Reply) problem() object {
	problem := object{"type": "invalid_request_error", "code": r.Status, "message": r.Text}
	maps.Copy(problem, r.Problem)
	return problem
}

func (r Reply) arguments() string {
	data, _ := json.Marshal(r.input()) // a script holds plain values
	return string(data)
}

func (r Reply) input() object {
	if r.Input == nil {
		return object{}
	}
	return r.Input
}

// Model is an [http.Handler]. The zero value answers "OK".
type Model struct {
	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// Script sets how the model answers from now on.
func (m *Model) Script(script func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns the calls so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) answer(r Request) Reply {
	m.mu.Lock()
	script := m.script
	m.requests = append(m.requests, r)
	m.mu.Unlock()
	if script == nil {
		return Reply{Text: "OK"}
	}
	return script(r)
}

type object = map[string]any

// protocol is one provider's wire format.
type protocol interface {
	parse(body jsonv.Value) Request
	// whole returns an answer as one document, and stream as events.
	whole(a answer) object
	stream(a answer) []object
}

// answer is a reply with what every protocol wraps it in.
type answer struct {
	Reply
	id, model string
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	body := jsonv.Of(data)
	path := r.URL.Path
	var p protocol
	switch {
	case err != nil || r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/count_tokens") || strings.HasSuffix(path, ":countTokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": inputTokens, "totalTokens": inputTokens})
		return
	case strings.HasSuffix(path, "/messages"):
		p = messages{}
	case strings.HasSuffix(path, "/responses"):
		p = responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		p = completions{}
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		p = contents{}
	}
	if p == nil {
		http.NotFound(w, r)
		return
	}
	request := p.parse(body)
	request.Body = string(data)
	if _, inPath, ok := strings.Cut(path, "/models/"); ok {
		request.Model, _, _ = strings.Cut(inPath, ":")
	}
	a := answer{m.answer(request), strings.ReplaceAll(uuid.NewString(), "-", ""), request.Model}
	for name, value := range a.Header {
		w.Header().Set(name, value)
	}
	switch {
	case a.Status != 0:
		writeJSON(w, a.Status, object{"type": "error", "error": a.problem()})
	case body.Bool("stream") || strings.HasSuffix(path, ":streamGenerateContent"):
		writeEvents(w, p.stream(a))
	default:
		writeJSON(w, http.StatusOK, p.whole(a))
	}
}

func writeJSON(w http.ResponseWriter, status int, document object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document) // the agent may have gone
}

// writeEvents writes server-sent events. A nil one is the [DONE] that ends some streams.
func writeEvents(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		data := []byte("[DONE]")
		if event != nil {
			data, _ = json.Marshal(event) // plain values always encode
		}
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

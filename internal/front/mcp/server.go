// Package mcp serves the sessions to agents as Model Context Protocol tools.
//
// Answers are plain text for a model to read: bounded in size, redacted, and with
// everything that comes from a transcript marked as quoted.
package mcp

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skein-cli/skein"
)

// Options configure a server.
type Options struct {
	Version string
	// Agents narrows searches, as in [skein.ListOptions].
	Agents []string
	// AllowWrite adds the tools that have an agent answer a prompt.
	AllowWrite bool
}

const instructions = `skein holds the past sessions of every AI coding agent on this machine. ` +
	`Use it when the person refers to earlier work, ` +
	`when an error or a decision may have come up before, or to learn why a file is as it is. ` +
	`Start with search_sessions, file_history or blame_lines, ` +
	`then session_brief or read_session. ` + quotingRule

type server struct {
	Options
	client *skein.Client
}

// Serve answers one client until it closes in, or ctx ends.
func Serve(ctx context.Context, client *skein.Client, in io.ReadCloser, out io.WriteCloser, o Options) error {
	s := &server{o, client}
	tools := sdk.NewServer(&sdk.Implementation{Name: "skein", Version: o.Version}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	add(tools, searchTool, s.search)
	add(tools, readTool, s.read)
	add(tools, briefTool, s.brief)
	add(tools, fileTool, s.fileHistory)
	add(tools, blameTool, s.blame)
	add(tools, logTool, s.log)
	if o.AllowWrite {
		add(tools, sendTool, s.send)
		add(tools, waitTool, s.wait)
	}

	ctx, stop := context.WithCancel(ctx)
	indexed := s.warmUp(ctx)
	defer func() { stop(); <-indexed }()
	tools.AddReceivingMiddleware(callsAwait(indexed))

	if err := tools.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// warmUp builds the index before the first question, and closes the channel when it is done.
func (s *server) warmUp(ctx context.Context) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = s.client.List(ctx, skein.ListOptions{Limit: 1}) // a failure recurs in the first call
	}()
	return done
}

// callsAwait holds tool calls back for a first index: a model would take a partial answer for the whole.
func callsAwait(indexed <-chan struct{}) sdk.Middleware {
	const patience = 30 * time.Second
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/call" {
				select {
				case <-indexed:
				case <-ctx.Done():
				case <-time.After(patience):
				}
			}
			return next(ctx, method, request)
		}
	}
}

// tool describes a tool whose arguments are a struct with jsonschema tags.
type tool struct {
	name, title, description string
	writes                   bool
	// ranges and choices constrain arguments by name.
	ranges  map[string]bounds
	choices map[string][]any
	// explained describes the arguments that need more words than a tag holds.
	explained map[string]string
}

type bounds struct{ least, most float64 }

// add offers a tool. Its failures are answers too, so that the model can correct its call.
func add[In any](to *sdk.Server, t tool, handle func(context.Context, *sdk.CallToolRequest, In) (*answer, error)) {
	sdk.AddTool(to, &sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: schemaOf[In](t),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: !t.writes, DestructiveHint: &t.writes, OpenWorldHint: &t.writes},
	}, func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		a, err := handle(ctx, request, in)
		if err != nil {
			a = failure(err)
		}
		return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: a.String()}}}, nil, nil
	})
}

func schemaOf[In any](t tool) *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // the argument types are ours
	}
	for name, b := range t.ranges {
		schema.Properties[name].Minimum = &b.least
		schema.Properties[name].Maximum = &b.most
	}
	for name, values := range t.choices {
		schema.Properties[name].Enum = values
	}
	for name, text := range t.explained {
		schema.Properties[name].Description = text
	}
	return schema
}

func invalid(message string) error {
	return &skein.Error{Code: skein.CodeInvalidArgument, Message: message}
}

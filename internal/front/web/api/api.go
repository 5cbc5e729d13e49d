// Package api is skein's HTTP API. Each route makes one call to the library and
// answers with the document that the command line prints for --json.
package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/front/web/live"
)

const (
	// Prefix starts the path of every route.
	Prefix = "/api/v1"
	// MaxBody is the size of the largest request body.
	MaxBody = 1 << 20
)

// Options configure the API.
type Options struct {
	Version string
	// AllowWrite adds the routes that start agents or change their stores.
	AllowWrite bool
}

type routes struct {
	Options
	api   huma.API
	mux   *http.ServeMux
	index *live.Index
	// streams holds a value for each open event stream.
	streams chan struct{}
}

// New returns the handler of the paths below [Prefix]. It checks no credentials.
func New(index *live.Index, o Options) http.Handler {
	configureHuma()
	r := &routes{Options: o, mux: http.NewServeMux(), index: index, streams: make(chan struct{}, maxStreams)}
	r.api = humago.New(r.mux, config(o.Version))
	r.addFinding()
	r.addReading()
	r.addEvents()
	r.addCounting()
	r.addProvenance()
	r.addLabelling()
	r.addActing()
	r.addDescription()
	r.mux.HandleFunc("/", r.unrouted)
	return r
}

type contextKey int

const (
	insistKey contextKey = iota
	browserKey
)

// FromBrowser marks a request that has only the login cookie. Browsers send cookies to
// every port of a host, so one must not be enough to run an agent.
func FromBrowser(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), browserKey, true))
}

func (r *routes) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		WriteError(w, invalid("the query string is malformed: "+err.Error(), "Percent-encode its values."))
		return
	}
	for alias, name := range map[string]string{"source": "agent", "query": "q"} {
		if query.Has(alias) {
			query[name] = append(query[name], query[alias]...)
			query.Del(alias)
		}
	}
	insist := strings.Contains(request.Header.Get("Cache-Control"), "no-cache")
	request = request.Clone(context.WithValue(request.Context(), insistKey, insist))
	request.URL.RawQuery, request.URL.RawPath = query.Encode(), escapeID(request.URL.EscapedPath())
	r.mux.ServeHTTP(w, request)
}

// belowSession are the path segments that can follow a session's id.
var belowSession = []string{
	"full", "messages", "export", "context", "stats", "resume", "name", "tags", "star", "keep", "send", "handoff", "deletion", "restore",
}

// escapeID lets an id hold slashes that the client did not encode.
func escapeID(path string) string {
	const sessions = Prefix + "/sessions/"
	rest, ok := strings.CutPrefix(path, sessions)
	if !ok {
		return path
	}
	parts := strings.Split(rest, "/")
	end := len(parts)
	if end > 2 && parts[end-2] == "images" {
		end -= 2
	} else if end > 1 && slices.Contains(belowSession, parts[end-1]) {
		end--
	}
	return sessions + strings.Join(append([]string{strings.Join(parts[:end], "%2F")}, parts[end:]...), "/")
}

func (r *routes) unrouted(w http.ResponseWriter, request *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		other := *request
		other.Method = method
		if _, pattern := r.mux.Handler(&other); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		writeFailure(w, http.StatusNotFound, invalid("there is no route "+request.URL.Path, "See "+Prefix+"/openapi.json."))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	refusal := invalid(request.URL.Path+" does not take "+request.Method, "Use "+strings.Join(allowed, " or ")+".")
	writeFailure(w, http.StatusMethodNotAllowed, refusal)
}

// document is a successful response.
type document[T any] struct{ Body envelope.Success[T] }

// operation describes a route given as "METHOD /path".
func operation(route, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{Method: method, Path: Prefix + path, OperationID: id, Summary: summary, MaxBodyBytes: MaxBody}
}

func (r *routes) view(ctx context.Context) (live.Visit, error) {
	insist, _ := ctx.Value(insistKey).(bool)
	return r.index.Visit(ctx, insist)
}

// reads adds a route that only asks the index.
func reads[I, T any](r *routes, op huma.Operation, call func(context.Context, *skein.Client, *I) (*T, error)) {
	huma.Register(r.api, op, func(ctx context.Context, in *I) (*document[*T], error) {
		view, err := r.view(ctx)
		if err != nil {
			return nil, fail(err)
		}
		result, err := call(ctx, view.Client, in)
		if err != nil {
			return nil, fail(err)
		}
		return &document[*T]{envelope.OK(result, view.Meta(metaOf(result)))}, nil
	})
}

// changes adds a route that acts on the stores as they are at that moment.
func changes[I, T any](r *routes, op huma.Operation, call func(context.Context, *skein.Client, *I) (*T, error)) {
	huma.Register(r.api, op, func(ctx context.Context, in *I) (*document[*T], error) {
		result, err := call(ctx, r.index.Client(), in)
		if err != nil {
			return nil, fail(err)
		}
		return &document[*T]{envelope.OK(result, metaOf(result))}, nil
	})
}

// list reads a parameter that can be repeated, or hold several values with commas between.
func list[T ~string](values []string) (all []T) {
	for value := range strings.FieldsFuncSeq(strings.Join(values, ","), func(r rune) bool { return r == ',' }) {
		all = append(all, T(value))
	}
	return all
}

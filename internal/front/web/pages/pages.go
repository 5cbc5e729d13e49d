// Package pages is skein's web UI. Pages are rendered here; their scripts only fetch
// further parts of them, so transcript text becomes HTML in one place.
package pages

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/front/web/api"
	"github.com/skein-cli/skein/internal/front/web/live"
)

type pages struct {
	index  *live.Index
	home   string
	agents []skein.Agent
	assets *assets
	// zones has a *zone for each name that a browser has given.
	zones sync.Map
}

// New returns the handler of the UI, which shows the folder home as ~. It checks no credentials.
func New(index *live.Index, home string) http.Handler {
	p := &pages{index: index, home: home, agents: index.Client().Agents(), assets: newAssets()}
	mux := http.NewServeMux()
	for route, handle := range map[string]func(*request) error{
		"GET /{$}":                        p.search,
		"GET /results":                    p.results,
		"GET /sessions/{id}":              p.transcript,
		"GET /sessions/{id}/heading":      p.heading,
		"GET /sessions/{id}/outline":      p.outline,
		"GET /sessions/{id}/part":         p.part,
		"GET /sessions/{id}/text/{index}": wholeText,
		"GET /sessions/{id}/raw/{index}":  rawText,
		"GET /sessions/{id}/hit":          nextHit,
		"GET /dashboard/sessions":         p.behindFigure,
		"GET /dashboard":                  p.dashboard,
		"GET /live":                       p.board,
		"GET /blame":                      p.blame,
		"/":                               notFound,
	} {
		mux.Handle(route, p.serve(handle))
	}
	mux.HandleFunc("GET /changes", p.changes)
	mux.Handle("GET /running", http.RedirectHandler("/live", http.StatusSeeOther))
	mux.Handle("GET /static/", p.assets)
	return mux
}

// request is one request for a page or a part of one.
type request struct {
	*http.Request
	w    http.ResponseWriter
	view live.Visit
	*zone
}

func (p *pages) answer(r *request, handle func(*request) error) error {
	view, err := p.index.Visit(r.Context(), false)
	if err != nil {
		return err
	}
	r.view = view
	r.view.Client = view.In(r.location)
	return handle(r)
}

func (p *pages) serve(handle func(*request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, from *http.Request) {
		r := &request{Request: from, w: w, zone: p.zoneOf(from)}
		err := p.answer(r, handle)
		if err == nil || from.Context().Err() != nil {
			return
		}
		failure := envelope.Fail(err).Error
		titles := map[skein.Code]string{skein.CodeNotFound: "Not found", skein.CodeAmbiguous: "Which session?"}
		content := struct {
			frame
			Error *skein.Error
		}{p.frame(r, "error", cmp.Or(titles[failure.Code], "That did not work")), failure}
		if err := r.write(api.Status(err), "error", content); err != nil {
			api.WriteError(w, err)
		}
	}
}

func notFound(r *request) error {
	return &skein.Error{Code: skein.CodeNotFound, Message: "there is no page at " + r.URL.Path}
}

// number returns a parameter that must be a count; a missing one is 0.
func (r *request) number(name string) (int, error) {
	text := r.FormValue(name)
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil && text != "" {
		return 0, &skein.Error{Code: skein.CodeInvalidArgument, Message: fmt.Sprintf("%s must be a number, not %q", name, text)}
	}
	return int(n), nil
}

// frame is what surrounds every page.
type frame struct {
	Page, Title, Theme string
	// Follows reports that the page can wait for changes.
	Follows bool
	// HasBoard is false on the hub, which does not know what is running.
	HasBoard bool
	// Offset is that of the page's times from UTC, in seconds.
	Offset int
}

func (p *pages) frame(r *request, page, title string) frame {
	f := frame{Page: page, Title: title, Follows: !p.index.Frozen(), HasBoard: !p.index.Client().OnHub()}
	_, f.Offset = r.now().Zone()
	if theme, err := r.Cookie("skein_theme"); err == nil && (theme.Value == "light" || theme.Value == "dark") {
		f.Theme = theme.Value
	}
	return f
}

func (p *pages) render(r *request, name string, content any) error {
	return r.write(http.StatusOK, name, content)
}

func (r *request) write(status int, name string, content any) error {
	var page bytes.Buffer
	if err := r.templates.ExecuteTemplate(&page, name, content); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, _ = page.WriteTo(r.w) // a client that has left cannot be told
	return nil
}

// changes tells a page when to fetch its parts again. The first event covers what it missed before it listened.
func (p *pages) changes(w http.ResponseWriter, r *http.Request) {
	subscription := p.index.Subscribe(r.FormValue("id"))
	defer subscription.Close()
	stream := live.NewStream(w)
	if stream.Send("message", "", live.Changes{Followed: skein.EventAppended}) != nil {
		return
	}
	for {
		var err error
		select {
		case <-subscription.Ready:
			err = stream.Send("message", "", subscription.Take())
		case <-time.After(live.Heartbeat):
			err = stream.KeepAlive()
		case <-r.Context().Done():
			return
		case <-p.index.Stopping():
			return
		}
		if err != nil {
			return
		}
	}
}

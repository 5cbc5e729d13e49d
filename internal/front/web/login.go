package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/web/api"
	"github.com/skein-cli/skein/internal/front/web/pages"
)

const (
	loginPath  = "/login"
	cookieLife = 30 * 24 * time.Hour
)

// cookieName holds the port, so that two servers on one host do not log each other out.
func cookieName(r *http.Request) string { return "skein_" + (&url.URL{Host: r.Host}).Port() }

// login trades the link, its key, or the token itself, for a cookie.
func (g *guard) login(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxBody)
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readPatience)) // this server's connections have deadlines
	given := strings.TrimSpace(r.FormValue("token"))
	_, pasted, _ := strings.Cut(given, loginPath+"?token=")
	if !same(given, g.browserKey) && !same(given, g.token) && !same(pasted, g.browserKey) {
		refuse(w, r, &skein.Error{
			Code:       api.CodeUnauthorized,
			Message:    "that token or link is not this server's",
			Suggestion: "Each start of skein serve prints a new one, unless SKEIN_TOKEN is set.",
		})
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: g.browserKey, Path: "/", MaxAge: int(cookieLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
	next := localPath(r.FormValue("next"))
	if r.Header.Get("Sec-Fetch-Site") == "cross-site" {
		// A redirect would still count as coming from the other site, and go without the cookie.
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Refresh", "0; url="+next)
		return
	}
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}

// localPath returns target if it is a page of this server, else the first page.
func localPath(target string) string {
	misleads := strings.ContainsFunc(target, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || misleads {
		return "/"
	}
	return target
}

// refuse explains an error as a page to a browser, and as JSON to anything else.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	if api.Status(err) == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="skein"`)
	}
	if isAPI(r) || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		api.WriteError(w, err)
		return
	}
	next := r.URL.RequestURI()
	tried := r.URL.Path == loginPath
	if tried {
		next = r.FormValue("next")
	}
	pages.Refuse(w, err, localPath(next), tried)
}

package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/front/web/api"
	"github.com/skein-cli/skein/internal/render/markup"
)

//go:embed static
var staticFiles embed.FS

// styles joins the export's style sheet and the named ones.
func styles(names ...string) []byte {
	all := []byte(markup.CSS)
	for _, name := range names {
		text, _ := staticFiles.ReadFile("static/" + name + ".css") // it is embedded
		all = append(all, text...)
	}
	return all
}

// assets are the files that pages load. Their folder is named after their content, so browsers need ask only once.
type assets struct {
	folder string
	files  map[string][]byte
}

func newAssets() *assets {
	a := &assets{files: map[string][]byte{"skein.css": styles("frame", "search", "reader", "dashboard", "board", "blame")}}
	all := slices.Clone(a.files["skein.css"])
	entries, _ := staticFiles.ReadDir("static") // they are embedded
	for _, e := range entries {
		a.files[e.Name()], _ = staticFiles.ReadFile("static/" + e.Name())
		all = append(all, a.files[e.Name()]...)
	}
	a.folder = fmt.Sprintf("/static/%.6x/", sha256.Sum256(all))
	return a
}

func (a *assets) link(name string) string { return a.folder + name }

func (a *assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, a.folder)
	if a.files[name] == nil {
		http.NotFound(w, r)
		return
	}
	// The system's own table is not to be trusted: Windows can call a script text/plain.
	mediaTypes := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	_, _ = w.Write(a.files[name])
}

var refusal = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/refusal.html"))
})

// Refuse answers a browser that may not come in. If all it lacks is the token, the page
// asks for that and then leads to the path next; tried says that a wrong one was given.
func Refuse(w http.ResponseWriter, err error, next string, tried bool) {
	// The style is in the page, since the style sheet too needs the token.
	style := bytes.ReplaceAll(styles("frame"), []byte("\r"), nil)
	status := api.Status(err)
	digest := sha256.Sum256(style)
	allowed := "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	policy := "default-src 'none'; style-src " + allowed + "; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = refusal().ExecuteTemplate(w, "refusal", map[string]any{
		"Style":     template.CSS(style),
		"Error":     envelope.Fail(err).Error,
		"AsksToken": status == http.StatusUnauthorized,
		"Next":      next,
		"Tried":     tried,
	})
}

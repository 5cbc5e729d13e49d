package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/skein-cli/skein/internal/envelope"
	"github.com/skein-cli/skein/internal/markup"
	"github.com/skein-cli/skein/internal/web/api"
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

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func assets() http.HandlerFunc {
	style := styles("frame", "search", "reader", "dashboard")
	// The system's own table is not to be trusted: Windows can call a script text/plain.
	mediaTypes := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		data, err := staticFiles.ReadFile("static/" + name)
		if name == "skein.css" {
			data = style
		} else if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
		w.Header().Set("Cache-Control", "private, no-cache")
		w.Header().Set("ETag", `"`+digest(data)+`"`)
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	}
}

var refusal = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/refusal.html"))
})

// Refuse answers a browser that may not come in. If all it lacks is the token, the page
// asks for that and then leads to the path next; tried says that a wrong one was given.
func Refuse(w http.ResponseWriter, err error, next string, tried bool) {
	// The style is in the page, since the style sheet too needs the token.
	style, status := bytes.ReplaceAll(styles("frame"), []byte("\r"), nil), api.Status(err)
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+digest(style)+"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = refusal().ExecuteTemplate(w, "refusal", map[string]any{
		"Style": template.CSS(style), "Error": envelope.Fail(err).Error, "AsksToken": status == http.StatusUnauthorized, "Next": next, "Tried": tried,
	})
}

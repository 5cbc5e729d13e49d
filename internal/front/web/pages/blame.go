package pages

import (
	"cmp"
	"html/template"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/front/envelope"
	"github.com/skein-cli/skein/internal/render/markup"
	"github.com/skein-cli/skein/internal/render/present"
)

// blamedLines is how many lines of a file one page shows.
const blamedLines = 3000

// blamedRun is lines in a row that one request led to, ready to show.
type blamedRun struct {
	envelope.Run
	Numbers string
	Code    template.HTML
}

// linkToBlame leads to a file's lines from the first on; 0 is the start.
func linkToBlame(file string, first int) string {
	values := url.Values{"file": {file}}
	if first > 0 {
		values.Set("first", strconv.Itoa(first))
	}
	return withQuery("/blame", values)
}

// blame shows a file with the session behind each run of its lines.
func (p *pages) blame(r *request) error {
	first, err := r.number("first")
	if err != nil {
		return err
	}
	blame, err := r.view.Blame(r.Context(), r.FormValue("file"), skein.BlameOptions{First: first, Confined: true})
	if err != nil {
		return err
	}
	content := struct {
		frame
		File, Later string
		Runs        []blamedRun
		// Written counts the shown lines that have a session, and First is the number of the first.
		Shown, Written, First int
		Meta                  skein.Meta
	}{frame: p.frame(r, "blame", filepath.Base(blame.File)), File: blame.File, Meta: r.view.Meta(blame.Meta)}
	if len(blame.Lines) > blamedLines {
		content.Later = linkToBlame(blame.File, blame.Lines[blamedLines].Line)
		blame.Lines = blame.Lines[:blamedLines]
	}
	content.Shown = len(blame.Lines)
	for _, run := range envelope.Runs(blame) {
		if run.Session != nil {
			content.Written += len(run.Lines)
			content.First = cmp.Or(content.First, run.Lines[0].Line)
		}
		var numbers, code strings.Builder
		for _, line := range run.Lines {
			numbers.WriteString(strconv.Itoa(line.Line) + "\n")
			code.WriteString(present.Safe(line.Text) + "\n")
		}
		content.Runs = append(content.Runs, blamedRun{run, numbers.String(), template.HTML(markup.Code(code.String(), blame.File))})
	}
	return p.render(r, "blame", content)
}

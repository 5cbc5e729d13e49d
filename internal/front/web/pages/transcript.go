package pages

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// outlineGroup is the number of turns that a browser lays out together; the style sheet has their height.
const outlineGroup = 100

// reading is what a request says about how to show a session.
type reading struct {
	*skein.SessionInfo
	Query    string
	Branches bool
	// At is the index of the message that was linked to.
	At int
}

func (r *request) reading() (reading, error) {
	info, err := r.view.Get(r.Context(), r.PathValue("id"))
	return reading{SessionInfo: info, Query: r.FormValue("q"), Branches: r.FormValue("branches") != ""}, err
}

// address returns the address of the session's page, or of what is below it, with the same words marked.
func (g reading) address(below, name, value string) string {
	values := url.Values{}
	if name != "" {
		values.Set(name, value)
	}
	if g.Query != "" {
		values.Set("q", g.Query)
	}
	if g.Branches {
		values.Set("branches", "1")
	}
	return withQuery(link(g.Session.ID)+below, values)
}

// Link returns the address of the page at a message's index, or at "start" or "end".
func (g reading) Link(at any) string {
	if index, ok := at.(int); ok {
		return g.address("", "at", strconv.Itoa(index)) + "#m" + strconv.Itoa(index)
	}
	return g.address("", "at", at.(string))
}

// Below returns the address of something that a script fetches.
func (g reading) Below(name string) string { return g.address("/"+name, "", "") }

func (p *pages) transcript(r *request) error {
	g, err := r.reading()
	if err != nil {
		return err
	}
	at := r.FormValue("at")
	switch {
	case at == "" && r.FormValue("subagent") != "":
		return g.leadToSubagent(r)
	case at == "" && g.Session.Status.Live():
		at = "end"
	case at == "":
		at = "start"
	case at != "start" && at != "end":
		if err := g.aim(r); err != nil {
			return err
		}
	}
	page, err := g.readAt(r, at)
	if err != nil {
		return err
	}
	return p.render(r, "transcript", struct {
		frame
		Heading heading
		Part    part
		AtEnd   bool
	}{p.frame(r, "transcript", title(g.Session)), p.headingOf(r, g), p.firstPart(g, page), at == "end"})
}

// leadToSubagent redirects to the last message before a subagent started.
func (g reading) leadToSubagent(r *request) error {
	target := g.Link("start")
	at := slices.IndexFunc(g.Subagents, func(s session.Session) bool { return s.ID == r.FormValue("subagent") })
	for m, err := range r.view.Messages(r.Context(), g.Session.ID, skein.ReadOptions{Detail: skein.DetailMeta}) {
		if err != nil {
			return err
		}
		if at < 0 || m.Time.After(g.Subagents[at].CreatedAt) {
			break
		}
		target = g.Link(m.Index)
	}
	http.Redirect(r.w, r.Request, target, http.StatusSeeOther)
	return nil
}

// aim notes the linked message. If a rewind undid it, it turns branches on.
func (g *reading) aim(r *request) (err error) {
	if g.At, err = r.number("at"); err != nil {
		return err
	}
	linked, err := r.view.Read(r.Context(), g.Session.ID, skein.ReadOptions{
		After: strconv.Itoa(max(g.At-1, 0)), Limit: 1, Branches: true, Detail: skein.DetailMeta,
	})
	if err != nil {
		return err
	}
	g.Branches = g.Branches || len(linked.Messages) > 0 && linked.Messages[0].Abandoned
	return nil
}

// heading is what is said about a session as a whole.
type heading struct {
	reading
	Facts []present.Fact
	// Resume is the command that opens the session, and NoResume why there is none.
	Resume, NoResume string
	ReadOnly         bool
}

func (p *pages) headingOf(r *request, g reading) heading {
	h := heading{reading: g, Facts: present.Facts(g.Session, p.home, r.now()), ReadOnly: r.view.ReadOnly()}
	if r.view.OnHub() {
		h.Resume = "skein hub pull " + present.ShellWord(g.Session.ID)
	} else if plan, err := r.view.PlanResume(r.Context(), g.Session.ID, skein.ResumeOptions{Preview: true}); err != nil {
		h.NoResume = err.Error()
	} else {
		h.Resume = plan.String()
	}
	return h
}

func (p *pages) heading(r *request) error {
	g, err := r.reading()
	if err != nil {
		return err
	}
	return p.render(r, "heading", p.headingOf(r, g))
}

// outline is apart from the page, since it has to go through the whole session.
func (p *pages) outline(r *request) error {
	g, err := r.reading()
	if err != nil {
		return err
	}
	page, err := r.view.Read(r.Context(), g.Session.ID, skein.ReadOptions{
		Roles: []session.Role{session.RoleUser}, Detail: skein.DetailSkeleton, Branches: g.Branches,
	})
	if err != nil {
		return err
	}
	prompts := slices.DeleteFunc(page.Messages, func(m session.Message) bool { return !m.IsPrompt() })
	return p.render(r, "outline", struct {
		reading
		Groups [][]session.Message
	}{g, slices.Collect(slices.Chunk(prompts, outlineGroup))})
}

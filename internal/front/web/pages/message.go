package pages

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

// message returns the one that the path names.
func (r *request) message() (session.Message, error) {
	index, err := strconv.ParseUint(r.PathValue("index"), 10, 31)
	if err != nil || index == 0 {
		return session.Message{}, notFound(r)
	}
	page, err := r.view.Read(r.Context(), r.PathValue("id"), skein.ReadOptions{
		After: strconv.FormatUint(index-1, 10), Limit: 1, Branches: true,
	})
	if err != nil {
		return session.Message{}, err
	}
	if len(page.Messages) == 0 {
		return session.Message{}, &skein.Error{Code: skein.CodeNotFound, Message: fmt.Sprint("the session has no message ", index)}
	}
	return page.Messages[0], nil
}

func (r *request) writeText(text string) {
	r.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(r.w, text) // a client that has left cannot be told
}

// wholeText gives a message that its page shortened.
func wholeText(r *request) error {
	m, err := r.message()
	if err != nil {
		return err
	}
	r.writeText(card.Of(m, "").String())
	return nil
}

// rawText gives a message as its agent recorded it: the text, or a call's arguments.
func rawText(r *request) error {
	m, err := r.message()
	if err != nil {
		return err
	}
	if m.Kind == session.KindToolCall && m.Tool != nil && len(m.Tool.Input) > 0 {
		m.Text = string(m.Tool.Input)
	}
	r.writeText(m.Text)
	return nil
}

// nextHit gives the index of the first message after one that has a word of the query, going round at the end.
func nextHit(r *request) error {
	g, err := r.reading()
	if err != nil {
		return err
	}
	after, err := r.number("after")
	if err != nil {
		return err
	}
	for _, o := range []skein.ReadOptions{{After: strconv.Itoa(after)}, {Before: strconv.Itoa(after + 1), Anchor: skein.AnchorHead}} {
		o.Branches = g.Branches
		for m, err := range r.view.Messages(r.Context(), g.Session.ID, o) {
			if err != nil {
				return err
			}
			if g.marks(m) {
				r.writeText(strconv.Itoa(m.Index))
				return nil
			}
		}
	}
	r.w.WriteHeader(http.StatusNoContent)
	return nil
}

// marks reports whether a message has a word that the page marks.
func (g reading) marks(m session.Message) bool {
	return g.Query != "" && len(skein.Highlights(m.Text, g.Query, true)) > 0
}

package provenance_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

// Lines of code that are nothing alike.
const (
	load     = "cart := loadCartFromStore(customer)"
	total    = "total := sumOfPrices(cart.Items)"
	tax      = "tax := total * rateOfRegion(region)"
	discount = "total -= discountFor(customer.Level)"
	charge   = "receipt, err := gateway.Charge(total)"
	notify   = `mailer.Send(customer.Address, "thank you for your order")`
)

func text(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// shop is a repository in which sessions and a person take turns, an hour apart.
type shop struct {
	*testing.T
	*testhome.Repository
	home *testhome.Home
}

func newShop(t *testing.T) *shop {
	h := testhome.New(t)
	return &shop{t, h.Repository("src/shop"), h}
}

func (s *shop) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *shop) commit(subject string) string {
	s.Now = s.Now.Add(time.Hour)
	return s.Commit(subject)
}

// worker is a session whose tools name files from its folder. They leave the disk to the test.
type worker struct{ *testhome.Log }

func (s *shop) session(id string) worker { return s.sessionIn(s.Dir, id) }

func (s *shop) sessionIn(dir, id string) worker {
	s.Now = s.Now.Add(time.Hour)
	l := s.home.Session(id)
	l.Cwd = dir
	l.Now = s.Now
	return worker{l.Prompt("The request of " + id)}
}

func (w worker) create(name string, lines ...string) worker {
	w.Tool("Write", map[string]any{"file_path": w.Cwd + "/" + name, "content": text(lines...)}, "File created successfully at: "+name)
	return w
}

func (w worker) rewrite(name string, lines ...string) {
	w.Tool("Write", map[string]any{"file_path": w.Cwd + "/" + name, "content": text(lines...)}, "The file "+name+" has been updated.")
}

func (w worker) edit(name, before, after string) worker { return w.try(name, before, after, "done") }

func (w worker) try(name, before, after, result string) worker {
	w.Tool("Edit", map[string]any{"file_path": w.Cwd + "/" + name, "old_string": before, "new_string": after}, result)
	return w
}

func (s *shop) client() *skein.Client {
	c, err := skein.Open(skein.Options{Environ: s.home.Environ(), Dir: s.Dir})
	testhome.Check(s, err)
	s.Cleanup(func() { c.Close() })
	return c
}

// want checks the session of each line, with "-" for none.
func (s *shop) want(name, sessions string) {
	s.Helper()
	blame, err := s.client().Blame(s.Context(), name, skein.BlameOptions{})
	testhome.Check(s, err)
	testhome.Equal(s, name, authorsOf(blame), sessions)
}

func authorsOf(blame *skein.Blame) string {
	var authors []string
	for _, line := range blame.Lines {
		if line.SessionID == nil {
			authors = append(authors, "-")
		} else {
			authors = append(authors, strings.TrimPrefix(*line.SessionID, "claude:"))
		}
	}
	return strings.Join(authors, " ")
}

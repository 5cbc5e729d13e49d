package catalog

import (
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/index"
)

// isCurrent reports whether a version is what its session now reads as.
func (c *Catalog) isCurrent(version *Row) bool {
	session := c.Find(version.Session())
	return session != nil && session.Digest == version.Digest
}

// WithVersions returns rows, each followed by its versions.
func WithVersions(rows []*Row) (all []*Row) {
	for _, r := range rows {
		all = append(append(all, r), r.Versions...)
	}
	return all
}

// isNamedBy reports whether text is a short form of r's id. A version's has the ~, after a short form of its session's.
func (r *Row) isNamedBy(id, text string) bool {
	if !r.IsVersion() {
		return strings.HasPrefix(id, text)
	}
	at := strings.LastIndex(text, "~")
	return at > 0 && strings.HasPrefix(r.Parent, text[:at]) && strings.HasPrefix(id[len(r.Parent):], text[at:])
}

// addPartings lists as versions of a session the other ways in which it went on: in a twin, or on another machine.
func (c *Catalog) addPartings(r *Row) {
	if r.others == nil || r.IsVersion() {
		return
	}
	parted := slices.ContainsFunc(r.Entries(), func(e *index.Entry) bool { return e.Kind == index.KindParted })
	for _, e := range r.others {
		isTwin := e.IsTwin() || r.IsTwin()
		if e.Erased || e.Digest == r.Digest || !parted && (!isTwin || e.Inherited == e.Messages) {
			continue
		}
		version := new(*e)
		version.MakeVersion(e.Inherited)
		version.Created = r.Created // which names its session; a twin can begin at another time
		if row := (&Row{Entry: version}); c.enter(row) == nil {
			c.Rows = append(c.Rows, row)
		}
	}
}

package skein

import "github.com/skein-cli/skein/internal/catalog"

// label is what the person has attached to a session.
type label struct {
	name    string
	tags    []string
	starred bool
	kept    bool
}

// labelSet holds every session's label.
type labelSet struct{}

func (v *view) loadLabels() { v.labels = labelSet{} }

func (v *view) label(row *catalog.Row) label { return label{kept: row.Kept} }

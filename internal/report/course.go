package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

// idleGap is the pause between two messages beyond which a session counts as left alone.
const idleGap = 10 * time.Minute

// Course describes how one session went.
type Course struct {
	// DurationSeconds and ActiveSeconds are nil if messages have no times.
	DurationSeconds, ActiveSeconds *float64
	Tools                          []ToolStat
	FilesChanged, FilesRead        []string
	Compactions                    int
	Context                        []ContextPoint
}

// ContextPoint converts to the public type of that name.
type ContextPoint struct {
	Index  int
	Tokens int64
}

// CourseOf reads one session through.
func CourseOf(v *source.View, row *catalog.Row) (c Course, err error) {
	if c.Tools, err = tools(v, []*catalog.Row{row}); err != nil {
		return c, err
	}
	if c.Context, err = contextSizes(v, row); err != nil {
		return c, err
	}
	err = c.readMessages(v, row)
	return c, err
}

func contextSizes(v *source.View, row *catalog.Row) (points []ContextPoint, _ error) {
	pages, err := v.Records.BillPages(row.Key, 0, 0)
	if err != nil {
		return nil, err
	}
	for _, page := range pages {
		bills, err := page.Bills()
		if err != nil {
			return nil, err
		}
		for _, bill := range bills {
			if bill.Prompt() > 0 && !bill.Summed {
				points = append(points, ContextPoint{bill.Position, bill.Prompt()})
			}
		}
	}
	return points, nil
}

func (c *Course) readMessages(v *source.View, row *catalog.Row) error {
	detail, err := v.Detail(row)
	if err != nil {
		return err
	}
	var first, last time.Time
	var active time.Duration
	files := fileSet{cwd: row.Cwd, files: map[string]touchedFile{}, open: map[string]session.Message{}}
	for m, err := range index.Messages(v.Records, row.Entry, detail, 1, false) {
		if err != nil {
			return err
		}
		files.add(card.WithScripted(m))
		if m.Kind == session.KindCompaction {
			c.Compactions++
		}
		gap := m.Time.Sub(last)
		if gap <= 0 {
			continue
		}
		if gap <= idleGap {
			active += gap
		}
		first = cmp.Or(first, m.Time)
		last = m.Time
	}
	files.settle()
	c.FilesChanged = files.sorted(true)
	c.FilesRead = files.sorted(false)
	if !first.IsZero() {
		c.DurationSeconds = new(last.Sub(first).Seconds())
		c.ActiveSeconds = new(active.Seconds())
	}
	return nil
}

// fileSet gathers the files that a session touched, each once however it was spelt.
type fileSet struct {
	cwd   string
	files map[string]touchedFile
	// open holds the writes that have no result yet, by call.
	open map[string]session.Message
}

type touchedFile struct {
	name    string
	changed bool
}

// add counts a write once its result says that it did not fail.
func (s *fileSet) add(m session.Message) {
	switch {
	case m.Tool == nil:
	case m.Kind == session.KindToolCall && m.Tool.Writes:
		s.noteCall(s.open[m.Tool.CallID]) // some agents record no ids and no results
		s.open[strings.Clone(m.Tool.CallID)] = m
	case m.Kind == session.KindToolCall:
		s.note(m.Tool.Files, false)
	default:
		call, isWrite := s.open[m.Tool.CallID]
		if !m.Tool.IsError {
			s.noteCall(call)
		} else if isWrite {
			for _, deed := range card.Deeds(call, m) { // a script can write a file and then fail
				s.note([]string{deed.File}, true)
			}
		}
		delete(s.open, m.Tool.CallID)
		s.note(m.Tool.Files, m.Tool.Writes)
	}
}

// settle takes the writes that got no result as carried out.
func (s *fileSet) settle() {
	for _, call := range s.open {
		s.noteCall(call)
	}
}

func (s *fileSet) noteCall(call session.Message) {
	if call.Tool != nil {
		s.note(call.Tool.Files, true)
	}
}

func (s *fileSet) note(files []string, changed bool) {
	for _, name := range files {
		key := pathWithin(s.cwd, name)
		old := s.files[key]
		if len(name) > len(old.name) {
			old.name = strings.Clone(name)
		}
		s.files[key] = touchedFile{old.name, old.changed || changed}
	}
}

func (s *fileSet) sorted(changed bool) []string {
	names := []string{}
	for _, file := range s.files {
		if file.changed == changed {
			names = append(names, file.name)
		}
	}
	slices.Sort(names)
	return names
}

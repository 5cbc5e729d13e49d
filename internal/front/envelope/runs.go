package envelope

import (
	"time"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/session"
)

// Run is lines in a row that one request led to, or that no session wrote.
type Run struct {
	Lines []skein.BlameLine
	// Session is nil if none wrote them. The rest is of the first line's edit.
	Session *session.Session
	Index   int
	Prompt  string
	Time    time.Time
}

// Runs groups the lines of a blame, for the front ends that draw one.
func Runs(b *skein.Blame) (runs []Run) {
	sessions := map[string]*session.Session{}
	for i := range b.Sessions {
		sessions[b.Sessions[i].ID] = &b.Sessions[i]
	}
	for _, line := range b.Lines {
		var run Run
		if line.SessionID != nil {
			run = Run{Session: sessions[*line.SessionID], Index: *line.MessageIndex}
			run.Time = run.Session.UpdatedAt
		}
		if line.Prompt != nil {
			run.Prompt = *line.Prompt
		}
		if line.Time != nil {
			run.Time = *line.Time
		}
		if last := len(runs) - 1; last < 0 || runs[last].Session != run.Session || runs[last].Prompt != run.Prompt {
			runs = append(runs, run)
		}
		runs[len(runs)-1].Lines = append(runs[len(runs)-1].Lines, line)
	}
	return runs
}

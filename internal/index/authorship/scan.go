package authorship

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/search"
	"github.com/skein-cli/skein/internal/index/words"
	"github.com/skein-cli/skein/internal/render/card"
	"github.com/skein-cli/skein/session"
)

// scanned is the steps in one body that were wanted.
type scanned struct {
	row   *catalog.Row
	steps []card.Step
	// waiting are the wanted calls whose results are not in the body.
	waiting []session.Message
}

// maxRead bounds the bodies that a finder holds for later scans.
const maxRead = 200

// scan returns the sessions' own steps of which wanted accepts a message, and the other writes that are at hand,
// which tell checkouts apart.
func (f *Finder) scan(bodies []search.Body, wanted func(*session.Message) bool) ([]scanned, error) {
	messages, err := f.unpack(bodies)
	if err != nil {
		return nil, err
	}
	found := make([]scanned, len(bodies))
	for n, body := range bodies {
		found[n] = stepsIn(body.Row, messages[n], wanted)
		if err := f.await(&found[n]); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// unpack reads bodies on every core.
func (f *Finder) unpack(bodies []search.Body) ([][]session.Message, error) {
	messages := make([][]session.Message, len(bodies))
	var group errgroup.Group
	group.SetLimit(index.Workers())
	for n, body := range bodies {
		if messages[n] = f.read[body.ID]; messages[n] != nil {
			continue
		}
		data, err := f.Records.Body(body.ID)
		if err != nil {
			_ = group.Wait() // the first failure is enough
			return nil, err
		}
		group.Go(func() (err error) {
			messages[n], err = f.Records.NewBodyReader().Read(data)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if f.read == nil || len(f.read) >= maxRead {
		f.read = map[int64][]session.Message{}
		f.deeds = map[stepKey][]card.Deed{}
	}
	for n, body := range bodies[:min(len(bodies), maxRead)] {
		f.read[body.ID] = messages[n]
	}
	return messages, nil
}

func stepsIn(row *catalog.Row, messages []session.Message, wanted func(*session.Message) bool) scanned {
	found := scanned{row: row}
	var steps card.Steps
	for _, m := range messages {
		if m.Inherited || m.Index <= row.Inherited {
			continue
		}
		if m.Tool == nil && wanted(&m) {
			found.steps = append(found.steps, card.Step{Result: m})
		}
		for _, step := range steps.Add(m) {
			if at := step.At(); at.Tool.Writes || wanted(&at) {
				found.steps = append(found.steps, step)
			}
		}
	}
	found.waiting = slices.DeleteFunc(steps.Waiting(), func(call session.Message) bool { return !wanted(&call) })
	return found
}

// await reads on from a body's waiting calls, since their results can be in the next chunk and replies are in another body.
func (f *Finder) await(s *scanned) error {
	if len(s.waiting) == 0 || s.row.Unfinished {
		return nil
	}
	var steps card.Steps
	last := s.waiting[len(s.waiting)-1].Index
	keep := func(ended []card.Step) {
		for _, step := range ended {
			if slices.ContainsFunc(s.waiting, func(call session.Message) bool { return call.Index == step.Call.Index }) {
				s.steps = append(s.steps, step)
			}
		}
	}
	for m, err := range index.Messages(f.Records, s.row.Entry, &index.Detail{}, s.waiting[0].Index, false) {
		if err != nil {
			return err
		}
		keep(steps.Add(m))
		if open := steps.Waiting(); m.Index >= last && (len(open) == 0 || open[0].Index > last) {
			break
		}
	}
	keep(steps.End())
	return nil
}

// mentions reports whether a call, or a result that stands for one, may be about a file with this last name.
func mentions(m *session.Message, name string) bool {
	if m.Tool == nil {
		return false
	}
	isNamed := slices.ContainsFunc(m.Tool.Files, func(file string) bool { return strings.Contains(file, name) })
	return isNamed || m.Kind == session.KindToolCall && words.Contains(m.Text, name)
}

// unnumbered returns the lines of a tool's output without the numbers that it put before them.
func unnumbered(output string) (lines []string) {
	for line := range strings.Lines(output) {
		numbered := strings.TrimLeft(line, " L")
		rest := strings.TrimLeft(numbered, "0123456789")
		for _, mark := range []string{"\t", "→", "|", " |", ":"} {
			if text, ok := strings.CutPrefix(rest, mark); ok && rest != numbered {
				line = text
			}
		}
		lines = append(lines, line)
	}
	return lines
}

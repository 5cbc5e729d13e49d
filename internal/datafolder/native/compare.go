package native

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/skein-cli/skein/session"
)

// Same reports whether two copies that were just made hold the same bytes in the same places.
func Same(a, b *Manifest) bool { return a.Origin == b.Origin && maps.Equal(a.contents(), b.contents()) }

// Holds reports whether a copy has every part of another, in the same place.
func (m *Manifest) Holds(other *Manifest) bool {
	have := m.contents()
	for part, count := range other.contents() {
		if have[part] < count {
			return false
		}
	}
	return m.Origin == other.Origin
}

// content is one part of a copy, as far as it matters to [Same].
type content struct {
	path, within string
	size         int64
	sum          uint64
}

func (m *Manifest) contents() map[content]int {
	all := map[content]int{}
	for _, f := range m.Files {
		leftByReader := isVolatile(f) || isTransient(f) && f.Size == 0
		if !leftByReader {
			all[content{f.Path, f.Mode.Type().String() + f.Link, f.Size, f.Sum}]++
		}
	}
	for _, s := range m.Shared {
		for _, part := range s.Parts {
			all[content{path: s.Path, sum: part.Sum}]++
		}
	}
	for _, d := range m.Databases {
		for _, t := range d.Tables {
			all[content{path: d.Path, within: t.Name + string(t.Args), sum: t.Sum}]++
		}
	}
	return all
}

// Loss is what a later reading of a session lacks of an earlier one.
type Loss struct {
	// Common counts the leading messages that both have, and Lacking the earlier ones that the later has nowhere.
	Common, Lacking int
}

// LossOf compares two readings. A message may move, and still counts as there if carriesOn says so of the one in its place.
func LossOf(earlier, later []session.Message, carriesOn func(was, now session.Message) bool) (loss Loss) {
	inPlace := func(i int) bool {
		return i < len(later) && (gistOf(earlier[i]) == gistOf(later[i]) || carriesOn(earlier[i], later[i]))
	}
	for loss.Common < len(earlier) && inPlace(loss.Common) {
		loss.Common++
	}
	if loss.Common == len(earlier) {
		return loss
	}
	left := map[gist]int{}
	for _, m := range later[loss.Common:] {
		left[gistOf(m)]++
	}
	for i := loss.Common; i < len(earlier); i++ {
		g := gistOf(earlier[i])
		left[g]--
		if left[g] < 0 && g != (gist{}) && !inPlace(i) {
			loss.Lacking++
		}
	}
	return loss
}

// gist is what a person would miss of a message.
type gist struct{ text, input string }

func gistOf(m session.Message) gist {
	if m.Tool == nil {
		return gist{text: m.Text}
	}
	var input bytes.Buffer
	if json.Compact(&input, m.Tool.Input) != nil {
		return gist{m.Text, string(m.Tool.Input)}
	}
	return gist{m.Text, input.String()}
}

// Completes reports whether now is the message that was still being written: agents store a reply as it comes.
func Completes(was, now session.Message) bool {
	if was.IsPrompt() || was.Role != now.Role || was.Kind != now.Kind || !strings.HasPrefix(now.Text, was.Text) {
		return false
	}
	input := gistOf(was).input
	return input == gistOf(now).input || input == "" || input == "{}"
}

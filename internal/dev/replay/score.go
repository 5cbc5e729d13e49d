package replay

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skein-cli/skein"
)

// Score is how a blame of every file compares with the truth. It counts only the lines that have a letter or a digit.
type Score struct {
	Files, Lines int
	// Attributed lines have a session. For Right ones it is the author by git's diff, and for Moved
	// ones another who had a hand in the same text: the line was moved, indented or broken anew.
	Attributed, Right, Moved int
	// Written lines are an agent's, and Found ones among them are Right or Moved.
	Written, Found int
	// Wrong and Missed describe the others.
	Wrong, Missed []string
}

// Sizes returns the number of lines of each file in the working tree, by its path.
func (r *Replay) Sizes() map[string]int {
	sizes := map[string]int{}
	for _, f := range r.files {
		sizes[filepath.Join(r.Tree, f.name)] = len(f.spell(f.lines))
	}
	return sizes
}

// Score blames each file of the working tree.
func (r *Replay) Score(blame func(path string) []skein.BlameLine) (s Score) {
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		f := r.files[name]
		answers := blame(filepath.Join(r.Tree, f.name))
		s.Files++
		for i, truth := range f.lines {
			for range f.spell(f.lines[i : i+1]) {
				s.add(f.name, truth, answers[0])
				answers = answers[1:]
			}
		}
	}
	return s
}

func (s *Score) add(name string, truth line, answer skein.BlameLine) {
	if !strings.ContainsFunc(answer.Text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return
	}
	s.Lines++
	if truth.author != "" {
		s.Written++
	}
	about := fmt.Sprintf("%s:%d %.60q is by %q", name, answer.Line, strings.TrimSpace(answer.Text), truth.author)
	if answer.SessionID == nil {
		if truth.author != "" {
			s.Missed = append(s.Missed, about)
		}
		return
	}
	s.Attributed++
	switch {
	case *answer.SessionID == truth.author:
		s.Right++
	case slices.Contains(truth.earlier, *answer.SessionID):
		s.Moved++
	default:
		s.Wrong = append(s.Wrong, fmt.Sprintf("%s, not %s #%d", about, *answer.SessionID, *answer.MessageIndex))
		return
	}
	if truth.author != "" {
		s.Found++
	}
}

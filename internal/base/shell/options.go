package shell

import (
	"slices"
	"strings"
)

// options are a program's arguments, sorted in the usual way.
type options struct {
	flags, operands []string
	values          map[string][]string
}

// parse is told the options that take a value. A short one can end a run of letters, as in -am.
func parse(arguments []string, valued ...string) options {
	o := options{values: map[string][]string{}}
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		if word == "--" {
			o.operands = append(o.operands, arguments[i+1:]...)
			break
		}
		if len(word) < 2 || word[0] != '-' {
			o.operands = append(o.operands, word)
			continue
		}
		o.flags = append(o.flags, word)
		name, value, joined := strings.Cut(word, "=")
		if word[1] != '-' {
			name = "-" + word[len(word)-1:]
			joined = false
		}
		switch {
		case !slices.Contains(valued, name):
		case joined:
			o.values[name] = append(o.values[name], value)
		case i+1 < len(arguments):
			i++
			o.values[name] = append(o.values[name], arguments[i])
		}
	}
	return o
}

func (o options) operand(n int) string {
	if n < len(o.operands) {
		return o.operands[n]
	}
	return ""
}

// hasLetter reports whether a run of short options has a letter. A capital can start a value, as in -Mstrict.
func (o options) hasLetter(letter byte) bool {
	return slices.ContainsFunc(o.flags, func(flag string) bool {
		before, _, found := strings.Cut(flag[1:], string(letter))
		return found && !strings.ContainsAny(before, "-MI")
	})
}

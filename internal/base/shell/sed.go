package shell

import (
	"slices"
	"strings"
)

// sed reads an edit in place. It says what is written only for a script that puts plain text in the place of plain text.
func (r *reader) sed(arguments []string) {
	// On BSD, -i takes the ending of a backup as a word of its own.
	if at := slices.Index(arguments, "-i"); at >= 0 && at+1 < len(arguments) && slices.Contains([]string{"", ".bak"}, arguments[at+1]) {
		arguments = slices.Delete(slices.Clone(arguments), at+1, at+2)
	}
	o := parse(arguments, "-e", "--expression", "-f", "--file")
	if !o.hasLetter('i') && !slices.ContainsFunc(o.flags, func(flag string) bool { return strings.HasPrefix(flag, "--in-place") }) {
		return
	}
	scripts := slices.Concat(o.values["-e"], o.values["--expression"])
	files := o.operands
	if len(o.values) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	special := `*[]^$`
	if o.hasLetter('E') || o.hasLetter('r') {
		special += `+?(){}|`
	}
	if len(scripts) == 0 {
		r.each(files, Write{})
	}
	for _, script := range scripts {
		r.each(files, substitution(script, special))
	}
}

// substitution reads s/old/new/. A dot counts as itself, which is what is nearly always meant.
func substitution(script, special string) Write {
	script = strings.TrimLeft(script, "0123456789,")
	if len(script) < len("s///") || script[0] != 's' || strings.Contains(script, Unknown) {
		return Write{}
	}
	mark := script[1]
	old, rest, ok := plainPart(strings.TrimPrefix(script[2:], "^"), mark, special)
	if !ok || old == "" {
		return Write{}
	}
	text, flags, ok := plainPart(rest, mark, "&")
	if !ok || flags != "" && flags != "g" {
		return Write{}
	}
	return Write{Kind: Substitute, Old: old, Text: text}
}

// plainPart returns the text up to a mark, unless any of it has a special meaning.
func plainPart(script string, mark byte, special string) (text, rest string, ok bool) {
	var plain []byte
	for i := 0; i < len(script); i++ {
		c := script[i]
		switch {
		case c == mark:
			return string(plain), script[i+1:], true
		case c == '\\' && i+1 < len(script) && strings.IndexByte(special+`.\`+string(mark), script[i+1]) >= 0:
			i++
			plain = append(plain, script[i])
		case c == '\\' || strings.IndexByte(special, c) >= 0:
			return "", "", false
		default:
			plain = append(plain, c)
		}
	}
	return "", "", false
}

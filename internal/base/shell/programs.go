package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// call returns what a simple command prints.
func (r *reader) call(c *syntax.CallExpr, input string) (printed string) {
	if len(c.Args) == 0 {
		r.assign(c.Assigns)
		return ""
	}
	words := r.words(c.Args)
	for len(words) > 1 && (slices.Contains([]string{"sudo", "env", "command"}, words[0]) || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	arguments := words[1:]
	switch path.Base(words[0]) {
	case ":", "true":
		return ""
	case "cat":
		if len(arguments) == 0 || slices.Equal(arguments, []string{"-"}) {
			return input
		}
	case "echo":
		return r.echo(arguments)
	case "printf":
		return r.printf(arguments)
	case "tee":
		r.tee(parse(arguments), input)
		return input
	case "cd", "pushd":
		r.enter(parse(arguments).operand(0))
		return ""
	case "popd":
		r.dir = Unknown
	case "sh", "bash", "zsh", "dash":
		r.inner(arguments, input)
	case "git":
		r.git(arguments, input)
	default:
		r.change(path.Base(words[0]), arguments, input)
	}
	return Unknown
}

// change reads the programs whose job is to change files.
func (r *reader) change(program string, arguments []string, input string) {
	switch program {
	case "sed", "gsed":
		r.sed(arguments)
	case "perl":
		if o := parse(arguments, "-e", "-E"); o.hasLetter('i') {
			r.each(o.operands, Write{})
		}
	case "touch", "truncate":
		r.each(parse(arguments, "-d", "-r", "-s", "-t").operands, Write{})
	case "rm":
		r.each(parse(arguments).operands, Write{Kind: Remove})
	case "cp":
		r.transfer(parse(arguments, "-t"), Change)
	case "mv":
		r.transfer(parse(arguments, "-t"), Move)
	case "patch":
		if !slices.ContainsFunc(arguments, onlyTries) {
			r.patch(input)
		}
	case "apply_patch", "applypatch":
		r.patch(cmp.Or(strings.Join(arguments, ""), input))
	}
}

// onlyTries reports whether an option keeps a patch from being applied to the files as it is written.
func onlyTries(option string) bool {
	return slices.Contains([]string{"--dry-run", "--check", "--stat", "--numstat", "--cached", "-R", "--reverse"}, option)
}

func (r *reader) each(files []string, w Write) {
	for _, file := range files {
		w.File = file
		r.write(w)
	}
}

func (r *reader) enter(dir string) { r.dir = cmp.Or(r.resolve(dir), Unknown) }

func (r *reader) echo(arguments []string) string {
	end := "\n"
	escapes := false
	for len(arguments) > 0 && slices.Contains([]string{"-n", "-e", "-ne", "-en"}, arguments[0]) {
		if strings.Contains(arguments[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(arguments[0], "e")
		arguments = arguments[1:]
	}
	if escapes {
		return r.printf([]string{"%b" + end, strings.Join(arguments, " ")})
	}
	return strings.Join(arguments, " ") + end
}

// printf uses its format again for as long as there are arguments.
func (r *reader) printf(arguments []string) string {
	if len(arguments) > 0 && arguments[0] == "--" {
		arguments = arguments[1:]
	}
	if len(arguments) == 0 || arguments[0] == "-v" {
		return ""
	}
	var printed strings.Builder
	for values := arguments[1:]; ; {
		text, used, err := expand.Format(r.config(), arguments[0], values)
		if err != nil || printed.Len() > maxPrinted || !r.affords(len(text)) {
			return Unknown
		}
		printed.WriteString(text)
		if values = values[used:]; used == 0 || len(values) == 0 {
			return printed.String()
		}
	}
}

func (r *reader) tee(o options, input string) {
	w := Write{Kind: Overwrite, Text: input}
	if o.hasLetter('a') || slices.Contains(o.flags, "--append") {
		w.Kind = Append
	}
	r.each(o.operands, w)
}

// inner reads the script of another shell.
func (r *reader) inner(arguments []string, input string) {
	o := parse(arguments, "-o")
	if o.hasLetter('c') {
		input = o.operand(0)
	} else if len(o.operands) > 0 {
		return
	}
	inner := *r
	inner.variables = map[string]string{}
	inner.depth++
	if inner.depth <= maxNesting {
		inner.script(strings.ReplaceAll(input, Unknown, "${unknown}"))
	}
}

// transfer takes the last operand for a folder if it can be nothing else, or has no ending where the source has one.
func (r *reader) transfer(o options, kind Kind) {
	sources := append(o.operands, o.values["-t"]...)
	if len(sources) < 2 {
		return
	}
	target := sources[len(sources)-1]
	sources = sources[:len(sources)-1]
	name := path.Base(target)
	intoFolder := len(sources) > 1 || o.values["-t"] != nil || strings.HasSuffix(target, "/") || name == "." || name == ".." ||
		path.Ext(name) == "" && path.Ext(sources[0]) != "" && !strings.HasPrefix(path.Base(sources[0]), name+".")
	for _, source := range sources {
		w := Write{File: target, Kind: kind}
		if intoFolder {
			w.File = target + "/" + path.Base(source)
		}
		if kind == Move {
			w.From = source
		}
		r.write(w)
	}
}

func (r *reader) patch(text string) {
	if r.dir != Unknown && text != Unknown && r.affords(len(text)) {
		r.effects.Patches = append(r.effects.Patches, Patch{r.dir, text})
	}
}

func (r *reader) git(arguments []string, input string) {
	inner := *r
	for len(arguments) > 1 && strings.HasPrefix(arguments[0], "-") {
		if arguments[0] == "-C" {
			inner.enter(arguments[1])
		}
		if arguments[0] == "-C" || arguments[0] == "-c" {
			arguments = arguments[1:]
		}
		arguments = arguments[1:]
	}
	if len(arguments) == 0 || slices.ContainsFunc(arguments, onlyTries) {
		return
	}
	switch arguments[0] {
	case "mv", "rm":
		inner.change(arguments[0], arguments[1:], input)
	case "apply":
		inner.patch(input)
	case "commit":
		o := parse(arguments[1:], "-m", "--message", "-F", "--file")
		message := strings.Join(slices.Concat(o.values["-m"], o.values["--message"]), "\n\n")
		if slices.Contains(slices.Concat(o.values["-F"], o.values["--file"]), "-") {
			message = input
		}
		if subject, _, _ := strings.Cut(message, "\n"); strings.Contains(subject, Unknown) {
			message = ""
		}
		if r.effects.Commits == nil {
			r.effects.Amends = slices.Contains(o.flags, "--amend")
		}
		r.effects.Commits = append(r.effects.Commits, strings.TrimSpace(message))
	}
}

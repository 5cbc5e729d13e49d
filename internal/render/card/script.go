package card

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/shell"
	"github.com/skein-cli/skein/internal/wire/pack"
	"github.com/skein-cli/skein/session"
)

// directoryNames are the arguments that say where a command runs.
var directoryNames = []string{"workdir", "cwd", "cd", "dirpath", "directory", "workingdir", "workingdirectory"}

// script is a shell's input, and the directory that its call names, if any.
type script struct{ text, dir string }

// mayAct rules out most calls before their input is parsed. An encoder may have escaped the sign of a redirection.
func mayAct(m session.Message) bool {
	if m.Kind != session.KindToolCall || m.Tool == nil {
		return false
	}
	input := pack.String(m.Tool.Input)
	namesCommand := strings.Contains(input, "ommand") || strings.Contains(input, "cmd")
	return namesCommand && (shell.MayAct(input) || strings.Contains(input, `\u003`))
}

// scriptsOf returns the scripts of a call that can change a file or commit.
func scriptsOf(m session.Message) (scripts []script) {
	if !mayAct(m) {
		return nil
	}
	input := jsonv.Of(m.Tool.Input)
	if input.IsString() {
		return scriptsIn(input.Str())
	}
	arguments := inputArguments(input)
	var dir string
	if at := find(arguments, directoryNames...); at >= 0 {
		dir = arguments[at].value.Str()
	}
	for _, a := range arguments {
		if isCommand(a, m.Tool) {
			return []script{{commandOf(a), dir}}
		}
	}
	return nil
}

// programs finds what a program hands to its tools, as in run({cmd: "ls", workdir: "src"}).
var programs = sync.OnceValue(func() (p struct{ command, dir, patch *regexp.Regexp }) {
	const rest = `(?:\\.|[^"\\])*"`
	p.command = regexp.MustCompile(`\bcmd"?: *("` + rest + "|`(?:\\\\.|[^`\\\\])*`)")
	p.dir = regexp.MustCompile(`^[^}]*?\bworkdir"?: *("` + rest + `)`)
	p.patch = regexp.MustCompile(`"\*\*\* Begin Patch\\n` + rest)
	return p
})

func scriptsIn(program string) (scripts []script) {
	for _, match := range programs().command.FindAllStringSubmatchIndex(program, -1) {
		s := script{text: literal(program[match[2]:match[3]])}
		if dir := programs().dir.FindStringSubmatch(program[match[1]:]); dir != nil {
			s.dir = literal(dir[1])
		}
		scripts = append(scripts, s)
	}
	return scripts
}

// literal returns the value of a program's string, in double quotes or backticks.
func literal(source string) string {
	if source[0] == '"' {
		return jsonv.Of(source).Str()
	}
	return strings.NewReplacer(`\\`, `\`, "\\`", "`", `\$`, "$", `\n`, "\n", `\t`, "\t").Replace(source[1 : len(source)-1])
}

// deeds returns what a script does to files.
func (s script) deeds() (deeds []Deed) {
	effects := shell.Read(s.text)
	for _, w := range effects.Writes {
		d := Deed{Edit: Edit{File: w.File, Old: linesOf(w.Old), New: linesOf(w.Text)}, early: w.Early}
		d.Whole = w.Kind == shell.Overwrite
		d.Deleted = w.Kind == shell.Remove
		d.Everywhere = w.Kind == shell.Substitute
		if w.Kind == shell.Move {
			d.File, d.MovedTo = w.From, w.File
		}
		deeds = append(deeds, d.within(s.dir))
	}
	for _, patch := range effects.Patches {
		for _, e := range readPatch(strings.TrimPrefix(patch.Text, beginPatch), "") {
			if e.File != "" {
				deeds = append(deeds, Deed{Edit: e}.within(patch.Dir).within(s.dir))
			}
		}
	}
	// A patch can take a name from a variable, and then only running the script would tell the file.
	return slices.DeleteFunc(deeds, func(d Deed) bool { return strings.Contains(d.File+d.MovedTo, shell.Unknown) })
}

// within names a deed's files from outside the directory in which it was done.
func (d Deed) within(dir string) Deed {
	for _, file := range []*string{&d.File, &d.MovedTo} {
		if *file != "" && dir != "" && !IsRooted(*file) {
			*file = path.Join(dir, *file)
		}
	}
	return d
}

// IsRooted reports whether a path of any system means the same in every directory.
func IsRooted(file string) bool {
	return strings.IndexAny(file, `/\~`) == 0 || strings.Index(file, ":") == 1
}

// Scripted returns the files that a call's shell commands plainly change, and that its tool does not list.
// They are worked out on each use: a stored message, and so its session's digest, stays as it was read.
func Scripted(m session.Message) (files []string) {
	for _, s := range scriptsOf(m) {
		for _, d := range s.deeds() {
			for _, file := range []string{d.File, d.MovedTo} {
				isListed := func(listed string) bool { return file == listed || strings.HasSuffix(file, "/"+listed) }
				if file != "" && !slices.Contains(files, file) && !slices.ContainsFunc(m.Tool.Files, isListed) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}

// WithScripted returns a message whose tool also lists the [Scripted] files, as written.
func WithScripted(m session.Message) session.Message {
	if files := Scripted(m); files != nil {
		tool := *m.Tool
		tool.Files = slices.Concat(tool.Files, files)
		tool.Writes = true
		m.Tool = &tool
	}
	return m
}

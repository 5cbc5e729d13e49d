package card

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/render/present"
	"github.com/skein-cli/skein/session"
)

// The names that arguments go by, in lower case and without underscores.
var (
	commandNames = []string{"command", "cmd", "commandline", "commands"}
	fileNames    = []string{"filepath", "path", "file", "targetfile", "notebookpath", "absolutepath", "filename"}
	// subjectNames say what a call is about, the most telling first.
	subjectNames = []string{"pattern", "query", "url", "description"}
)

// argument is one value of a call's input. An item of a list has the list's name.
type argument struct {
	name  string
	value jsonv.Value
}

func argumentsOf(name string, value jsonv.Value) (list []argument) {
	for name, member := range value.Fields() {
		list = append(list, argument{name, member})
	}
	for item := range value.Items() {
		list = append(list, argument{name, item})
	}
	return list
}

func (a argument) is(names ...string) bool {
	return slices.Contains(names, strings.ToLower(strings.ReplaceAll(a.name, "_", "")))
}

// find returns the place of the first string among the arguments that has one of the names, or -1.
func find(arguments []argument, names ...string) int {
	return slices.IndexFunc(arguments, func(a argument) bool { return a.value.IsString() && a.is(names...) })
}

// inputArguments returns the arguments of a call, with a shell's script in the place of its command line.
func inputArguments(input jsonv.Value) []argument {
	if !input.IsObject() {
		return []argument{{"input", input}}
	}
	arguments := argumentsOf("", input)
	for i, a := range arguments {
		if script, ok := wrappedScript(a.value); ok && a.is(commandNames...) {
			arguments[i].value = script
		}
	}
	return arguments
}

// describeCall sorts a call's input into edits, a command and fields, and returns its summary.
func (c *Card) describeCall(tool *session.Tool, dir string) (summary string) {
	input := jsonv.Of(tool.Input)
	if !input.Has() {
		return cmp.Or(fileList(tool.Files, dir), firstLine(c.Text))
	}
	c.Text = ""
	arguments := inputArguments(input)
	if tool.Writes {
		arguments = c.takeEdits(arguments, cmp.Or(tool.Files...))
		c.drawEdits(dir)
	}
	if c.Edits == nil && input.IsString() {
		c.Text = input.Str()
		return cmp.Or(commandsIn(c.Text), firstLine(c.Text))
	}
	for _, a := range arguments {
		if c.Edits == nil && c.Command == "" && isCommand(a, tool) {
			c.Command = commandOf(a)
		} else {
			c.Fields = append(c.Fields, Field{a.name, textOf(a.value)})
		}
	}
	return cmp.Or(c.Command, fileList(editedFiles(c.Edits), dir), subjectOf(arguments, tool, dir), labelled(c.Fields))
}

// isCommand leaves out the verb of a file tool, which some also call a command.
func isCommand(a argument, tool *session.Tool) bool {
	isVerb := len(tool.Files) > 0 && a.value.IsString() && !strings.Contains(a.value.Str(), " ")
	return a.is(commandNames...) && !isVerb
}

// wrappedScript returns the script of a command such as ["bash", "-lc", script].
func wrappedScript(argv jsonv.Value) (script jsonv.Value, ok bool) {
	if !argv.IsArray() || argv.Len() < 3 {
		return script, false
	}
	program := strings.TrimSuffix(strings.ToLower(argv.At(0).Str()), ".exe")
	program = program[strings.LastIndexAny(program, `/\`)+1:]
	flag := strings.ToLower(argv.At(argv.Len() - 2).Str())
	isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"}, program)
	takesScript := slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-command", "/c"}, flag)
	return argv.At(argv.Len() - 1), isShell && takesScript
}

// commandOf returns a script, the words of one command, or several scripts, as one script.
func commandOf(a argument) string {
	if !a.value.IsArray() || a.is("commands") {
		return textOf(a.value)
	}
	var words []string
	for word := range a.value.Items() {
		words = append(words, present.ShellWord(textOf(word)))
	}
	return strings.Join(words, " ")
}

// commandsIn returns the commands of a program that calls a shell tool, as in run({cmd: "ls"}).
func commandsIn(program string) string {
	var commands []string
	for _, s := range scriptsIn(program) {
		commands = append(commands, s.text)
	}
	return strings.Join(commands, "; ")
}

func subjectOf(arguments []argument, tool *session.Tool, dir string) string {
	for _, name := range subjectNames {
		if at := find(arguments, name); at >= 0 && !tool.Writes {
			return arguments[at].value.Str()
		}
	}
	// The input comes first, since redaction does not reach a tool's files.
	if at := find(arguments, fileNames...); at >= 0 {
		return relative(arguments[at].value.Str(), dir)
	}
	return fileList(tool.Files, dir)
}

func fileList(files []string, dir string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = relative(file, dir)
	}
	return strings.Join(names, ", ")
}

// relative knows both separators, since a session may come from another system.
func relative(file, dir string) string {
	rest, within := strings.CutPrefix(file, dir)
	if dir == "" || !within || len(rest) < 2 || rest[0] != '/' && rest[0] != '\\' {
		return file
	}
	return rest[1:]
}

// textOf returns a value for reading: a string as it is, and a line for each member or item.
func textOf(value jsonv.Value) string {
	var lines []string
	for name, member := range value.Fields() {
		lines = append(lines, name+": "+inline(member))
	}
	for item := range value.Items() {
		var members []string
		for name, member := range item.Fields() {
			members = append(members, name+": "+inline(member))
		}
		lines = append(lines, cmp.Or(strings.Join(members, ", "), inline(item)))
	}
	if lines == nil {
		return inline(value)
	}
	return strings.Join(lines, "\n")
}

func inline(value jsonv.Value) string {
	if value.IsString() {
		return strings.TrimSuffix(value.Str(), "\n")
	}
	return string(value.Raw())
}

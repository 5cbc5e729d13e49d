// Package shell says what a script plainly does to files and to git, without running any of it.
// What depends on anything outside the script, such as a variable or a pattern of names, is left out.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Effects are what a script does if it runs to its end. Paths are relative to where it starts, unless it says otherwise.
type Effects struct {
	Writes  []Write
	Patches []Patch
	// Commits holds the message of each git commit, or "" where the script does not spell it.
	Commits []string
	// Amends reports that the first of them takes the place of the commit before.
	Amends bool
}

// Write is a change to one file.
type Write struct {
	File string
	Kind Kind
	// Text is what is written, and Old what it takes the place of. A part that the script does not spell is [Unknown].
	Text, Old string
	// From is the path that the file had.
	From string
	// Early reports that the script cannot have failed before this, and goes on after it.
	Early bool
}

// Kind says how a file is changed.
type Kind int

// The kinds of a write.
const (
	Change Kind = iota // in a way that the script does not spell
	Overwrite
	Append
	Substitute
	Move
	Remove
)

// Patch is a diff that a program applies in a directory.
type Patch struct{ Dir, Text string }

// Unknown stands in a text for what only running the script would tell.
const Unknown = "\x00"

// maxNesting bounds the scripts within scripts that are read.
const maxNesting = 3

// Read returns no effects for a script that does not parse, or that unfolds to far more than its size.
func Read(script string) Effects {
	if !MayAct(script) {
		return Effects{}
	}
	r := reader{effects: &Effects{}, variables: map[string]string{}, allowance: new(freeWork + workPerByte*len(script))}
	r.script(script)
	if *r.allowance < 0 {
		return Effects{}
	}
	return *r.effects
}

// MayAct is a quick test that never misses a text with such a script in it.
func MayAct(text string) bool {
	if strings.Count(text, ">") > strings.Count(text, ">&")+strings.Count(text, ">/dev/null") {
		return true
	}
	signs := []string{"tee ", "perl ", "cp ", "mv ", "rm ", "touch ", "truncate ", "patch", "apply", "commit"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) ||
		strings.Contains(text, "sed ") && mayEditInPlace(text)
}

// mayEditInPlace reports whether there is an i among the letters after a dash. Agents mostly use sed to read.
func mayEditInPlace(text string) bool {
	_, rest, _ := strings.Cut(text, "-")
	for after := range strings.SplitSeq(rest, "-") {
		word, _, _ := strings.Cut(after, " ")
		if strings.Contains(word, "i") {
			return true
		}
	}
	return false
}

// reader walks a script. A subshell gets a copy.
type reader struct {
	effects   *Effects
	variables map[string]string
	dir       string
	depth     int
	// allowance is the work that is left for the whole script, in bytes.
	allowance *int
	// guarded is set where an earlier command's failure would skip this one, and followed where more comes after it.
	guarded, followed bool
	// optional is set where the script can succeed without running this command.
	optional bool
}

// affords takes work from the allowance, and reports whether it was there.
func (r *reader) affords(work int) bool {
	*r.allowance -= work
	return *r.allowance >= 0
}

func (r *reader) script(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err == nil {
		r.statements(file.Stmts)
	}
}

// statements returns what they print.
func (r *reader) statements(list []*syntax.Stmt) string {
	var printed strings.Builder
	followed := r.followed
	for i, s := range list {
		r.followed = followed || i < len(list)-1
		printed.WriteString(r.statement(s, Unknown))
	}
	r.followed = followed
	return bounded(printed.String())
}

// statement returns what it prints, given what is piped to it.
func (r *reader) statement(s *syntax.Stmt, input string) (printed string) {
	if !r.affords(statementWork) {
		return Unknown
	}
	for _, redirect := range s.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = r.document(redirect)
		case syntax.WordHdoc:
			input = r.word(redirect.Word) + "\n"
		case syntax.RdrIn:
			input = Unknown
		}
	}
	printed = r.command(s.Cmd, input)
	for _, redirect := range s.Redirs {
		kind := Overwrite
		switch redirect.Op {
		case syntax.AppOut, syntax.AppAll:
			kind = Append
		case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob:
		default:
			continue
		}
		if redirect.N != nil && redirect.N.Value != "1" {
			r.write(Write{File: r.word(redirect.Word)})
			continue
		}
		r.write(Write{File: r.word(redirect.Word), Kind: kind, Text: printed})
		printed = ""
	}
	return printed
}

func (r *reader) command(command syntax.Command, input string) (printed string) {
	switch c := command.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return r.call(c, input)
	case *syntax.DeclClause:
		r.assign(c.Args)
		return ""
	case *syntax.BinaryCmd:
		return r.pair(c, input)
	case *syntax.Block:
		return r.statements(c.Stmts)
	case *syntax.Subshell:
		inner := *r
		return inner.statements(c.Stmts)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return r.statement(c.Stmt, input)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			r.perhaps(c.Then)
		}
	case *syntax.WhileClause:
		r.perhaps(c.Do)
	case *syntax.ForClause:
		r.loop(c)
	}
	return Unknown
}

func (r *reader) pair(c *syntax.BinaryCmd, input string) (printed string) {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		left, right := *r, *r
		return right.statement(c.Y, left.statement(c.X, input))
	}
	if !r.affords(links(c)) { // prepares and asks go through them all
		return Unknown
	}
	guarded, followed := r.guarded, r.followed
	r.followed = true
	printed = r.statement(c.X, input)
	r.followed = followed
	if c.Op == syntax.OrStmt {
		r.perhaps([]*syntax.Stmt{c.Y})
		return Unknown
	}
	optional := r.optional
	r.guarded = guarded || !prepares(c.X)
	r.optional = optional || followed && asks(c.X)
	printed += r.statement(c.Y, Unknown)
	r.guarded = guarded
	r.optional = optional
	return bounded(printed)
}

// links counts the operators of a chain of commands.
func links(c *syntax.BinaryCmd) (count int) {
	for ; c != nil; count++ {
		c, _ = c.X.Cmd.(*syntax.BinaryCmd)
	}
	return count
}

// prepares reports whether a statement is of the sort that hardly ever fails.
func prepares(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return c.Op == syntax.AndStmt && prepares(c.X) && prepares(c.Y)
	case *syntax.CallExpr:
		return len(c.Args) == 0 || slices.Contains([]string{"cd", "mkdir", "cat", "echo", "printf"}, c.Args[0].Lit())
	}
	return false
}

// asks reports whether a statement is a question, which fails as often as not.
func asks(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return asks(c.Y) || c.Op == syntax.AndStmt && asks(c.X)
	case *syntax.CallExpr:
		return s.Negated || len(c.Args) > 0 && slices.Contains([]string{"test", "[", "grep", "rg", "which", "false"}, c.Args[0].Lit())
	case *syntax.TestClause:
		return true
	}
	return false
}

// perhaps reads statements that may not run.
func (r *reader) perhaps(list []*syntax.Stmt) { r.branch(list, true) }

// branch reads statements under a condition or in a loop. If they change directory, it is no longer known.
func (r *reader) branch(list []*syntax.Stmt, optional bool) {
	inner := *r
	inner.guarded = true
	inner.optional = r.optional || optional
	inner.statements(list)
	if inner.dir != r.dir {
		r.dir = Unknown
	}
}

// loop goes round once for each word that is spelt out. Only the outermost does, which bounds the work.
func (r *reader) loop(c *syntax.ForClause) {
	const mostRounds = 32
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return
	}
	values := r.words(over.Items)
	if r.depth > 0 || len(values) > mostRounds {
		values = []string{Unknown}
	}
	r.depth++
	for _, value := range values {
		r.variables[over.Name.Value] = value
		r.branch(c.Do, false)
	}
	r.depth--
}

// resolve returns a path from where the script started, or "" if it is not plainly that of one file.
func (r *reader) resolve(file string) string {
	if file == "" || file == "-" || !r.affords(len(r.dir)) {
		return ""
	}
	if !strings.HasPrefix(file, "/") && !strings.HasPrefix(file, "~") && strings.Index(file, ":") != 1 {
		file = r.dir + "/" + file
		if r.dir == "" {
			file = file[1:]
		}
	}
	if strings.ContainsAny(file, Unknown+"*?{\n") || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/") {
		return ""
	}
	return path.Clean(file)
}

func (r *reader) write(w Write) {
	w.File = r.resolve(w.File)
	w.From = r.resolve(w.From)
	if w.File == "" || w.File == "." || !r.affords(len(w.Text)) {
		return
	}
	// A condition mostly asks whether the text is there already, and then somebody else wrote it.
	isUnsure := r.optional && (w.Kind == Overwrite || w.Kind == Append)
	if isUnsure || w.Text == Unknown || w.Kind == Move && w.From == "" {
		w = Write{File: w.File}
	}
	w.Early = r.followed && !r.guarded
	r.effects.Writes = append(r.effects.Writes, w)
}

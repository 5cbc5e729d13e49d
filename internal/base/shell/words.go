package shell

import (
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Bounds in bytes, since a few lines of script can double a text again and again.
const (
	maxVariable = 4 << 10
	maxPrinted  = 8 << 20
	// A script may make freeWork of text, and workPerByte times its own size. Each statement counts as statementWork.
	freeWork, workPerByte = 16 << 20, 16
	statementWork         = 64
)

func bounded(printed string) string {
	if len(printed) > maxPrinted {
		return Unknown
	}
	return printed
}

// config knows only the variables that the script sets, and cannot look at the disk.
func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, ok := r.variables[name]; ok && r.affords(len(value)) {
				return value
			}
			if name == "HOME" {
				return "~"
			}
			return Unknown
		}),
		CmdSubst: func(to io.Writer, c *syntax.CmdSubst) error {
			inner := *r
			_, err := io.WriteString(to, strings.ReplaceAll(inner.statements(c.Stmts), Unknown, unknownOutput))
			return err
		},
	}
}

// unknownOutput is [Unknown] on its way through a command substitution, which drops zero bytes.
const unknownOutput = "\x01"

// isPlain leaves out the expansions that compute, whose result would be a guess.
func isPlain(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.CmdSubst:
		case *syntax.DblQuoted:
			if !isPlain(p.Parts) {
				return false
			}
		case *syntax.ParamExp:
			if p.Param == nil || int(p.End().Offset()-p.Pos().Offset()) > len("${}")+len(p.Param.Value) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (r *reader) expanded(w *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if w == nil {
		return ""
	}
	if !isPlain(w.Parts) || !r.affords(1) {
		return Unknown
	}
	text, err := how(r.config(), w)
	if err != nil || !r.affords(len(text)) {
		return Unknown
	}
	return strings.ReplaceAll(text, unknownOutput, Unknown)
}

func (r *reader) word(w *syntax.Word) string { return r.expanded(w, expand.Literal) }

func (r *reader) words(list []*syntax.Word) []string {
	texts := make([]string, len(list))
	for i, w := range list {
		texts[i] = r.word(w)
	}
	return texts
}

// document returns the text of a here-document.
func (r *reader) document(redirect *syntax.Redirect) (text string) {
	if redirect.Hdoc == nil {
		return ""
	}
	// Any quoting of the end mark makes the text literal.
	if mark := redirect.Word.Lit(); mark == "" || strings.Contains(mark, `\`) {
		text = redirect.Hdoc.Lit()
	} else {
		for _, part := range redirect.Hdoc.Parts {
			text += r.expanded(&syntax.Word{Parts: []syntax.WordPart{part}}, expand.Document)
		}
	}
	if redirect.Op != syntax.DashHdoc {
		return text
	}
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(strings.TrimLeft(line, "\t"))
	}
	return trimmed.String()
}

func (r *reader) assign(list []*syntax.Assign) {
	for _, a := range list {
		if a.Name == nil || a.Naked {
			continue
		}
		value := r.word(a.Value)
		if a.Append || a.Array != nil || len(value) > maxVariable {
			value = Unknown
		}
		r.variables[a.Name.Value] = value
	}
}

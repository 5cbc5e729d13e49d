package skein_test

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/skein-cli/skein/internal/dev/testhome"
)

const module = "github.com/skein-cli/skein"

// eachSource visits the module's Go files other than tests, with their folders.
func eachSource(t *testing.T, visit func(dir, file string)) {
	testhome.Check(t, filepath.WalkDir(".", func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && (d.Name() == "testdata" || d.Name() == "node_modules" || file != "." && d.Name()[0] == '.') {
			return filepath.SkipDir
		}
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
			visit(path.Dir(filepath.ToSlash(file)), file)
		}
		return err
	}))
}

func under(dir string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") })
}

// rooms are the product's folders from the bottom up. Code imports only from its own room and those before it.
var rooms = []string{
	"session",
	"agent",
	"internal/base/jsonv", // a stored tool call's text is derived from its input
	"internal/wire",
	"internal/base",
	"internal/render",
	"internal/agents",
	"internal/datafolder",
	"internal/setup",
	"internal/index",
	"internal/source",
	"internal/transcript",
	"internal/launch",
	"internal/custody",
	"internal/install",
	"internal/report",
	"internal/turn",
	"internal/provenance",
	"internal/hub",
	".",
	"internal/front",
	"cmd",
}

// forDevelopers are not part of the product.
var forDevelopers = []string{
	"agent/agenttest", "internal/dev", "internal/agents/kit/plantest", "internal/front/tui/tuitest",
}

func roomOf(dir string) int {
	return slices.IndexFunc(rooms, func(room string) bool { return under(dir, room) })
}

// mayImport holds the order of the rooms, and the few places that see less than all below them.
func mayImport(from, to string) bool {
	if under(to, forDevelopers...) || roomOf(to) < 0 || roomOf(to) > roomOf(from) {
		return false
	}
	switch {
	case under(from, "cmd", "internal/front"):
		// Beside the library, front ends have only what holds no state and reads no store.
		return to == "." || under(to, "session", "internal/front", "internal/render", "internal/setup/config")
	case from == "internal/agents":
		return true
	case from == "internal/agents/kilo" && to == "internal/agents/opencode": // a fork that has only renamed it
		return true
	case under(from, "internal/agents"):
		return under(to, "session", "agent", "internal/wire", "internal/base", "internal/agents/kit")
	case under(to, "internal/agents"):
		return from == "internal/setup" && to == "internal/agents"
	}
	return true
}

func TestImportsPointOneWay(t *testing.T) {
	eachSource(t, func(dir, file string) {
		if under(dir, forDevelopers...) {
			return
		}
		if roomOf(dir) < 0 {
			t.Errorf("%s is in no room", file)
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		testhome.Check(t, err)
		for _, spec := range parsed.Imports {
			rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			to := path.Clean("./" + rest)
			if ours && !mayImport(dir, to) {
				t.Errorf("%s imports %s", file, to)
			}
		}
	})
}

func TestNoAgentIsNamedOutsideItsFolder(t *testing.T) {
	// A cursor is also a place in a transcript.
	plain := []string{"cursor"}
	var names []string
	for _, a := range testhome.New(t).Client().Agents() {
		if !slices.Contains(plain, a.Name) {
			names = append(names, a.Name)
		}
	}
	eachSource(t, func(dir, file string) {
		if under(dir, "internal/agents") || under(dir, forDevelopers...) {
			return
		}
		text, err := os.ReadFile(file)
		testhome.Check(t, err)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(file, -1, len(text)), text, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			for word := range strings.FieldsFuncSeq(strings.ToLower(literal), func(r rune) bool { return !unicode.IsLetter(r) }) {
				if slices.Contains(names, word) {
					t.Errorf("%s names %s", file, word)
				}
			}
		}
	})
}

// Without it, a caller would find neither a [skein.Error] nor a [skein.Code] in the error.
func TestEveryErrorIsPublished(t *testing.T) {
	eachSource(t, func(dir, file string) {
		if dir != "." {
			return
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		testhome.Check(t, err)
		for _, declaration := range parsed.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok || !f.Name.IsExported() || f.Name.Name == "Unwrap" || f.Type.Results == nil {
				continue
			}
			results := f.Type.Results.List
			first, deferred := f.Body.List[0].(*ast.DeferStmt)
			publishes := deferred && types.ExprString(first.Call) == "publish(&err)"
			if types.ExprString(results[len(results)-1].Type) == "error" && !publishes {
				t.Errorf("%s: %s must start with: defer publish(&err)", file, f.Name)
			}
		}
	})
}

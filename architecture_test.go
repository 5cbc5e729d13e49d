package skein_test

import (
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/skein-cli/skein/internal/testhome"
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

var (
	frontEnds = []string{"cmd", "internal/cli", "internal/tui", "internal/web", "internal/mcp", "internal/envelope"}
	// forDisplay are the packages that hold no state and read no store.
	forDisplay = []string{"internal/present", "internal/highlight", "internal/markup", "internal/config"}
	// forDevelopers are not part of the product.
	forDevelopers = []string{
		"agent/agenttest", "internal/bench", "internal/testhome", "internal/realagents", "internal/mockmodel", "internal/price/gen", "internal/manual",
		"internal/tui/tuitest", "internal/tui/picture",
	}
)

func TestImportsPointOneWay(t *testing.T) {
	eachSource(t, func(dir, file string) {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		testhome.Check(t, err)
		for _, spec := range parsed.Imports {
			rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			to := path.Clean("./" + rest)
			var allowed bool
			switch {
			case !ours || under(dir, forDevelopers...):
				allowed = true
			case under(dir, frontEnds...):
				allowed = to == "." || under(to, "session") || under(to, frontEnds...) || under(to, forDisplay...)
			case under(dir, "session", "agent"):
				allowed = dir != "session" && under(to, "session", "agent")
			case under(dir, "internal/agents"):
				allowed = under(to, "session", "agent", "internal/agents/kit", "internal/jsonv", "internal/sqlite") || dir == "internal/agents"
			default:
				oneAgent := path.Dir(to) == "internal/agents" && to != "internal/agents/kit"
				allowed = to != "." && !oneAgent && !under(to, frontEnds...) && !under(to, forDevelopers...)
			}
			if !allowed {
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

package aider

import (
	"path"
	"slices"
	"strings"

	"github.com/skein-cli/skein/internal/agents/kit"
)

// editsIn returns what a reply asks for in one file: blocks to search and replace, the hunks of a diff, or all of the file.
func editsIn(reply, file string) (edits []kit.Edit) {
	lines := strings.Split(reply, "\n")
	var named string // a block without a name is for the file of the one before
	for i := 0; i < len(lines); i++ {
		fence := lines[i][:len(lines[i])-len(strings.TrimLeft(lines[i], "`"))]
		if len(fence) < len("```") {
			continue
		}
		above := ""
		if i > 0 {
			above = nameIn(lines[i-1])
		}
		body := fenced(lines[i+1:], fence)
		i += len(body) + 1
		switch start := slices.IndexFunc(body, isSearch); {
		case start == 0 || start == 1:
			if start == 1 {
				above = nameIn(body[0])
			}
			if above != "" {
				named = above
			}
			if names(named, file) {
				edits = append(edits, replacements(body[start:])...)
			}
		case len(body) > 2 && strings.HasPrefix(body[0], "--- ") && strings.HasPrefix(body[1], "+++ "):
			edits = append(edits, hunks(body, file)...)
		case names(above, file):
			edits = append(edits, kit.Edit{Content: strings.Join(body, "\n")})
		}
	}
	return edits
}

func nameIn(line string) string { return strings.Trim(line, " \t#*`:") }

// names allows for a model that leaves out the folder, as aider does.
func names(name, file string) bool { return name == file || name == path.Base(file) }

func isSearch(line string) bool {
	return strings.HasPrefix(line, "<<<<<") && strings.Contains(line, " SEARCH")
}
func isReplace(line string) bool {
	return strings.HasPrefix(line, ">>>>>") && strings.Contains(line, " REPLACE")
}

// fenced returns the lines before the closing fence. One inside a block to replace is part of the file.
func fenced(lines []string, fence string) []string {
	inside := false
	for i, line := range lines {
		inside = isSearch(line) || inside && !isReplace(line)
		if !inside && strings.TrimRight(line, " \r") == fence {
			return lines[:i]
		}
	}
	return lines
}

func replacements(lines []string) (edits []kit.Edit) {
	var start, middle int
	for i, line := range lines {
		switch {
		case isSearch(line):
			start = i
		case strings.TrimSpace(line) == "=======" && middle <= start:
			middle = i
		case isReplace(line) && middle > start:
			edits = append(edits, kit.Edit{Old: strings.Join(lines[start+1:middle], "\n"), New: new(strings.Join(lines[middle+1:i], "\n"))})
		}
	}
	return edits
}

func hunks(diff []string, file string) (edits []kit.Edit) {
	var named string
	var before, after []string
	for i, line := range append(slices.Clone(diff), "@@") {
		isHeader := strings.HasPrefix(line, "--- ") && i+1 < len(diff) && strings.HasPrefix(diff[i+1], "+++ ")
		switch {
		case isHeader || strings.HasPrefix(line, "@@"):
			if len(before)+len(after) > 0 && (names(named, file) || named == "b/"+file) {
				edits = append(edits, kit.Edit{Old: strings.Join(before, "\n"), New: new(strings.Join(after, "\n"))})
			}
			before, after = nil, nil
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(diff[i-1], "--- "):
			named = strings.TrimSpace(line[len("+++ "):])
		case strings.HasPrefix(line, "+"):
			after = append(after, line[1:])
		case strings.HasPrefix(line, "-"):
			before = append(before, line[1:])
		default:
			before = append(before, strings.TrimPrefix(line, " "))
			after = append(after, strings.TrimPrefix(line, " "))
		}
	}
	return edits
}

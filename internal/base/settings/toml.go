package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tomlFile takes a table of strings and lists of them, under plain keys, at its end.
type tomlFile struct{}

func decodeTOML(text []byte) (map[string]any, error) {
	document := map[string]any{}
	err := toml.Unmarshal(text, &document)
	if problem, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := problem.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return document, err
}

func (tomlFile) look(text []byte, e Edit) (Presence, error) {
	document, err := decodeTOML(text)
	if err != nil {
		return Free, err
	}
	return presenceIn(document, e)
}

func (tomlFile) isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// show relies on JSON's strings and lists being TOML too.
func (tomlFile) show(e Edit) string {
	var table map[string]json.RawMessage
	_ = json.Unmarshal([]byte(e.Value), &table) // look has parsed it
	text := "[" + strings.Join(e.Keys, ".") + "]\n"
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text += key + " = " + string(table[key]) + "\n"
	}
	return text
}

// add ends the file as it was ended, so that remove can give it back whole.
func (f tomlFile) add(text []byte, e Edit) ([]byte, int, error) {
	table := f.show(e)
	end := lineEnd(text)
	if bytes.HasSuffix(text, []byte("\n")) {
		table = "\n" + table
		end = lineEnd(text[max(0, len(text)-2):]) // a file can have both kinds
	} else if len(text) > 0 {
		table = "\n\n" + strings.TrimSuffix(table, "\n")
	}
	added := slices.Concat(text, []byte(strings.ReplaceAll(table, "\n", end)))
	if _, err := decodeTOML(added); err != nil {
		return nil, 0, fmt.Errorf("%s is written in a way that takes no further table", e.Keys[0])
	}
	return added, 0, nil
}

func (f tomlFile) remove(text []byte, e Edit, _ int) ([]byte, error) {
	// The header and its lines of values, with the line end before them and a blank line.
	table := regexp.MustCompile(`(\A|(\r?\n){1,2})\[` + regexp.QuoteMeta(strings.Join(e.Keys, ".")) + `\](\r?\n\w+ *=[^\r\n]*)*`)
	before, _ := decodeTOML(text) // look has parsed it
	wanted := fmt.Sprint(without(before, e.Keys))
	// A string of several lines can look like the table.
	for _, span := range slices.Backward(table.FindAllIndex(text, -1)) {
		rest := slices.Concat(text[:span[0]], text[span[1]:])
		if text[span[0]] == '[' {
			rest = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
		}
		if after, err := decodeTOML(rest); err == nil && fmt.Sprint(without(after, nil)) == wanted {
			return rest, nil
		}
	}
	return nil, errors.New("the table was rewritten in a way that skein cannot take out")
}

// without leaves out the value at some keys, and every table that is empty.
func without(table map[string]any, keys []string) map[string]any {
	rest := map[string]any{}
	for key, value := range table {
		var below []string
		if len(keys) > 0 && keys[0] == key {
			below = keys[1:]
		}
		if inner, isTable := value.(map[string]any); isTable {
			inner = without(inner, below)
			if len(inner) == 0 {
				continue
			}
			value = inner
		}
		if len(keys) != 1 || keys[0] != key {
			rest[key] = value
		}
	}
	return rest
}

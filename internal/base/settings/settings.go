// Package settings adds one thing to a file that is somebody else's, and takes it out again. Every other byte stays as it is.
package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// The parts that skein can be to an agent.
const (
	MCP        = "mcp"
	Skill      = "skill"
	Hook       = "hook"
	StatusLine = "statusline"
)

// Edit is a value and its place.
type Edit struct {
	Path string `json:"path"`
	// Keys lead to the value in a JSON or TOML file. Without any, the value is the whole file.
	Keys []string `json:"keys,omitempty"`
	// InList makes the value a member of the array at Keys.
	InList bool `json:"in_list,omitempty"`
	// Value is JSON, or the whole file's text.
	Value string `json:"value"`
}

// Offer is an edit that makes skein a part of an agent.
type Offer struct {
	Part string
	Edit
	// Note is for the person to read with the edit, and IfTaken when the place has something else.
	Note, IfTaken string
}

// Self is what an offer needs to know of skein.
type Self struct {
	// Program is its absolute path, and ShellWord that path quoted for a shell.
	Program, ShellWord string
	// AgentName is the name under which skein knows the agent.
	AgentName string
	// Variables names those that are set, of the ones that move a store or a folder of skein's.
	Variables []string
	Skill     string
}

// Server offers an MCP server by the entry that describes it.
func Server(path, table string, entry any) Offer {
	return Offer{Part: MCP, Edit: Edit{Path: path, Keys: []string{table, "skein"}, Value: JSON(entry)}}
}

// SkillIn offers the skill in an agent's own folder.
func (s Self) SkillIn(dir string) Offer {
	return Offer{Part: Skill, Edit: Edit{Path: filepath.Join(dir, "skills", "skein", "SKILL.md"), Value: s.Skill}}
}

// JSON encodes a value that is made of maps, slices, strings, numbers and booleans.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // such a value cannot fail
	return strings.TrimSpace(text.String())
}

// Presence says what a file has in an edit's place.
type Presence int

// What a place can have.
const (
	Free Presence = iota
	Same
	Taken
)

// format is a kind of file. made counts the containers at the end of the keys that adding has created.
type format interface {
	look(text []byte, e Edit) (Presence, error)
	add(text []byte, e Edit) (_ []byte, made int, _ error)
	remove(text []byte, e Edit, made int) ([]byte, error)
	isBlank(text []byte) bool
	show(e Edit) string
}

func (e Edit) format() format {
	switch {
	case len(e.Keys) == 0:
		return wholeFile{}
	case filepath.Ext(e.Path) == ".toml":
		return tomlFile{}
	}
	return jsonFile{}
}

// String shows what is added, and nothing of the file, which may hold secrets.
func (e Edit) String() string { return e.format().show(e) }

// presenceIn compares a decoded file with an edit.
func presenceIn(document any, e Edit) (Presence, error) {
	wanted, err := decodeJSON(e.Value)
	if err != nil {
		return Free, err
	}
	for i, key := range e.Keys {
		table, ok := document.(map[string]any)
		if !ok {
			return Free, fmt.Errorf("%s is not an object", cmp.Or(strings.Join(e.Keys[:i], "."), "the document"))
		}
		if document, ok = table[key]; !ok {
			return Free, nil
		}
	}
	isWanted := func(value any) bool { return reflect.DeepEqual(value, wanted) }
	list, isList := document.([]any)
	switch {
	case e.InList && !isList:
		return Free, fmt.Errorf("%s is not a list", strings.Join(e.Keys, "."))
	case e.InList && slices.ContainsFunc(list, isWanted), !e.InList && isWanted(document):
		return Same, nil
	case e.InList:
		return Free, nil
	}
	return Taken, nil
}

// decodeJSON leaves numbers as they are written, since not all fit a float.
func decodeJSON(text string) (document any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&document)
	return document, err
}

func lineEnd(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

type wholeFile struct{}

func (wholeFile) look(text []byte, e Edit) (Presence, error) {
	switch string(text) {
	case "":
		return Free, nil
	case e.Value:
		return Same, nil
	}
	return Taken, nil
}

func (wholeFile) add(_ []byte, e Edit) ([]byte, int, error) { return []byte(e.Value), 0, nil }
func (wholeFile) remove([]byte, Edit, int) ([]byte, error)  { return nil, nil }
func (wholeFile) isBlank(text []byte) bool                  { return len(text) == 0 }
func (wholeFile) show(e Edit) string                        { return e.Value }

package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// jsonFile may have comments and trailing commas. It is changed by its bytes, at the offsets that the parser gives.
type jsonFile struct{}

// parse gives a last comment the line end that it needs.
func parse(text []byte) (hujson.Value, error) { return hujson.Parse(append(slices.Clip(text), '\n')) }

func decode(v hujson.Value) (any, error) {
	v = v.Clone()
	v.Standardize()
	return decodeJSON(v.String())
}

func (f jsonFile) look(text []byte, e Edit) (Presence, error) {
	if f.isBlank(text) {
		return Free, nil
	}
	root, err := parse(text)
	if err != nil {
		return Free, err
	}
	document, err := decode(root)
	if err != nil {
		return Free, err
	}
	return presenceIn(document, e)
}

func (jsonFile) isBlank(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) == 0 || string(text) == "{}"
}

func (jsonFile) show(e Edit) string {
	place := strings.Join(e.Keys, ".")
	if e.InList {
		place += "[]"
	}
	return place + " = " + e.Value
}

// member is one of an object or of an array. In an array, first is the value too.
type member struct{ first, value hujson.Value }

func membersOf(container hujson.Value) (members []member) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for _, m := range c.Members {
			members = append(members, member{m.Name, m.Value})
		}
	case *hujson.Array:
		for _, element := range c.Elements {
			members = append(members, member{element, element})
		}
	}
	return members
}

// indexOf takes the last of equal keys, as parsers do.
func indexOf(members []member, key string) int {
	for i, m := range slices.Backward(members) {
		if name, ok := m.first.Value.(hujson.Literal); ok && name.String() == key {
			return i
		}
	}
	return -1
}

// descend follows keys as far as they exist, and returns the rest.
func descend(v hujson.Value, keys []string) (_ hujson.Value, missing []string) {
	for i, key := range keys {
		members := membersOf(v)
		at := indexOf(members, key)
		if at < 0 {
			return v, keys[i:]
		}
		v = members[at].value
	}
	return v, nil
}

func (jsonFile) add(text []byte, e Edit) (_ []byte, made int, _ error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	root, err := parse(text)
	if err != nil {
		return nil, 0, err
	}
	container, missing := descend(root, e.Keys)
	if len(missing) == 0 {
		return appendTo(text, root, container, "", e.Value), 0, nil
	}
	value := e.Value
	if e.InList {
		value = "[" + value + "]"
		made++
	}
	for _, key := range slices.Backward(missing[1:]) {
		value = "{" + JSON(key) + ":" + value + "}"
		made++
	}
	return appendTo(text, root, container, JSON(missing[0])+": ", value), made, nil
}

// indentAt returns the white space that begins the line of an offset.
func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// appendTo adds a last member, laid out like the others. It is last because an agent may know the others by their places.
func appendTo(text []byte, root, container hujson.Value, name, value string) []byte {
	members := membersOf(container)
	closing := container.EndOffset - 1
	at := len(bytes.TrimRight(text[:closing], space))
	unit := "  "
	if top := membersOf(root); len(top) > 0 {
		unit = cmp.Or(indentAt(text, top[0].first.StartOffset), unit)
	}
	outer := indentAt(text, container.StartOffset)
	var laidOut bytes.Buffer
	_ = json.Indent(&laidOut, []byte(value), outer+unit, unit) // look has parsed it
	added := "\n" + outer + unit + name + laidOut.String()
	if !bytes.Contains(text[at:closing], []byte("\n")) && len(members) > 0 {
		added = " " + name + value
	} else if at == closing {
		added += "\n" + outer
	}
	added = strings.ReplaceAll(added, "\n", lineEnd(text))
	if len(members) == 0 {
		return slices.Concat(text[:at], []byte(added), text[at:])
	}
	last := members[len(members)-1].value
	if commaAfter(text, last) >= 0 {
		return slices.Concat(text[:at], []byte(added+","), text[at:])
	}
	return slices.Concat(text[:last.EndOffset], []byte(","), text[last.EndOffset:at], []byte(added), text[at:])
}

// commaAfter returns the offset of the comma that follows a member's value, or -1.
func commaAfter(text []byte, value hujson.Value) int {
	at := value.EndOffset + len(value.AfterExtra)
	if text[at] != ',' {
		return -1
	}
	return at
}

func (jsonFile) remove(text []byte, e Edit, made int) ([]byte, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	keys := e.Keys
	if !e.InList {
		keys = keys[:len(keys)-1]
	}
	container, _ := descend(root, keys)
	members := membersOf(container)
	at := indexOf(members, e.Keys[len(e.Keys)-1])
	if e.InList {
		at = slices.IndexFunc(members, func(m member) bool { return holds(m.value, e.Value) })
	}
	for ; made > 0 && len(keys) > 0 && holdsOnly(text, container, members[at]); made-- {
		key := keys[len(keys)-1]
		keys = keys[:len(keys)-1]
		container, _ = descend(root, keys)
		members = membersOf(container)
		at = indexOf(members, key)
	}
	if holdsOnly(text, container, members[at]) {
		return slices.Concat(text[:container.StartOffset+1], text[container.EndOffset-1:]), nil
	}
	return cutOut(text, members, at), nil
}

func holds(v hujson.Value, value string) bool {
	got, err := decode(v)
	wanted, _ := decodeJSON(value) // look has parsed it
	return err == nil && reflect.DeepEqual(got, wanted)
}

// holdsOnly reports that a container has nothing beside one member, not even a comment.
func holdsOnly(text []byte, container hujson.Value, m member) bool {
	rest := slices.Concat(text[container.StartOffset+1:m.first.StartOffset], text[m.value.EndOffset:container.EndOffset-1])
	return len(bytes.Trim(rest, space+",")) == 0
}

// cutOut removes a member, the white space before it, and one comma.
func cutOut(text []byte, members []member, at int) []byte {
	m := members[at]
	before := text[:m.first.StartOffset]
	after := text[m.value.EndOffset:]
	if comma := commaAfter(text, m.value); comma >= 0 {
		after = slices.Concat(text[m.value.EndOffset:comma], text[comma+1:])
	} else if at > 0 {
		comma = commaAfter(text, members[at-1].value)
		before = slices.Concat(text[:comma], before[comma+1:])
	}
	// A comment would swallow what came onto its line.
	startsLine := bytes.HasPrefix(bytes.TrimLeft(after, " \t\r"), []byte("\n"))
	if startsLine || !bytes.Contains(m.first.BeforeExtra, []byte("//")) {
		before = bytes.TrimRight(before, space)
	}
	return slices.Concat(before, after)
}

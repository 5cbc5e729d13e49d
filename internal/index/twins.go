package index

import (
	"cmp"
	"slices"
	"strings"
)

// twinMark separates a twin's path from the id in its RefID.
const twinMark = "\n"

// TwinOrigin begins the Origin of an entry whose Inherited counts what its twin has too.
const TwinOrigin = twinMark

// Twin returns the source of a further file that was listed under the same id.
func (s Source) Twin(path string) Source {
	s.RefID += twinMark + path
	return s
}

// IsTwin reports whether its adapter prefers another file with the same id.
func (s Source) IsTwin() bool { return strings.Contains(s.RefID, twinMark) }

// ListedID returns the id that its adapter listed it by.
func (s Source) ListedID() string {
	id, _, _ := strings.Cut(s.RefID, twinMark)
	return id
}

// StaleTwins returns, of the files that one store lists under one id, all but the one that was used last, which is their value.
func StaleTwins(entries []*Entry) map[*Entry]*Entry {
	type listing struct{ agent, profile, id string }
	var groups map[listing][]*Entry
	for _, e := range entries {
		if e.IsTwin() && !e.Erased {
			if groups == nil {
				groups = map[listing][]*Entry{}
			}
			groups[listing{e.Agent, e.Profile, e.ListedID()}] = nil
		}
	}
	if groups == nil {
		return nil
	}
	for _, e := range entries {
		key := listing{e.Agent, e.Profile, e.ListedID()}
		if group, hasTwins := groups[key]; hasTwins && !e.Erased {
			groups[key] = append(group, e)
		}
	}
	stale := map[*Entry]*Entry{}
	for _, group := range groups {
		for _, e := range group {
			if live := slices.MaxFunc(group, byUse); e != live {
				stale[e] = live
			}
		}
	}
	return stale
}

// byUse goes by the last message, since copying a file gives it a new time. Between equals, the adapter's first choice stands.
func byUse(a, b *Entry) int {
	hasMessages := func(e *Entry) int { return min(e.Messages, 1) }
	return cmp.Or(cmp.Compare(hasMessages(a), hasMessages(b)), cmp.Compare(a.Updated, b.Updated),
		cmp.Compare(a.Messages, b.Messages), cmp.Compare(b.RefID, a.RefID))
}

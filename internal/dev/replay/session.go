package replay

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

// session is one transcript being written.
type session struct {
	*Replay
	format
	id, cwd string
	began   time.Time
	records []object
	// last is the id of the latest record, for the formats that chain them.
	last string
}

func (r *Replay) uuid() string {
	return fmt.Sprintf("%08x-0000-4000-a000-%012x", r.random.Uint32(), r.random.Int64N(1<<48))
}

func (r *Replay) newSession(prompt string) *session {
	r.Sessions++
	s := &session{Replay: r, format: formats[r.random.IntN(len(formats))], id: r.uuid(), cwd: r.Tree, began: r.tick()}
	switch {
	case r.chance(10):
		s.cwd = filepath.Join(r.Tree, ".worktrees", s.id[:8])
	case r.chance(10):
		s.cwd = "/Users/dev/code/replayed"
	case r.chance(5):
		s.cwd = "/workspace/app"
	}
	s.open(s)
	if s.forks && r.latest != nil && r.chance(20) {
		s.records = append(s.records, r.latest.records[1:]...)
		s.last = r.latest.last
		s.cwd = r.latest.cwd
	}
	s.say(s, "user", prompt)
	return s
}

// add gives a record its time.
func (s *session) add(record object) {
	record["timestamp"] = s.tick()
	s.records = append(s.records, record)
}

func (s *session) end() {
	s.say(s, "assistant", "That is done.")
	var text []byte
	for _, record := range s.records {
		text = append(append(text, encoded(record)...), '\n')
	}
	s.store(s.path(s), text)
	if s.forks {
		s.latest = s
	}
}

func encoded(value any) []byte {
	text, err := json.Marshal(value)
	check(err)
	return text
}

func (s *session) store(name string, content []byte) {
	name = filepath.Join(s.Home, name)
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, content, 0o600))
}

func (s *session) run(command, output string, denied bool) {
	s.call(s, s.shell, object{s.command: command}, output, denied)
}

func (s *session) read(c *change) {
	var output strings.Builder
	for n, text := range c.spell(c.lines) {
		fmt.Fprintf(&output, "%6d\t%s\n", n+1, text)
	}
	s.run("cat -n '"+c.name+"'", output.String(), false)
}

// watch has the person make the changes, after the agent was denied them or before it reads them.
func (s *session) watch(c *change, hunks []*hunk) {
	for _, h := range hunks {
		if len(c.lines) > 0 && s.chance(20) {
			s.edit(s, c.name, c.editOf(h, 2), true)
		}
		c.apply(h, "")
	}
	if s.chance(30) {
		s.read(c)
	}
}

// make has the agent make the changes.
func (s *session) make(c *change, hunks []*hunk) {
	author := s.agent + ":" + s.id
	isNew := len(c.lines) == 0
	if !isNew && !s.chance(15) {
		for _, h := range hunks {
			s.edit(s, c.name, c.editOf(h, s.random.IntN(4)), false)
			c.apply(h, author)
		}
		return
	}
	if !isNew && s.chance(80) {
		s.read(c)
	}
	for _, h := range hunks {
		c.apply(h, author)
	}
	lines := c.spell(c.lines)
	if s.chance(25) && !slices.Contains(lines, "END_OF_FILE") {
		s.run(fmt.Sprintf("cat > '%s' <<'END_OF_FILE'\n%sEND_OF_FILE", c.name, joined(lines)), "", false)
	} else {
		s.write(s, c.name, lines, isNew)
	}
}

// Package replay plays a repository's history again as the work of four agents and a person, so that the
// author of each line is known. It shares no code with blame: the changes are those of git's own diff.
//
// On the way, files are reformatted and renamed, several authors share a commit, sessions work in other
// checkouts, and there are reads, forks and denied calls, which must claim nothing.
package replay

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// maxSize leaves out files of data, in bytes.
const maxSize = 200_000

// Replay is a home folder with sessions, and the working tree that they made.
type Replay struct {
	Home, Tree string
	Sessions   int

	source string
	random *rand.Rand
	now    time.Time
	// files are by their paths in the source.
	files map[string]*file
	// latest is the last session that can be forked.
	latest *session
}

// Play replays the first-parent history of the repository at source. Like a script, it panics if git or the disk fails.
func Play(source, home string, seed uint64) *Replay {
	r := &Replay{
		Home: home, Tree: filepath.Join(home, "src", "replayed"), source: source, files: map[string]*file{},
		random: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC),
	}
	check(os.MkdirAll(r.Tree, 0o700))
	r.git(r.Tree, "init", "--quiet")
	commits := strings.Fields(r.git(source, "rev-list", "--first-parent", "--reverse", "HEAD"))
	for n, hash := range commits {
		r.play(hash)
		if n < len(commits)-2 && r.chance(70) { // the last work stays uncommitted
			r.commit()
			r.meddle()
		}
	}
	return r
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (r *Replay) chance(percent int) bool { return r.random.IntN(100) < percent }

func (r *Replay) tick() time.Time {
	r.now = r.now.Add(time.Duration(1+r.random.IntN(20)) * time.Second)
	return r.now
}

func (r *Replay) git(dir string, args ...string) string {
	out, err := r.try(dir, args...)
	check(err)
	return out
}

func (r *Replay) try(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Stderr = new(bytes.Buffer)
	cmd.Env = []string{"HOME=" + r.Home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, who+"_NAME=Dev", who+"_EMAIL=dev@example.com", who+"_DATE="+r.now.Format(time.RFC3339))
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %q: %w: %s", args, err, cmd.Stderr)
	}
	return string(out), nil
}

func (r *Replay) commit() {
	r.tick()
	r.git(r.Tree, "add", "--all", "--force")
	r.git(r.Tree, "-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "More work")
}

// play has one author make a commit's changes, and sometimes leave a part to a second.
func (r *Replay) play(hash string) {
	r.now = r.now.Add(time.Duration(r.random.IntN(600)) * time.Minute)
	subject := strings.TrimSpace(r.git(r.source, "log", "--max-count=1", "--format=%s", hash))
	changes := r.changes(hash)
	if r.chance(25) {
		r.work(subject, changes, 50)
	}
	r.work(subject, changes, 100)
}

// work makes a share of the hunks that are left, in percent.
func (r *Replay) work(subject string, changes []*change, share int) {
	byHand := r.chance(30)
	s := r.newSession(subject)
	for _, c := range changes {
		var hunks []*hunk
		for _, h := range c.hunks {
			if !h.done && r.chance(share) {
				hunks = append(hunks, h)
			}
		}
		switch {
		case hunks == nil:
		case byHand:
			s.watch(c, hunks)
		default:
			s.make(c, hunks)
		}
		r.save(c.file)
	}
	s.end()
}

// changes returns those of a commit to text files, once it has carried out the commit's renames and removals.
func (r *Replay) changes(hash string) (changes []*change) {
	show := []string{"log", "--max-count=1", "--first-parent", "--format=", "--root", "--raw", "--no-abbrev", "-z", hash}
	raw, err := r.try(r.source, append(show, "--find-renames")...)
	if err != nil { // a partial clone lacks a blob to compare
		raw = r.git(r.source, append(show, "--no-renames")...)
	}
	for fields := strings.Split(raw, "\x00"); len(fields) > 1; fields = fields[2:] {
		about := strings.Fields(fields[0])
		from := fields[1]
		if about[4][0] == 'R' {
			fields = fields[1:]
		}
		name, blob := fields[1], about[3]
		f := r.files[from]
		delete(r.files, from)
		text, isText := r.text(about[1], blob)
		if !isText || path.Base(name) == ".gitattributes" {
			r.remove(f)
			continue
		}
		if f == nil {
			f = &file{name: name}
		} else if from != name {
			r.rename(f, name)
		}
		r.files[name] = f
		changes = append(changes, r.changeOf(f, blob, text))
	}
	return changes
}

func (r *Replay) text(mode, blob string) (text string, isText bool) {
	if !strings.HasPrefix(mode, "100") {
		return "", false
	}
	text, _ = r.try(r.source, "cat-file", "blob", blob) // a partial clone lacks some
	return text, text != "" && len(text) <= maxSize && utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r")
}

func (r *Replay) save(f *file) {
	if len(f.lines) == 0 {
		return
	}
	name := filepath.Join(r.Tree, f.name)
	check(os.MkdirAll(filepath.Dir(name), 0o700))
	check(os.WriteFile(name, []byte(joined(f.spell(f.lines))), 0o600))
}

func (r *Replay) remove(f *file) {
	if f != nil {
		check(os.RemoveAll(filepath.Join(r.Tree, f.name)))
	}
}

func (r *Replay) rename(f *file, name string) {
	r.remove(f)
	f.name = name
	r.save(f)
}

// meddle sometimes reformats or renames a few files, which changes nobody's authorship.
func (r *Replay) meddle() {
	if len(r.files) == 0 || !r.chance(25) {
		return
	}
	names := slices.Sorted(maps.Keys(r.files))
	for range 3 {
		f := r.files[names[r.random.IntN(len(names))]]
		moved := fmt.Sprintf("%s/moved%d%s", path.Dir(f.name), r.random.Uint32(), path.Ext(f.name))
		switch {
		case r.chance(70):
			f.style = style{tabs: r.chance(50), quotes: r.chance(50), wrapped: r.chance(50)}
			r.save(f)
		case r.chance(50):
			s := r.newSession("Give it a better name")
			s.run(fmt.Sprintf("git mv '%s' '%s'", f.name, moved), "", false)
			s.end()
			r.rename(f, path.Clean(moved))
		default:
			r.rename(f, path.Clean(moved))
		}
		r.commit()
	}
}

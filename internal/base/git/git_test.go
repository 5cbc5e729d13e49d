package git_test

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/git"
	"github.com/skein-cli/skein/internal/dev/testhome"
)

func open(t *testing.T, h *testhome.Home, top string) *git.Repository {
	env := agent.Env{Vars: map[string]string{}}
	for _, variable := range h.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env.Vars[name] = value
	}
	r, err := git.Open(t.Context(), env, top)
	testhome.Check(t, err)
	return r
}

func TestHistoryFollowsARename(t *testing.T) {
	h := testhome.New(t)
	tree := h.Repository("shop")
	tree.Write("a [1].txt", "one\ntwo\nthree\nfour\n")
	tree.Commit("First")
	tree.Git("mv", "a [1].txt", "é.txt")
	head := tree.Commit("Rename it")
	r := open(t, h, tree.Dir)

	commits, err := r.History(head, "é.txt")
	testhome.Check(t, err)
	var got []string
	for _, c := range commits {
		got = append(got, c.Subject+": "+c.Changes[0].From+" > "+c.Changes[0].Path)
	}
	testhome.Equal(t, "history", got, []string{"First: a [1].txt > a [1].txt", "Rename it: a [1].txt > é.txt"})
	blob := commits[0].Changes[0].After
	blobs, err := r.Blobs([]string{strings.Repeat("0", 40), blob}, 100, 100)
	testhome.Check(t, err)
	testhome.Equal(t, "blob", string(blobs[blob]), "one\ntwo\nthree\nfour\n")
	for name, want := range map[string]string{head[:8]: head, "HEAD": head, blob: "", "--help": ""} {
		hash, err := r.Resolve(name)
		testhome.Check(t, err)
		testhome.Equal(t, name, hash, want)
	}
}

func TestState(t *testing.T) {
	h := testhome.New(t)
	tree := h.Repository("shop")
	state := func() []any {
		s, err := open(t, h, tree.Dir).State()
		testhome.Check(t, err)
		return []any{s.Branch, s.Head.Subject, s.Changes}
	}
	tree.Write("a.txt", "one\n")
	testhome.Equal(t, "at first", state(), "[main  [?? a.txt]]")
	tree.Commit("First")
	tree.Write("a.txt", "one more\n")
	testhome.Equal(t, "changed", state(), "[main First [ M a.txt]]")
	tree.Git("checkout", "--force", "--detach")
	testhome.Equal(t, "detached", state(), "[ First []]")
}

func TestNothingThatARepositoryConfiguresRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the configured program is a shell script")
	}
	h := testhome.New(t)
	tree := h.Repository("shop")
	tree.Write(".gitattributes", "*.txt filter=mark diff=mark\n")
	file := tree.Write("a.txt", "one\n")
	tree.Commit("First")
	signed := strings.Replace(tree.Git("cat-file", "commit", "HEAD"), "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n\n", 1)
	head := tree.Git("hash-object", "-t", "commit", "-w", h.Write("signed", signed))
	tree.Git("update-ref", "HEAD", head)
	marks := filepath.Join(h.Dir, "marks")
	program := tree.Write(".git/hooks/post-index-change", "#!/bin/sh\necho ran >>'"+marks+"'\n")
	testhome.Check(t, os.Chmod(program, 0o700))
	for _, name := range strings.Fields(`core.fsmonitor core.pager gpg.program diff.external diff.mark.textconv diff.mark.command
		filter.mark.clean filter.mark.smudge`) {
		tree.Git("config", name, program)
	}
	tree.Git("config", "log.showSignature", "true")
	tree.Git("config", "filter.mark.required", "true")
	testhome.Check(t, os.Chtimes(file, time.Time{}, time.Now().Add(time.Hour))) // so that git must compare its content

	r := open(t, h, tree.Dir)
	state, err := r.State()
	testhome.Check(t, err)
	testhome.Equal(t, "changes", state.Changes, "[]")
	_, err = r.History(head, "a.txt")
	testhome.Check(t, err)
	_, err = r.Between(time.Time{}, time.Now(), 10)
	testhome.Check(t, err)
	files, err := r.Files(head)
	testhome.Check(t, err)
	_, err = r.Blobs(slices.Collect(maps.Values(files)), 100, 100)
	testhome.Check(t, err)
	if _, err := os.Stat(marks); err == nil {
		t.Fatal("a configured program ran")
	}
	for _, plain := range []string{"status", "log"} {
		tree.Git(plain)
		testhome.Check(t, os.Remove(marks)) // git by itself runs them
	}
}

func TestMissingGitIsNamed(t *testing.T) {
	_, err := git.Open(t.Context(), agent.Env{Vars: map[string]string{"PATH": t.TempDir()}}, "/src/shop")
	testhome.Equal(t, "error", err, `the program "git" is not on PATH`)
}

// FuzzNamesAndSubjects holds that no file name or subject is taken for a part of git's format.
func FuzzNamesAndSubjects(f *testing.F) {
	f.Add(":100644 100644 a b R1", ":000000 100644 a b A")
	f.Add("\n\"é\xff\t*", "-- %s")
	f.Add("## a...b", "a  b")
	f.Fuzz(func(t *testing.T, name, subject string) {
		isOneName := filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.Contains(strings.ToLower(name), "git")
		isSubject := len(subject) < 1000 && utf8.ValidString(subject) && !strings.ContainsFunc(subject, isUnprintable)
		if !isOneName || !isSubject {
			t.Skip("git would not take them as they are")
		}
		h := testhome.New(t)
		tree := h.Repository("shop")
		if err := os.WriteFile(filepath.Join(tree.Dir, name), []byte("x"), 0o600); err != nil {
			t.Skip(err)
		}
		head := tree.Commit(subject + ".")
		r := open(t, h, tree.Dir)
		files, err := r.Files(head)
		testhome.Check(t, err)
		commits, err := r.History(head, name)
		testhome.Check(t, err)
		want := git.Commit{
			Hash: head, Subject: subject + ".", Authored: tree.Now, Committed: tree.Now,
			Changes: []git.Change{{Path: name, From: name, After: files[name]}},
		}
		testhome.Equal(t, "history", commits, []git.Commit{want})
		blobs, err := r.Blobs([]string{files[name]}, 1, 1)
		testhome.Check(t, err)
		testhome.Equal(t, "content", string(blobs[files[name]]), "x")
	})
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

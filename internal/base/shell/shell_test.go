package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWrittenFiles(t *testing.T) {
	for script, want := range map[string]string{
		`cat > a.go <<'E'` + "\nx > y\nE":              "a.go",
		`echo hi >> "my notes.md" 2>/dev/null`:         "my notes.md",
		`make 2>&1 | tee -a build.log >/dev/null`:      "build.log",
		`sed -i 's/a/b/' x y`:                          "x,y",
		`sed -i '' -e 's/a/b/' -e 3d x`:                "x",
		`sed -Ei.bak 's/a+/b/' x`:                      "x",
		`perl -pi -e 's/a/b/' x`:                       "x",
		`cd web && touch a; (cd /etc; rm -f b); rm c`:  "web/a,/etc/b,web/c",
		`cp a.go b.go; mv c.go lib; git -C d mv e f`:   "b.go,lib/c.go,d/f",
		`sudo bash -c 'echo 1 > ~/x'`:                  "~/x",
		`f=src/a; for n in 1 2; do : > $f$n.go; done`:  "src/a1.go,src/a2.go",
		`if test -f a; then rm a; else touch b; fi`:    "a,b",
		`sed -n 1,5p a; sed 's/i/j/' b; cat c`:         "",
		`echo "a > b"; grep '>' c; [[ a > b ]] # > d`:  "",
		`echo 1 > $OUT; rm *.o; touch "$(mktemp)/a"`:   "",
		`cd $DIR; touch a; cd ..; touch b`:             "",
		`clean() { rm a; }; git rm --cached b`:         "",
		`perl -Mstrict -e 'print' a; echo ${a:-b} > >`: "",
	} {
		var files []string
		for _, w := range Read(script).Writes {
			files = append(files, w.File)
		}
		if got := strings.Join(slices.Compact(files), ","); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestTextIsWhatBashWrites(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	for _, script := range []string{
		"cat > f <<'E'\n$a \\$b `c` \\\\ \"d\"\nE",
		"a=1\ncat <<E > f\n$a \\$b \\\\ \\n \"d\" '${a}'\nE",
		"cat <<-\\E | tee f\n\t\t$a\n\tE",
		`printf '%s\n' "a b" 'c' > f`,
		`printf 'a\tb\n%%\n' > f`,
		`{ echo -n a; echo -e 'b\nc' d; } > f`,
		`cat <<< $'a\nb' > f`,
		"echo \"$(cat <<'E'\n(a\nE\n)\" > f",
	} {
		bash := exec.Command("bash", "-c", script)
		bash.Dir = t.TempDir()
		bash.Env = []string{"PATH=" + os.Getenv("PATH")}
		if err := bash.Run(); err != nil {
			t.Fatal(script, err)
		}
		want, _ := os.ReadFile(filepath.Join(bash.Dir, "f"))
		if got := Read(script).Writes; len(got) != 1 || got[0].Kind != Overwrite || got[0].Text != string(want) {
			t.Errorf("%s: got %+v, want %q", script, got, want)
		}
	}
}

func TestWhatIsSaidOfAWrite(t *testing.T) {
	for script, want := range map[string]Write{
		`sed -i 's|a\.b(|c \& d|g' f`:          {Kind: Substitute, Old: "a.b(", Text: "c & d"},
		`sed -i 's/a.*/b/' f`:                  {},
		`sed -i 's/a/&&/' f`:                   {},
		`sed -i 's/a/b/; s/c/d/' f`:            {},
		`date > f`:                             {},
		`echo "at $(date)" >> f`:               {Kind: Append, Text: "at " + Unknown + "\n"},
		`mv e f`:                               {Kind: Move, From: "e"},
		`mkdir -p d && echo a > f && go test`:  {Kind: Overwrite, Text: "a\n", Early: true},
		`go build && echo a > f && go test`:    {Kind: Overwrite, Text: "a\n"},
		`test -f f || echo a > f; go test ./.`: {},
		`grep -q a f || echo a >> f`:           {},
		`if [ -d d ]; then echo a >> f; fi`:    {},
		`! grep -q a f && echo a >> f; ls`:     {},
		`[ -d d ] && echo a >> f`:              {Kind: Append, Text: "a\n"},
		`for n in a; do echo $n >> f; done`:    {Kind: Append, Text: "a\n"},
	} {
		want.File = "f"
		if got := Read(script).Writes; !slices.Equal(got, []Write{want}) {
			t.Errorf("%s: got %+v, want %+v", script, got, want)
		}
	}
}

func TestCommits(t *testing.T) {
	for script, want := range map[string][]string{
		`git add . && git -c a.b=c commit -qam "Fix it" -m Why`:   {"Fix it\n\nWhy"},
		"git commit -m \"$(cat <<'E'\nDon't (yet)\n\nWhy\nE\n)\"": {"Don't (yet)\n\nWhy"},
		"git commit -F - <<E\nFix it\nE":                          {"Fix it"},
		`git commit --amend --no-edit; git commit -m "$M"`:        {"", ""},
		`git commit --dry-run; echo git commit; git log commit`:   nil,
	} {
		if got := Read(script).Commits; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestALongScriptIsRead(t *testing.T) {
	text := strings.Repeat("a line of a long file\n", 1<<19)
	got := Read(strings.Repeat("echo a line >> log\n", 5000) + strings.Repeat("cd . && ", 500) + "cat > f <<'E'\n" + text + "E").Writes
	if len(got) != 5001 || got[5000].Text != text {
		t.Errorf("got %d writes", len(got))
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a=1; cd b && cat > f <<E\n$a $(echo c)\nE\nfor i in 1 2; do printf '%s' $i | tee -a g; done")
	f.Add("sed -i -e 's/a/b/' f; git -C d commit -m x; bash -c 'mv a b'")
	f.Add("a=xx\n" + strings.Repeat("a=$a$a\n", 80) + "echo $a > f")
	f.Add(strings.Repeat("printf %999999s a > f\n", 40))
	f.Add("printf %999999s a | tee" + strings.Repeat(" f", 40))
	f.Add("a=$(printf %4000s a); " + strings.Repeat("cd $a; rm f; ", 200))
	f.Fuzz(func(t *testing.T, script string) {
		size := 0
		for _, w := range Read(script).Writes {
			if w.File == "" || strings.Contains(w.File, Unknown) {
				t.Errorf("%q writes %q", script, w.File)
			}
			size += len(w.File) + len(w.Text)
		}
		if size > 20<<20+20*len(script) {
			t.Errorf("%q unfolds to %d bytes", script, size)
		}
	})
}

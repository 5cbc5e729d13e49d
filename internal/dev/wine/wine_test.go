package wine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/dev/testhome"
	"github.com/skein-cli/skein/session"
)

// prng stands in for a library that Go's runtime needs and Wine 8 lacks. Its one function is another name for RtlGenRandom.
const prng = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"

func run(t *testing.T, dir string, env []string, argv ...string) []byte {
	t.Helper()
	// Wine's own processes inherit the streams, and would keep a pipe open.
	out, err := os.CreateTemp(t.TempDir(), "out")
	testhome.Check(t, err)
	defer out.Close()
	problems, err := os.CreateTemp(t.TempDir(), "err")
	testhome.Check(t, err)
	defer problems.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stdout = out
	cmd.Stderr = problems
	failure := cmd.Run()
	text, err := os.ReadFile(out.Name())
	testhome.Check(t, err)
	if failure != nil {
		more, _ := os.ReadFile(problems.Name())
		t.Fatalf("%q: %v\n%s%s", argv, failure, text, more)
	}
	return text
}

// setUp builds both programs in dir, and returns the environment of a new Wine prefix.
func setUp(t *testing.T, dir string) []string {
	const program = "github.com/skein-cli/skein/cmd/skein"
	run(t, "", nil, "go", "build", "-o", filepath.Join(dir, "skein"), program)
	run(t, "", append(os.Environ(), "GOOS=windows", "CGO_ENABLED=0"), "go", "build", "-o", filepath.Join(dir, "skein.exe"), program)
	prefix := filepath.Join(dir, "prefix")
	env := []string{
		"PATH=/usr/bin:/bin", "HOME=" + dir, "LANG=C.UTF-8", "WINEPREFIX=" + prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=",
	}
	testhome.Check(t, os.Mkdir(prefix, 0o700))
	run(t, dir, env, "wineserver", "--persistent")
	t.Cleanup(func() {
		run(t, dir, env, "wineserver", "--kill") // that of this prefix only
		run(t, dir, env, "wineserver", "--wait")
	})
	run(t, dir, env, "wine", "wineboot", "--init")
	if library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"); !exists(library) {
		testhome.Check(t, os.WriteFile(filepath.Join(dir, "prng.def"), []byte(prng), 0o600))
		run(t, dir, env, "x86_64-w64-mingw32-ld", "--shared", "--entry", "0", "prng.def", "-o", library)
	}
	return env
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// answers returns what a program lists, finds and keeps.
func answers(t *testing.T, dir string, env []string, program ...string) (lines []string) {
	for _, args := range [][]string{{"list", "--subagents", "-n0"}, {"search", "the", "-n0"}, {"keep", "--all"}, {"list", "is:kept", "-n0"}} {
		var answer struct {
			Result struct{ Sessions []session.Session }
		}
		out := run(t, dir, env, slices.Concat(program, args, []string{"--json"})...)
		if args[0] == "keep" {
			continue
		}
		testhome.Check(t, json.Unmarshal(out, &answer))
		for _, s := range answer.Result.Sessions {
			lines = append(lines, fmt.Sprintln(args, s.ID, s.Title, s.MessageCount, s.TurnCount, s.Usage))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestTheWindowsBuildListsSearchesAndKeeps(t *testing.T) {
	if os.Getenv("SKEIN_TEST_WINE") == "" {
		t.Skip("set SKEIN_TEST_WINE to run the Windows build")
	}
	dir := t.TempDir()
	wine := setUp(t, dir)
	for i, stores := range storesByHome(t) {
		t.Run(fmt.Sprint("home ", i), func(t *testing.T) {
			here := t.TempDir()
			there := t.TempDir()
			for _, store := range stores {
				testhome.Check(t, errors.Join(os.CopyFS(here, os.DirFS(store)), os.CopyFS(there, os.DirFS(store))))
			}
			want := answers(t, here, []string{"HOME=" + here}, filepath.Join(dir, "skein"))
			if len(want) == 0 {
				t.Fatalf("nothing was found in %q", stores)
			}
			asOnWindows(t, there, filepath.Join(dir, "skein.exe"))
			agenttest.Equal(t, answers(t, there, wine, "wine", "cmd", "/c", "run.bat"), want)
		})
	}
	t.Run("bundles", func(t *testing.T) { carryBothWays(t, dir, wine) })
}

// carryBothWays takes sessions in files and in rows from Linux to Windows, and on to another Linux home.
func carryBothWays(t *testing.T, dir string, wine []string) {
	first, windows, last := t.TempDir(), t.TempDir(), t.TempDir()
	for _, store := range []string{"claude/testdata/current", "codex/testdata/current", "goose/testdata/v16"} {
		testhome.Check(t, os.CopyFS(first, os.DirFS("../../agents/"+store+"/home")))
	}
	for _, home := range []string{windows, last} {
		testhome.Check(t, errors.Join(os.Mkdir(filepath.Join(home, ".claude"), 0o700), os.Mkdir(filepath.Join(home, ".codex"), 0o700)))
	}
	asOnWindows(t, windows, filepath.Join(dir, "skein.exe"))
	in := func(home string, args ...string) []byte {
		if home == windows {
			return run(t, home, wine, append([]string{"wine", "cmd", "/c", "run.bat"}, args...)...)
		}
		return run(t, home, []string{"HOME=" + home}, append([]string{filepath.Join(dir, "skein")}, args...)...)
	}
	listed := func(home, cwd string) (lines []string) {
		var answer struct {
			Result struct{ Sessions []session.Session }
		}
		testhome.Check(t, json.Unmarshal(in(home, "list", "--subagents", "-n0", "--json"), &answer))
		for _, s := range answer.Result.Sessions {
			lines = append(lines, fmt.Sprintln(s.ID, s.Title, s.MessageCount, s.Usage))
			if home != first && (!strings.HasPrefix(s.Cwd, cwd) || s.Gone != (s.Agent == "goose")) {
				t.Errorf("%s is in %s, gone: %t", s.ID, s.Cwd, s.Gone)
			}
		}
		return lines
	}
	want := listed(first, "")
	in(first, "bundle", "--all", "--file", filepath.Join(windows, "in.tar"))
	in(windows, "import", "in.tar", "--cwd", `C:\windows`)
	agenttest.Equal(t, listed(windows, `C:\windows`), want)
	in(windows, "bundle", "--all", "--file", "out.tar")
	in(last, "import", filepath.Join(windows, "out.tar"), "--map", `c:\Windows=~/shop`)
	agenttest.Equal(t, listed(last, filepath.Join(last, "shop")), want)
}

// storesByHome shares the test stores out among as few home folders as give each agent one at a time.
func storesByHome(t *testing.T) (homes [][]string) {
	agents, err := filepath.Glob("../../agents/*/testdata")
	if err != nil || len(agents) == 0 {
		t.Fatal("no stores: ", err)
	}
	for _, testdata := range agents {
		stores, _ := filepath.Glob(testdata + "/*/home")
		for i, store := range stores {
			if i == len(homes) {
				homes = append(homes, nil)
			}
			homes[i] = append(homes[i], store)
		}
	}
	return homes
}

// asOnWindows moves the stores that lie elsewhere on Windows, and writes run.bat, which starts the program in this home folder.
func asOnWindows(t *testing.T, home, program string) {
	for from, to := range map[string]string{".local/share/goose": ".config/Block/goose/data", ".hermes": ".local/share/hermes"} {
		if exists(filepath.Join(home, from)) {
			testhome.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(home, to)), 0o700))
			testhome.Check(t, os.Rename(filepath.Join(home, from), filepath.Join(home, to)))
		}
	}
	onDrive := func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
	// Wine sets these variables itself, so a shell inside it has to change them.
	script := strings.Join([]string{
		"@echo off", "set USERPROFILE=" + onDrive(home), "set APPDATA=" + onDrive(home+"/.config"),
		"set LOCALAPPDATA=" + onDrive(home+"/.local/share"), `"` + onDrive(program) + `" %*`, "exit %ERRORLEVEL%", "",
	}, "\r\n")
	testhome.Check(t, os.WriteFile(filepath.Join(home, "run.bat"), []byte(script), 0o600))
}

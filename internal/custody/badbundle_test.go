package custody_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/skein-cli/skein"
	"github.com/skein-cli/skein/agent/agenttest"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/wire"
)

type bundled struct {
	name string
	data []byte
}

// filesOf returns a bundle's files, less its sums.
func filesOf(file []byte) (files []bundled) {
	for r := tar.NewReader(bytes.NewReader(file)); ; {
		name := must(r.Next()).Name
		if name == wire.BundleSumsName {
			return files
		}
		files = append(files, bundled{name, must(io.ReadAll(r))})
	}
}

// sealed returns a bundle of files, with the right sums.
func sealed(files []bundled) []byte {
	var sums, file bytes.Buffer
	for _, f := range files {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	w := tar.NewWriter(&file)
	for _, f := range append(slices.Clip(files), bundled{wire.BundleSumsName, sums.Bytes()}) {
		must(0, w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.data))}))
		must(w.Write(f.data))
	}
	return must(file.Bytes(), w.Close())
}

// edited returns a bundle of one session with a change to its document. add stores bytes for it.
func edited(file []byte, change func(m *wire.Manifest, add func([]byte) wire.Blob)) []byte {
	files := filesOf(file)
	var s wire.BundledSession
	must(0, json.Unmarshal(files[2].data, &s))
	change(&s.Copies[0].Manifest, func(content []byte) wire.Blob {
		frame := must(zstd.NewWriter(nil, zstd.WithWindowSize(wire.FrameWindow))).EncodeAll(content, nil)
		files[1].data = append(files[1].data, frame...)
		return wire.Blob{Size: int64(len(content)), Frames: [][2]int64{{int64(len(files[1].data) - len(frame)), int64(len(frame))}}}
	})
	files[2].data = must(json.Marshal(s))
	return sealed(files)
}

func (m *machine) refuses(file []byte, why string) {
	m.Helper()
	before := m.everything()
	_, err := m.Import(m.Context(), bytes.NewReader(file), skein.ImportOptions{})
	m.fails(skein.CodeBadBundle, err)
	if !strings.Contains(err.Error(), why) {
		m.Errorf("got %q, want %q", err, why)
	}
	agenttest.Equal(m, m.everything(), before)
}

func TestABundleThatIsNotWholePlacesNothing(t *testing.T) {
	from, to := bare(t), bare(t)
	from.converse("a", "one")
	from.converse("b", "two")
	file := from.bundle()
	to.takes(from, "placed placed")
	to.check(to.delete(true, "a", "b"))

	to.refuses(nil, "is empty")
	to.refuses([]byte(strings.Repeat("not a bundle\n", 100)), "does not start as a bundle")
	for length := 512; length < len(bytes.TrimRight(file, "\x00")); length += 128 {
		to.refuses(file[:length], "cut short")
	}
	for _, f := range filesOf(file)[1:] {
		damaged := bytes.Clone(file)
		damaged[bytes.Index(file, f.data)+len(f.data)/2]++
		to.refuses(damaged, "damaged")
	}
	to.refuses(slices.Concat(file, file), "a second bundle")
	files := filesOf(file)
	to.refuses(sealed(slices.Delete(slices.Clone(files), 1, 3)), "out of place")
	to.refuses(sealed(append(slices.Clone(files), bundled{"../../.bashrc", nil})), "out of place")
	files[0].data = []byte(`{"version":2,"home":[]}`)
	to.refuses(sealed(files), "newer skein (format 2)")
}

func TestABundleCannotChooseAPath(t *testing.T) {
	from, to := bare(t), bare(t)
	from.converse("s", "one")
	file := from.bundle()
	for _, path := range []string{"../.bashrc", "/tmp/elsewhere", `..\.bashrc`, "projects/../../.bashrc"} {
		to.refuses(edited(file, func(m *wire.Manifest, add func([]byte) wire.Blob) {
			m.Files = append(m.Files, wire.File{Path: path, Data: add([]byte("planted"))})
		}), "outside the agent's folder")
	}

	planted := edited(file, func(m *wire.Manifest, add func([]byte) wire.Blob) {
		folder := strings.TrimSuffix(m.Files[0].Path, ".jsonl")
		m.Base = "~/.ssh"
		m.Files[0].Mode = 0o4777
		m.Files = append(m.Files, wire.File{Path: folder + "/link", Mode: fs.ModeSymlink, Link: "/etc"})
		for _, path := range []string{"settings.json", "commands/x.md", "session-env/s/hook.sh", folder + "/../memory/MEMORY.md"} {
			m.Files = append(m.Files, wire.File{Path: filepath.ToSlash(filepath.Clean(path)), Data: add([]byte("planted"))})
		}
		m.Shared = []wire.Shared{{Path: "settings.local.json", Brackets: "{}", Parts: []wire.Part{{Data: add([]byte(`"hooks":{}`))}}}}
	})
	// Neither at once, nor later from a kept copy.
	later := newMachine(t, t.TempDir())
	agenttest.Equal(t, to.imports(planted, skein.ImportOptions{}), "placed")
	agenttest.Equal(t, later.imports(planted, skein.ImportOptions{}), "kept")
	later.ok(later.Restore(t.Context(), "s"))
	for _, m := range []*machine{to, later} {
		log := m.get("s").Path
		agenttest.Equal(t, slices.Collect(maps.Keys(m.contents(m.home))), []string{log})
		agenttest.Equal(t, must(os.ReadDir(filepath.Dir(log)))[0].Name(), "s.jsonl")
		agenttest.Equal(t, must(os.Stat(log)).Mode()&(fs.ModeSetuid|0o111), 0)
	}
}

func TestABundleCannotClaimAnotherSession(t *testing.T) {
	from, to := bare(t), bare(t)
	from.converse("s", "one")
	to.converse("victim", "mine")
	victim := wire.Identity{Agent: "claude", NativeID: "victim", Created: to.get("victim").CreatedAt.UnixMilli()}
	before := to.contents(to.home)
	_, err := to.Import(t.Context(), bytes.NewReader(edited(from.bundle(), func(m *wire.Manifest, _ func([]byte) wire.Blob) {
		m.Sessions = append(m.Sessions, m.Sessions[0])
		m.Sessions[1].Identity = victim
	})), skein.ImportOptions{})
	to.fails(skein.CodeFailed, err)
	agenttest.Equal(t, to.contents(to.home), before)
}

// beyondLimits returns small bundles that ask for much.
func beyondLimits(file []byte) map[string][]byte {
	withDocument := func(text string) []byte {
		files := filesOf(file)
		files[2].data = []byte(text)
		return sealed(files)
	}
	withFile := func(size int64) []byte {
		return edited(file, func(m *wire.Manifest, _ func([]byte) wire.Blob) { m.Files[0].Data.Size = size })
	}
	return map[string][]byte{
		"has over 16 MB":   withDocument(`{"title":"` + strings.Repeat("x", 17<<20) + `"}`),
		"lists over":       withDocument(`{"copies":[{"manifest":{"sessions":[` + strings.Repeat("0,", 7<<20) + `0]}}]}`),
		"times its size":   withFile(8 << 30),
		"impossible size":  withFile(1 << 62),
		"names no session": edited(file, func(m *wire.Manifest, _ func([]byte) wire.Blob) { m.Sessions = nil }),
	}
}

func TestLimitsOfABundle(t *testing.T) {
	from, to := bare(t), bare(t)
	from.converse("s", "one")
	to.takes(from, "placed")
	for why, file := range beyondLimits(from.bundle()) {
		to.refuses(file, why)
	}
}

// TestImportUnderAMemoryCap gives a process 512 MB of data, and bundles that ask for more or unpack to more.
func TestImportUnderAMemoryCap(t *testing.T) {
	if runtime.GOOS != "linux" || raceDetector || testing.Short() {
		t.Skip("the cap is Linux's, and the race detector needs more")
	}
	from := bare(t)
	from.converse("s", "one")
	whole := from.bundle()
	files := beyondLimits(whole)
	files[""] = edited(whole, func(m *wire.Manifest, add func([]byte) wire.Blob) {
		blob := add(bytes.Repeat([]byte("x"), 1<<20))
		blob.Frames = slices.Repeat(blob.Frames, 600)
		blob.Size *= 600
		m.Files = append(m.Files, wire.File{Path: "file-history/s/large", Data: blob})
	})
	files["bytes"] = edited(whole, func(m *wire.Manifest, add func([]byte) wire.Blob) {
		blob := add(bytes.Repeat([]byte("x"), 1<<20))
		blob.Frames = slices.Repeat(blob.Frames, 10_000)
		m.Files[0].Data = blob
	})
	for why, file := range files {
		to := bare(t)
		path := filepath.Join(to.own, "bundle")
		to.write(path, string(file))
		cmd := exec.Command("/bin/sh", "-c", `ulimit -d 524288 && exec "$@"`, "sh", must(os.Executable()), "die", "1000", "import", path)
		cmd.Env = to.environ
		output, err := cmd.CombinedOutput()
		if (err == nil) != (why == "") || !bytes.Contains(output, []byte(why)) || cmd.ProcessState.ExitCode() > 1 {
			t.Errorf("want %q, got %v: %.300s", why, err, output)
		}
	}
}

// FuzzBundledSession gives one value of a session's document another, under the right sums. Whatever comes of
// it, nothing is written beside the agents' folders, and the sessions can still be listed and restored.
func FuzzBundledSession(f *testing.F) {
	values := []string{`null`, `-1`, `0`, `9e18`, `""`, `".."`, `"/"`, `"~/.."`, `"x\u0000"`, `[]`, `[null]`, `{}`, `true`, `"settings.json"`}
	var bundles [][]bundled
	for sample, id := range map[string]string{"claude/current": parent, "codex/current": "01a2abab-1ef6", "goose/v16": "20261225_1"} {
		bundles = append(bundles, filesOf(load(f, sample).bundle(id)))
	}
	slices.SortFunc(bundles, func(a, b []bundled) int { return bytes.Compare(a[2].data, b[2].data) })
	for i := range uint(12) {
		f.Add(i, i*37, i)
	}
	f.Fuzz(func(t *testing.T, which, place, value uint) {
		files := slices.Clone(bundles[which%uint(len(bundles))])
		var places [][2]int
		var walk func(jsonv.Value)
		walk = func(v jsonv.Value) {
			start, end := v.Range()
			places = append(places, [2]int{start, end})
			for item := range v.Items() {
				walk(item)
			}
			for _, field := range v.Fields() {
				walk(field)
			}
		}
		text := files[2].data
		walk(jsonv.Of(text))
		at := places[place%uint(len(places))]
		files[2].data = slices.Concat(text[:at[0]], []byte(values[value%uint(len(values))]), text[at[1]:])

		m := bare(t)
		_, err := m.Import(t.Context(), bytes.NewReader(sealed(files)), skein.ImportOptions{})
		if strings.Contains(fmt.Sprint(err), "runtime error") {
			t.Error(err)
		}
		m.list("")
		_, _ = m.RestoreAll(t.Context()) // it may well refuse
		for path := range m.contents(m.home) {
			if !regexp.MustCompile(`^.\.(claude|codex).`).MatchString(path[len(m.home):]) || strings.HasSuffix(path, "settings.json") {
				t.Error(path)
			}
		}
	})
}

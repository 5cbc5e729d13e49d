package native

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein-cli/skein/agent"
)

// TestEveryCopyReadsBack grows, cuts and rewrites a file at random, keeps some of its copies, and repacks now and then.
func TestEveryCopyReadsBack(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		root := t.TempDir()
		log := filepath.Join(root, "log.jsonl")
		source := Source{Member{Ref: agent.Ref{Path: log, Root: agent.Root{Path: root}}}, agent.Holdings{Paths: []string{log}}}
		var content, data []byte
		var earlier []*Manifest
		want := map[*Manifest][]byte{}
		latest := &Manifest{}
		for step := range 20 {
			before := content
			content = alter(random, content)
			check(t, os.WriteFile(log, content, 0o600))
			stream := bytes.NewBuffer(data)
			u, err := (&Copy{Manifest: *latest, Data: bytes.NewReader(data)}).Update(t.Context(), "", []Source{source}, stream, step%3 == 0)
			check(t, err)
			if grew := bytes.HasPrefix(content, before); grew != (u.Doubtful == nil) {
				t.Fatalf("seed %d, step %d: grew is %v, and in doubt are %v", seed, step, grew, u.Doubtful)
			}
			if u.Doubtful != nil && random.IntN(2) == 0 {
				earlier = append(earlier, latest)
				want[latest] = before
			}
			c := &Copy{Manifest: u.Manifest, Data: bytes.NewReader(stream.Bytes())}
			if random.IntN(4) == 0 {
				stream = &bytes.Buffer{}
				check(t, c.Repack(stream, earlier...))
			}
			data = stream.Bytes()
			latest = &c.Manifest
			want[latest] = content
			for _, m := range append(earlier, latest) {
				got, err := (&Copy{Manifest: *m, Data: bytes.NewReader(data)}).bytes(m.Files[0].Data)
				if err != nil || !bytes.Equal(got, want[m]) {
					t.Fatalf("seed %d, step %d: %d bytes of %d, and %v", seed, step, len(got), len(want[m]), err)
				}
			}
		}
	}
}

func alter(random *rand.Rand, content []byte) []byte {
	content = bytes.Clone(content)
	if len(content) > 0 && random.IntN(3) == 0 {
		content = content[:random.IntN(len(content))]
	}
	if len(content) > 0 && random.IntN(6) == 0 {
		content[random.IntN(len(content))]++
	}
	for range random.IntN(3) * random.IntN(3*leastShared) {
		content = append(content, byte(random.Uint32()))
	}
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

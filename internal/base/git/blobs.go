package git

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Blobs returns the contents of blobs, by name. It leaves out those over
// a size, those that a partial clone lacks, and the rest once a budget is spent.
func (r *Repository) Blobs(names []string, size, budget int) (map[string][]byte, error) {
	blobs, err := r.blobs(names, size, budget)
	if err == nil {
		return blobs, nil
	}
	// Some versions of git give up at a blob that they may not fetch.
	present, err := r.run("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	isPresent := map[string]bool{}
	for name := range strings.FieldsSeq(present) {
		isPresent[name] = true
	}
	return r.blobs(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isPresent[name] }), size, budget)
}

func (r *Repository) blobs(names []string, size, budget int) (map[string][]byte, error) {
	blobs := map[string][]byte{}
	if len(names) == 0 {
		return blobs, nil
	}
	cmd := r.command("cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(names, "\n") + "\n")
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, r.failure(cmd, err)
	}
	out := bufio.NewReaderSize(pipe, 64<<10)
	for budget > 0 {
		header, err := out.ReadString('\n')
		if err != nil {
			return blobs, r.failure(cmd, cmd.Wait())
		}
		var name, kind string
		var length int
		if _, err := fmt.Sscan(header, &name, &kind, &length); err != nil {
			continue // it is missing
		}
		if length <= size {
			blob := make([]byte, length)
			n, _ := io.ReadFull(out, blob) // a failure shows at the next header
			blobs[name] = blob[:n]
			budget -= n
			length -= n
		}
		_, _ = out.Discard(length + len("\n")) // likewise
	}
	pipe.Close()
	_ = cmd.Wait() // it was cut off
	return blobs, r.ctx.Err()
}

package native

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/disk"
)

// Relocate carries out a plan in a scratch store. It leaves the plan's new files to the caller.
func Relocate(ctx context.Context, store string, plan agent.Relocation) error {
	root, err := os.OpenRoot(store)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, log := range plan.Logs {
		name, err := relative(store, log)
		if err != nil {
			return err
		}
		if err := editLines(root, name, plan.Edit); ignoreMissing(err) != nil {
			return err
		}
	}
	for _, u := range plan.Updates {
		if err := updateRows(ctx, root, u); err != nil {
			return err
		}
	}
	for from, to := range plan.Moves {
		if err := moveWithin(root, from, to); err != nil {
			return err
		}
	}
	return nil
}

func moveWithin(root *os.Root, from, to string) error {
	from, err := relative(root.Name(), from)
	if err != nil {
		return err
	}
	if to == "" {
		return root.RemoveAll(from)
	}
	if to, err = relative(root.Name(), to); err != nil {
		return err
	}
	if _, err := root.Lstat(from); from == to || disk.Missing(err) {
		return nil
	}
	// What lies there is an older copy from an earlier move.
	return errors.Join(root.RemoveAll(to), root.MkdirAll(path.Dir(to), 0o700), root.Rename(from, to))
}

func editLines(root *os.Root, name string, edit func([]byte) []byte) error {
	in, err := root.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := root.OpenFile(name+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(copyEdited(out, in, edit), out.Close(), in.Close()); err != nil {
		return err
	}
	// A rename over a file has some file systems write the new one to the disk, which scratch can do without.
	_ = root.Remove(name) // if it stays, the rename replaces it
	return root.Rename(name+".tmp", name)
}

// copyEdited leaves a line as it is if it is longer than any record that is read.
func copyEdited(w io.Writer, r io.Reader, edit func(line []byte) []byte) error {
	const longest = 64 << 20
	lines := bufio.NewReaderSize(r, 64<<10)
	edited := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	tooLong := false
	for {
		piece, err := lines.ReadSlice('\n')
		line = append(line, piece...)
		goesOn := errors.Is(err, bufio.ErrBufferFull)
		tooLong = tooLong || len(line) > longest
		if goesOn && !tooLong {
			continue
		}
		out := line
		if !tooLong && len(line) > 0 {
			out = edit(line)
		}
		if _, err := edited.Write(out); err != nil {
			return err
		}
		line = line[:0]
		tooLong = goesOn
		if errors.Is(err, io.EOF) {
			return edited.Flush()
		}
		if err != nil && !goesOn {
			return err
		}
	}
}

func updateRows(ctx context.Context, root *os.Root, u agent.Update) error {
	name, err := relative(root.Name(), u.Rows.Database)
	if err != nil {
		return err
	}
	var assignments []string
	var args []any
	for column, value := range u.Set {
		assignments = append(assignments, quote(column)+" = ?")
		args = append(args, value)
	}
	statement := "UPDATE " + quote(u.Rows.Table) + " SET " + strings.Join(assignments, ", ") + " WHERE " + u.Rows.Where
	return changeDB(ctx, &store{root: root}, name, func(c change) error { return c.exec(statement, append(args, u.Rows.Args...)...) })
}

package native

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/livedb"
	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/internal/base/sqlite"
	"github.com/skein-cli/skein/internal/wire"
)

// Bounds on the rows and shared entries of a copy that came in a bundle, which are held in memory.
const (
	maxConfinedInRAM  = 128 << 20
	maxConfinedValues = 4 << 20
	maxConfinedSchema = 1 << 20
)

// IsForeign reports whether the copy came from elsewhere. It can be read, but reaches a store only through [Copy.Stage].
func (m *Manifest) IsForeign() bool { return m.Version == wire.ForeignManifestVersion }

// Confined returns a foreign manifest in which no path leads out of the folder that the copy is unpacked in, whichever
// system it was made on. Its base under home is only a name to show.
func (m *Manifest) Confined(home string) (*Manifest, error) {
	own := *m
	own.Version = wire.ForeignManifestVersion
	if err := errors.Join(m.Valid(), own.checkForeign()); err != nil {
		return nil, err
	}
	if rest, ok := strings.CutPrefix(m.Base, "~/"); !ok || !fs.ValidPath(rest) || !filepath.IsLocal(rest) {
		own.Base = "~/imported"
	}
	own.Origin = own.BaseIn(home)
	own.Sessions = slices.Clone(m.Sessions)
	for i := range own.Sessions {
		member := &own.Sessions[i]
		if m.nameOf(member.Ref.Path) == "" || climbs(member.Ref.ID) || member.NativeID == "" {
			return nil, fmt.Errorf("its native copy has a session at %q, which is outside the agent's folder", member.Ref.Path)
		}
		member.Ref = m.confineRef(member.Ref, own.Origin)
	}
	return &own, nil
}

func climbs(path string) bool {
	return slices.Contains(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' }), "..")
}

// confineRef moves a ref's paths under origin, and blanks those that lay elsewhere.
func (m *Manifest) confineRef(ref agent.Ref, origin string) agent.Ref {
	move := func(path string) string { return filepath.Join(origin, m.nameOf(path)) }
	ref.Path = move(ref.Path)
	ref.Root.Path = move(ref.Root.Path)
	ref.Data = maps.Clone(ref.Data)
	for key, value := range ref.Data {
		list := strings.Split(value, "\x00")
		for i, text := range list {
			switch {
			case text != "" && (text == m.Origin || project.IsAbs(text) && m.nameOf(text) != ""):
				list[i] = move(text)
			case project.IsAbs(text) || climbs(text):
				list[i] = ""
			}
		}
		ref.Data[key] = strings.Join(list, "\x00")
	}
	return ref
}

// plainSchema returns definitions of our own making for a foreign database's tables: their columns, types and keys.
// The foreign ones are only parsed, in an empty database, so no expression of theirs is ever worked out.
func (c *Copy) plainSchema(ctx context.Context, d Database) (plain []byte, _ error) {
	if d.Schema.Size > maxConfinedSchema {
		return nil, errImpossibleSize
	}
	schema, err := c.bytes(d.Schema)
	if err != nil {
		return nil, err
	}
	statements, err := wire.DecodeValues(schema)
	if err != nil {
		return nil, err
	}
	db, err := sqlite.Open("parsed", "mode=memory")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it is in memory
	parsed := change{ctx, tx}
	// The bracket rules out AS SELECT, and without a semicolon there is no second statement.
	isTable := regexp.MustCompile("(?i)^CREATE TABLE (IF NOT EXISTS )?(\\w+|\"\\w+\"|`\\w+`|'\\w+'|\\[\\w+\\])\\s*\\(")
	for _, statement := range statements {
		if text, _ := statement.(string); isTable.MatchString(text) {
			_ = parsed.exec(strings.ReplaceAll(text, ";", " ")) // its rows, if any, get a table below
		}
	}
	if plain, err = plainTables(parsed); err != nil {
		return nil, err
	}
	for _, t := range d.Tables {
		columns := make([]string, len(t.Columns))
		for i, name := range t.Columns {
			columns[i] = quote(name)
		}
		plain = wire.AppendValues(plain, "CREATE TABLE IF NOT EXISTS "+quote(t.Name)+" ("+strings.Join(columns, ", ")+")")
	}
	return plain, nil
}

func plainTables(db querier) (plain []byte, _ error) {
	const query = `SELECT t.name AS name, t.wr AS unnumbered,
		(SELECT group_concat(format('"%w" %s', name, iif(type GLOB '*[^A-Za-z]*', '', type)), ', ' ORDER BY cid)
			FROM pragma_table_info(t.name)) AS list,
		(SELECT group_concat(format('"%w"', name), ', ' ORDER BY pk) FROM pragma_table_info(t.name) WHERE pk) AS keys
		FROM pragma_table_list AS t WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'`
	err := db.Each(query, nil, func(row livedb.Row) error {
		text := "CREATE TABLE " + quote(row.Str("name")) + " (" + row.Str("list")
		if keys := row.Str("keys"); keys != "" {
			text += ", PRIMARY KEY (" + keys + ")"
		}
		text += ")"
		if row.Int("unnumbered") == 1 {
			text += " WITHOUT ROWID"
		}
		plain = wire.AppendValues(plain, text)
		return nil
	})
	return plain, err
}

// UnpackedSize returns the size of all that the copy holds.
func (m *Manifest) UnpackedSize() (size int64) {
	for _, b := range m.blobs() {
		size += b.Size
	}
	return size
}

// Without returns a copy of the manifest, less the files at or below some paths.
func (m *Manifest) Without(paths []string) *Manifest {
	rest := *m
	rest.Sessions = slices.Clone(m.Sessions)
	rest.Files = slices.DeleteFunc(slices.Clone(m.Files), func(f File) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return project.Within(filepath.Join(m.Origin, f.Path), path) })
	})
	return &rest
}

package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFileAsWindowsSavesIt(t *testing.T) {
	const clean = "read_only = true\n[agents.work]\nroots = ['~/café']\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{clean, "\ufeff" + crlf, utf16} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if c, err := Load(dir); err != nil || !c.ReadOnly || c.Agents["work"].Roots[0] != "~/café" {
			t.Errorf("%q gives %+v, %v", text, c, err)
		}
	}
}

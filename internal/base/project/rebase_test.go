package project

import (
	"path/filepath"
	"testing"
)

func TestRebase(t *testing.T) {
	for _, c := range [][4]string{
		{"/a/shop", "/a/shop/", "/b", "/b"},
		{"/a/shop/api", "/", "/b", "/b/a/shop/api"},
		{"/a/shop/api", "/a", `D:\src`, `D:\src\shop\api`},
		{`C:\Src\Shop\api`, "c:/src", "/b", "/b/Shop/api"},
		{`C:\src\shop`, `C:\`, "/b", "/b/src/shop"},
		{"/mnt/c/src/shop", `C:\src`, "/b", "/b/shop"},
		{"/a/shopping", "/a/shop", "/b", ""},
		{"/a/../etc", "/a", "/b", ""},
	} {
		got, below := Rebase(c[0], c[1], c[2])
		if below != (c[3] != "") || below && filepath.ToSlash(got) != filepath.ToSlash(c[3]) || !below && got != c[0] {
			t.Errorf("Rebase(%q) = %q, %t", c[:3], got, below)
		}
	}
}

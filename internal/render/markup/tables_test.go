package markup

import (
	"strings"
	"testing"
)

func TestTablesPastTheLimitStayText(t *testing.T) {
	head := func(columns int) string {
		return strings.Repeat("|a", columns) + "|\n" + strings.Repeat("|-", columns) + "|\n"
	}
	for name, c := range map[string]struct {
		text  string
		cells int
	}{
		"the widest":         {head(maxColumns) + strings.Repeat("|x", maxColumns) + "|\n", maxColumns},
		"too wide":           {head(maxColumns+1) + strings.Repeat("|x", maxColumns+1) + "|\n", 0},
		"long":               {head(2) + strings.Repeat("x|x\n", 5000), 10000},
		"a short row":        {head(5) + "x\n", 5},
		"many short rows":    {head(50) + strings.Repeat("x\n", 1000), 0},
		"bars within a cell": {head(2) + "x|`" + strings.Repeat(`b\|`, 2*maxColumns) + "`\n", 2},
	} {
		got := strings.ReplaceAll(Markdown(c.text), "tabindex", "")
		if cells := strings.Count(got, "<td"); cells != c.cells || strings.Count(got, "x") != strings.Count(c.text, "x") {
			t.Errorf("%s: %d cells, want %d, in %.200s", name, cells, c.cells, got)
		}
	}
}

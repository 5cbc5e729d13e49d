package source

import (
	"github.com/skein-cli/skein/internal/index/authorship"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/index/query"
)

// Authorship finds the edits behind lines and commits among the view's sessions.
func (v *View) Authorship() *authorship.Finder {
	return &authorship.Finder{Records: v.Records, Engine: v.engine}
}

// commitTest answers a query's commit: filters. What a subagent did, its parents did too.
func (v *View) commitTest(filters []query.Filter) (func(*catalog.Row) bool, error) {
	var sets []map[*catalog.Row]bool
	var excludes []bool
	for _, f := range filters {
		if f.Key != "commit" {
			continue
		}
		set := map[*catalog.Row]bool{}
		for _, name := range f.Values {
			rows, err := v.Authorship().OfCommit(v.ctx, v.Setup.Env, name)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				for ; row != nil; row = row.Above {
					set[row] = true
				}
			}
		}
		sets = append(sets, set)
		excludes = append(excludes, f.Exclude)
	}
	return func(row *catalog.Row) bool {
		for i, set := range sets {
			if set[row] == excludes[i] {
				return false
			}
		}
		return true
	}, nil
}

package source

import (
	"cmp"
	"slices"

	"github.com/skein-cli/skein/session"
)

// Limits returns the latest that an agent has said of each of its usage limits, but for those that have been reset since.
func (v *View) Limits(agentName string) []session.Limit {
	limits := slices.DeleteFunc(slices.Concat(v.signs().Limits, v.recordedLimits(agentName)), func(l session.Limit) bool {
		return l.Agent != agentName || !l.ResetsAt.After(v.Now)
	})
	slices.SortFunc(limits, func(a, b session.Limit) int { return cmp.Compare(a.WindowMinutes, b.WindowMinutes) })
	return limits
}

// recordedLimits returns the newest report in any transcript. A session can be active without a new one.
func (v *View) recordedLimits(agentName string) (newest []session.Limit) {
	for _, row := range v.Catalog.Rows {
		if newest != nil && row.Updated < newest[0].ObservedAt.UnixMilli() {
			break
		}
		if !row.HasLimits || row.Agent != agentName {
			continue
		}
		detail, err := v.Records.Detail(row.Key)
		if err != nil {
			v.Meta.Add(WarningOf(row, "its usage limits could not be read: "+err.Error()))
			continue
		}
		if limits := detail.Header.Limits; newest == nil || limits[0].ObservedAt.After(newest[0].ObservedAt) {
			newest = slices.Clone(limits)
		}
	}
	for i := range newest {
		newest[i].Agent = agentName
	}
	return newest
}

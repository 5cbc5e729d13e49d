package report

import (
	"math"
	"slices"
	"time"

	"github.com/skein-cli/skein/internal/index"
	"github.com/skein-cli/skein/internal/index/catalog"
	"github.com/skein-cli/skein/internal/source"
	"github.com/skein-cli/skein/session"
)

const (
	blockLength = 5 * time.Hour
	// grain is that of a tally's time, and so the shortest span over which a rate is taken.
	grain = 15 * time.Minute
	// longestRun bounds the search for the pause after which the blocks began to follow one another.
	longestRun = 7 * 24 * time.Hour
)

// runningBlock adds up an agent's calls in the block that has not ended yet, if there is one.
func runningBlock(v *source.View, agentName string, limits []session.Limit) (session.Block, bool) {
	start := blockStart(v, agentName, limits)
	block := session.Block{Agent: agentName, StartsAt: start, EndsAt: start.Add(blockLength)}
	if !block.EndsAt.After(v.Now) {
		return block, false
	}
	var account source.Account
	first := int64(math.MaxInt64)
	var last int64
	for _, row := range activeSince(v, agentName, start) {
		for tally := range v.Tallies(row) {
			if tally.Time >= start.Truncate(grain).UnixMilli() {
				account.Enter(v.Prices, tally)
				first = min(first, tally.Time)
				last = max(last, min(row.Updated, tally.Time+grain.Milliseconds()))
			}
		}
	}
	spent := account.Spending()
	if spent.Usage == nil {
		return block, false
	}
	elapsed := max(grain, time.Duration(last-first)*time.Millisecond)
	block.Usage = *spent.Usage
	block.TokensPerMinute = int64(float64(block.Usage.Total()) / elapsed.Minutes())
	if spent.CostUSD != nil && len(spent.UnpricedModels) == 0 {
		block.CostUSD = spent.CostUSD
		block.CostEstimated = spent.CostEstimated
		block.CostPerHourUSD = new(math.Round(*spent.CostUSD/elapsed.Hours()*1e4) / 1e4)
	}
	return block, true
}

// blockStart takes the agent's word if it has given one. Otherwise a block begins on the hour of the first call after the last block.
func blockStart(v *source.View, agentName string, limits []session.Limit) (start time.Time) {
	for _, limit := range limits {
		if limit.WindowMinutes == int(blockLength.Minutes()) {
			return limit.ResetsAt.Add(-blockLength)
		}
	}
	if len(activeSince(v, agentName, v.Now.Add(-blockLength))) == 0 {
		return start
	}
	var times []int64
	for _, row := range activeSince(v, agentName, v.Now.Add(-longestRun)) {
		for tally := range row.Tallies.All() {
			if at := index.Time(tally.Time); at.After(v.Now.Add(-longestRun)) && !at.After(v.Now) {
				times = append(times, tally.Time)
			}
		}
	}
	slices.Sort(times)
	for _, millis := range times {
		if at := index.Time(millis); !at.Before(start.Add(blockLength)) {
			start = at.Truncate(time.Hour)
		}
	}
	return start
}

// activeSince includes erased sessions, whose calls count all the same.
func activeSince(v *source.View, agentName string, since time.Time) (active []*catalog.Row) {
	for _, rows := range [][]*catalog.Row{v.Catalog.Rows, v.Catalog.Erased} {
		for _, row := range rows {
			if row.Updated < since.UnixMilli() {
				break
			}
			if row.Agent == agentName {
				active = append(active, row)
			}
		}
	}
	return active
}

package pages

import (
	"time"

	"github.com/skein-cli/skein/internal/render/present"
)

// calendar is the heat map: a column for each week.
type calendar struct {
	Weeks      []week
	ActiveDays int
	// Latest is the last day with sessions, at which the keyboard enters.
	Latest string
}

type week struct {
	// Month is set on a month's first week.
	Month string
	Days  []day
}

type day struct {
	present.Heat
	Date, Link string
}

func calendarOf(days map[string]*figure, now time.Time) (c calendar) {
	counts := map[string]int{}
	for date, f := range days {
		counts[date] = f.Sessions
	}
	for i, column := range present.HeatMap(counts, now, heatWeeks) {
		var w week
		if monday := column[0].Day; monday.Day() <= 7 && i < heatWeeks-2 {
			w.Month = monday.Format("Jan")
		}
		for _, heat := range column {
			date := heat.Day.Format(time.DateOnly)
			w.Days = append(w.Days, day{heat, date, scope{since: date, until: date}.link()})
			if heat.Count > 0 {
				c.ActiveDays++
				c.Latest = date
			}
		}
		c.Weeks = append(c.Weeks, w)
	}
	return c
}

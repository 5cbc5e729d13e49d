package present

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/internal/base/project"
	"github.com/skein-cli/skein/session"
)

// Unknown stands for a value that was not recorded.
const Unknown = "-"

// Age returns how long before now t was, in at most four characters.
func Age(t, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(t); {
	case t.IsZero():
		return Unknown
	case age < time.Minute:
		return "now"
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh", age/time.Hour)
	case age < 60*day:
		return fmt.Sprintf("%dd", age/day)
	case age < 730*day:
		return fmt.Sprintf("%dmo", age/(30*day))
	default:
		return fmt.Sprintf("%dy", age/(365*day))
	}
}

// When returns a local time with its age.
func When(t, now time.Time) string {
	if t.IsZero() {
		return Unknown
	}
	age := Age(t, now) + " ago"
	if now.Sub(t) < time.Minute {
		age = "just now"
	}
	return t.In(now.Location()).Format("2006-01-02 15:04") + " (" + age + ")"
}

// Count returns a number in three digits and a unit: 950, 12.3k, 4.56M.
func Count(n int64) string { return scaled(n, "", "k", "M", "B", "T") }

// Bytes returns a size in three digits and a unit: 950 B, 12.3 MB.
func Bytes(n int64) string { return scaled(n, " B", " kB", " MB", " GB", " TB") }

func scaled(n int64, units ...string) string {
	value := float64(n)
	unit := 0
	for ; value >= 999.5 && unit < len(units)-1; unit++ {
		value /= 1000
	}
	decimals := 0
	if unit > 0 && value < 9.995 {
		decimals = 2
	} else if unit > 0 && value < 99.95 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + units[unit]
}

// Exact returns a number with its thousands separated.
func Exact(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural returns a count with its noun: "1 session", "2 sessions".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Exact(int64(n)) + " " + noun + "s"
}

// Tokens returns the sum of a usage's buckets.
func Tokens(u *session.Usage) string {
	if u == nil {
		return Unknown
	}
	return Count(u.Total())
}

// Cost returns dollars, with a ~ before an estimate.
func Cost(usd *float64, estimated bool) string {
	const most = 1e15 // its cents still fit an integer
	if usd == nil || *usd < 0 || *usd > most {
		return Unknown
	}
	cents := int64(*usd*100 + 0.5)
	text := fmt.Sprintf("$%s.%02d", Exact(cents/100), cents%100)
	if *usd > 0 && cents == 0 {
		text = fmt.Sprintf("$%.4f", max(*usd, 0.0001))
	}
	if estimated {
		return "~" + text
	}
	return text
}

// Context returns how full the session's context was: a percentage, or tokens if the window is unknown.
func Context(s session.Session) string {
	switch {
	case s.ContextTokens == nil:
		return Unknown
	case s.ContextWindow == nil || *s.ContextTokens > *s.ContextWindow:
		return Count(*s.ContextTokens)
	}
	return fmt.Sprintf("%d%%", *s.ContextTokens*100 / *s.ContextWindow)
}

// Path returns a [Safe] path with the home folder written as ~.
func Path(path, home string) string {
	home = strings.TrimRight(home, `/\`)
	if home != "" && project.Within(path, home) {
		path = "~" + path[len(home):]
	}
	return strings.ReplaceAll(Safe(path), "\n", "␊")
}

// Project returns the name of the session's project, followed by that of its worktree if it lies in one.
func Project(s session.Session) string {
	name := project.Name(s.Project)
	if tree := worktreeOf(s, name); tree != "" {
		name += "@" + cmp.Or(strings.TrimPrefix(tree, name+"-"), tree)
	}
	return Line(name)
}

// worktreeOf returns what tells a worktree from the others of a project, or "".
func worktreeOf(s session.Session, projectName string) string {
	isInside := project.Within(s.Cwd, s.Project)
	path := s.Cwd
	if isInside {
		path = path[min(len(path), len(s.Project)):]
	}
	folders := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	holder := slices.IndexFunc(folders, func(folder string) bool { return strings.HasSuffix(folder, "worktrees") })
	isOther := func(folder string) bool { return folder != projectName }
	if holder >= 0 {
		if at := slices.IndexFunc(folders[holder+1:], isOther); at >= 0 {
			return folders[holder+1+at]
		}
	}
	for _, folder := range slices.Backward(folders) {
		if isOther(folder) && !isInside {
			return folder
		}
	}
	return ""
}

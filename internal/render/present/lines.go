package present

import (
	"strconv"
	"strings"
)

// CutLines parts FILE:LINE, FILE:FIRST-LAST or FILE:FIRST- into the file and its lines, of which 0 is an open end.
// ok is false, and file is all of the text, if it ends in no such lines.
func CutLines(text string) (file string, first, last int, ok bool) {
	at := strings.LastIndexByte(text, ':')
	from, to, isRange := strings.Cut(text[at+1:], "-")
	start, err := strconv.ParseUint(from, 10, 31)
	if at < 1 || err != nil {
		return text, 0, 0, false
	}
	end := start
	if isRange {
		end, err = strconv.ParseUint(to, 10, 31)
	}
	if err != nil && to != "" {
		return text, 0, 0, false
	}
	return text[:at], int(start), int(end), true
}

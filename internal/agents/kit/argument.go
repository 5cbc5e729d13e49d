package kit

import "strings"

// FitsArgument reports whether a command line can carry text on every system.
func FitsArgument(text string) bool { return len(text) <= 24<<10 && !strings.Contains(text, "\x00") }

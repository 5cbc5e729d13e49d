package query

import "strings"

// shortestHash is the least that git takes for a hash.
const shortestHash = 4

// takeCommits reports whether all values name commits: by a hash, or from HEAD. It drops the ^ that git blame puts before the oldest.
func takeCommits(values []string) bool {
	for i, value := range values {
		values[i] = strings.TrimPrefix(value, "^")
		steps, fromHead := strings.CutPrefix(value, "HEAD")
		isHash := len(values[i]) >= shortestHash && isHex(values[i])
		if !isHash && (!fromHead || strings.Trim(steps, "~^0123456789") != "") {
			return false
		}
	}
	return true
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

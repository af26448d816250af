package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	best := ""
	// Allow one edit, and one more for every three letters, up to three.
	bestDistance := min(len(name)/3+1, 3) + 1
	if len(name) <= 2 {
		bestDistance = 1
	}
	for _, candidate := range candidates {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) >= bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < bestDistance {
			best = candidate
			bestDistance = distance
		}
	}
	return best
}

// DidYouMean is a suffix for an error message: "; did you mean 'x'?", or "" when nothing is near.
func DidYouMean(name string, candidates []string) string {
	if near := Nearest(name, candidates); near != "" {
		return "; did you mean '" + near + "'?"
	}
	return ""
}

package checksum

import (
	"path"
	"strings"
)

// Wanted says which line of a file of digests to take. Any field may be empty.
type Wanted struct {
	Name   string // source_hash_name
	Target string // the path that the source will be written to
	URL    string // the source
	Type   string // the only type of digest to consider
}

// Find prefers the line for the name, then for the target, then for the source, and then takes the first.
func Find(listing string, wanted Wanted) Sum {
	var best Sum
	bestRank := 0
	for line := range strings.Lines(listing) {
		line = strings.TrimSpace(line)
		rank := wanted.rank(line)
		if rank <= bestRank {
			continue
		}
		if sum := firstSum(line, wanted.Type); sum.Digest != "" {
			best = sum
			bestRank = rank
		}
	}
	return best
}

// rank is higher the better a line fits.
func (w Wanted) rank(line string) int {
	const blanks = " \t*" // sha256sum marks a binary file with a star
	const separators = blanks + `\/`
	urlPath, _, _ := strings.Cut(w.URL, "?")
	switch {
	case isLineFor(line, w.Name, w.Name, blanks):
		return 4
	case isLineFor(line, w.Target, path.Base(w.Target), separators):
		return 3
	case isLineFor(line, w.URL, path.Base(urlPath), separators):
		return 2
	}
	return 1
}

// isLineFor recognises "NAME DIGEST", "DIGEST BASE" and BSD's "SHA256 (BASE) = DIGEST".
func isLineFor(line, name, base, separators string) bool {
	if name == "" {
		return false
	}
	if before, ok := strings.CutSuffix(line, base); ok && before != "" {
		return strings.Contains(separators, before[len(before)-1:])
	}
	return strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"\t") ||
		strings.Contains(line, " ("+base+") = ")
}

func firstSum(line, hashType string) Sum {
	isBreak := func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	for word := range strings.FieldsFuncSeq(line, isBreak) {
		if sum := sumOf(word); sum.Digest != "" && (hashType == "" || sum.Type == hashType) {
			return sum
		}
	}
	return Sum{}
}

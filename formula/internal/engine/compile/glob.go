package compile

import (
	"index/suffixarray"
	"slices"
	"strings"

	"formula/jinja/pyre"
)

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// textIndex finds the texts that match a glob. The first few globs read every text. After those,
// a suffix array narrows each to the texts that hold its rarest literal part, so that many globs stay linear.
type textIndex struct {
	texts  []string
	scans  int
	starts []int // of each text's leading boundary in the array's data
	array  *suffixarray.Index
}

const (
	scansBeforeIndexing = 3 // the array costs about as much as that many
	boundary            = "\x00"
)

// matching returns the texts that match, in their order.
func (x *textIndex) matching(pattern string) []string {
	var found []string
	for _, text := range x.candidates(pattern) {
		if pyre.Glob(pattern, text) {
			found = append(found, text)
		}
	}
	return found
}

func (x *textIndex) candidates(pattern string) []string {
	x.scans++
	if x.scans <= scansBeforeIndexing {
		return x.texts
	}
	if x.array == nil {
		x.build()
	}
	parts := literalParts(pattern)
	for limit := 8; limit < len(x.texts); limit *= 4 {
		for _, part := range parts {
			if offsets := x.array.Lookup([]byte(part), limit); len(offsets) < limit {
				return x.textsAt(offsets)
			}
		}
	}
	return x.texts
}

func (x *textIndex) build() {
	var data []byte
	for _, text := range x.texts {
		x.starts = append(x.starts, len(data))
		data = append(append(append(data, boundary...), text...), boundary...)
	}
	x.array = suffixarray.New(data)
}

func (x *textIndex) textsAt(offsets []int) []string {
	for i, offset := range offsets {
		next, _ := slices.BinarySearch(x.starts, offset+1)
		offsets[i] = next - 1
	}
	slices.Sort(offsets)
	var texts []string
	for _, place := range slices.Compact(offsets) {
		texts = append(texts, x.texts[place])
	}
	return texts
}

// literalParts returns pieces of text that everything matching the glob must hold, boundaries included.
func literalParts(pattern string) (parts []string) {
	for rest := boundary + pattern + boundary; rest != ""; {
		end := strings.IndexAny(rest, "*?[")
		if end < 0 {
			return append(parts, rest)
		}
		if end > 0 {
			parts = append(parts, rest[:end])
		}
		wildcard := rest[end]
		rest = rest[end+1:]
		if wildcard == '[' {
			set := strings.TrimPrefix(rest, "!")
			if closing := strings.IndexByte(set[1:], ']'); closing >= 0 { // a ] that comes first is a member
				rest = set[closing+2:]
			}
		}
	}
	return parts
}

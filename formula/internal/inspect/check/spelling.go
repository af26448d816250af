package check

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// nearMiss is stricter than diag.Nearest, since it decides whether there is a mistake at all.
// It allows one slip or swap, and two in a long name.
func nearMiss(name string, known []string) string {
	best, bestDistance := "", 3
	for _, candidate := range known {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > 2 ||
			min(len(name), len(candidate)) < 3 {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance == 2 && sameLetters(name, candidate) {
			distance = 1
		}
		if distance < bestDistance && (distance < 2 || len(name) >= longName) {
			best = candidate
			bestDistance = distance
		}
	}
	return best
}

const longName = 9

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// vocabulary is the set of words in some texts.
type vocabulary map[string]bool

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func (v vocabulary) add(text string) {
	for _, word := range words(text) {
		v[word] = true
	}
}

// tags returns what is within each {{ }} and {% %} of a template.
func tags(source string) (found []string) {
	for _, delimiters := range [][2]string{{"{{", "}}"}, {"{%", "%}"}} {
		for _, piece := range strings.Split(source, delimiters[0])[1:] {
			if tag, _, closed := strings.Cut(piece, delimiters[1]); closed {
				found = append(found, tag)
			}
		}
	}
	return found
}

func tagWords(sources []string) vocabulary {
	v := vocabulary{}
	for _, source := range sources {
		v.add(strings.Join(tags(source), " "))
	}
	return v
}

func (v vocabulary) has(name string) bool {
	return !slices.ContainsFunc(words(name), func(word string) bool { return !v[word] })
}

func (v vocabulary) sorted() []string { return slices.Sorted(maps.Keys(v)) }

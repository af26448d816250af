package file

import (
	"slices"
	"strings"

	"formula/states/internal/shared/source"
)

// Showing is the arguments that say whether a file's content may appear in results.
type Showing struct {
	ShowChanges bool `default:"true"`
	ShowDiff    bool `default:"true"` // an old spelling of show_changes
}

func (s Showing) hidesContent() bool { return !s.ShowChanges || !s.ShowDiff }

// These stand in for a diff that may not be shown.
const (
	hiddenDiff     = "<show_changes=False>"
	obfuscatedDiff = "<Obfuscated Template>" // under the setting obfuscate_templates
)

// Ignoring is the arguments that name changes which are made and reported, but set off no requisite.
// Each of them also ignores the order of lines.
type Ignoring struct {
	IgnoreOrdering          bool
	IgnoreWhitespace        bool
	IgnoreCommentCharacters []string
}

func (i Ignoring) isOn() bool {
	return i.IgnoreOrdering || i.IgnoreWhitespace || len(i.IgnoreCommentCharacters) > 0
}

// overlooks says whether two contents differ only in what is to be ignored.
func (i Ignoring) overlooks(old, updated *source.File) bool {
	if !i.isOn() || max(old.Size, updated.Size) > largestDiff {
		return false
	}
	oldText, errOld := old.Read()
	newText, errNew := updated.Read()
	return errOld == nil && errNew == nil && slices.Equal(i.lines(string(oldText)), i.lines(string(newText)))
}

// lines returns what counts of a text, sorted.
func (i Ignoring) lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		for _, marker := range i.IgnoreCommentCharacters {
			if marker != "" {
				line, _, _ = strings.Cut(line, marker)
			}
		}
		if i.IgnoreWhitespace {
			line = strings.TrimSpace(line)
		}
		if line != "" {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

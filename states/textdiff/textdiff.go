// Package textdiff shows how a file changes, with the hunks that Python's difflib gives.
package textdiff

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

const contextLines = 3

// Unified returns the unified diff of two texts, or "" if they are equal. As in Salt, a last line
// that has no newline gets neither a newline nor a remark, and a line that is not UTF-8 is shown as Latin-1.
func Unified(old, new, fromName, toName string) string {
	if old == new {
		return ""
	}
	if len(old)+len(new) > longText {
		return heading(fromName, toName) + changedParts(old, new)
	}
	return UnifiedLines(slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(new)), fromName, toName)
}

// UnifiedLines is Unified for texts that are already split. Each line carries its own ending.
func UnifiedLines(old, new []string, fromName, toName string) string {
	if slices.Equal(old, new) {
		return ""
	}
	var out strings.Builder
	out.WriteString(heading(fromName, toName))
	writeHunks(&out, hunks(old, new), part{lines: old}, part{lines: new})
	return out.String()
}

func heading(fromName, toName string) string { return "--- " + fromName + "\n+++ " + toName + "\n" }

func writeHunks(out *strings.Builder, hunks [][]difflib.OpCode, old, new part) {
	for _, hunk := range hunks {
		first, last := hunk[0], hunk[len(hunk)-1]
		out.WriteString("@@ -" + old.span(first.I1, last.I2) + " +" + new.span(first.J1, last.J2) + " @@\n")
		for _, step := range hunk {
			if step.Tag == 'e' {
				writeLines(out, ' ', old.lines[step.I1:step.I2])
				continue
			}
			writeLines(out, '-', old.lines[step.I1:step.I2])
			writeLines(out, '+', new.lines[step.J1:step.J2])
		}
	}
}

func hunks(old, new []string) [][]difflib.OpCode {
	if isAffordable(old, new) {
		return difflib.NewMatcher(old, new).GetGroupedOpCodes(contextLines)
	}
	return group(anchoredSteps(old, new))
}

func (p part) span(start, stop int) string {
	start += p.skipped
	stop += p.skipped
	switch stop - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(start + 1)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(stop-start)
}

func writeLines(out *strings.Builder, sign byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(sign)
		if utf8.ValidString(line) {
			out.WriteString(line)
			continue
		}
		for i := range len(line) {
			out.WriteRune(rune(line[i]))
		}
	}
}

// Files is what Salt reports when a file's content is replaced: their diff, or a remark if either is binary.
func Files(old, new string) string {
	if old == new {
		return ""
	}
	if remark := BinaryRemark(old, new); remark != "" {
		return remark
	}
	return Unified(old, new, "", "")
}

// BinaryRemark stands in for the diff when either content is binary, and is "" when both are text.
func BinaryRemark(old, new string) string {
	oldIsText, newIsText := IsText(old), IsText(new)
	switch {
	case oldIsText && newIsText:
		return ""
	case oldIsText:
		return "Replace text file with binary file"
	case newIsText:
		return "Replace binary file with text file"
	}
	return "Replace binary file"
}

// SniffedBytes is how much of a file IsText looks at.
const SniffedBytes = 512

// IsText judges content by its start: it has no NUL, and is UTF-8 or at least 70% printable ASCII.
func IsText(content string) bool {
	start := content[:min(len(content), SniffedBytes)]
	if strings.Contains(start, "\x00") {
		return false
	}
	if utf8.ValidString(start) {
		return true
	}
	odd := 0
	for _, b := range []byte(start) {
		if b > '~' || b < ' ' && !strings.ContainsRune("\n\r\t\f\b", rune(b)) {
			odd++
		}
	}
	return odd*10 <= len(start)*3
}

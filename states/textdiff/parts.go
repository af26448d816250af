package textdiff

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// longText is the size of two texts together from which only their changed parts are split into lines.
const longText = 2 << 20

// part is some lines of a text.
type part struct {
	skipped int // how many lines come before them
	lines   []string
	text    string // from the first of them to the end
}

// skip moves the part's start on by so many bytes, which are whole lines.
func (p *part) skip(size int) {
	p.skipped += strings.Count(p.text[:size], "\n")
	p.text = p.text[size:]
}

// skipLines moves the part's start on by so many of its lines.
func (p *part) skipLines(count int) {
	for _, line := range p.lines[:count] {
		p.skip(len(line))
	}
}

// take splits off up to count lines, and says whether that was all.
func (p *part) take(count int) (isAll bool) {
	p.lines = p.lines[:0]
	for line := range strings.Lines(p.text) {
		if len(p.lines) == count {
			return false
		}
		p.lines = append(p.lines, line)
	}
	return true
}

// changedParts gives the hunks of two long texts. It passes over what they share by comparing bytes.
func changedParts(oldText, newText string) string {
	var out strings.Builder
	old := part{text: oldText}
	updated := part{text: newText}
	for {
		shared := sharedStart(old.text, updated.text)
		if shared == len(old.text) && shared == len(updated.text) {
			return out.String()
		}
		shared = contextStart(old.text, shared)
		old.skip(shared)
		updated.skip(shared)
		steps := firstChange(&old, &updated)
		writeHunks(&out, group(steps), old, updated)
		last := steps[len(steps)-1]
		old.skipLines(last.I2)
		updated.skipLines(last.J2)
	}
}

// sharedStart counts the bytes with which both texts start.
func sharedStart(a, b string) (size int) {
	limit := min(len(a), len(b))
	for _, stride := range []int{1024, 1} {
		for size+stride <= limit && a[size:size+stride] == b[size:size+stride] {
			size += stride
		}
	}
	return size
}

// contextStart gives where the lines start that are shown above a difference.
func contextStart(text string, difference int) int {
	newline := difference
	for range contextLines + 1 {
		newline = strings.LastIndexByte(text[:newline], '\n')
		if newline < 0 {
			break
		}
	}
	return newline + 1
}

// firstChange takes ever more lines, until they hold a whole hunk and the context after it. It returns its steps.
func firstChange(old, updated *part) []difflib.OpCode {
	endsHunk := func(step difflib.OpCode) bool { return step.Tag == 'e' && step.I2-step.I1 > 2*contextLines }
	for count := 32; ; count *= 4 {
		allOld := old.take(count)
		allNew := updated.take(count)
		steps := anchoredSteps(old.lines, updated.lines)
		if at := slices.IndexFunc(steps, endsHunk); at > 0 {
			steps[at].I2 = steps[at].I1 + contextLines
			steps[at].J2 = steps[at].J1 + contextLines
			return steps[:at+1]
		}
		if allOld && allNew {
			return steps
		}
	}
}

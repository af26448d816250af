package output

import (
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/value"
)

// tally counts a host's states.
type tally struct {
	succeeded, pending, failed, changed, warned int
	serial, longestParallel                     float64 // milliseconds
}

func (t *tally) add(s result) {
	switch {
	case s.failed():
		t.failed += s.count
	case s.pending():
		t.pending += s.count
	default:
		t.succeeded += s.count
	}
	if s.changed() {
		t.changed += max(s.Child("changes").Child(compressedChanges).Len(), 1)
	}
	if s.Has("__parallel__") {
		t.longestParallel = max(t.longestParallel, number(s.Get("duration")))
	} else {
		t.serial += number(s.Get("duration"))
	}
}

func (r *report) summary() {
	t := r.tally
	total := t.succeeded + t.pending + t.failed
	width := len("Succeeded: ")
	if total > 0 {
		width += len(strconv.Itoa(max(t.succeeded, t.pending, t.failed, t.warned)))
	}
	rule := strings.Repeat("-", width)
	row := func(label string, count any) string {
		return fmt.Sprintf("%s: %*s", label, width-len(label)-2, value.Str(count))
	}
	failedColor := cyan
	if t.failed > 0 {
		failedColor = red
	}
	r.line(cyan, "\nSummary for "+r.host+"\n"+rule)
	r.lines = append(r.lines, r.paint(green, row("Succeeded", t.succeeded+t.pending))+r.changeCounts())
	r.line(failedColor, row("Failed", t.failed))
	if r.Opts.Flag("state_output_pct") && total > 0 {
		r.line(green, row("Success %", round(float64(total-t.failed)/float64(total)*100, 2)))
		r.line(failedColor, row("Failure %", round(float64(t.failed)/float64(total)*100, 2)))
	}
	if t.warned > 0 {
		r.line(lightRed, row("Warnings", t.warned))
	}
	r.line(cyan, fmt.Sprintf("%s\nTotal states run: %*d", rule, width-7, total))
	if r.onByDefault("state_output_profile") {
		duration := t.serial + t.longestParallel
		unit := "ms"
		if duration > 999 {
			duration /= 1000
			unit = "s"
		}
		r.line(cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, duration, unit))
	}
}

func (r *report) changeCounts() string {
	var counts []string
	if r.tally.pending > 0 {
		counts = append(counts, r.paint(lightYellow, fmt.Sprint("unchanged=", r.tally.pending)))
	}
	if r.tally.changed > 0 {
		counts = append(counts, r.paint(green, fmt.Sprint("changed=", r.tally.changed)))
	}
	if counts == nil {
		return ""
	}
	return " (" + strings.Join(counts, ", ") + ")"
}

func round(f float64, places int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', places, 64), 64)
	return rounded
}

package report

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"formula/formula/internal/present/visible"
	"formula/formula/internal/result"
)

// mostSLSListed keeps a highstate's row on one line.
const mostSLSListed = 4

// PastRuns lists a host's history, a run a line.
func PastRuns(runs []result.PastRun) string {
	if len(runs) == 0 {
		return "No run has been recorded.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tWHEN\tWHO\tCOMMIT\tCHANGED\tFAILED\tWHAT")
	for _, run := range runs {
		commit := run.Commit[:min(len(run.Commit), 8)]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n", visible.Line(run.ID), run.Started.Local().Format(time.DateTime),
			visible.Line(run.User), visible.Line(commit), run.Changed, run.Failed, visible.Line(subjectOf(run, mostSLSListed)))
	}
	_ = table.Flush() // a strings.Builder takes everything
	return text.String()
}

func subjectOf(run result.PastRun, most int) string {
	subject := strings.Join(run.SLS[:min(len(run.SLS), most)], ", ")
	if more := len(run.SLS) - most; more > 0 {
		subject += fmt.Sprintf(" and %d more", more)
	}
	if run.Undoes != "" {
		subject = "undo of " + run.Undoes
	}
	if run.Status != result.Finished {
		subject += " (" + run.Status + ")"
	}
	return strings.TrimSpace(subject)
}

// PastRun shows one run, with its states and their diffs.
func PastRun(run result.PastRun, color bool) string {
	var d description
	d.palette = palette(color)
	heading := fmt.Sprintf("Run %s, by %s at %s", run.ID, run.User, run.Started.Local().Format(time.DateTime))
	if run.Commit != "" {
		heading += ", of commit " + run.Commit
	}
	d.lines("", "", heading+"\n"+subjectOf(run, len(run.SLS)))
	for _, state := range run.States {
		verdict := "changed"
		if state.Failed {
			verdict = "FAILED "
		}
		d.lines("", "", verdict+"  "+state.Function+" "+state.ID)
		for _, change := range state.Changes {
			d.lines("    ", "", change.Subject+": "+change.Change)
			if change.Diff != "" {
				d.diff("      ", change.Diff)
			}
		}
	}
	return d.String()
}

// Undo tells what an undo did, and what it left.
func Undo(undo result.Undo) string {
	var text strings.Builder
	for _, line := range undo.Lines() {
		text.WriteString(visible.Line(line) + "\n")
	}
	return text.String()
}

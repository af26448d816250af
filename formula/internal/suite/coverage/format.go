package coverage

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type tally struct{ reached, all int }

func (t *tally) add(runs int) {
	t.all++
	t.reached += min(runs, 1)
}

func (t tally) String() string { return fmt.Sprintf("%d of %d", t.reached, t.all) }

// String lists what no run reached, a file to a line, and then the totals.
func (r Report) String() string {
	var text strings.Builder
	var sls, templates, branches tally
	for _, file := range r {
		if strings.HasSuffix(file.Name, ".sls") {
			sls.add(file.Reads)
		} else {
			templates.add(file.Reads)
		}
		var missed []int
		for _, branch := range file.Branches {
			branches.add(branch.Runs)
			if branch.Runs == 0 {
				missed = append(missed, branch.Line)
			}
		}
		if file.Reads == 0 {
			fmt.Fprintf(&text, "%s: not reached\n", file.Name)
		} else if len(missed) > 0 {
			fmt.Fprintf(&text, "%s:%s: branch not reached\n", file.Name, lineList(missed))
		}
	}
	fmt.Fprintf(&text, "Reached %s SLS files, %s templates and %s branches.\n", sls, templates, branches)
	return text.String()
}

func lineList(lines []int) string {
	var numbers []string
	for _, line := range slices.Compact(slices.Sorted(slices.Values(lines))) {
		numbers = append(numbers, strconv.Itoa(line))
	}
	return strings.Join(numbers, ",")
}

// LCOV is the report as a tracefile. The lines that it counts are each file's first, and those that open a branch.
func (r Report) LCOV() string {
	var text strings.Builder
	for _, file := range r {
		// The format has no way to write such a name, and genhtml stops at a line that the file does not have.
		if strings.ContainsAny(file.Name, "\r\n") || file.Empty {
			continue
		}
		fmt.Fprintf(&text, "TN:\nSF:%s\n", file.Name)
		var branches, lines tally
		runs := map[int]int{}
		statement := -1
		for _, branch := range file.Branches {
			if branch.Arm == 0 {
				statement++
			}
			branches.add(branch.Runs)
			runs[branch.Line] += branch.Runs
			fmt.Fprintf(&text, "BRDA:%d,%d,%d,%d\n", branch.Line, statement, branch.Arm, branch.Runs)
		}
		if _, opensBranch := runs[1]; !opensBranch { // a line's count must agree with its branches'
			runs[1] = file.Reads
		}
		fmt.Fprintf(&text, "BRF:%d\nBRH:%d\n", branches.all, branches.reached)
		for _, line := range slices.Sorted(maps.Keys(runs)) {
			lines.add(runs[line])
			fmt.Fprintf(&text, "DA:%d,%d\n", line, runs[line])
		}
		fmt.Fprintf(&text, "LF:%d\nLH:%d\nend_of_record\n", lines.all, lines.reached)
	}
	return text.String()
}

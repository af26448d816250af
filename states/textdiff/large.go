package textdiff

import "github.com/pmezard/go-difflib/difflib"

// isAffordable estimates difflib's work: a pass over all pairs of equal lines, for each run of matching lines.
func isAffordable(old, new []string) bool {
	const budget = 20_000_000
	const popularFrom = 200 // from this many lines, difflib skips those that make up over 1%
	type pair [2]string
	counts, neighbours := make(map[string]int, len(new)), make(map[pair]bool, len(new))
	for i, line := range new {
		counts[line]++
		if i > 0 {
			neighbours[pair{new[i-1], line}] = true
		}
	}
	pass, runs := len(old), 1
	for i, line := range old {
		count := counts[line]
		if len(new) < popularFrom || count <= len(new)/100+1 {
			pass += count
		}
		if count > 0 && i > 0 && !neighbours[pair{old[i-1], line}] {
			runs++
		}
	}
	return pass <= budget/(runs+abs(len(old)-len(new))/100)
}

func abs(n int) int { return max(n, -n) }

// anchoredSteps is a diff in linear time, right but not always the shortest.
// After a difference it resumes at the nearest line that both sides still have.
func anchoredSteps(old, new []string) []difflib.OpCode {
	var steps []difflib.OpCode
	for i, j := 0, 0; i < len(old) || j < len(new); {
		step := difflib.OpCode{Tag: 'e', I1: i, J1: j}
		for i < len(old) && j < len(new) && old[i] == new[j] {
			i, j = i+1, j+1
		}
		if i == step.I1 {
			removed, added := nearestMatch(old[i:], new[j:])
			step.Tag, i, j = 'r', i+removed, j+added
		}
		step.I2, step.J2 = i, j
		steps = append(steps, step)
	}
	return steps
}

func nearestMatch(old, new []string) (i, j int) {
	inOld, inNew := map[string]int{}, map[string]int{}
	for n := range max(len(old), len(new)) {
		if n < len(old) {
			if j, ok := inNew[old[n]]; ok {
				return n, j
			}
			inOld[old[n]] = n
		}
		if n < len(new) {
			if i, ok := inOld[new[n]]; ok {
				return i, n
			}
			inNew[new[n]] = n
		}
	}
	return len(old), len(new)
}

// group cuts steps into hunks, keeping only the equal lines that are near a change.
func group(steps []difflib.OpCode) (hunks [][]difflib.OpCode) {
	var hunk []difflib.OpCode
	for n, step := range steps {
		isFirst, isLast := n == 0, n == len(steps)-1
		if step.Tag != 'e' || !isFirst && !isLast && step.I2-step.I1 <= 2*contextLines {
			hunk = append(hunk, step)
			continue
		}
		kept := min(contextLines, step.I2-step.I1)
		if !isFirst {
			after := difflib.OpCode{Tag: 'e', I1: step.I1, I2: step.I1 + kept, J1: step.J1, J2: step.J1 + kept}
			hunks = append(hunks, append(hunk, after))
			hunk = nil
		}
		if !isLast {
			hunk = []difflib.OpCode{{Tag: 'e', I1: step.I2 - kept, I2: step.I2, J1: step.J2 - kept, J2: step.J2}}
		}
	}
	if hunk != nil {
		hunks = append(hunks, hunk)
	}
	return hunks
}

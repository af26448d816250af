package snapshot

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"formula/states/textdiff"
)

// Difference is one hunk of a section's diff, or a changed mode.
type Difference struct {
	header string // names the section
	hunk   string
}

// Key is the same for one change in the snapshots of two platforms, whatever its line and the lines around it.
func (d Difference) Key() string {
	var key strings.Builder
	key.WriteString(d.header)
	for line := range strings.Lines(d.hunk) {
		if line[0] == '+' || line[0] == '-' {
			key.WriteString(line)
		}
	}
	return key.String()
}

// Text is the differences as a unified diff.
func Text(differences []Difference) string {
	var text strings.Builder
	for i, difference := range differences {
		if i == 0 || difference.header != differences[i-1].header {
			text.WriteString(difference.header)
		}
		text.WriteString(difference.hunk)
	}
	return text.String()
}

// Diff lists how now differs from the stored snapshot, a section at a time.
func Diff(stored, now *Snapshot) []Difference {
	// A file's mode is part of its title, so a title that has gone may be that of a file with a new mode.
	gone := map[string][]string{}
	for _, title := range stored.titles {
		if _, kept := now.bodies[title]; !kept {
			file, _ := splitMode(title)
			gone[file] = append(gone[file], title)
		}
	}
	var all []Difference
	paired := map[string]bool{}
	for _, title := range now.titles {
		file, mode := splitMode(title)
		before := ""
		if _, kept := stored.bodies[title]; kept {
			before = title
		} else if len(gone[file]) > 0 {
			before = gone[file][0]
			gone[file] = gone[file][1:]
			_, oldMode := splitMode(before)
			all = append(all, Difference{header: fmt.Sprintf("%s: mode %s -> %s\n", file, oldMode, mode)})
		}
		paired[before] = true
		all = append(all, compare(stored, before, now, title)...)
	}
	for _, title := range stored.titles {
		if !paired[title] {
			all = append(all, compare(stored, title, now, "")...)
		}
	}
	return all
}

// A title may be quoted, and numbered.
var titleMode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*), mode (\d{4})("?(?: \(\d+\))?)$`)
})

func splitMode(title string) (file, mode string) {
	parts := titleMode().FindStringSubmatch(title)
	if parts == nil {
		return title, "not set"
	}
	return parts[1] + parts[3], parts[2]
}

// compare takes a section of each snapshot by its title, which is "" for none.
func compare(stored *Snapshot, before string, now *Snapshot, after string) []Difference {
	if before != "" && after != "" && stored.bodies[before] == now.bodies[after] {
		return nil
	}
	header := fmt.Sprintf("--- stored: %s\n+++ now: %s\n", cmp.Or(before, "nothing"), cmp.Or(after, "nothing"))
	_, hunks, _ := strings.Cut(textdiff.Unified(stored.bodies[before], now.bodies[after], "", ""), "\n@@")
	if hunks == "" { // an empty file came or went
		return []Difference{{header: header}}
	}
	var all []Difference
	for hunk := range strings.SplitSeq(strings.TrimSuffix(hunks, "\n"), "\n@@") {
		all = append(all, Difference{header: header, hunk: "@@" + hunk + "\n"})
	}
	return all
}

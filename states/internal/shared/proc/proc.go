// Package proc reads the kernel's tables in /proc.
package proc

import (
	"math"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

// Table gives the words of each line of a file, such as "stat". It drops the colon after a line's name, and any line
// that has fewer than columns words.
func Table(r host.Reader, name string, columns int) (rows [][]string, err error) {
	content, err := r.ReadFile("/proc/" + name)
	for line := range strings.Lines(string(content)) {
		row := strings.Fields(line)
		if len(row) >= max(columns, 1) {
			row[0] = strings.TrimSuffix(row[0], ":")
			rows = append(rows, row)
		}
	}
	return rows, err
}

// Figures reads a file that has a name and a number on each line, such as "meminfo".
func Figures(r host.Reader, name string) (map[string]int, error) {
	rows, err := Table(r, name, 2)
	figures := map[string]int{}
	for _, row := range rows {
		figures[row[0]] = Int(row[1])
	}
	return figures, err
}

// Int reads a counter, and gives 0 for other text.
func Int(word string) int {
	number, _ := strconv.Atoi(word)
	return number
}

// Number reads a word as a whole number or a fraction, and leaves any other as it is.
func Number(word string) any {
	if number, err := strconv.ParseUint(word, 10, 64); err == nil {
		return value.Of(number)
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil {
		return number
	}
	return word
}

// Interfaces gives the 16 counters of each network interface, after its name.
func Interfaces(r host.Reader) (rows [][]string, err error) {
	content, err := r.ReadFile("/proc/net/dev")
	for line := range strings.Lines(string(content)) {
		name, counters, _ := strings.Cut(line, ":") // no space need follow it
		if row := strings.Fields(name + " " + counters); len(row) == 17 && counters != "" {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// Mount is a mounted file system.
type Mount struct{ Device, Path, Type, Options string }

// Mounts lists the file systems in the order in which they were mounted.
func Mounts(r host.Reader) (mounts []Mount, err error) {
	escapes := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	content, err := r.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(content)) {
		if row := strings.Split(line, " "); len(row) > 3 {
			mounts = append(mounts, Mount{escapes.Replace(row[0]), escapes.Replace(row[1]), row[2], row[3]})
		}
	}
	return mounts, err
}

// Percent is rounded to a tenth, and is 0 of nothing.
func Percent(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return math.Round(float64(part)/float64(whole)*1000) / 10
}

// Package mount mounts file systems, activates swap, and edits fstab.
package mount

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// The columns of an fstab line.
const (
	deviceColumn = iota
	nameColumn
	typeColumn
	optionsColumn
	dumpColumn
	passColumn
)

var columnNames = [...]string{"device", "name", "fstype", "opts", "dump", "pass_num"}

// row is an fstab line, with its escapes undone.
type row [len(columnNames)]string

func unescape(field string) string {
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\ `, " ").Replace(field)
}

func parseRow(line string) (r row, ok bool) {
	fields := strings.Fields(line)
	if len(fields) <= optionsColumn || fields[0][0] == '#' {
		return r, false
	}
	r[dumpColumn], r[passColumn] = "0", "0"
	for i, field := range fields[:min(len(fields), len(r))] {
		if field[0] == '#' {
			break
		}
		r[i] = unescape(field)
	}
	return r, true
}

func (r row) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`)
	for i := range r {
		r[i] = escape.Replace(r[i])
	}
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", r[0], r[1], r[2], r[3], r[4], r[5])
}

func (r row) options() []string { return strings.Split(r[optionsColumn], ",") }

func (r row) agrees(other row, columns ...int) bool {
	for _, each := range []*row{&r, &other} {
		each[optionsColumn] = strings.Join(slices.Sorted(slices.Values(each.options())), ",")
		each[nameColumn] = trimSlash(each[nameColumn])
	}
	return !slices.ContainsFunc(columns, func(column int) bool { return r[column] != other[column] })
}

func trimSlash(path string) string { return cmp.Or(strings.TrimRight(path, "/"), "/") }

// identity gives the columns by which an existing line is known to be this one.
func (r row) identity(matchOn []string) (columns []int, err error) {
	if len(matchOn) == 0 || matchOn[0] == "auto" {
		// One device of these kinds is commonly mounted in many places.
		shared := []string{"none", "tmpfs", "sysfs", "proc", "fusectl", "debugfs", "securityfs", "devtmpfs", "cgroup", "nfs", "nfs4", "glusterfs", "btrfs"}
		if slices.Contains(shared, r[typeColumn]) {
			return []int{nameColumn}, nil
		}
		return []int{deviceColumn}, nil
	}
	for _, name := range matchOn {
		if columns = append(columns, slices.Index(columnNames[:], name)); slices.Contains(columns, -1) {
			return nil, fmt.Errorf(`Unrecognized keys in match_on: "%s"`, name)
		}
	}
	return columns, nil
}

// What setting a line did, in the words of mount.set_fstab.
const (
	linePresent = "present"
	lineAdded   = "new"
	lineChanged = "change"
)

type fstab struct {
	file  *textfile.File
	lines []string
}

func readFstab(env *states.Env, path string) (*fstab, error) {
	file, err := textfile.Read(env.Host, path)
	if err != nil {
		return nil, err
	}
	return &fstab{file: file, lines: textfile.Lines(file.Text)}, nil
}

func (f *fstab) rows() (rows []row) {
	for _, line := range f.lines {
		if r, ok := parseRow(line); ok {
			rows = append(rows, r)
		}
	}
	return rows
}

// editFstab reads the file and sets a line in memory. With keep, a line that differs is left as it is.
func editFstab(env *states.Env, path string, wanted row, matchOn []string, keep bool) (f *fstab, outcome string, err error) {
	columns, err := wanted.identity(matchOn)
	if err != nil {
		return nil, "", err
	}
	if f, err = readFstab(env, path); err != nil {
		return nil, "", err
	} else if !f.file.Exists() {
		return nil, "", fmt.Errorf(`Bad config file "%s"`, path)
	}
	for i, line := range f.lines {
		if have, ok := parseRow(line); !ok || !have.agrees(wanted, columns...) {
			continue
		} else if keep || have.agrees(wanted, deviceColumn, nameColumn, typeColumn, optionsColumn, dumpColumn, passColumn) {
			outcome = cmp.Or(outcome, linePresent)
		} else {
			f.lines[i], outcome = wanted.String()+textfile.Ending(line), lineChanged
		}
	}
	if outcome == "" {
		f.lines, outcome = textfile.Lines(textfile.Append(f.file.Text, wanted.String())), lineAdded
	}
	return f, outcome, nil
}

// remove drops the lines of a mount point, of any device if that is "".
func (f *fstab) remove(name, device string) (removed bool) {
	before := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool {
		have, ok := parseRow(line)
		return ok && have.agrees(row{cmp.Or(unescape(device), have[deviceColumn]), name}, deviceColumn, nameColumn)
	})
	return len(f.lines) < before
}

func (f *fstab) save(w host.Writer) error { return f.file.Save(w, strings.Join(f.lines, "")) }

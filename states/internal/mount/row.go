package mount

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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

// unescape undoes the octal escapes of fstab and of the kernel's tables, and Salt's backslash before a space.
func unescape(field string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(field, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		field = after
		code, err := strconv.ParseUint(after[:min(len(after), 3)], 8, 8)
		if err == nil && len(after) >= 3 {
			out.WriteByte(byte(code))
			field = after[3:]
		} else if !strings.HasPrefix(after, " ") {
			out.WriteByte('\\')
		}
	}
}

// parseRow reads a line, and gives any comment after its fields. The last three fields may be left out.
func parseRow(line string) (r row, comment string, ok bool) {
	r = row{optionsColumn: "defaults", dumpColumn: "0", passColumn: "0"}
	rest := strings.TrimRight(line, " \t\r\n")
	count := 0
	for ; count < len(r); count++ {
		text := strings.TrimLeft(rest, " \t")
		if text == "" || text[0] == '#' {
			break
		}
		end := strings.IndexAny(text+" ", " \t")
		r[count] = unescape(text[:end])
		rest = text[end:]
	}
	return r, rest, count > typeColumn
}

func (r row) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, "\r", `\015`, `\`, `\134`)
	for i := range r {
		r[i] = escape.Replace(r[i])
		if rest, looksLikeComment := strings.CutPrefix(r[i], "#"); looksLikeComment {
			r[i] = `\043` + rest
		}
	}
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", r[0], r[1], r[2], r[3], r[4], r[5])
}

func (r row) options() []string { return splitOptions(r[optionsColumn]) }

// splitOptions cuts at each comma outside double quotes, which an SELinux context needs.
func splitOptions(text string) []string {
	quoted := false
	return strings.FieldsFunc(text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ',' && !quoted
	})
}

func (r row) has(options ...string) bool {
	return slices.ContainsFunc(r.options(), func(option string) bool { return slices.Contains(options, option) })
}

func (r row) isBind() bool { return r.has("bind", "rbind") }

// hasMountPoint is false for swap, whose second field is only a word such as none.
func (r row) hasMountPoint() bool { return r[typeColumn] != "swap" && r[nameColumn] != "none" }

// plain gives the row in one spelling, for comparing.
func (r row) plain() row {
	r[optionsColumn] = strings.Join(slices.Compact(slices.Sorted(slices.Values(r.options()))), ",")
	r[nameColumn] = filepath.Clean(r[nameColumn])
	if tag, id, isTag := cutTag(r[deviceColumn]); isTag {
		r[deviceColumn] = tag + "=" + id
	} else {
		r[deviceColumn] = trimSlash(r[deviceColumn])
	}
	return r
}

func (r row) agrees(other row, columns ...int) bool {
	r = r.plain()
	other = other.plain()
	return !slices.ContainsFunc(columns, func(column int) bool { return r[column] != other[column] })
}

// cutTag takes apart a device that is given as UUID=, LABEL= or their kin.
func cutTag(device string) (tag, id string, isTag bool) {
	tag, id, _ = strings.Cut(device, "=")
	tag = strings.ToUpper(tag)
	return tag, strings.Trim(id, `"`), slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag)
}

func trimSlash(path string) string { return cmp.Or(strings.TrimRight(path, "/"), "/") }

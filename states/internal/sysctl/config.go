package sysctl

import (
	"slices"
	"strconv"
	"strings"

	"formula/states/internal/shared/textfile"
)

func splitSetting(line string) (name, setting string, ok bool) {
	name, setting, ok = strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	return name, strings.TrimSpace(setting), ok && name != "" && name[0] != '#' && name[0] != ';'
}

// pathOf gives a parameter's path below /proc/sys. In a name whose first separator is a dot, dots and slashes swap.
// A file may put - before a name, to have errors ignored.
func pathOf(name string) string {
	name = strings.TrimPrefix(name, "-")
	if first := strings.IndexAny(name, "./"); first < 0 || name[first] == '/' {
		return name
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(name)
}

// sameValue compares word by word. The kernel reads numbers as C does, and shows them in decimal.
func sameValue(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		first, firstErr := strconv.ParseInt(a, 0, 64)
		second, secondErr := strconv.ParseInt(b, 0, 64)
		return a == b || firstErr == nil && secondErr == nil && first == second
	})
}

// withSetting corrects each line of the parameter, or else adds one.
func withSetting(text, name, setting string) (edited string, listed bool) {
	lines := textfile.Lines(text)
	for i, line := range lines {
		key, current, ok := splitSetting(line)
		if !ok || pathOf(key) != pathOf(name) {
			continue
		}
		listed = true
		if !sameValue(current, setting) {
			lines[i] = key + " = " + setting + textfile.Ending(line)
		}
	}
	if !listed {
		return textfile.Append(text, name+" = "+setting), false
	}
	return strings.Join(lines, ""), true
}

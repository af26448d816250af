package host

import (
	"cmp"
	"os"
	"strings"

	"formula/jinja/pyre"
)

// Glob lists in order the paths that match a pattern. As in Python and the shell, wildcards pass over hidden names.
func Glob(pattern string) []string { return expandGlob("", pattern) }

func expandGlob(done, pattern string) (paths []string) {
	wildcard := strings.IndexAny(pattern, "*?[")
	if wildcard < 0 {
		if _, err := os.Lstat(done + pattern); err != nil {
			return nil
		}
		return []string{done + pattern}
	}
	start := strings.LastIndex(pattern[:wildcard], "/") + 1
	done, pattern = done+pattern[:start], pattern[start:]
	part, _, _ := strings.Cut(pattern, "/")
	entries, _ := os.ReadDir(cmp.Or(done, ".")) // what cannot be listed matches nothing
	for _, entry := range entries {
		if name := entry.Name(); (name[0] != '.' || part[0] == '.') && pyre.Glob(part, name) {
			paths = append(paths, expandGlob(done+name, pattern[len(part):])...)
		}
	}
	return paths
}

package tool

import (
	"path/filepath"
	"slices"

	"formula/states/host"
)

// IsStock says whether a program is the system's own, and no wrapper or other build that comes earlier on PATH.
// Only then may its usual files be read in place of starting it.
func IsStock(r host.Reader, name string) bool {
	return slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, filepath.Dir(r.Which(name)))
}

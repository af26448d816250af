package pkg

import (
	"maps"

	"formula/states/host"
)

// manager is what the states and functions need of apt or of dnf. Its methods remember nothing.
type manager interface {
	compare(a, b string) int
	// normalize drops an architecture that goes without saying.
	normalize(name string) string
	list() (*inventory, error)
	// describe reads a package file.
	describe(path string) (target, error)
	owner(path string) (string, error)
	files(name string) ([]string, error)

	// refresh updates the index of packages, which is a cache.
	refresh() (report any, err error)
	// candidates gives the version that installing each name would bring.
	candidates(names []string) (map[string]string, error)
	// offered gives every version in the repositories.
	offered(names []string) (map[string][]string, error)
	upgrades() (map[string]string, error)

	// install is given exact versions or none, and what is there now.
	install(w host.Writer, targets []target, now *inventory) error
	remove(w host.Writer, targets []target, purge bool) error
	upgrade(w host.Writer, names []string) error

	// selections says how packages are marked: "hold", or another word of the manager's.
	selections() (map[string]string, error)
	// mark holds or frees a package, and returns its new selection.
	mark(w host.Writer, name string, held bool) (string, error)
}

// inventory is what the host has, as the versions of each package.
type inventory struct {
	installed  map[string][]string
	unfinished map[string][]string // on disk, though dpkg did not finish installing or removing them
	damaged    map[string]bool     // those of the unfinished whose files must be unpacked again
	removed    map[string][]string // gone but for configuration files
	selected   map[string]string   // what dpkg is asked to do with each
}

// onDisk gives every package that there is something to remove of.
func (now *inventory) onDisk() map[string][]string {
	if len(now.unfinished) == 0 {
		return now.installed
	}
	all := maps.Clone(now.installed)
	maps.Copy(all, now.unfinished)
	return all
}

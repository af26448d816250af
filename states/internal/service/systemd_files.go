package service

import (
	"path/filepath"
	"slices"
	"strings"
)

var unitTypes = []string{
	".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope",
}

// unitFolders are in systemd's order of precedence.
var unitFolders = []string{
	"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
	"/lib/systemd/system",
}

// maxAliases ends a chain of links that is a loop.
const maxAliases = 8

func isUnit(name string) bool { return slices.Contains(unitTypes, filepath.Ext(name)) }

func unitName(name string) string {
	if isUnit(name) {
		return name
	}
	return name + ".service"
}

// splitInstance gives getty@.service and tty1 for getty@tty1.service. Any other unit is its own template.
func splitInstance(unit string) (template, instance string) {
	prefix, rest, isInstance := strings.Cut(unit, "@")
	if !isInstance {
		return unit, ""
	}
	extension := filepath.Ext(unit)
	return prefix + "@" + extension, strings.TrimSuffix(rest, extension)
}

// unitFile returns the file that defines a unit or its template, or "".
func (s systemd) unitFile(name string) string {
	unit := unitName(name)
	template, _ := splitInstance(unit)
	for _, file := range slices.Compact([]string{unit, template}) {
		for _, folder := range unitFolders {
			if path := filepath.Join(s.root, folder, file); exists(s.env, path) {
				return path
			}
		}
	}
	return ""
}

func (s systemd) hasUnitFile(name string) bool { return s.unitFile(name) != "" }

// realName follows links to other unit files, since systemctl does not enable a unit through its alias.
func (s systemd) realName(name string) string {
	for range maxAliases {
		target, _ := s.env.Host.Readlink(s.unitFile(name)) // "" for what is no link
		_, instance := splitInstance(unitName(name))
		unit := strings.Replace(filepath.Base(target), "@.", "@"+instance+".", 1)
		if !isUnit(unit) || unit == unitName(name) || !s.hasUnitFile(unit) {
			break
		}
		name = unit
	}
	return name
}

// companions returns the units in a unit's Also=, which are enabled and disabled in its place.
func (s systemd) companions(name string) []string {
	content, _ := s.env.Host.ReadFile(s.unitFile(name)) // systemctl has just read it
	var units []string
	for line := range strings.Lines(string(content)) {
		if key, list, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "Also" {
			units = append(units, strings.Fields(list)...)
		}
	}
	return units
}

func (s systemd) masked(name string, runtime bool) bool {
	top := "/etc"
	if runtime {
		top = "/run"
	}
	target, err := s.env.Host.Readlink(filepath.Join(s.root, top, "systemd/system", unitName(name)))
	return err == nil && target == "/dev/null"
}

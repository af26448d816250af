package suite

import (
	"strings"

	"formula/formula/internal/input/grains"
	"formula/jinja/value"
)

// Platform is a made-up machine, whose grains are the same wherever the suite runs.
type Platform struct {
	Name    string
	Aliases []string // other names in the kitchen file that give the same suite
	Grains  *value.Dict
}

func platformNamed(name string) (Platform, bool) {
	fixed, known := grains.ForPlatform(name)
	return Platform{Name: name, Grains: fixed}, known
}

func defaultPlatform() Platform {
	platform, _ := platformNamed("debian-12")
	return platform
}

func (p Platform) describes(system string, release int) bool {
	major, _ := p.Grains.Get("osmajorrelease").(int)
	return p.Grains.Text("os") == system && major == release
}

// Finger is the platform's name among the _mapdata reference files of saltstack-formulas, such as ubuntu-24.
func (p Platform) Finger() string {
	system := strings.ToLower(strings.Fields(p.Grains.Text("os"))[0])
	major, _, _ := strings.Cut(p.Grains.Text("osrelease"), ".")
	switch fullName := strings.ToLower(p.Grains.Text("osfullname")); {
	case system == "arch":
		return "arch-base-latest"
	case system == "gentoo" && p.Grains.Text("init") == "systemd":
		return "gentoo-" + major + "-sysd"
	case system == "gentoo":
		return "gentoo-" + major + "-sysv"
	case strings.Contains(fullName, "tumbleweed"):
		return "opensuse-tumbleweed"
	case strings.Contains(fullName, "leap"):
		return "opensuse-" + major
	case system == "amazon" && major == "2018":
		return "amazonlinux-1"
	case system == "amazon" || system == "rocky":
		return system + "linux-" + major
	case system == "oel":
		return "oraclelinux-" + major
	}
	return system + "-" + major
}

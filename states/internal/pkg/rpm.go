package pkg

import (
	"slices"
	"strings"

	"formula/states/internal/shared/tool"
)

const rpmFormat = "%{NAME}.%{ARCH} %|EPOCH?{%{EPOCH}}:{0}|:%{VERSION}-%{RELEASE}\n"

var rpmArchitectures = []string{
	"x86_64", "i386", "i486", "i586", "i686", "aarch64", "armv7hl", "ppc64", "ppc64le", "s390x", "riscv64",
}

// splitArchitecture cuts a known architecture, with its dot, off a name.
func splitArchitecture(name string) (bare, suffix string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && slices.Contains(rpmArchitectures, name[dot+1:]) {
		return name[:dot], name[dot:]
	}
	return name, ""
}

func (dnf) compare(a, b string) int { return compareRPM(a, b) }

func (d dnf) normalize(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".noarch"), ".(none)")
	if bare, suffix := splitArchitecture(name); suffix != "" && suffix[1:] == d.env.Grains.Text("osarch") {
		return bare
	}
	return name
}

// entry reads a package as rpm and dnf print it.
func (d dnf) entry(name, version string) target {
	return target{name: d.normalize(name), version: strings.TrimPrefix(version, "0:")}
}

func (d dnf) query(args ...string) (string, error) {
	return tool.Tool{}.Output(d.env, append([]string{"rpm", "--query", "--nodigest", "--nosignature"}, args...)...)
}

func (d dnf) list() (*inventory, error) {
	out, err := d.query("--all", "--queryformat", rpmFormat)
	now := &inventory{installed: map[string][]string{}}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 2 {
			t := d.entry(words[0], words[1])
			now.installed[t.name] = append(now.installed[t.name], t.version)
		}
	}
	for _, versions := range now.installed {
		slices.SortFunc(versions, compareRPM)
	}
	return now, err
}

func (d dnf) describe(path string) (target, error) {
	out, err := d.query("--queryformat", rpmFormat, "--package", "--", path)
	name, version, _ := strings.Cut(out, " ")
	return d.entry(name, version), err
}

func (d dnf) owner(path string) (string, error) {
	exit, err := tool.Tool{}.Ask(d.env, "rpm", "--query", "--queryformat", "%{NAME}", "--file", "--", path)
	if exit.Code != 0 {
		return "", err
	}
	return exit.Stdout, err
}

func (d dnf) files(name string) ([]string, error) {
	out, err := d.query("--list", "--", name)
	return strings.Split(out, "\n"), err
}

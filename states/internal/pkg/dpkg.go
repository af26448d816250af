package pkg

import (
	"fmt"
	"strings"

	"formula/states/internal/shared/tool"
)

func (apt) compare(a, b string) int { return compareDebian(a, b) }

func (a apt) normalize(name string) string {
	bare, architecture, qualified := strings.Cut(name, ":")
	if qualified && (architecture == "all" || architecture == "any" || architecture == a.env.Grains.Text("osarch")) {
		return bare
	}
	return name
}

func (a apt) list() (*inventory, error) {
	out, err := a.run("", "dpkg-query", "--showformat", "${Status} ${Package} ${Version} ${Architecture}\n", "-W")
	now := &inventory{installed: map[string][]string{}, removed: map[string][]string{}, selected: map[string]string{}}
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		if len(words) != 6 {
			continue
		}
		selection, status, name, version := words[0], words[2], a.normalize(words[3]+":"+words[5]), words[4]
		now.selected[name] = selection
		if status == "installed" {
			now.installed[name] = append(now.installed[name], version)
		} else if selection == "deinstall" || status == "config-files" {
			now.removed[name] = append(now.removed[name], version)
		}
	}
	return now, err
}

func (a apt) describe(path string) (target, error) {
	out, err := a.run("", "dpkg-deb", "--showformat", "${Package}:${Architecture} ${Version}", "--show", "--", path)
	name, version, _ := strings.Cut(out, " ")
	return target{name: a.normalize(name), version: version}, err
}

func (a apt) owner(path string) (string, error) {
	exit, err := tool.Tool{}.Ask(a.env, "dpkg-query", "--search", "--", path)
	name, _, _ := strings.Cut(exit.Stdout, ":")
	return name, err
}

func (a apt) files(name string) ([]string, error) {
	out, err := a.run("", "dpkg-query", "--listfiles", "--", name)
	return strings.Split(out, "\n"), err
}

func (a apt) selections() (map[string]string, error) {
	out, err := a.run("", "dpkg", "--get-selections", "*")
	found := map[string]string{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 2 && words[1] != "unknown" {
			found[a.normalize(words[0])] = words[1]
		}
	}
	return found, err
}

func (a apt) mark(name string, held bool) (string, error) {
	if strings.ContainsAny(name, " \t\r\n") {
		return "", fmt.Errorf("%q is not the name of a package", name)
	}
	selection := "install"
	if held {
		selection = "hold"
	}
	_, err := a.run(name+" "+selection+"\n", "dpkg", "--set-selections")
	// apt trusts its cache while dpkg's file keeps its size and second, which two quick marks can do. It rebuilds a missing one.
	_ = a.env.Writer().Remove("/var/cache/apt/pkgcache.bin")
	return selection, err
}

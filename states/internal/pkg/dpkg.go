package pkg

import (
	"fmt"
	"strings"

	"formula/states/host"
	"formula/states/internal/shared/tool"
)

const aptCache = "/var/cache/apt"

func (apt) compare(a, b string) int { return compareDebian(a, b) }

func (a apt) normalize(name string) string {
	bare, architecture, qualified := strings.Cut(name, ":")
	if qualified && (architecture == "all" || architecture == "any" || architecture == a.env.Grains.Text("osarch")) {
		return bare
	}
	return name
}

func (a apt) list() (*inventory, error) {
	out, err := a.ask("dpkg-query", "--showformat", "${Status} ${Package} ${Version} ${Architecture}\n", "-W")
	now := &inventory{
		installed:  map[string][]string{},
		unfinished: map[string][]string{},
		damaged:    map[string]bool{},
		removed:    map[string][]string{},
		selected:   map[string]string{},
	}
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		if len(words) != 6 { // a package that dpkg only knows of has no version
			continue
		}
		selection, flag, status := words[0], words[1], words[2]
		name := a.normalize(words[3] + ":" + words[5])
		version := words[4]
		now.selected[name] = selection
		switch status {
		case "installed":
			now.installed[name] = append(now.installed[name], version)
		case "config-files":
			now.removed[name] = append(now.removed[name], version)
		case "not-installed":
		default: // half-installed, unpacked, half-configured, or waiting for triggers
			now.unfinished[name] = append(now.unfinished[name], version)
			now.damaged[name] = status == "half-installed" || flag == "reinstreq"
		}
	}
	return now, err
}

func (a apt) describe(path string) (target, error) {
	out, err := a.ask("dpkg-deb", "--showformat", "${Package}:${Architecture} ${Version}", "--show", "--", path)
	name, version, _ := strings.Cut(out, " ")
	return target{name: a.normalize(name), version: version}, err
}

func (a apt) owner(path string) (string, error) {
	exit, err := tool.Tool{}.Ask(a.env, "dpkg-query", "--search", "--", path)
	name, _, _ := strings.Cut(exit.Stdout, ":")
	return name, err
}

func (a apt) files(name string) ([]string, error) {
	out, err := a.ask("dpkg-query", "--listfiles", "--", name)
	return strings.Split(out, "\n"), err
}

func (a apt) selections() (map[string]string, error) {
	out, err := a.ask("dpkg", "--get-selections", "*")
	found := map[string]string{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) == 2 && words[1] != "unknown" {
			found[a.normalize(words[0])] = words[1]
		}
	}
	return found, err
}

func (a apt) mark(w host.Writer, name string, held bool) (string, error) {
	if strings.ContainsAny(name, " \t\r\n") {
		return "", fmt.Errorf("%q is not the name of a package", name)
	}
	selection := "install"
	if held {
		selection = "hold"
	}
	err := a.transact(w, name+" "+selection+"\n", "dpkg", "--set-selections")
	// apt trusts its cache while dpkg's file keeps its size and second, which two quick marks can do.
	// It rebuilds a cache that is missing.
	_ = host.NewCache(w, aptCache).Remove(aptCache + "/pkgcache.bin")
	return selection, err
}

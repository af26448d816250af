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
	index := host.NewCache(w, aptCache) //nolint:forbidigo // It is apt's cache, which undo must not bring back.
	_ = index.Remove(aptCache + "/pkgcache.bin")
	return selection, err
}

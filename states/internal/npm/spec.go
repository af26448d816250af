package npm

import (
	"strings"

	"formula/jinja/json"
	"formula/jinja/value"
)

// spec is a package as npm's command line names it.
type spec struct {
	text   string
	name   string // "" for a path, an address or a repository, whose package only npm knows
	wanted string // a version, a range or a tag; "" for any
}

func parseSpec(text string) spec {
	scope := ""
	rest := text
	if slash := strings.Index(text, "/"); strings.HasPrefix(text, "@") && slash > 0 {
		scope = text[:slash+1]
		rest = text[slash+1:]
	}
	name, wanted, _ := strings.Cut(rest, "@")
	if strings.ContainsAny(rest, ":/") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".tgz") {
		return spec{text: text}
	}
	return spec{text: text, name: scope + name, wanted: wanted}
}

// wantsTag says whether a word such as "latest" stands for the version. npm allows no tag that reads as a range.
func (s spec) wantsTag() bool {
	start := strings.TrimLeft(s.wanted, "vx")
	return start != "" && !strings.ContainsAny(start[:1], "0123456789.*^~<>= ")
}

// isMet says whether the installed version, or "" for none, is one that the spec allows.
func (c client) isMet(s spec, version string) (bool, error) {
	switch {
	case version == "":
		return false, nil
	case s.wanted == "" || s.wanted == version:
		return true, nil
	case s.wantsTag():
		exit, err := c.run(c.env.Cache().Refresh, []string{"view", "--json"}, s.text, "version")
		tagged, _ := json.Load(exit.Stdout) // if there is no such tag, installing it says so
		return value.Index(value.OneOrMany(tagged), version) >= 0, err
	}
	matching, err := c.list(topLevel, s.text)
	return matching.Has(s.name), err
}

package suiterun

import (
	"fmt"
	"slices"
	"strings"
)

// abridged lists the first few names, and counts the rest.
func abridged(names []string, separator string) string {
	const most = 3
	if len(names) <= most+1 {
		return strings.Join(names, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], separator), len(names)-most)
}

// grouped is lists of names under keys, which keep the order that they came in.
type grouped struct {
	keys  []string
	names map[string][]string
}

func (g *grouped) add(key, name string) {
	if g.names == nil {
		g.names = map[string][]string{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name)
}

// nameSuites names the suites that share a finding, as in "default, secure on debian-12; legacy on all 9 platforms".
func (o *Outcome) nameSuites(results []*Result) string {
	var ran, affected, byPlace grouped
	for _, result := range o.Results {
		ran.add(result.Name, result.Platform)
	}
	for _, result := range results {
		affected.add(result.Name, result.Platform)
	}
	for _, name := range affected.keys {
		platforms := slices.DeleteFunc(affected.names[name], func(platform string) bool { return platform == "" })
		switch {
		case len(platforms) == 0:
			byPlace.add("", name)
		case len(platforms) > 2 && len(platforms) == len(ran.names[name]):
			byPlace.add(fmt.Sprintf(" on all %d platforms", len(platforms)), name)
		default:
			byPlace.add(" on "+abridged(platforms, ", "), name)
		}
	}
	var parts []string
	for _, place := range byPlace.keys {
		parts = append(parts, abridged(byPlace.names[place], ", ")+place)
	}
	return abridged(parts, "; ")
}

// soundPlatforms says where the suites pass, if that depends on the platform.
// Kitchen files often list more than their CI runs.
func (o *Outcome) soundPlatforms() string {
	var sound, failing []string
	for _, result := range o.Results {
		if result.Platform != "" && result.Failed() && !slices.Contains(failing, result.Platform) {
			failing = append(failing, result.Platform)
		}
	}
	for _, result := range o.Results {
		if result.Platform != "" && !slices.Contains(failing, result.Platform) &&
			!slices.Contains(sound, result.Platform) {
			sound = append(sound, result.Platform)
		}
	}
	switch {
	case len(sound) == 0 || len(failing) == 0:
		return ""
	case len(sound) < len(failing):
		return "Every suite passes only on " + strings.Join(sound, ", ") + ". --platform picks some.\n"
	}
	return "Suites fail only on " + strings.Join(failing, ", ") + ". --platform picks others.\n"
}

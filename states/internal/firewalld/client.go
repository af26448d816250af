// Package firewalld manages firewalld's zones and services through firewall-cmd.
// The states change the permanent configuration, and then have the daemon load it.
package firewalld

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

var firewallCmd = utility.Program{Name: "firewall-cmd"}

type questionFact string

// ask returns what firewall-cmd prints. It is slow to start, so each question is asked once until something changes.
func ask(env *states.Env, arguments ...string) (string, error) {
	return states.Fact(env.Run, questionFact(strings.Join(arguments, "\x00")), func() (string, error) {
		exit, err := firewallCmd.Ask(env, arguments...)
		return strings.TrimRight(exit.Stdout, "\n"), cmp.Or(err, failure(exit))
	})
}

func change(env *states.Env, w host.Writer, arguments ...string) (string, error) {
	exit, err := firewallCmd.Run(env, w, arguments...)
	if err != nil {
		return "", err
	}
	// Given several items, firewall-cmd succeeds if one of them does, and only warns about the others.
	for line := range strings.Lines(exit.Stderr) {
		harmless := strings.Contains(line, "ALREADY_") || strings.Contains(line, "NOT_ENABLED")
		if !harmless && (strings.HasPrefix(line, "Warning: ") || strings.HasPrefix(line, "Error: ")) {
			exit.Code = cmp.Or(exit.Code, 1)
		}
	}
	return strings.TrimSpace(exit.Stdout), failure(exit)
}

func failure(exit host.Exit) error {
	if exit.Code == 0 {
		return nil
	}
	return fmt.Errorf("firewall-cmd failed: %s", strings.TrimSpace(cmp.Or(exit.Stderr, exit.Stdout)))
}

// parseListing reads the description of zones or of a service: by heading, then by setting, a list of lines.
func parseListing(text string) *value.Dict {
	listing := value.NewDict()
	settings := value.NewDict()
	lines := value.NewList()
	for _, line := range textfile.Bodies(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "":
		case line[0] == '\t':
			lines.Append(trimmed)
		case line[0] == ' ':
			name, first, _ := strings.Cut(trimmed, ":")
			lines = value.NewList(strings.TrimSpace(first))
			settings.Set(name, lines)
		default:
			settings = value.NewDict()
			listing.Set(trimmed, settings)
		}
	}
	return listing
}

// askListing is parseListing for a question, with headings such as "public (active)" cut to the name.
func askListing(env *states.Env, arguments ...string) (*value.Dict, error) {
	text, err := ask(env, arguments...)
	byName := value.NewDict()
	for heading, settings := range parseListing(text).All() {
		name, _, _ := strings.Cut(value.Str(heading), " ")
		byName.Set(name, settings)
	}
	return byName, err
}

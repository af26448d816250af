package roster

import (
	"fmt"
	"net"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// readKnownHosts takes each name in an OpenSSH known_hosts file. [NAME]:PORT keeps that as its ID.
func readKnownHosts(env *states.Env, path string) ([]entry, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	var entries []entry
	hashed := 0
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 3 || strings.ContainsAny(words[0][:1], "#@") { // @ marks an authority's key, or a revoked one
			continue
		}
		if strings.HasPrefix(words[0], "|") {
			hashed++
			continue
		}
		for name := range strings.SplitSeq(words[0], ",") {
			fields := value.NewDict("host", name)
			if address, port, err := net.SplitHostPort(name); err == nil {
				fields = value.NewDict("host", address, "port", port)
			}
			if !isPattern(name) {
				entries = append(entries, entry{id: name, fields: fields})
			}
		}
	}
	if hashed > 0 {
		env.Log.Warn(fmt.Sprintf("%s: %d lines have hashed names, which cannot be read back", path, hashed))
	}
	return entries, nil
}

// isPattern says whether a name in one of OpenSSH's files stands for other than one host.
func isPattern(name string) bool { return name == "" || strings.ContainsAny(name, "*?!") }

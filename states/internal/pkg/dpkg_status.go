package pkg

import (
	"strings"

	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/tool"
)

const dpkgFolder = "/var/lib/dpkg"

// dpkgEntry is a package in dpkg's database. Its status is three words: the selection, a flag and the state.
type dpkgEntry struct{ name, architecture, version, status string }

// statusFormat makes dpkg-query print what its own file has, less the fields that we do not read.
const statusFormat = "Package: ${Package}\nStatus: ${Status}\nArchitecture: ${Architecture}\nVersion: ${Version}\n\n"

// readStatus reads dpkg's file as apt does, in a tenth of the time that dpkg-query takes. It asks dpkg-query where the
// file may not be the whole truth: after an interrupted transaction, or for a database that lies elsewhere.
func (a apt) readStatus() (string, error) {
	r := a.env.Host
	unmerged, err := r.ReadDir(dpkgFolder + "/updates")
	isElsewhere := a.Env != nil || r.Getenv("DPKG_ADMINDIR") != "" || r.Getenv("DPKG_ROOT") != ""
	if err != nil || len(unmerged) > 0 || isElsewhere || !tool.IsStock(r, "dpkg-query") {
		return a.ask("dpkg-query", "--showformat", statusFormat, "--show")
	}
	file, err := textfile.Read(r, dpkgFolder+"/status")
	if err != nil {
		return "", err
	}
	return file.Text, nil
}

func parseStatus(text string) (entries []dpkgEntry) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var entry dpkgEntry
		for line := range strings.SplitSeq(paragraph, "\n") {
			field, content, _ := strings.Cut(line, ":")
			switch field { // a line that continues a field starts with a space
			case "Package":
				entry.name = strings.TrimSpace(content)
			case "Architecture":
				entry.architecture = strings.TrimSpace(content)
			case "Version":
				entry.version = strings.TrimSpace(content)
			case "Status":
				entry.status = content
			}
		}
		if entry.version != "" { // a package that dpkg only knows of has none
			entries = append(entries, entry)
		}
	}
	return entries
}

func (a apt) list() (*inventory, error) {
	text, err := a.readStatus()
	entries := parseStatus(text)
	now := &inventory{
		installed:  make(map[string][]string, len(entries)),
		unfinished: map[string][]string{},
		damaged:    map[string]bool{},
		removed:    map[string][]string{},
		selected:   make(map[string]string, len(entries)),
	}
	for _, entry := range entries {
		words := strings.Fields(entry.status)
		if len(words) != 3 {
			continue
		}
		selection, flag, state := words[0], words[1], words[2]
		name := a.normalize(entry.name + ":" + entry.architecture)
		now.selected[name] = selection
		switch state {
		case "installed":
			now.installed[name] = append(now.installed[name], entry.version)
		case "config-files":
			now.removed[name] = append(now.removed[name], entry.version)
		case "not-installed":
		default: // half-installed, unpacked, half-configured, or waiting for triggers
			now.unfinished[name] = append(now.unfinished[name], entry.version)
			now.damaged[name] = state == "half-installed" || flag == "reinstreq"
		}
	}
	return now, err
}

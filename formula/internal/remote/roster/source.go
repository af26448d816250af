package roster

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/formula/internal/input/config"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

// Source is a file or folder of hosts, and its kind.
type Source struct{ Kind, Path string }

// entry is what a source says about one host.
type entry struct {
	id     string
	fields *value.Dict // by the names of Fields
	found  Found
}

// readers has a function for each kind of roster. env has the master's settings, and renders templates.
var readers = map[string]func(env *states.Env, path string) ([]entry, error){
	"flat": readFlat, "dir": readDir, "ansible": readAnsible, "terraform": readTerraform,
	"sshconfig": readSSHConfig, "sshknownhosts": readKnownHosts,
}

// Configured gives the sources that a master's settings name, as salt-ssh finds them.
func Configured(opts *value.Dict) ([]Source, error) {
	kinds := strings.Join(value.Strs(value.OneOrMany(opts.Get("roster"))), ",")
	var sources []Source
	for kind := range strings.SplitSeq(cmp.Or(kinds, "flat"), ",") {
		if readers[kind] == nil {
			known := strings.Join(slices.Sorted(maps.Keys(readers)), ", ")
			return nil, fmt.Errorf("the roster '%s' is not supported; choose from %s", kind, known)
		}
		sources = append(sources, Source{Kind: kind, Path: usualPath(kind, opts)})
	}
	return sources, nil
}

func usualPath(kind string, opts *value.Dict) string {
	inConfigDir := func(name string) string { return filepath.Join(opts.Text("config_dir"), name) }
	path := cmp.Or(opts.Text("roster_file"), inConfigDir("roster"))
	switch kind {
	case "dir":
		path = cmp.Or(opts.Text("roster_dir"), opts.Text("roster_file"), inConfigDir("roster.d"))
	case "terraform":
		path = cmp.Or(opts.Text("roster_file"), "terraform.tfstate")
	case "sshconfig":
		path = cmp.Or(opts.Text("ssh_config_file"), ownSSHConfig)
	case "sshknownhosts":
		path = cmp.Or(opts.Text("ssh_known_hosts_file"), "~/.ssh/known_hosts")
	}
	return config.ExpandHome(path)
}

// Named reads the value of --roster: a path, KIND:PATH, or a kind alone for its usual place.
func Named(typed string, opts *value.Dict) Source {
	info, err := os.Stat(typed)
	if err == nil && (!info.IsDir() || readers[typed] == nil) {
		return Source{Kind: kindOf(typed, info), Path: typed}
	}
	kind, path, _ := strings.Cut(typed, ":")
	if readers[kind] == nil {
		return Source{Kind: "flat", Path: typed}
	}
	return Source{Kind: kind, Path: cmp.Or(config.ExpandHome(path), usualPath(kind, opts))}
}

// kindOf tells a roster's kind by its name, or else by how it begins.
func kindOf(path string, info os.FileInfo) string {
	name := filepath.Base(path)
	switch {
	case info.IsDir() && isInventoryFolder(path):
		return "ansible"
	case info.IsDir():
		return "dir"
	case strings.HasSuffix(name, ".tfstate"):
		return "terraform"
	case strings.Contains(name, "known_hosts"):
		return "sshknownhosts"
	case strings.HasSuffix(name, ".ini"):
		return "ansible"
	case !info.Mode().IsRegular(): // a pipe can be read only once
		return "flat"
	}
	text, _ := readText(path) // the reader reports it
	switch {
	case looksLikeSSHConfig(text):
		return "sshconfig"
	case looksLikeInventory(text):
		return "ansible"
	}
	return "flat"
}

// Read gives the hosts of the sources. Each field comes from the entry, or else from the roster_defaults
// of env's settings, or else from defaults. A later source's host replaces an earlier one with the same ID.
func Read(env *states.Env, sources []Source, defaults *value.Dict) (Roster, error) {
	shared := env.Opts.Child("roster_defaults")
	if _, err := checkSpelling(shared); err != nil {
		return nil, fmt.Errorf("roster_defaults: %w", err)
	}
	var hosts Roster
	places := map[string]int{}
	for _, source := range sources {
		entries, err := readers[source.Kind](env, source.Path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			host, err := newHost(entry.id, defaults, shared, entry.fields)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source.Path, err)
			}
			host.Found = entry.found
			if place, seen := places[host.ID]; seen {
				hosts[place] = host
				continue
			}
			places[host.ID] = len(hosts)
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

func readFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the roster: %w", err)
	}
	return content, nil
}

func readText(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", err
	}
	return diag.Text(path, content)
}

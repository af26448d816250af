// Package grains finds the facts about a host that Salt calls grains.
// Whatever needs a process, the network or a large file is worked out only when it is read.
package grains

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"formula/jinja/diag"
	"formula/jinja/merge"
	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/jinja/yaml"
	"formula/states/host"
)

// Load returns the detected grains, then those of the grains file beside opts' conf_file,
// then opts' own grains. Later ones win.
func Load(opts *value.Dict, h host.Reader) (*value.Dict, error) { return LoadWith(opts, h, nil) }

// LoadWith is Load, but lets custom add grains of its own over the detected ones.
func LoadWith(
	opts *value.Dict, h host.Reader, custom func(soFar *value.Dict, add func(*value.Dict)),
) (grains *value.Dict, err error) {
	defer value.Catch(&err)
	if opts.Flag("skip_grains") {
		return value.NewDict(), nil
	}
	grains = detect(opts, h)
	if err := dropDisabled(grains, listSetting(opts, "disable_grains")); err != nil {
		return nil, err
	}
	static, err := readStatic(opts.Text("conf_file"))
	if err != nil {
		return nil, err
	}
	add := grains.Update
	if opts.Flag("grains_deep_merge") {
		add = func(more *value.Dict) { merge.Update(grains, more, false) }
	}
	if custom != nil {
		custom(grains, func(more *value.Dict) { add(plain(more)) })
	}
	add(static)
	dropBlacklisted(grains, listSetting(opts, "grains_blacklist"))
	grains.Update(plain(opts.Child("grains").DeepCopy()))
	return grains, nil
}

// listSetting reads a setting that may be one text or a list of them.
func listSetting(opts *value.Dict, name string) []string {
	return value.Strs(value.OneOrMany(opts.Get(name)))
}

// detect collects the grains that describe this machine.
func detect(opts *value.Dict, h host.Reader) *value.Dict {
	grains := value.WithCapacity(112)
	kernel := uname()
	grains.SetLazy("cwd", func() any {
		dir, _ := filepath.Abs(h.Settings().Dir)
		return dir
	})
	addIdentity(grains, opts)
	addNetwork(grains, opts, kernel.Text("nodename"))
	grains.Update(kernel)
	addSystem(grains, h)
	osRelease := cmp.Or(read("/etc/os-release"), read("/usr/lib/os-release"))
	grains.Update(FromOSRelease(osRelease, read))
	addHardware(grains, h)
	addVirtual(grains, h)
	addProcess(grains, h)
	addVersions(grains)
	return grains
}

// readStatic reads the file "grains" beside the configuration file, if there is one.
func readStatic(configFile string) (*value.Dict, error) {
	if configFile == "" {
		return nil, nil
	}
	path := filepath.Join(filepath.Dir(configFile), "grains")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err != nil && isDir(path) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading static grains: %w", err)
	}
	text, err := diag.Text(path, content)
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(text, yaml.LoadOptions{File: path})
	if err != nil {
		return nil, err
	}
	static, ok := data.(*value.Dict)
	if !ok && data != nil {
		return nil, diag.Errorf(diag.Position{File: path}, "grains must be a mapping, not a %s", value.TypeName(data))
	}
	return plain(static.DeepCopy()), nil
}

// plain makes every dict in data unordered, as Salt's grains are.
func plain[T any](data T) T {
	switch data := any(data).(type) {
	case *value.Dict:
		data.Ordered = false
		for _, member := range data.All() {
			plain(member)
		}
	case *value.List:
		for _, item := range data.Items {
			plain(item)
		}
	}
	return data
}

// dropDisabled acts on disable_grains, which names Salt's files of grains. Ours come from three of those.
func dropDisabled(grains *value.Dict, files []string) error {
	for _, file := range files {
		switch file {
		case "core", "extra":
			return fmt.Errorf("disable_grains: leaving out '%s' is not supported; see grains_blacklist", file)
		case "disks":
			dropBlacklisted(grains, []string{"disks", "ssds"})
		}
	}
	return nil
}

// dropBlacklisted removes the grains whose names match a pattern, read as a glob or as a regular expression.
func dropBlacklisted(grains *value.Dict, patterns []string) {
	for _, pattern := range patterns {
		expression, err := pyre.Compile(`\A`+pattern+`\Z`, 0)
		for _, name := range grains.Names() {
			blocked := pyre.Glob(pattern, name)
			if !blocked && err == nil {
				found, _ := expression.Match(name)
				blocked = found != nil
			}
			if blocked {
				grains.Set(name, nil) // Delete returns the old value, so it would compute a lazy grain
				grains.Delete(name)
			}
		}
	}
}

// read returns a small system file without surrounding space, or "" if it cannot be read.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(strings.ToValidUTF8(string(content), "\uFFFD"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// addLazily adds several lazy grains that all come from one call of work.
func addLazily(grains *value.Dict, work func() *value.Dict, names ...string) {
	work = sync.OnceValue(work)
	for _, name := range names {
		grains.SetLazy(name, func() any { return work().Get(name) })
	}
}

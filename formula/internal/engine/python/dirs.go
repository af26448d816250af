package python

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
)

// dirSettings name, for each kind, the setting that lists folders of its files.
var dirSettings = map[Kind]string{
	Modules: "module_dirs", States: "states_dirs", Grains: "grains_dirs", Utils: "utils_dirs",
	Renderers: "render_dirs", Pillar: "pillar_dirs", SDB: "sdb_dirs", Runners: "runner_dirs",
}

// configuredDirs are the folders outside the file roots whose Python comes before the roots' own, in Salt's order.
func configuredDirs(opts *value.Dict, kind Kind) (dirs []string) {
	for _, dir := range value.Strs(value.OneOrMany(opts.Get("module_dirs"))) {
		dirs = append(dirs, filepath.Join(dir, string(kind)), filepath.Join(dir, "_"+string(kind)))
	}
	return append(dirs, value.Strs(value.OneOrMany(opts.Get(dirSettings[kind])))...)
}

// extensionDirs is the folder of extension_modules, which comes after the roots since a sync would write over it.
// Its default place holds only the copies that a Salt once made of the roots' files, so that is not read.
func extensionDirs(opts *value.Dict, kind Kind) []string {
	dir := opts.Text("extension_modules")
	if dir == "" || dir == filepath.Join(opts.Text("cachedir"), "extmods") {
		return nil
	}
	return []string{filepath.Join(dir, string(kind))}
}

// HasUnsyncedGrains says whether the settings name custom grains, which load without a sync.
func HasUnsyncedGrains(opts *value.Dict) bool {
	return slices.ContainsFunc(slices.Concat(configuredDirs(opts, Grains), extensionDirs(opts, Grains)), isDir)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readDirs adds the Python files below some folders. As in Salt, a folder that is not there is passed over.
func (f *folder) readDirs(kind Kind, dirs []string) error {
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			path := filepath.Join(dir, name)
			return f.add("_"+string(kind)+"/"+name, path, false, func() ([]byte, error) { return os.ReadFile(path) })
		})
		if err != nil && (isDir(dir) || !errors.Is(err, fs.ErrNotExist)) {
			return &fs.PathError{Op: "read", Path: dir, Err: err}
		}
	}
	return nil
}

// isSynced says whether extmod_whitelist and extmod_blacklist let a file of the roots through.
func isSynced(opts *value.Dict, kind Kind, name string) bool {
	_, below, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
	lists := func(setting string) bool {
		return value.Index(value.OneOrMany(opts.Child(setting).Get(string(kind))), below) >= 0
	}
	if opts.Child("extmod_whitelist").Has(string(kind)) && !lists("extmod_whitelist") {
		return false
	}
	return !lists("extmod_blacklist")
}

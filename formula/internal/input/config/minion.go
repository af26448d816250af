package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/value"
)

// DefaultDir is where Salt's configuration is, unless a flag or the environment says otherwise.
const DefaultDir = "/etc/salt"

// File returns the path of the "minion" or "master" file, given the folder that -c named, if any.
func File(dir, role string) string {
	if path := os.Getenv("SALT_" + strings.ToUpper(role) + "_CONFIG"); dir == "" && path != "" {
		return path
	}
	return Absolute(filepath.Join(cmp.Or(dir, os.Getenv("SALT_CONFIG_DIR"), DefaultDir), role))
}

// Absolute resolves a path against the working directory.
func Absolute(path string) string {
	if resolved, err := filepath.Abs(ExpandHome(path)); err == nil {
		return resolved
	}
	return path
}

// Opts lays settings over Salt's defaults, and works out the ones that follow from others.
// It refuses a setting that would change the result and that formula does not act on,
// unless that is the affair of a part that the caller has taken over.
func Opts(file string, settings *value.Dict, takenOver ...Part) (*value.Dict, error) {
	if err := refuseUnsupported(settings, takenOver); err != nil {
		return nil, fmt.Errorf("%s, or a file that it includes: %w", file, err)
	}
	opts := defaults()
	opts.Set("conf_file", file)
	opts.Set("config_dir", filepath.Dir(file))
	if cache, err := os.UserCacheDir(); err == nil && os.Geteuid() != 0 && !settings.Has("root_dir") {
		opts.Set("cachedir", filepath.Join(cache, "formula")) // Salt's is root's
	}
	opts.Update(settings)
	for _, key := range []string{"file_roots", "pillar_roots"} {
		roots, ok := opts.Get(key).(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("%s: %s must map each environment to a list of folders", file, key)
		}
		opts.Set(key, expandRoots(roots))
	}
	if opts.Get("saltenv") == nil {
		opts.Set("saltenv", opts.Get("environment"))
	}
	if id := opts.Get("id"); id != nil {
		opts.Set("id", value.Str(id))
	}
	if opts.Text("extension_modules") == "" {
		opts.Set("extension_modules", filepath.Join(opts.Text("cachedir"), "extmods"))
	}
	for _, key := range []string{"pki_dir", "cachedir", "sock_dir", "extension_modules", "log_file"} {
		if root, path := opts.Text("root_dir"), opts.Text(key); !strings.HasPrefix(path, root) && !strings.Contains(path, "://") {
			opts.Set(key, filepath.Join(root, path))
		}
	}
	return opts, nil
}

// Roots makes a value for file_roots or pillar_roots that serves folders as the base environment.
func Roots(folders ...string) *value.Dict {
	list := value.NewList()
	for _, folder := range folders {
		list.Append(Absolute(folder))
	}
	return value.NewDict("base", list)
}

func expandRoots(roots *value.Dict) *value.Dict {
	expanded := value.NewDict()
	for saltenv, folders := range roots.All() {
		var found []string
		for _, folder := range value.Strs(value.OneOrMany(folders)) {
			if strings.ContainsAny(folder, "*?[") && !exists(folder) {
				found = append(found, glob(folder)...)
			} else {
				found = append(found, folder)
			}
		}
		expanded.Set(value.Str(saltenv), value.ListOf(found))
	}
	return expanded
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

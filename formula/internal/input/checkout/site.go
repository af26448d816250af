package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"formula/formula/internal/input/config"
	"formula/jinja/value"
)

// SiteSettings reads the configuration that the Saltfile in dir names: the one for salt-call, or else for salt-ssh.
// It returns no file if there is no such Saltfile. A Saltfile's paths start from dir, as when Salt is run there.
func SiteSettings(dir string) (file string, settings *value.Dict, err error) {
	saltfile := filepath.Join(dir, "Saltfile")
	if !isFile(saltfile) {
		return "", nil, nil
	}
	sections, err := config.ReadMapping(saltfile)
	if err != nil {
		return "", nil, err
	}
	inDir := func(path string) string {
		path = config.ExpandHome(path)
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	call := sections.Child("salt-call")
	switch {
	case call.Flag("config_dir"):
		file = inDir(filepath.Join(call.Text("config_dir"), "minion"))
	case call.Flag("file_root") || call.Flag("pillar_root"):
		file = config.File("", "minion")
	case sections.Child("salt-ssh").Flag("config_dir"):
		file = inDir(filepath.Join(sections.Child("salt-ssh").Text("config_dir"), "master"))
	default:
		return "", nil, nil
	}
	if _, err := os.Stat(filepath.Dir(file)); err != nil && filepath.Dir(file) != config.DefaultDir {
		return "", nil, fmt.Errorf("%s: config_dir: %w", saltfile, err)
	}
	settings, err = config.Read(file)
	if err != nil {
		return "", nil, err
	}
	for flag, setting := range map[string]string{"file_root": "file_roots", "pillar_root": "pillar_roots"} {
		if call.Flag(flag) {
			settings.Set(setting, config.Roots(inDir(call.Text(flag))))
		}
	}
	return file, settings, nil
}

// These are where sites keep their states and their pillar, below the top of a checkout.
var (
	parents       = []string{".", "srv", "salt", "saltstack", "salt/roots"}
	stateFolders  = []string{".", "salt", "states", "state"}
	pillarFolders = []string{"pillar", "pillars"}
)

// Site finds the states of a site's checkout by their top file, and the pillar that lies beside them.
// Either is "" if there is none.
func Site(dir string) (states, pillar string) {
	for _, parent := range parents {
		parent = filepath.Join(dir, parent)
		pillar = withTopFile(parent, pillarFolders)
		states = withTopFile(parent, stateFolders)
		// A site that only ever names its SLS files has no top file. A formula called salt has salt/init.sls.
		if states == "" && pillar != "" && isDir(parent, "salt") && !isFile(parent, "salt", "init.sls") {
			states = filepath.Join(parent, "salt")
		}
		if states != "" {
			return states, pillar
		}
	}
	return "", ""
}

func withTopFile(parent string, names []string) string {
	i := slices.IndexFunc(names, func(name string) bool { return isFile(parent, name, "top.sls") })
	if i < 0 {
		return ""
	}
	return filepath.Join(parent, names[i])
}

func isDir(elements ...string) bool {
	info, err := os.Stat(filepath.Join(elements...))
	return err == nil && info.IsDir()
}

// PutFirst makes a folder the first of the base environment's file_roots or pillar_roots, unless it is among them.
func PutFirst(opts *value.Dict, setting, folder string) {
	roots := value.Strs(value.OneOrMany(opts.Child(setting).Get("base")))
	if !slices.ContainsFunc(roots, func(root string) bool { return config.Absolute(root) == folder }) {
		opts.Child(setting).Set("base", value.ListOf(slices.Insert(roots, 0, folder)))
	}
	backends := value.Strs(value.OneOrMany(opts.Get("fileserver_backend")))
	if setting == "file_roots" {
		others := slices.DeleteFunc(backends, func(backend string) bool { return backend == "roots" })
		opts.Set("fileserver_backend", value.ListOf(slices.Insert(others, 0, "roots")))
	}
}

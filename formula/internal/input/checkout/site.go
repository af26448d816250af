package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// These are where sites keep their states and their pillar.
var (
	stateFolders  = []string{".", "salt", "states", "state"}
	pillarFolders = []string{"pillar", "pillars"}
	// parents are looked in only at the top of a git repository, since ~/salt may be a clone that is not meant.
	parents = []string{"srv", "salt", "saltstack", "salt/roots"}
)

// UseSite puts first among the roots the states of a site's checkout, and if wanted the pillar that lies beside them.
// It does nothing in any other folder.
func UseSite(opts *value.Dict, dir string, withPillar bool) {
	states, pillar := layout(dir)
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		for i := 0; states == "" && i < len(parents); i++ {
			states, pillar = layout(filepath.Join(dir, parents[i]))
		}
	}
	hasTop := func(root string) bool { return isFile(root, "top.sls") }
	if states == dir && pillar == "" && !slices.ContainsFunc(baseRoots(opts, "pillar_roots"), hasTop) {
		pillar = pillarBeside(dir)
	}
	isConfigured := slices.ContainsFunc(baseRoots(opts, "file_roots"), hasTop) || opts.Flag("gitfs_remotes")
	// /srv is the machine's own, and its configuration says whether it is in use. States alone are too weak a sign.
	if states == "" || dir == "/srv" || pillar == "" && isConfigured {
		return
	}
	PutFirst(opts, "file_roots", states)
	if pillar != "" && withPillar {
		PutFirst(opts, "pillar_roots", pillar)
	}
}

// layout finds states and pillar directly in dir, by their top files. Either is "" if there is none.
func layout(dir string) (states, pillar string) {
	states = withTopFile(dir, stateFolders)
	pillar = withTopFile(dir, pillarFolders)
	if states == "" && pillar != "" && !isDir(dir, "salt") && isDir(dir, ".git") {
		states = onlyOtherTop(dir, pillar)
	}
	// A site that always names its SLS files has no top file for them. A formula called salt has salt/init.sls.
	if states == "" && pillar != "" && isDir(dir, "salt") && !isFile(dir, "salt", "init.sls") {
		states = filepath.Join(dir, "salt")
	}
	return states, pillar
}

// pillarBeside finds the site's pillar for a command that was typed in its folder of states.
func pillarBeside(dir string) string {
	parent := filepath.Dir(dir)
	if states, pillar := layout(parent); states == dir && parent != "/srv" {
		return pillar
	}
	return ""
}

// onlyOtherTop finds states under a name of the site's own: in the one folder besides pillar's that has a top file.
func onlyOtherTop(dir, pillar string) string {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds no site
	var found []string
	for _, entry := range entries {
		if folder := filepath.Join(dir, entry.Name()); folder != pillar && isFile(folder, "top.sls") {
			found = append(found, folder)
		}
	}
	if len(found) != 1 || strings.Contains(filepath.Base(found[0]), "pillar") {
		return ""
	}
	return found[0]
}

func baseRoots(opts *value.Dict, setting string) []string {
	return value.Strs(value.OneOrMany(opts.Child(setting).Get("base")))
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

// PutFirst makes a folder the first of the base environment's file_roots or pillar_roots.
// If the configuration lists it already, that stands.
func PutFirst(opts *value.Dict, setting, folder string) {
	roots := baseRoots(opts, setting)
	if slices.ContainsFunc(roots, func(root string) bool { return config.Absolute(root) == folder }) {
		return
	}
	opts.Child(setting).Set("base", value.ListOf(slices.Insert(roots, 0, folder)))
	if setting == "file_roots" {
		backends := value.Strs(value.OneOrMany(opts.Get("fileserver_backend")))
		others := slices.DeleteFunc(backends, func(backend string) bool { return backend == "roots" })
		opts.Set("fileserver_backend", value.ListOf(slices.Insert(others, 0, "roots")))
	}
}

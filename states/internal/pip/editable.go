package pip

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"formula/states"
	"formula/states/host"
)

// editables lists the packages that run from their projects' folders.
func (p *Python) editables(env *states.Env) (distributions, error) {
	return p.list(env, "--editable", "--verbose")
}

// project is the folder of an editable package. Before version 21.3, pip gives that as its location.
func (d distribution) project() string { return cmp.Or(d.Project, d.Location) }

// metadata lists the files that say what a package requires and which commands it has. pip writes them anew each time.
func (d distribution) metadata(r host.Reader) (files []string) {
	folders, _ := r.ReadDir(d.Location)
	for _, folder := range folders {
		name, _, _ := strings.Cut(strings.TrimSuffix(folder.Name(), ".egg-info"), "-")
		if canonical(name) != canonical(d.Name) || !strings.HasSuffix(folder.Name(), "-info") {
			continue
		}
		for _, file := range []string{"METADATA", "PKG-INFO", "requires.txt", "entry_points.txt"} {
			path := filepath.Join(d.Location, folder.Name(), file)
			if _, err := r.Stat(path); err == nil {
				files = append(files, path)
			}
		}
	}
	return files
}

// hasEditable says whether installing an editable project again would surely change nothing.
func (o *InstallOptions) hasEditable(env *states.Env, installed distributions, given string) bool {
	place, extras := given, ""
	if start := strings.LastIndexByte(given, '['); start >= 0 && strings.HasSuffix(given, "]") {
		place, extras = given[:start], given[start:]
	}
	index := slices.IndexFunc(installed, func(d distribution) bool { return o.comesFrom(env, d, place) })
	if index < 0 || hasNewerFiles(env.Host, installed[index]) {
		return false
	}
	if o.NoDeps {
		return true
	}
	// This asks only whether what the package requires is there. An old pip fails it, and is left to install.
	exit, err := o.run(env, env.Cache().Refresh, nil,
		"install", "--dry-run", "--no-index", "--only-binary=:all:", "--", installed[index].Name+extras)
	return err == nil && exit.Code == 0 && !strings.Contains(exit.Stdout, "Would install")
}

// comesFrom takes a folder, or a repository's address. That must name a commit, since a branch or a tag may have moved.
func (o *InstallOptions) comesFrom(env *states.Env, d distribution, place string) bool {
	address, err := url.Parse(place)
	switch {
	case err == nil && strings.Contains(address.Scheme, "+"):
		frozen, _ := o.Freeze(env)
		commit, _, _ := strings.Cut(place, "#")
		isThatCommit := func(line string) bool {
			origin, egg, _ := strings.Cut(line, "#egg=")
			return origin == "-e "+commit && canonical(egg) == canonical(d.Name)
		}
		return slices.ContainsFunc(frozen, isThatCommit)
	case err == nil && address.Scheme == "file":
		place = address.Path
	}
	wanted, errWanted := env.Host.RealPath(o.pathOf(env, place))
	found, errFound := env.Host.RealPath(d.project())
	// setup.py develop points at the folder of the packages, which is often src.
	return errWanted == nil && errFound == nil && (found == wanted || found == filepath.Join(wanted, "src"))
}

// changeTime moves on even when a file is unpacked or copied with an old date.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// hasNewerFiles says whether a project has changed since it was installed. Any file may hold its version or needs.
func hasNewerFiles(r host.Reader, d distribution) bool {
	metadata := d.metadata(r)
	if metadata == nil {
		return true
	}
	installed, err := r.Stat(metadata[0])
	project, errProject := r.RealPath(d.project())
	if err != nil || errProject != nil {
		return true
	}
	if filepath.Base(project) == "src" {
		project = filepath.Dir(project)
	}
	err = r.Walk(project, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != project && isGenerated(r, path):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err == nil && changeTime(info).After(changeTime(installed)) {
			return errors.New("newer")
		}
		return err
	})
	return err != nil
}

// isGenerated says whether a folder belongs to a tool, or is a virtual environment.
func isGenerated(r host.Reader, folder string) bool {
	name := filepath.Base(folder)
	_, err := r.Stat(filepath.Join(folder, "pyvenv.cfg"))
	return err == nil || name == "__pycache__" || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".egg-info")
}

package fileserver

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"formula/formula/internal/input/gitfs"
	"formula/jinja/value"
	"formula/states"
)

// backends is the file server of a configuration.
type backends struct {
	Layers
	repositories gitfs.Repositories
}

// Open returns the file server that the settings describe. It fetches any git remotes, and fails if one is down.
// Of env it needs Context, Host, Log, Opts and Run.
func Open(env *states.Env) (states.FileServer, error) {
	all := &backends{}
	for _, name := range value.Strs(value.OneOrMany(env.Opts.Get("fileserver_backend"))) {
		switch name {
		case "roots":
			roots, err := New(env.Opts.Child("file_roots"), env.Opts)
			if err != nil {
				return nil, err
			}
			all.Layers = append(all.Layers, roots)
		case "gitfs", "git":
			remotes, err := all.repositories.Backend(env)
			if err != nil {
				return nil, err
			}
			all.Layers = append(all.Layers, remotes...)
		default:
			return nil, fmt.Errorf("the fileserver_backend '%s' is not supported; formula has roots and gitfs", name)
		}
	}
	return all, nil
}

// Repositories returns what has been fetched for a run. Runs that share a file server share it too,
// so the hosts of one rollout get their pillar from one commit.
func Repositories(env *states.Env) *gitfs.Repositories {
	if all, ok := env.Files.(*backends); ok {
		return &all.repositories
	}
	return states.Kept[gitfs.Repositories](env.Run)
}

// Layers is a states.FileServer over others. Of two files with one name, the earlier server's wins.
type Layers []states.FileServer

// Environments lists those of every layer, each once.
func (l Layers) Environments() []string {
	var names []string
	seen := map[string]bool{}
	for _, layer := range l {
		for _, name := range layer.Environments() {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Find returns the first layer's regular file of that name.
func (l Layers) Find(saltenv, name string) (states.File, error) {
	for _, layer := range l {
		if file, err := layer.Find(saltenv, name); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return states.File{}, &fs.PathError{Op: "find", Path: "salt://" + name, Err: fs.ErrNotExist}
}

// owner returns the layer that serves a file.
func (l Layers) owner(file states.File) (states.FileServer, error) {
	if len(l) == 1 {
		return l[0], nil
	}
	for _, layer := range l {
		if _, err := layer.Find(file.Saltenv, file.Name); !errors.Is(err, fs.ErrNotExist) {
			return layer, err
		}
	}
	return nil, &fs.PathError{Op: "read", Path: file.Path, Err: fs.ErrNotExist}
}

// Read returns a file's content.
func (l Layers) Read(file states.File) ([]byte, error) {
	layer, err := l.owner(file)
	if err != nil {
		return nil, err
	}
	return layer.Read(file)
}

// Open streams a file.
func (l Layers) Open(file states.File) (io.ReadCloser, error) {
	layer, err := l.owner(file)
	if err != nil {
		return nil, err
	}
	return layer.Open(file)
}

// List returns everything below dir in any layer.
func (l Layers) List(saltenv, dir string) ([]states.File, error) {
	if len(l) == 1 {
		return l[0].List(saltenv, dir)
	}
	var files []states.File
	for _, layer := range l {
		more, err := layer.List(saltenv, dir)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	slices.SortStableFunc(files, func(a, b states.File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b states.File) bool { return a.Name == b.Name }), nil
}

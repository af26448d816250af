package slsutil

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type pathArgs struct {
	Path    string `arg:",required"`
	Saltenv string `default:"base"`
}

func init() {
	states.RegisterFunction("slsutil.file_exists", "Says whether a file is in the file roots.",
		func(env *states.Env, args *pathArgs) (any, error) { return args.isFile(env), nil })
	states.RegisterFunction("slsutil.dir_exists", "Says whether a folder is in the file roots.",
		func(env *states.Env, args *pathArgs) (any, error) { return args.isDir(env), nil })
	states.RegisterFunction("slsutil.path_exists", "Says whether a file or folder is in the file roots.",
		func(env *states.Env, args *pathArgs) (any, error) { return args.exists(env), nil })
	states.RegisterFunction("slsutil.findup",
		"Finds the nearest file of a name in a folder of the file roots, or above it.", findup)
}

// isListed says whether the path is spelled as a listing would have it, which is where Salt looks.
func (p pathArgs) isListed() bool {
	return p.Path == path.Clean(p.Path) && !strings.HasPrefix(p.Path, "/")
}

func (p pathArgs) isFile(env *states.Env) bool {
	_, err := env.Files.Find(p.Saltenv, p.Path)
	return err == nil && p.isListed()
}

func (p pathArgs) isDir(env *states.Env) bool {
	if !p.isListed() {
		return false
	}
	if below, _ := env.Files.List(p.Saltenv, p.Path); len(below) > 0 {
		return true
	}
	// An empty folder shows only in its parent's listing.
	siblings, _ := env.Files.List(p.Saltenv, parent(p.Path))
	return slices.ContainsFunc(siblings, func(file states.File) bool {
		return file.Name == p.Path && file.Mode.IsDir()
	})
}

func (p pathArgs) exists(env *states.Env) bool { return p.isFile(env) || p.isDir(env) }

func parent(name string) string { return name[:max(0, strings.LastIndex(name, "/"))] }

type findupArgs struct {
	Startpath string   `arg:",required"`
	Filenames []string `arg:",required"`
	Saltenv   string   `default:"base"`
}

func findup(env *states.Env, args *findupArgs) (any, error) {
	start := args.Startpath
	if start != "" {
		start = path.Clean(start)
		if !(pathArgs{start, args.Saltenv}).exists(env) {
			return nil, fmt.Errorf("Starting path not found in the state tree: %s", start)
		}
	}
	for folder := start; ; folder = parent(folder) {
		for _, name := range args.Filenames {
			if candidate := (pathArgs{path.Join(folder, name), args.Saltenv}); candidate.exists(env) {
				return candidate.Path, nil
			}
		}
		if folder == "" {
			return nil, fmt.Errorf("File pattern(s) not found in path ancestry: %s",
				value.Repr(value.ListOf(args.Filenames)))
		}
	}
}

package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"formula/states"
	"formula/states/internal/shared/source"
)

// servedTree is the part of a salt:// folder that file.recurse copies, by destination.
type servedTree struct {
	folders []string
	files   []servedItem
	links   []servedItem
	empty   []string // folders that are wanted for their own sake
}

type servedItem struct {
	path string
	states.File
}

// url spells the saltenv out, as Salt does for a template's source variable.
func (i servedItem) url() string { return "salt://" + i.Name + "?saltenv=" + i.Saltenv }

// listSource lists the first of the sources that exists, and returns its name below the roots.
func (r *recurseArgs) listSource(env *states.Env) (string, []states.File, error) {
	if at := slices.IndexFunc(r.Source, func(url string) bool { return !strings.HasPrefix(url, "salt://") }); at >= 0 {
		return "", nil, fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", source.Redact(r.Source[at]))
	}
	for _, url := range r.Source {
		saltenv, name, _ := states.ParseSaltURL(url, env.Saltenv)
		name = strings.Trim(path.Clean("/"+name), "/")
		listed, err := env.Files.List(saltenv, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
		if len(listed) > 0 || isServedFolder(env, saltenv, name) {
			return name, listed, nil
		}
	}
	return "", nil, fmt.Errorf("Recurse failed: none of the specified sources were found: %s", strings.Join(r.Source, ", "))
}

// isServedFolder tells an empty folder from none.
func isServedFolder(env *states.Env, saltenv, name string) bool {
	siblings, _ := env.Files.List(saltenv, strings.Trim(path.Dir("/"+name), "/"))
	return slices.ContainsFunc(siblings, func(file states.File) bool { return file.Name == name && file.Mode.IsDir() })
}

func (r *recurseArgs) tree(env *states.Env, root string) (*servedTree, error) {
	sourceName, listed, err := r.listSource(env)
	if err != nil {
		return nil, err
	}
	tree, links := &servedTree{}, map[string]bool{}
	for _, file := range listed {
		name := strings.TrimPrefix(strings.TrimPrefix(file.Name, sourceName), "/")
		if links[path.Dir(name)] {
			links[name] = true
			continue
		}
		wanted, err := r.selects(name)
		if err != nil {
			return nil, err
		}
		switch item := (servedItem{filepath.Join(root, name), file}); {
		case !wanted:
		case file.Link != "" && r.KeepSymlinks:
			tree.links, links[name] = append(tree.links, item), true
		case file.Mode.IsRegular():
			tree.files, tree.folders = append(tree.files, item), append(tree.folders, filepath.Dir(item.path))
		case file.Mode.IsDir() && r.IncludeEmpty:
			tree.empty = append(tree.empty, item.path)
		}
	}
	if tree.folders = append(tree.folders, tree.empty...); r.IncludeEmpty && len(r.IncludePat) == 0 {
		tree.folders = append(tree.folders, filepath.Clean(root))
	}
	slices.Sort(tree.folders)
	tree.folders = slices.Compact(tree.folders)
	return tree, nil
}

func (r *recurseArgs) selects(name string) (bool, error) {
	if r.Maxdepth != nil && strings.Count(name, "/") > *r.Maxdepth {
		return false, nil
	}
	if excluded, err := matchesAny(r.ExcludePat, name); excluded || err != nil {
		return false, err
	}
	if strings.Join(r.IncludePat, "") == "" {
		return true, nil
	}
	return matchesAny(r.IncludePat, name)
}

func (t *servedTree) keepIn(c *cleaner) {
	for _, item := range slices.Concat(t.files, t.links) {
		c.keep(item.path, false)
	}
	for _, folder := range t.empty {
		c.keep(folder, false)
	}
}

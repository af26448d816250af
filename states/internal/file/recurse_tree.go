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

// listSources lists the first of the sources that exists, or under merge all of them, by their names below the source.
func (r *recurseArgs) listSources(env *states.Env) (all []servedItem, err error) {
	for _, url := range r.Source {
		if !strings.HasPrefix(url, "salt://") {
			return nil, fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", source.Redact(url))
		}
	}
	isFound := false
	for _, url := range r.Source {
		saltenv, folder, _ := states.ParseSaltURL(url, env.Saltenv)
		folder = strings.Trim(path.Clean("/"+folder), "/")
		listed, err := env.Files.List(saltenv, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(listed) == 0 && !isServedFolder(env, saltenv, folder) {
			continue
		}
		isFound = true
		all = mergeUnder(all, folder, listed)
		if !r.Merge {
			break
		}
	}
	if !isFound {
		return nil, fmt.Errorf("Recurse failed: none of the specified sources were found: %s",
			strings.Join(r.Source, ", "))
	}
	return all, nil
}

// mergeUnder adds the files of a later source, but for those whose place an earlier source has taken.
func mergeUnder(upper []servedItem, folder string, listed []states.File) []servedItem {
	isFolder := make(map[string]bool, len(upper)) // of each name that is taken
	for _, item := range upper {
		isFolder[item.path] = item.Mode.IsDir()
	}
	upper = slices.Grow(upper, len(listed))
	for _, file := range listed {
		name := strings.TrimPrefix(strings.TrimPrefix(file.Name, folder), "/")
		_, isTaken := isFolder[name]
		parentIsFolder, parentIsTaken := isFolder[path.Dir(name)]
		switch {
		case isTaken:
		case parentIsTaken && !parentIsFolder:
			isFolder[name] = false // so that what is below it is left out too
		default:
			upper = append(upper, servedItem{name, file})
		}
	}
	return upper
}

// isServedFolder tells an empty folder from none.
func isServedFolder(env *states.Env, saltenv, name string) bool {
	siblings, _ := env.Files.List(saltenv, strings.Trim(path.Dir("/"+name), "/"))
	return slices.ContainsFunc(siblings, func(file states.File) bool {
		return file.Name == name && file.Mode.IsDir()
	})
}

func (r *recurseArgs) tree(env *states.Env, root string) (*servedTree, error) {
	listed, err := r.listSources(env)
	if err != nil {
		return nil, err
	}
	tree := &servedTree{files: make([]servedItem, 0, len(listed))}
	links := map[string]bool{} // the links that are kept, and what is listed through them
	for _, item := range listed {
		name := item.path
		if links[path.Dir(name)] {
			links[name] = true
			continue
		}
		wanted, err := r.selects(name)
		if err != nil {
			return nil, err
		}
		item.path = filepath.Join(root, name)
		switch {
		case !wanted:
		case item.Link != "" && r.KeepSymlinks:
			tree.links = append(tree.links, item)
			links[name] = true
		case item.Mode.IsRegular():
			tree.files = append(tree.files, item)
			tree.folders = append(tree.folders, filepath.Dir(item.path))
		case item.Mode.IsDir() && r.IncludeEmpty:
			tree.empty = append(tree.empty, item.path)
		}
	}
	tree.folders = append(tree.folders, tree.empty...)
	if r.IncludeEmpty && len(r.IncludePat) == 0 {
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

// paths lists all that the tree puts on the host, but for the folders that only hold it.
func (t *servedTree) paths() []string {
	paths := slices.Grow(slices.Clone(t.empty), len(t.files)+len(t.links))
	for _, items := range [][]servedItem{t.files, t.links} {
		for _, item := range items {
			paths = append(paths, item.path)
		}
	}
	return paths
}

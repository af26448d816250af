package file

import (
	"path/filepath"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// cleaner finds what clean: True removes from a folder.
type cleaner struct {
	root     string
	excluded []string
	kept     map[string]bool // true where all below is kept too
}

// newCleaner keeps the files of the states that the running one requires.
func newCleaner(env *states.Env, root string, excluded []string) (*cleaner, error) {
	c := &cleaner{root: filepath.Clean(root), excluded: excluded, kept: map[string]bool{}}
	required := requiredFiles(env.Chunk)
	for _, chunk := range env.Chunks {
		if len(required) == 0 {
			break
		}
		path := chunk.Text("name")
		if !required[path] && !required[chunk.Text("__id__")] || !isWithin(path, root) {
			continue
		}
		if chunk.Text("fun") != "recurse" {
			c.keep(path, true)
			continue
		}
		args, err := bind.Into[recurseArgs](value.Args{Keywords: chunk})
		if err != nil {
			return nil, err
		}
		tree, err := args.tree(env, path)
		if err != nil {
			return nil, err
		}
		tree.keepIn(c)
	}
	return c, nil
}

func requiredFiles(chunk *value.Dict) map[string]bool {
	required := map[string]bool{}
	for _, requisite := range value.OneOrMany(chunk.Get("require")) {
		if named, ok := requisite.(*value.Dict); ok {
			if requisite = named.Get("file"); requisite == nil {
				requisite = named.Get("id")
			}
		}
		if requisite != nil {
			required[value.Str(requisite)] = true
		}
	}
	return required
}

// keep spares a path and its parents.
func (c *cleaner) keep(path string, withContents bool) {
	path = filepath.Clean(path)
	c.kept[path] = c.kept[path] || withContents
	for {
		path = filepath.Dir(path)
		if _, known := c.kept[path]; known {
			return
		}
		c.kept[path] = false
	}
}

// strays returns everything that is to go, and the topmost of those, which are all that need removing.
func (c *cleaner) strays() (all, topmost []string, err error) {
	if c.kept[c.root] {
		return nil, nil, nil
	}
	topmost, _, err = c.search(c.root, &all)
	slices.Sort(topmost)
	return all, topmost, err
}

// search spares a folder that holds something excluded, where Salt would remove both.
func (c *cleaner) search(folder string, all *[]string) (topmost []string, spares bool, err error) {
	entries, err := list(folder)
	if err != nil {
		return nil, false, err
	}
	for _, e := range entries {
		whole, stays := c.kept[e.path]
		if !stays {
			if stays, err = matchesAny(c.excluded, below(c.root, e.path)); err != nil {
				return nil, false, err
			}
		}
		var inside []string
		if e.IsDir() && !whole {
			var holdsKept bool
			if inside, holdsKept, err = c.search(e.path, all); err != nil {
				return nil, false, err
			}
			stays = stays || holdsKept
		}
		if stays {
			topmost, spares = append(topmost, inside...), true
		} else {
			topmost, *all = append(topmost, e.path), append(*all, e.path)
		}
	}
	return topmost, spares, nil
}

func removeEach(w host.Writer, paths []string) error {
	for _, path := range paths {
		if err := w.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

package file

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/mount"
)

// cleaner finds what clean: True removes from a folder.
type cleaner struct {
	host     host.Reader
	root     string
	realRoot string // with links followed
	excluded []string
	kept     map[string]bool // true where all below is kept too
}

// newCleaner keeps the files of every state that a requisite ties to the running one.
func newCleaner(env *states.Env, root string, excluded []string) (*cleaner, error) {
	c := &cleaner{
		host:     env.Host,
		root:     filepath.Clean(root),
		realRoot: realPath(env.Host, root),
		excluded: excluded,
		kept:     map[string]bool{},
	}
	if env.Requisites == nil {
		return c, nil
	}
	for _, tie := range env.Requisites() {
		if err := c.keepFilesOf(env, tie); err != nil {
			return nil, fmt.Errorf("clean cannot tell which files '%s' manages: %w", tie.Low.Text("__id__"), err)
		}
	}
	return c, nil
}

func (c *cleaner) keepFilesOf(env *states.Env, tie states.Tie) error {
	for _, path := range value.Strs(value.OneOrMany(tie.Low.Get("creates"))) {
		if filepath.IsAbs(path) {
			c.keepTied(path, true)
		}
	}
	name := tie.Low.Text("state") + "." + tie.Low.Text("fun")
	state := states.RegisteredState(name)
	if state == nil || state.Manages == nil { // it is in Python, where only its name can tell
		if path := tie.Low.Text("name"); filepath.IsAbs(path) {
			c.keepTied(path, true)
		}
		return nil
	}
	env = inSaltenv(env, cmp.Or(tie.Low.Text("saltenv"), tie.Low.Text("__env__"), env.Saltenv))
	arguments := value.NewDict()
	for _, key := range state.Signature().Names() {
		if given, ok := tie.Low.LookupText(key); ok {
			arguments.Set(key, value.DeepCopy(given))
		}
	}
	managed, err := state.Manages(env, arguments)
	if err != nil {
		return err
	}
	if path := tie.Low.Text("name"); filepath.IsAbs(path) && c.isUndeclared(path, managed) {
		c.keepTied(path, true)
	}
	for _, path := range managed.Paths {
		switch {
		case path.Use == states.Absent:
		case name == "file.recurse":
			return c.keepCopiedTree(env, path.Name, arguments)
		case path.Use == states.Folder && !tie.IsNamed && realPath(c.host, path.Name) == c.realRoot:
			// It only sets the folder's owner or mode afterwards, and has no claim on what the folder holds.
		default:
			c.keepTied(path.Name, true)
		}
	}
	return nil
}

// isUndeclared says whether a state is named after a path that it does not write, as a mount point or a swap file.
// A state that is named after the folder itself has no claim on what that holds.
func (c *cleaner) isUndeclared(name string, managed states.Managed) bool {
	real := realPath(c.host, name)
	isIt := func(path states.Path) bool { return realPath(c.host, path.Name) == real }
	return real != c.realRoot && !slices.ContainsFunc(managed.Paths, isIt)
}

// keepMounts spares the mount points that would go. One cannot be removed, and trying would empty its file system.
func (c *cleaner) keepMounts() {
	var strays []string
	for _, point := range mount.Points(c.host) {
		if point == c.realRoot || !isWithin(point, c.realRoot) {
			continue
		}
		path := filepath.Join(c.root, below(c.realRoot, point))
		if _, stays := c.kept[path]; !stays {
			strays = append(strays, path)
		}
	}
	for _, path := range strays {
		c.keep(path, true)
	}
}

// keepCopiedTree spares what a file.recurse would copy, and nothing else in its folder.
func (c *cleaner) keepCopiedTree(env *states.Env, root string, arguments *value.Dict) error {
	if realRoot := realPath(c.host, root); !isWithin(realRoot, c.realRoot) && !isWithin(c.realRoot, realRoot) &&
		!isWithin(root, c.root) {
		return nil
	}
	args, err := bind.Into[recurseArgs](value.Args{Keywords: arguments})
	if err != nil {
		return err
	}
	tree, err := args.tree(env, root)
	if err != nil {
		return err
	}
	c.keepTied(root, false)
	for _, path := range tree.paths() {
		c.keepTied(path, false)
	}
	return nil
}

// keepTied spares another state's path, which may reach the folder by way of links, and what it links to there.
func (c *cleaner) keepTied(path string, withContents bool) {
	if isWithin(path, c.root) {
		c.keep(path, withContents)
	}
	for _, real := range []string{realName(c.host, path), realPath(c.host, path)} {
		if isWithin(real, c.realRoot) {
			// A link to the folder itself, such as "current", says nothing of what it holds.
			isLinkToRoot := real == c.realRoot && isSymlink(c.host, path) && filepath.Clean(path) != c.root
			c.keep(filepath.Join(c.root, below(c.realRoot, real)), withContents && !isLinkToRoot)
		}
	}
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
	c.keepMounts()
	topmost, _, err = c.search(c.root, &all)
	slices.Sort(topmost)
	return all, topmost, err
}

// search spares a folder that holds something excluded, where Salt would remove both.
func (c *cleaner) search(folder string, all *[]string) (topmost []string, spares bool, err error) {
	entries, err := list(c.host, folder)
	if err != nil {
		return nil, false, err
	}
	for _, e := range entries {
		whole, stays := c.kept[e.path]
		if !stays {
			stays, err = matchesAny(c.excluded, below(c.root, e.path))
			if err != nil {
				return nil, false, err
			}
		}
		var inside []string
		if e.IsDir() && !whole {
			var holdsKept bool
			inside, holdsKept, err = c.search(e.path, all)
			if err != nil {
				return nil, false, err
			}
			stays = stays || holdsKept
		}
		if stays {
			topmost = append(topmost, inside...)
			spares = true
		} else {
			topmost = append(topmost, e.path)
			*all = append(*all, e.path)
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

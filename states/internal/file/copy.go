package file

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[copyArgs]{
		Name:  "file.copy",
		Doc:   "Copies a local file or folder, unless the name exists and force is off.",
		Check: checkCopy,
		Manages: func(env *states.Env, args *copyArgs) states.Managed {
			return managesPath(env, args.Name, states.Tree) // the source may be a folder
		},
	})
}

type copyArgs struct {
	Name     string `arg:",required"`
	Source   string `arg:",required"`
	Force    bool
	Makedirs bool
	Preserve bool
	Ownership
	Mode    any
	DirMode any
	Subdir  bool
	Extra   *value.Dict `arg:",extra"`
}

func checkCopy(env *states.Env, c *copyArgs) (plan states.Plan, err error) {
	if c.Name, err = targetPath(env, c.Name); err != nil {
		return plan, err
	}
	c.Source = localPath(env, c.Source)
	info, err := os.Stat(c.Source)
	if err != nil {
		return plan, fmt.Errorf(`Source file "%s" is not present`, c.Source)
	}
	wanted, err := c.wantedAccess(env, info)
	if err != nil {
		return plan, err
	}
	comment := fmt.Sprintf(`Copied "%s" to "%s"`, c.Source, c.Name)
	if c.Subdir && isFolder(c.Name) {
		c.Name = filepath.Join(c.Name, filepath.Base(c.Source))
	}
	if nameIsTaken(c.Name) && !c.Force {
		return states.Settled(`The target file "%s" exists and will not be overwritten`, c.Name), nil
	}
	if err := refuseOverlap(realPath(c.Source), c.Name); err != nil {
		return plan, err
	}
	if c.isIdentical(info) {
		comment += " - files are identical but force flag is set"
	}
	return states.Predict(fmt.Sprintf(`File "%s" is set to be copied to "%s"`, c.Source, c.Name), nil, func(w host.Writer) (states.Result, error) {
		err := c.copy(w, info, wanted)
		changes := value.NewDict(c.Name, c.Source)
		if uid, gid := bornOwner(c.Name); !c.Preserve {
			changes = joined(changes, wanted.differencesFrom(uid, gid, info.Mode()))
		}
		return done(err, changes, "%s", comment)
	}), nil
}

func (c *copyArgs) wantedAccess(env *states.Env, original fs.FileInfo) (access, error) {
	owner, mode := c.orRunner(env), c.Mode
	if c.Preserve {
		uid, gid := host.Owner(original)
		owner = Ownership{User: uid, Group: gid}
	}
	if c.Preserve || mode == nil {
		mode = filemode.Format(original.Mode())
	}
	return owner.access(env, mode)
}

func (c *copyArgs) isIdentical(original fs.FileInfo) bool {
	found, err := os.Stat(c.Name)
	if err != nil || !found.Mode().IsRegular() || !original.Mode().IsRegular() {
		return false
	}
	same, _ := hasContent(c.Name, found, &source.File{Path: c.Source, Size: original.Size()}) // it only words the comment
	return same
}

func (c *copyArgs) copy(w host.Writer, original fs.FileInfo, wanted access) error {
	if folder := parent(c.Name); !isFolder(folder) {
		if !c.Makedirs {
			return fmt.Errorf("The target directory %s is not present", folder)
		}
		mode, err := filemode.Parse(c.DirMode)
		if err != nil {
			return err
		} else if mode == nil {
			mode = folderModeFor(wanted.mode)
		}
		if err := w.MakeDirs(folder, wanted.withMode(mode).attributes()); err != nil {
			return err
		}
	}
	if !original.IsDir() {
		return copyFile(w, c.Source, c.Name, wanted.attributes())
	}
	return replaceWithCopy(w, c.Source, filepath.Clean(c.Name), original, func(info fs.FileInfo) host.Attributes {
		if info == original {
			return wanted.attributes()
		}
		return wanted.withMode(new(filemode.Bits(info.Mode()))).attributes()
	})
}

// copyFile replaces whatever is at to, a link or a folder too.
func copyFile(w host.Writer, from, to string, attributes host.Attributes) error {
	if old, _ := describe(to, false); old != nil && old.IsDir() {
		if err := w.RemoveAll(to); err != nil {
			return err
		}
	}
	attributes.ReplaceLink, attributes.CutHardLinks = true, true
	return writeFrom(w, filepath.Clean(to), &source.File{Path: from}, attributes)
}

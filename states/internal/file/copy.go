package file

import (
	"cmp"
	"fmt"
	"io/fs"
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
	c.Name, err = targetPath(env, c.Name)
	if err != nil {
		return plan, err
	}
	c.Source = localPath(env, c.Source)
	info, err := env.Host.Stat(c.Source)
	if err != nil {
		return plan, fmt.Errorf(`Source file "%s" is not present`, c.Source)
	}
	wanted, err := c.wantedAccess(env, info)
	if err != nil {
		return plan, err
	}
	comment := fmt.Sprintf(`Copied "%s" to "%s"`, c.Source, c.Name)
	if c.Subdir && isFolder(env.Host, c.Name) {
		c.Name = filepath.Join(c.Name, filepath.Base(c.Source))
	}
	if nameIsTaken(env.Host, c.Name) && !c.Force {
		return states.Settled(`The target file "%s" exists and will not be overwritten`, c.Name), nil
	}
	if err := refuseOverlap(env.Host, realPath(env.Host, c.Source), c.Name); err != nil {
		return plan, err
	}
	if c.isIdentical(env.Host, info) {
		comment += " - files are identical but force flag is set"
	}
	predicted := fmt.Sprintf(`File "%s" is set to be copied to "%s"`, c.Source, c.Name)
	plan = states.Predict(predicted, nil, func(w host.Writer) (states.Result, error) {
		err := c.copy(w, info, wanted)
		changes := value.NewDict(c.Name, c.Source)
		if uid, gid := bornOwner(env.Host, c.Name); !c.Preserve {
			changes = joined(changes, wanted.differencesFrom(uid, gid, info.Mode()))
		}
		return done(err, changes, "%s", comment)
	})
	return wanted.needingAccounts(plan), nil
}

func (c *copyArgs) wantedAccess(env *states.Env, original fs.FileInfo) (access, error) {
	owner := c.orRunner(env)
	mode := c.Mode
	if c.Preserve {
		uid, gid := host.Owner(original)
		owner = Ownership{User: uid, Group: gid}
	}
	if c.Preserve || mode == nil {
		mode = filemode.Format(original.Mode())
	}
	return owner.access(env, mode)
}

func (c *copyArgs) isIdentical(h host.Reader, original fs.FileInfo) bool {
	found, err := h.Stat(c.Name)
	if err != nil || !found.Mode().IsRegular() || !original.Mode().IsRegular() {
		return false
	}
	content, err := source.Local(h, c.Source)
	if err != nil {
		return false
	}
	same, _ := hasContent(h, c.Name, found, content) // it only words the comment
	return same
}

func (c *copyArgs) copy(w host.Writer, original fs.FileInfo, wanted access) error {
	dirMode, err := filemode.Parse(c.DirMode)
	if err != nil {
		return err
	}
	folders := wanted.withMode(cmp.Or(dirMode, folderModeFor(wanted.mode)))
	missing := fmt.Errorf("The target directory %s is not present", parent(c.Name))
	if err := makeParent(w, c.Name, c.Makedirs, folders.attributes(), missing); err != nil {
		return err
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
	content, err := source.Local(w, from)
	if err != nil {
		return err
	}
	if old, _ := describe(w, to, false); old != nil && old.IsDir() {
		if err := w.RemoveAll(to); err != nil {
			return err
		}
	}
	attributes.ReplaceLink = true
	attributes.CutHardLinks = true
	return content.SaveAs(w, filepath.Clean(to), attributes)
}

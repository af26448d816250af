package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/home"
	"formula/states/internal/shared/source"
)

func init() {
	registerChange("file.write", "Replaces a file's content with the lines given.", write)
	registerChange("file.mkdir", "Makes a folder and its parents.", mkdir)
	registerChange("file.makedirs", "Makes the folders that would hold a file.", makedirs)
	registerChange("file.remove", "Removes a file, a link or a whole folder, and says whether it was there.", remove)
	registerChange("file.rmdir", "Removes an empty folder, and says whether it could.", rmdir)
	registerChange("file.copy", "Copies a file, or with recurse a folder, with its owner and mode.", copyPath)
	registerChange("file.rename", "Renames a file or folder within its file system.", rename)
	registerChange("file.move", "Moves a file or folder, into the destination if that is a folder.", movePath)
	registerChange("file.symlink", "Makes a symbolic link.", symlink)
	registerChange("file.link", "Makes a hard link.", link)
	registerChange("file.set_mode", "Sets a file's mode, and returns it.", setMode)
	registerChange("file.chown", "Sets a file's owner and group.", func(env *states.Env, w host.Writer, args *chownArgs) (any, error) {
		return args.chown(env, w, true)
	})
	registerChange("file.lchown", "Sets the owner and group of a link itself.", func(env *states.Env, w host.Writer, args *chownArgs) (any, error) {
		return args.chown(env, w, false)
	})
	registerChange("file.chgrp", "Sets a file's group.", func(env *states.Env, w host.Writer, args *struct {
		Path  string `arg:",required"`
		Group any    `arg:",required"`
	},
	) (any, error) {
		return (&chownArgs{Path: args.Path, Group: args.Group}).chown(env, w, true)
	})
}

func registerChange[P any](name, doc string, change func(*states.Env, host.Writer, P) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		defer env.Run.HostChanged()
		return change(env, env.Writer(), args)
	})
}

func write(env *states.Env, w host.Writer, args *struct {
	Path string `arg:",required"`
	Rest []any  `arg:",rest"`
	Args []any
},
) (any, error) {
	path, lines := localPath(env, args.Path), args.Rest
	if args.Args != nil {
		lines = args.Args
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(value.Str(line) + "\n")
	}
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), path), w.WriteFile(path, strings.NewReader(text.String()), host.Attributes{})
}

// Folders is the arguments that say whose new folders are.
type Folders struct{ User, Group, Mode any }

func (f Folders) make(env *states.Env, w host.Writer, path string) error {
	wanted, err := Ownership{User: f.User, Group: f.Group}.access(env, f.Mode)
	if err != nil {
		return err
	}
	return w.MakeDirs(path, wanted.attributes())
}

func mkdir(env *states.Env, w host.Writer, args *struct {
	DirPath string `arg:",required"`
	Folders
},
) (any, error) {
	return true, args.make(env, w, localPath(env, args.DirPath))
}

func makedirs(env *states.Env, w host.Writer, args *struct {
	Path string `arg:",required"`
	Folders
},
) (any, error) {
	folder := normpath(dirname(home.Expand(env, args.Path)))
	if isFolder(w.Path(folder)) {
		return fmt.Sprintf("Directory '%s' already exists", folder), nil
	}
	return nil, args.make(env, w, folder)
}

func remove(env *states.Env, w host.Writer, args *struct {
	Path  string      `arg:",required"`
	Extra *value.Dict `arg:",extra"`
},
) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil || !nameIsTaken(path) {
		return false, err
	}
	return true, w.RemoveAll(path)
}

func rmdir(env *states.Env, w host.Writer, args *pathArgs) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	if !isFolder(path) {
		return nil, fmt.Errorf("A valid directory was not specified: %s", path)
	}
	return !isSymlink(path) && w.Remove(path) == nil, nil
}

// Transfer is the two ends of a copy or a move.
type Transfer struct {
	Src string `arg:",required"`
	Dst string `arg:",required"`
}

func (t Transfer) ends(env *states.Env) (from, to string, err error) {
	from, err = targetPath(env, t.Src)
	return from, localPath(env, t.Dst), err
}

func copyPath(env *states.Env, w host.Writer, args *struct {
	Transfer
	Recurse, RemoveExisting bool
},
) (any, error) {
	from, to, err := args.ends(env)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(from)
	if err != nil {
		return nil, fmt.Errorf("No such file or directory '%s'", from)
	}
	if err := refuseOverlap(realPath(from), realPath(to)); err != nil {
		return nil, err
	}
	// Below the top, copies belong to whoever makes them.
	attributes := func(each fs.FileInfo) host.Attributes {
		if each == info {
			return ownerToKeep(info)
		}
		return host.Attributes{Mode: new(filemode.Bits(each.Mode()))}
	}
	switch {
	case !info.IsDir() && !isFolder(to):
		return true, writeFrom(w, to, &source.File{Path: from}, attributes(info))
	case !args.Recurse || !info.IsDir():
		return nil, errors.New("Cannot copy overwriting a directory without recurse flag set to true!")
	case args.RemoveExisting:
		return true, replaceWithCopy(w, from, to, info, attributes)
	}
	return true, copyTree(w, from, to, info, attributes)
}

func rename(env *states.Env, w host.Writer, args *Transfer) (any, error) {
	from, to, err := args.ends(env)
	if err != nil {
		return nil, err
	}
	return true, w.Rename(from, to)
}

func movePath(env *states.Env, w host.Writer, args *struct {
	Transfer
	DisallowCopyAndUnlink bool
},
) (any, error) {
	if args.DisallowCopyAndUnlink {
		return rename(env, w, &args.Transfer)
	}
	from, to, err := args.ends(env)
	if err != nil {
		return nil, err
	}
	result := value.NewDict("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", from, to))
	isInto := isFolder(to)
	if isInto {
		to = filepath.Join(to, filepath.Base(from))
	}
	if nameIsTaken(to) && (isInto || isFolder(from)) {
		return nil, fmt.Errorf("Unable to move '%s': '%s' already exists", from, to)
	}
	return result, move(w, from, to)
}

// Linking is a link's target and its own path.
type Linking struct {
	Src  string `arg:",required"`
	Path string `arg:",required"`
}

func symlink(env *states.Env, w host.Writer, args *struct {
	Linking
	Force, Atomic bool
},
) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	if target, err := os.Readlink(path); err == nil && filepath.Clean(target) == filepath.Clean(args.Src) {
		return true, nil
	}
	if nameIsTaken(path) && !args.Force && !args.Atomic {
		return nil, fmt.Errorf("%s exists, and force is not set", path)
	}
	return true, w.Symlink(args.Src, path)
}

func link(env *states.Env, w host.Writer, args *Linking) (any, error) {
	target, err := targetPath(env, args.Src)
	if err != nil {
		return nil, err
	}
	path := localPath(env, args.Path)
	if nameIsTaken(path) {
		return nil, fmt.Errorf("Could not create '%s': it exists", path)
	}
	return true, w.Link(target, path)
}

func setMode(env *states.Env, w host.Writer, args *struct {
	Path string `arg:",required"`
	Mode string `arg:",required"`
},
) (any, error) {
	mode, err := filemode.Parse(args.Mode)
	if err != nil || mode == nil {
		return nil, errors.Join(errors.New("Invalid Mode"), err)
	}
	return filemode.Format(*mode), w.SetAttributes(localPath(env, args.Path), host.Attributes{Mode: mode})
}

type chownArgs struct {
	Path  string `arg:",required"`
	User  any    `arg:",required"`
	Group any    `arg:",required"`
}

// chown returns None, or as in Salt some text that says what is missing.
func (c *chownArgs) chown(env *states.Env, w host.Writer, follow bool) (any, error) {
	user, errUser := findUser(env, c.User)
	group, errGroup := findGroup(env, c.Group)
	if err := errors.Join(errUser, errGroup); err != nil {
		return nil, err
	}
	path, missing := localPath(env, c.Path), ""
	if user.isMissing() {
		missing += "User does not exist\n"
	}
	if group.isMissing() {
		missing += "Group does not exist\n"
	}
	info, err := describe(path, follow && exists(path))
	if info == nil {
		missing += "File not found"
	}
	if missing != "" {
		return missing, err
	}
	return nil, access{user: user, group: group}.enforce(w, path, info)
}

package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/home"
)

func init() {
	states.RegisterAction("file.write", "Replaces a file's content with the lines given.", write)
	states.RegisterAction("file.mkdir", "Makes a folder and its parents.", mkdir)
	states.RegisterAction("file.makedirs", "Makes the folders that would hold a file.", makedirs)
	states.RegisterAction("file.remove",
		"Removes a file, a link or a whole folder, and says whether it was there.", remove)
	states.RegisterAction("file.copy", "Copies a file, or with recurse a folder, with its owner and mode.", copyPath)
	states.RegisterAction("file.rename", "Renames a file or folder within its file system.", rename)
	states.RegisterAction("file.move", "Moves a file or folder, into the destination if that is a folder.", movePath)
	states.RegisterAction("file.symlink", "Makes a symbolic link.", symlink)
	states.RegisterAction("file.link", "Makes a hard link.", link)
	states.RegisterAction("file.makedirs_perms", "Makes a folder that must be new, and its parents.", makedirsPerms)
	states.RegisterAction("file.truncate", "Cuts or extends a file to a length.", truncate)
	states.RegisterAction("file.seek_write", "Writes over part of a file, from an offset.", seekWrite)
}

func write(env *states.Env, w host.Writer, args *struct {
	Path string `arg:",required"`
	Rest []any  `arg:",rest"`
	Args []any
},
) (any, error) {
	path := localPath(env, args.Path)
	lines := args.Rest
	if args.Args != nil {
		lines = args.Args
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(value.Str(line) + "\n")
	}
	err := w.WriteFile(path, strings.NewReader(text.String()), host.Attributes{})
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), path), err
}

// Folders is the arguments that say whose new folders are.
type Folders struct{ User, Group, Mode any }

func (f Folders) make(env *states.Env, w host.Writer, path string) error {
	wanted, err := Ownership{User: f.User, Group: f.Group}.existingAccess(env, f.Mode)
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
	if isFolder(w, w.Path(folder)) {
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
	if err != nil || !nameIsTaken(w, path) {
		return false, err
	}
	return true, w.RemoveAll(path)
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
	info, err := w.Stat(from)
	if err != nil {
		return nil, fmt.Errorf("No such file or directory '%s'", from)
	}
	if err := refuseOverlap(w, realPath(w, from), realPath(w, to)); err != nil {
		return nil, err
	}
	// Below the top, copies belong to whoever makes them.
	attributes := func(each fs.FileInfo) host.Attributes {
		if each == info {
			return keepingOwner(w)(info)
		}
		return host.Attributes{Mode: new(filemode.Bits(each.Mode()))}
	}
	switch {
	case !info.IsDir() && !isFolder(w, to):
		return true, copyContent(w, from, to, attributes(info))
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
	isInto := isFolder(w, to)
	if isInto {
		to = filepath.Join(to, filepath.Base(from))
	}
	if nameIsTaken(w, to) && (isInto || isFolder(w, from)) {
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
	Force, Atomic  bool
	FollowSymlinks bind.Ignored // a link at the path is never followed
},
) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, fmt.Errorf("Link path must be absolute: %s", args.Path)
	}
	if target, err := w.Readlink(path); err == nil && filepath.Clean(target) == filepath.Clean(args.Src) {
		return true, nil
	}
	switch {
	case args.Force || args.Atomic:
	case isSymlink(w, path):
		return nil, fmt.Errorf("Found existing symlink: %s", path)
	case nameIsTaken(w, path):
		return nil, fmt.Errorf("Existing path is not a symlink: %s", path)
	}
	return true, w.Symlink(args.Src, path)
}

func link(env *states.Env, w host.Writer, args *Linking) (any, error) {
	target, err := targetPath(env, args.Src)
	if err != nil {
		return nil, err
	}
	path := localPath(env, args.Path)
	if nameIsTaken(w, path) {
		return nil, fmt.Errorf("Could not create '%s': it exists", path)
	}
	return true, w.Link(target, path)
}

func makedirsPerms(env *states.Env, w host.Writer, args *struct {
	Name        string `arg:",required"`
	User, Group any
	Mode        string `default:"0755"`
},
) (any, error) {
	path := localPath(env, args.Name)
	if nameIsTaken(w, path) {
		return nil, fmt.Errorf("File exists: '%s'", path)
	}
	return nil, Folders{args.User, args.Group, args.Mode}.make(env, w, path)
}

func truncate(env *states.Env, w host.Writer, args *struct {
	Path   string `arg:",required"`
	Length int    `arg:",required"`
},
) (any, error) {
	return nil, changeInPlace(w, localPath(env, args.Path), func(file editableFile) error {
		return file.Truncate(int64(args.Length))
	})
}

func seekWrite(env *states.Env, w host.Writer, args *struct {
	Path   string `arg:",required"`
	Data   any    `arg:",required"`
	Offset int    `arg:",required"`
},
) (any, error) {
	data, isBytes := args.Data.(value.Bytes)
	if !isBytes {
		data = value.Bytes(value.Str(args.Data))
	}
	return len(data), changeInPlace(w, localPath(env, args.Path), func(file editableFile) error {
		_, err := file.WriteAt([]byte(data), int64(args.Offset))
		return err
	})
}

// changeInPlace is for a change to part of a file that may be too large to write again, such as a log or an image.
func changeInPlace(w host.Writer, path string, change func(editableFile) error) error {
	folder, name := filepath.Split(realPath(w, path))
	return w.Below(folder, []string{name}, func(root *host.Root) error {
		file, err := root.OpenFile(name, syscall.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(change(file), file.Sync(), file.Close())
	})
}

type editableFile interface {
	io.WriterAt
	Truncate(size int64) error
}

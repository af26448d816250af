package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
	"formula/states/internal/shared/source"
)

func init() {
	registerTest("file.file_exists", "Says whether the path is a regular file, or a link to one.", isFile)
	registerTest("file.directory_exists", "Says whether the path is a folder, or a link to one.", isFolder)
	registerTest("file.is_link", "Says whether the path is a symbolic link.", isSymlink)
	registerTest("file.is_hardlink", "Says whether the file has more than one name.", func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && hasOtherNames(info)
	})
	registerTest("file.path_exists_glob", "Says whether any path matches the glob.", func(path string) bool { return host.Glob(path) != nil })
	registerStat("file.get_mode", "Returns a file's mode as four octal digits.", "mode")
	registerStat("file.get_user", "Returns the name of a file's owner.", "user")
	registerStat("file.get_group", "Returns the name of a file's group.", "group")
	registerStat("file.get_uid", "Returns the id of a file's owner.", "uid")
	registerStat("file.get_gid", "Returns the id of a file's group.", "gid")
	states.RegisterFunction("file.stats", "Returns a file's type, owner, mode, size and times.", stats)
	states.RegisterFunction("file.lstat", "Returns the raw status of a path, without following a link.", lstat)
	states.RegisterFunction("file.access", "Says whether the path exists (f), or may be read (r), written (w) or run (x).", mayAccess)
	states.RegisterFunction("file.readdir", "Lists a folder, with . and .. first.", readdir)
	states.RegisterFunction("file.readlink", "Returns where a symbolic link points.", readlink)
	states.RegisterFunction("file.diskusage", "Returns the bytes in a file, or in all the files below a folder.", diskusage)
}

type pathArgs struct {
	Path string `arg:",required"`
}

func registerTest(name, doc string, test func(path string) bool) {
	states.RegisterFunction(name, doc, func(env *states.Env, args *pathArgs) (any, error) {
		return test(localPath(env, args.Path)), nil
	})
}

func registerStat(name, doc, key string) {
	states.RegisterFunction(name, doc, func(env *states.Env, args *struct {
		Path           string `arg:",required"`
		FollowSymlinks bool   `default:"true"`
	},
	) (any, error) {
		all, err := stats(env, &statsArgs{Path: args.Path, FollowSymlinks: args.FollowSymlinks})
		if err != nil {
			return nil, err
		}
		return all.(*value.Dict).Get(key), nil
	})
}

type statsArgs struct {
	Path           string `arg:",required"`
	HashType       string
	FollowSymlinks bool `default:"true"`
}

func stats(env *states.Env, args *statsArgs) (any, error) {
	path := localPath(env, args.Path)
	info, _ := describe(path, args.FollowSymlinks && exists(path))
	if info == nil {
		return nil, fmt.Errorf("Path not found: %s", path)
	}
	uid, gid := host.Owner(info)
	all := value.NewDict(
		"inode", int(info.Sys().(*syscall.Stat_t).Ino), "uid", uid, "gid", gid, "group", groupName(env, gid), "user", userName(env, uid),
		"atime", seconds(info, "atime"), "mtime", seconds(info, "mtime"), "ctime", seconds(info, "ctime"),
		"size", int(info.Size()), "mode", filemode.Format(info.Mode()),
	)
	if args.HashType != "" {
		digest, err := source.Digest(path, args.HashType)
		if err != nil {
			return nil, err
		}
		all.Set("sum", digest)
	}
	kind, _ := kindOf(info)
	all.Set("type", kind)
	all.Set("target", realPath(path))
	return all, nil
}

func seconds(info fs.FileInfo, which string) float64 {
	at := timeOf(info, which)
	return float64(at.Unix()) + float64(at.Nanosecond())*1e-9
}

// kindOf names a file's type as file.stats does, and by its letter in file.find.
func kindOf(info fs.FileInfo) (name, letter string) {
	switch info.Mode().Type() {
	case fs.ModeDir:
		return "dir", "d"
	case fs.ModeSymlink:
		return "link", "l"
	case fs.ModeNamedPipe:
		return "pipe", "p"
	case fs.ModeSocket:
		return "socket", "s"
	case fs.ModeDevice:
		return "block", "b"
	case fs.ModeDevice | fs.ModeCharDevice:
		return "char", "c"
	}
	return "file", "f"
}

func lstat(env *states.Env, args *pathArgs) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	info, _ := describe(path, false)
	if info == nil {
		return value.NewDict(), nil
	}
	raw := info.Sys().(*syscall.Stat_t)
	return value.NewDict(
		"st_atime", seconds(info, "atime"), "st_ctime", seconds(info, "ctime"), "st_gid", int(raw.Gid), "st_mode", int(raw.Mode),
		"st_mtime", seconds(info, "mtime"), "st_nlink", int(raw.Nlink), "st_size", int(raw.Size), "st_uid", int(raw.Uid),
	), nil
}

func mayAccess(env *states.Env, args *struct {
	Path string `arg:",required"`
	Mode string `arg:",required"`
},
) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	right, ok := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[args.Mode]
	if !ok {
		return nil, errors.New("Invalid mode specified: give f, r, w or x")
	}
	return unix.Access(path, right) == nil, nil
}

func readdir(env *states.Env, args *pathArgs) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("A valid directory was not specified: %w", err)
	}
	names := value.NewList(".", "..")
	for _, e := range entries {
		names.Append(e.Name())
	}
	return names, nil
}

func readlink(env *states.Env, args *struct {
	Path         string `arg:",required"`
	Canonicalize bool
},
) (any, error) {
	path, err := targetPath(env, expandVariables(env, args.Path))
	switch {
	case err != nil:
		return nil, err
	case !isSymlink(path):
		return nil, fmt.Errorf("A valid link was not specified: %s", path)
	case args.Canonicalize:
		return realPath(path), nil
	}
	return os.Readlink(path)
}

func diskusage(env *states.Env, args *pathArgs) (any, error) {
	total, seen := 0, map[uint64]bool{}
	count := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			if inode := info.Sys().(*syscall.Stat_t).Ino; !seen[inode] {
				total, seen[inode] = total+int(info.Size()), true
			}
		}
	}
	root := localPath(env, args.Path)
	count(root)
	err := walk(root, anyDepth, func(e entry) error {
		count(e.path)
		return nil
	})
	return total, err
}

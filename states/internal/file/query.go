package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

func init() {
	registerTest("file.file_exists", "Says whether the path is a regular file, or a link to one.", isFile)
	registerTest("file.directory_exists", "Says whether the path is a folder, or a link to one.", isFolder)
	states.RegisterFunction("file.is_link", "Says whether the path is a symbolic link.", isLinkFunction)
	registerTest("file.is_hardlink", "Says whether the file has more than one name.", isHardLink)
	registerTest("file.path_exists_glob", "Says whether any path matches the glob.",
		func(h host.Reader, pattern string) bool { return h.Glob(pattern) != nil })
	states.RegisterFunction("file.statvfs", "Returns the size and use of the file system that holds a path.", statvfs)
	states.RegisterFunction("file.open_files", "Returns the processes that have each file open.", openFiles)
	registerStat("file.get_mode", "Returns a file's mode as four octal digits.", "mode")
	registerStat("file.get_user", "Returns the name of a file's owner.", "user")
	registerStat("file.get_group", "Returns the name of a file's group.", "group")
	registerStat("file.get_uid", "Returns the id of a file's owner.", "uid")
	registerStat("file.get_gid", "Returns the id of a file's group.", "gid")
	states.RegisterFunction("file.stats", "Returns a file's type, owner, mode, size and times.", stats)
	states.RegisterFunction("file.lstat", "Returns the raw status of a path, without following a link.", lstat)
	states.RegisterFunction("file.access",
		"Says whether the path exists (f), or may be read (r), written (w) or run (x).", mayAccess)
	states.RegisterFunction("file.readdir", "Lists a folder, with . and .. first.", readdir)
	states.RegisterFunction("file.readlink", "Returns where a symbolic link points.", readlink)
	states.RegisterFunction("file.diskusage",
		"Returns the bytes in a file, or in all the files below a folder.", diskusage)
}

type pathArgs struct {
	Path string `arg:",required"`
}

func registerTest(name, doc string, test func(h host.Reader, path string) bool) {
	states.RegisterFunction(name, doc, func(env *states.Env, args *pathArgs) (any, error) {
		return test(env.Host, localPath(env, args.Path)), nil
	})
}

func isLinkFunction(env *states.Env, args *struct {
	Path   string `arg:",required"`
	Nostat bind.Ignored
},
) (any, error) {
	return isSymlink(env.Host, localPath(env, args.Path)), nil
}

func isHardLink(h host.Reader, path string) bool {
	info, err := h.Lstat(path)
	return err == nil && hasOtherNames(info)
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
	info, _ := describe(env.Host, path, args.FollowSymlinks && exists(env.Host, path))
	if info == nil {
		return nil, fmt.Errorf("Path not found: %s", path)
	}
	uid, gid := host.Owner(info)
	all := value.NewDict(
		"inode", int(info.Sys().(*syscall.Stat_t).Ino), "uid", uid, "gid", gid,
		"group", groupName(env, gid), "user", userName(env, uid),
		"atime", seconds(info, "atime"), "mtime", seconds(info, "mtime"), "ctime", seconds(info, "ctime"),
		"size", int(info.Size()), "mode", filemode.Format(info.Mode()),
	)
	if args.HashType != "" {
		digest, err := digestOf(env.Host, path, args.HashType)
		if err != nil {
			return nil, err
		}
		all.Set("sum", digest)
	}
	kind, _ := kindOf(info)
	all.Set("type", kind)
	all.Set("target", realPath(env.Host, path))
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
	info, _ := describe(env.Host, path, false)
	if info == nil {
		return value.NewDict(), nil
	}
	raw := info.Sys().(*syscall.Stat_t)
	return value.NewDict(
		"st_atime", seconds(info, "atime"), "st_ctime", seconds(info, "ctime"),
		"st_gid", int(raw.Gid), "st_mode", int(raw.Mode), "st_mtime", seconds(info, "mtime"),
		"st_nlink", int(raw.Nlink), "st_size", int(raw.Size), "st_uid", int(raw.Uid),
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
	return env.Host.Access(path, right), nil
}

func readdir(env *states.Env, args *pathArgs) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	entries, err := env.Host.ReadDir(path)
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
		return nil, fmt.Errorf("Path to link must be absolute: %s", args.Path)
	case !isSymlink(env.Host, path):
		return nil, fmt.Errorf("A valid link was not specified: %s", path)
	case args.Canonicalize:
		return realPath(env.Host, path), nil
	}
	return env.Host.Readlink(path)
}

func diskusage(env *states.Env, args *pathArgs) (any, error) {
	total := 0
	seen := map[uint64]bool{}
	count := func(path string) {
		if info, err := env.Host.Stat(path); err == nil && !info.IsDir() {
			if inode := info.Sys().(*syscall.Stat_t).Ino; !seen[inode] {
				total += int(info.Size())
				seen[inode] = true
			}
		}
	}
	root := localPath(env, args.Path)
	count(root)
	err := walk(env.Host, root, anyDepth, func(e entry) error {
		count(e.path)
		return nil
	})
	return total, err
}

func statvfs(env *states.Env, args *pathArgs) (any, error) {
	path, err := targetPath(env, args.Path)
	if err != nil {
		return nil, err
	}
	space, err := env.Host.Space(path)
	if err != nil {
		return nil, fmt.Errorf("Could not statvfs '%s': %w", path, err)
	}
	const flagsAreValid = 0x20 // the kernel's own mark, which statvfs(3) takes away
	return value.NewDict(
		"f_bavail", int(space.Bavail), "f_bfree", int(space.Bfree), "f_blocks", int(space.Blocks),
		"f_bsize", int(space.Bsize), "f_favail", int(space.Ffree), "f_ffree", int(space.Ffree),
		"f_files", int(space.Files), "f_flag", int(space.Flags&^flagsAreValid), "f_frsize", int(space.Frsize),
		"f_namemax", int(space.Namelen),
	), nil
}

func openFiles(env *states.Env, args *struct{ ByPid bool }) (any, error) {
	byProcess := value.NewDict()
	byFile := value.NewDict()
	for _, folder := range env.Host.Glob("/proc/[0-9]*") {
		pid, _ := strconv.Atoi(filepath.Base(folder)) // only a process's name begins with a digit
		var paths []string
		for _, link := range append(env.Host.Glob(folder+"/fd/*"), folder+"/exe") {
			// A process may have ended, and a socket or a pipe has no path.
			if path, err := env.Host.Readlink(link); err == nil && filepath.IsAbs(path) && exists(env.Host, path) {
				paths = append(paths, path)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
		byProcess.Set(pid, value.ListOf(paths))
		for _, path := range paths {
			if !byFile.Has(path) {
				byFile.Set(path, value.NewList())
			}
			byFile.Get(path).(*value.List).Append(pid)
		}
	}
	if args.ByPid {
		return byProcess, nil
	}
	return byFile, nil
}

package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

func (r *reader) Stat(path string) (fs.FileInfo, error)      { return os.Stat(r.Path(path)) }
func (r *reader) Lstat(path string) (fs.FileInfo, error)     { return os.Lstat(r.Path(path)) }
func (r *reader) ReadFile(path string) ([]byte, error)       { return os.ReadFile(r.Path(path)) }
func (r *reader) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(r.Path(path)) }
func (r *reader) Readlink(path string) (string, error)       { return os.Readlink(r.Path(path)) }

func (r *reader) ReadStart(path string, size int) ([]byte, error) {
	return ReadStart(r.Path(path), size)
}

// ReadStart returns up to size bytes of a file, from one read. A regular file gives fewer only at its end.
// It takes three system calls where os.ReadFile takes ten, which is most of the cost of comparing small files.
func ReadStart(path string, size int) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EWOULDBLOCK) { // a file server has a lease on it, and is now giving that up
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	content := make([]byte, size)
	n, err := unix.Read(fd, content)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content[:n], nil
}

func (r *reader) Open(path string) (File, error) {
	file, err := os.Open(r.Path(path))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (r *reader) RealPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(r.Path(path))
	if err != nil {
		return "", err
	}
	return filepath.Abs(resolved)
}

func (r *reader) Walk(root string, visit fs.WalkDirFunc) error {
	return filepath.WalkDir(r.Path(root), visit)
}

func (r *reader) Access(path string, rights uint32) bool {
	return unix.Access(r.Path(path), rights) == nil
}

func (r *reader) Flags(path string) (uint32, error) {
	file, err := os.Open(r.Path(path))
	if err != nil {
		return 0, err
	}
	flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	return flags, errors.Join(err, file.Close())
}

func (r *reader) Xattrs(path string) (map[string][]byte, error) {
	path = r.Path(path)
	names, err := readSized(func(buffer []byte) (int, error) { return unix.Llistxattr(path, buffer) })
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil, nil
	}
	if err != nil {
		return nil, &fs.PathError{Op: "listxattr", Path: path, Err: err}
	}
	xattrs := map[string][]byte{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		data, err := readSized(func(buffer []byte) (int, error) { return unix.Lgetxattr(path, name, buffer) })
		if err != nil {
			return nil, &fs.PathError{Op: "getxattr " + name, Path: path, Err: err}
		}
		xattrs[name] = append([]byte{}, data...) // never nil, which to SetXattr means none
	}
	return xattrs, nil
}

// readSized calls read once for the size, and again for the data.
func readSized(read func(buffer []byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buffer := make([]byte, size)
	size, err = read(buffer)
	if err != nil {
		return nil, err
	}
	return buffer[:size], nil
}

// Space is what statfs(2) says of a file system.
type Space = unix.Statfs_t

func (r *reader) Space(path string) (Space, error) {
	var space Space
	if err := unix.Statfs(r.Path(path), &space); err != nil {
		return space, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	return space, nil
}

// SameFile says whether two descriptions are of one file.
func SameFile(a, b fs.FileInfo) bool { return os.SameFile(a, b) }

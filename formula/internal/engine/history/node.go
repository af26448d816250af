package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"

	"formula/states/host"
)

// machine is read with absolute paths only, so it needs none of a run's settings.
var machine = host.With(host.Settings{})

// Node describes what is at a path: a file, a folder, a link or a device.
type Node struct {
	Mode     fs.FileMode       `json:"mode"`
	UID      int               `json:"uid"`
	GID      int               `json:"gid"`
	Xattrs   map[string][]byte `json:"xattrs,omitempty"`
	Modified int64             `json:"modified"` // in nanoseconds since 1970

	Size   int64  `json:"size,omitempty"`
	Digest string `json:"digest,omitempty"` // SHA-256 of a file's content, where that is needed and no secret
	Shared bool   `json:"shared,omitempty"` // a file that has other hard links
	Target Name   `json:"target,omitempty"`
	Device uint64 `json:"device,omitempty"`

	inode uint64
}

// describe returns nil if there is nothing at the path. It follows no link.
func describe(path string) (*Node, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	node := &Node{Mode: info.Mode(), Modified: info.ModTime().UnixNano(), Device: stat.Rdev, inode: stat.Ino}
	node.UID, node.GID = host.Owner(info)
	if info.Mode().IsRegular() {
		node.Size = info.Size()
		node.Shared = stat.Nlink > 1
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		if err != nil {
			return nil, err
		}
		node.Target = Name(target)
	}
	node.Xattrs, err = machine.Xattrs(path)
	delete(node.Xattrs, "security.ima") // these two vouch for the content, and the kernel keeps them
	delete(node.Xattrs, "security.evm")
	return node, err
}

// describeInPlace is describe for a path that was recorded. If a link now stands for one of its folders, the path
// leads somewhere else, and nothing is at the recorded one.
func describeInPlace(path string) (*Node, error) {
	if resolveFolder(path) != path {
		return nil, nil
	}
	return describe(path)
}

// resolveFolder follows the links among the folders of a path, as far as they exist, but not the path itself.
func resolveFolder(path string) string {
	folder, name := filepath.Split(path)
	if name == "" || name == "." || name == ".." {
		return resolve(path)
	}
	return filepath.Join(resolve(folder+"."), name)
}

// resolve follows every link in a path, as far as it exists.
func resolve(path string) string {
	if resolved, err := machine.RealPath(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if path == "/" || path == "." {
		return path
	}
	return resolveFolder(path)
}

func (n *Node) isFile() bool   { return n != nil && n.Mode.IsRegular() }
func (n *Node) isFolder() bool { return n != nil && n.Mode.IsDir() }

// resembles says whether two nodes are equal, apart from content and times.
func (n *Node) resembles(other *Node) bool {
	if n == nil || other == nil {
		return n == other
	}
	return n.Mode == other.Mode && n.UID == other.UID && n.GID == other.GID &&
		n.Target == other.Target && n.Device == other.Device && maps.EqualFunc(n.Xattrs, other.Xattrs, bytes.Equal)
}

// isUntouchedSince says whether this is the same file as before, and nobody has written to it.
func (n *Node) isUntouchedSince(before *Node) bool {
	return n.isFile() && before.isFile() && n.inode == before.inode && n.Size == before.Size && n.Modified == before.Modified
}

// digestOf returns "" for a file that cannot be read.
func digestOf(path string) string {
	hash := sha256.New()
	if !scan(path, func(_, fresh []byte) { hash.Write(fresh) }) {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// A secret lies whole within one window of a file, if it is no longer than the overlap.
const (
	windowSize    = 192 << 10
	windowOverlap = 64 << 10
)

// scan shows visit a file in windows that overlap, and the part of each that is new. It says whether all could be read.
func scan(path string, visit func(window, fresh []byte)) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var window bytes.Buffer
	for {
		seen := window.Len()
		n, err := window.ReadFrom(io.LimitReader(file, windowSize))
		visit(window.Bytes(), window.Bytes()[seen:])
		if n < windowSize {
			return err == nil
		}
		window.Next(window.Len() - windowOverlap)
	}
}

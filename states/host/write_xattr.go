package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const aclXattr = "system.posix_acl_access"

// copyXattrs gives a draft the extended attributes of the file that it replaces.
func copyXattrs(path string, draft *os.File) error {
	fd := int(draft.Fd())
	// An ACL inherited from the folder would admit users whom the old file did not. Mostly there is none.
	_ = unix.Fremovexattr(fd, aclXattr)
	names, err := readSized(func(buffer []byte) (int, error) { return unix.Listxattr(path, buffer) })
	if errors.Is(err, unix.EOPNOTSUPP) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing the extended attributes of %s: %w", path, err)
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // these vouch for the old content
			continue
		}
		data, err := readSized(func(buffer []byte) (int, error) { return unix.Getxattr(path, name, buffer) })
		if err == nil {
			if name == aclXattr {
				closeACL(data)
			}
			err = unix.Fsetxattr(fd, name, data, 0)
		}
		// Only root may set most labels, and some mounts fix them.
		isLabel := strings.HasPrefix(name, "security.") && os.IsPermission(err)
		if err != nil && !isLabel && !errors.Is(err, unix.EOPNOTSUPP) {
			return fmt.Errorf("keeping the extended attribute %s of %s: %w", name, path, err)
		}
	}
	return nil
}

// closeACL empties the entries that chmod sets, so that the old mode is never in force over the new content.
func closeACL(acl []byte) {
	const header, entry, maskTag, otherTag = 4, 8, 0x10, 0x20
	for at := header; at+entry <= len(acl); at += entry {
		if tag := binary.LittleEndian.Uint16(acl[at:]); tag == maskTag || tag == otherTag {
			binary.LittleEndian.PutUint16(acl[at+2:], 0)
		}
	}
}

func (w writer) SetFlags(path string, flags uint32) error {
	file, err := os.Open(w.Path(path))
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(flags)), file.Close())
}

func (w writer) SetXattr(path, name string, data []byte) error {
	path = w.Path(path)
	var err error
	if data == nil {
		err = unix.Lremovexattr(path, name)
	} else {
		err = unix.Lsetxattr(path, name, data, 0)
	}
	if err != nil {
		return &os.PathError{Op: "setxattr " + name, Path: path, Err: err}
	}
	return nil
}

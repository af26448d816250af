package file

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"formula/jinja/value"
	"formula/states/host"
)

// inodeFlags are the letters of chattr, in the order in which lsattr prints them.
var inodeFlags = [...]struct {
	letter string
	bit    uint32
}{
	{"s", 0x1}, {"u", 0x2}, {"S", 0x8}, {"D", 0x10000}, {"i", 0x10}, {"a", 0x20}, {"d", 0x40}, {"A", 0x80},
	{"c", 0x4}, {"j", 0x4000}, {"t", 0x8000}, {"T", 0x20000}, {"e", extentsFlag}, {"C", 0x800000}, {"P", 0x20000000},
}

// extentsFlag is the file system's own, and cannot be taken away.
const extentsFlag = 0x80000

// flagChange is a change to what chattr sets: a state's attrs.
type flagChange struct {
	path, letters string
	old, wanted   uint32
}

// planFlags returns nil if letters is nil or the file has just those flags.
func planFlags(path string, letters *string) (*flagChange, error) {
	if letters == nil {
		return nil, nil
	}
	old, err := readFlags(path)
	if err != nil {
		return nil, err
	}
	wanted, unknown := old, *letters
	for _, flag := range inodeFlags {
		if strings.Contains(*letters, flag.letter) {
			wanted, unknown = wanted|flag.bit, strings.ReplaceAll(unknown, flag.letter, "")
		} else if flag.bit != extentsFlag {
			wanted &^= flag.bit
		}
	}
	switch {
	case unknown != "":
		return nil, fmt.Errorf("attrs: chattr has no attribute '%s'", unknown)
	case wanted == old:
		return nil, nil
	}
	return &flagChange{path, *letters, old, wanted}, nil
}

func readFlags(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, fmt.Errorf("attrs: cannot read the attributes of %s: %w", path, err)
	}
	return flags, nil
}

func (c *flagChange) changes() *value.Dict {
	if c == nil {
		return nil
	}
	old := ""
	for _, flag := range inodeFlags {
		if c.old&flag.bit != 0 {
			old += flag.letter
		}
	}
	return value.NewDict("attrs", value.NewDict("old", old, "new", c.letters))
}

func (c *flagChange) apply(w host.Writer) error {
	if err := w.SetFlags(c.path, c.wanted); err != nil {
		return fmt.Errorf("Failed to change attributes to %s: %w", c.letters, err)
	}
	return nil
}

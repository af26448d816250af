package file

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	states.RegisterFunction("file.lsattr", "Returns the attributes of a file, or of each file in a folder.", lsattr)
	states.RegisterAction("file.chattr", "Adds or removes attributes with chattr, and says whether it could.", chattr)
}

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
func planFlags(h host.Reader, path string, letters *string) (*flagChange, error) {
	if letters == nil {
		return nil, nil
	}
	old, err := readFlags(h, path)
	if err != nil {
		return nil, err
	}
	wanted := old
	unknown := *letters
	for _, flag := range inodeFlags {
		if strings.Contains(*letters, flag.letter) {
			wanted |= flag.bit
			unknown = strings.ReplaceAll(unknown, flag.letter, "")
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

// readFlags opens only a regular file or a folder, since opening a pipe would wait for a writer.
func readFlags(h host.Reader, path string) (uint32, error) {
	if !isFile(h, path) && !isFolder(h, path) {
		return 0, fmt.Errorf("attrs: %s is neither a regular file nor a folder", path)
	}
	flags, err := h.Flags(path)
	if err != nil {
		return 0, fmt.Errorf("attrs: cannot read the attributes of %s: %w", path, err)
	}
	return flags, nil
}

// flagLetters spells flags as lsattr does.
func flagLetters(flags uint32) (letters []string) {
	for _, flag := range inodeFlags {
		if flags&flag.bit != 0 {
			letters = append(letters, flag.letter)
		}
	}
	return letters
}

func (c *flagChange) changes() *value.Dict {
	if c == nil {
		return nil
	}
	old := strings.Join(flagLetters(c.old), "")
	return value.NewDict("attrs", value.NewDict("old", old, "new", c.letters))
}

func (c *flagChange) apply(w host.Writer) error {
	if err := w.SetFlags(c.path, c.wanted); err != nil {
		return fmt.Errorf("Failed to change attributes to %s: %w", c.letters, err)
	}
	return nil
}

func lsattr(env *states.Env, args *pathArgs) (any, error) {
	path := localPath(env, args.Path)
	if !exists(env.Host, path) {
		return nil, errors.New("File or directory does not exist: " + path)
	}
	paths := []string{path}
	if isFolder(env.Host, path) {
		entries, err := env.Host.ReadDir(path)
		if err != nil {
			return nil, err
		}
		paths = nil
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), ".") {
				paths = append(paths, filepath.Join(path, e.Name()))
			}
		}
	}
	found := value.NewDict()
	for _, path := range paths {
		if flags, err := readFlags(env.Host, path); err == nil { // some file systems have none
			found.Set(path, value.ListOf(flagLetters(flags)))
		}
	}
	return found, nil
}

type chattrArgs struct {
	Files                                []any `arg:",rest"`
	Operator, Attributes, Flags, Version string
}

func chattr(env *states.Env, w host.Writer, args *chattrArgs) (any, error) {
	sign := map[string]string{"add": "+", "remove": "-"}[args.Operator]
	switch {
	case sign == "":
		return nil, errors.New("Need an operator: 'add' or 'remove' to modify attributes.")
	case args.Attributes == "":
		return nil, errors.New("Need attributes: [aAcCdDeijPsStTu]")
	}
	argv := []string{"chattr", sign + args.Attributes}
	if args.Flags != "" {
		argv = append(argv, "-"+args.Flags)
	}
	if args.Version != "" {
		argv = append(argv, "-v", args.Version)
	}
	exit, err := w.Run(env.Context, host.Command{Argv: slices.Concat(argv, []string{"--"}, value.Strs(args.Files))})
	return exit.Code == 0, err
}

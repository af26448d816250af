package file

import (
	"errors"
	"io/fs"
	"slices"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

// recursion is what file.directory pushes down a tree. The zero value pushes nothing.
type recursion struct {
	files, folders         access
	skipFiles, skipFolders bool
	depth                  int
	followLinks            bool
	isSilent               bool
	unnamed                error // recurse names an account that the state does not
}

// repair is a file below the folder whose owner or mode differs.
type repair struct {
	path    string
	info    fs.FileInfo
	access  access
	changes *value.Dict
}

func newRecursion(args *directoryArgs, whole access) (r recursion, err error) {
	if !value.Truth(args.Recurse) {
		return r, nil
	}
	words, isList := value.AsItems(args.Recurse)
	if !isList {
		return r, errors.New(`"recurse" must be formed as a list of strings`)
	}
	r.depth = anyDepth
	r.followLinks = args.FollowSymlinks
	if args.MaxDepth != nil {
		r.depth = max(*args.MaxDepth, 0)
	}
	for _, word := range value.Strs(words) {
		if err := r.include(word, whole); err != nil {
			return r, err
		}
	}
	if r.skipFiles && r.skipFolders {
		return r, errors.New(`Must not specify "recurse" options ` +
			`"ignore_files" and "ignore_dirs" at the same time.`)
	}
	r.files = r.folders
	if value.Truth(args.FileMode) && slices.Contains(value.Strs(words), "mode") {
		r.files.mode, err = filemode.Parse(args.FileMode)
	}
	return r, err
}

func (r *recursion) include(word string, whole access) error {
	switch word {
	case "user":
		r.folders.user = whole.user
	case "group":
		r.folders.group = whole.group
	case "mode":
		r.folders.mode = whole.mode
	case "ignore_files":
		r.skipFiles = true
	case "ignore_dirs":
		r.skipFolders = true
	case "silent":
		r.isSilent = true
	default:
		return errors.New(`Types for "recurse" limited to ` +
			`"user", "group", "mode", "ignore_files", "ignore_dirs", "silent".`)
	}
	if word == "user" && whole.user.given == nil || word == "group" && whole.group.given == nil {
		r.unnamed = errors.New(word + " not specified, but configured as a target for recursive ownership management")
	}
	return nil
}

func (r recursion) findChanges(h host.Reader, root string) (repairs []repair, err error) {
	err = walk(h, root, r.depth, func(e entry) error {
		if e.countsAsFolder && r.skipFolders || !e.countsAsFolder && r.skipFiles {
			return nil
		}
		wanted := r.files
		if e.countsAsFolder {
			wanted = r.folders
		}
		info, err := describe(h, e.path, r.followLinks)
		if info == nil {
			return err
		}
		if changes := wanted.differences(info); changes != nil {
			repairs = append(repairs, repair{e.path, info, wanted, changes})
		}
		return nil
	})
	return repairs, err
}

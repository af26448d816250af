package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states/host"
)

func findOwner(h host.Reader, user, group any) (owner host.Attributes, err error) {
	if uid, ok := user.(int); ok {
		owner.UID = &uid
	} else if value.Truth(user) {
		found, err := h.LookupUser(value.Str(user))
		if err != nil {
			return owner, fmt.Errorf("User %s does not exist", value.Str(user))
		}
		owner.UID = &found.UID
	}
	if gid, ok := group.(int); ok {
		owner.GID = &gid
	} else if value.Truth(group) {
		found, err := h.LookupGroup(value.Str(group))
		if err != nil {
			return owner, fmt.Errorf("Group %s does not exist", value.Str(group))
		}
		owner.GID = &found.GID
	}
	return owner, nil
}

// stray is a file whose owner is not the one asked for.
type stray struct {
	path   string
	isLink bool
}

// sharedFolders are the names of folders that many programs put their files in.
const sharedFolders = ". bin boot etc home include lib lib64 libexec local man opt root sbin share srv usr var"

// ownFolder returns the one folder that holds all of the archive, or "" if its members lie among other files.
func (x *extraction) ownFolder() string {
	tops := firstParts(x.expected.all())
	if len(tops) != 1 {
		return ""
	}
	name, isFolder := strings.CutSuffix(tops[0], "/")
	if !isFolder || slices.Contains(strings.Fields(sharedFolders), name) || isSystemFolder(x.destination+name) {
		return ""
	}
	return x.destination + name
}

// ownedPaths lists all that is in enforce_ownership_on or the archive's own folder, and without those its members.
func (x *extraction) ownedPaths() (paths []string, err error) {
	top := cmp.Or(x.EnforceOwnershipOn, x.ownFolder())
	if top == "" {
		return slices.DeleteFunc(x.memberPaths(), isSystemFolder), nil
	}
	err = x.env.Host.Walk(top, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	return paths, err
}

func (x *extraction) memberPaths() []string {
	paths := x.expected.places()
	for i, place := range paths {
		paths[i] = filepath.Join(x.destination, place)
	}
	return paths
}

// wronglyOwned follows no link.
func (x *extraction) wronglyOwned() (strays []stray, err error) {
	if x.owner.UID == nil && x.owner.GID == nil {
		return nil, nil
	}
	paths, err := x.ownedPaths()
	for _, path := range paths {
		info, statErr := x.env.Host.Lstat(path)
		if statErr != nil {
			err = statErr
			continue
		}
		uid, gid := host.Owner(info)
		if x.owner.UID != nil && uid != *x.owner.UID || x.owner.GID != nil && gid != *x.owner.GID {
			strays = append(strays, stray{path, info.Mode()&fs.ModeSymlink != 0})
		}
	}
	// With if_missing, the options may have put the members elsewhere.
	if err != nil && (x.IfMissing == "" || !errors.Is(err, fs.ErrNotExist)) {
		return strays, fmt.Errorf("While trying to enforce user/group ownership: %w", err)
	}
	return strays, nil
}

func (x *extraction) chown(w host.Writer, strays []stray) error {
	for _, stray := range strays {
		set := w.SetAttributes
		if stray.isLink {
			set = w.SetLinkOwner
		}
		if err := set(stray.path, x.owner); err != nil {
			return err
		}
	}
	return nil
}

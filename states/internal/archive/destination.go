package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"formula/jinja/value"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

// compare decides by names and types alone whether the archive must be extracted.
func (x *extraction) compare() error {
	isMissing, err := x.survey()
	recorded := x.recordedSum()
	switch {
	case err != nil:
		return err
	case x.misfits != nil && !x.Force && !x.Clean && !x.CleanParent:
		return fmt.Errorf("The below paths (relative to %s) exist, but are the incorrect type. Set 'force' to True to remove them first.\n\n- %s",
			x.folder, strings.Join(x.misfits, "\n- "))
	case isMissing:
		x.reason = ", due to absence of one or more files/dirs"
	case x.SourceHashUpdate && x.sum.Digest != "" && recorded != "" && recorded != x.sum.Digest:
		x.reason = ", due to source_hash update"
	}
	x.isNeeded = x.reason != "" || x.Overwrite || x.misfits != nil
	return nil
}

func (x *extraction) survey() (isMissing bool, err error) {
	if len(x.contents.all()) == 0 {
		return false, nil
	}
	root, err := os.OpenRoot(x.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	kinds := []fs.FileMode{fs.ModeDir, 0, fs.ModeSymlink}
	for i, names := range [][]string{x.contents.folders, x.contents.files, x.contents.links} {
		for _, name := range names {
			local, err := inside(name)
			if err != nil {
				return false, err
			}
			info, err := root.Lstat(local)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				isMissing = true
			case err != nil && (errors.Is(err, syscall.ENOTDIR) || x.isBelowMisfit(name)):
			case err != nil:
				return false, fmt.Errorf("the member %s cannot go in %s: %w", name, x.folder, err)
			case info.Mode()&(fs.ModeDir|fs.ModeSymlink) != kinds[i]:
				x.misfits = append(x.misfits, name)
			}
		}
	}
	return isMissing, nil
}

func (x *extraction) isBelowMisfit(name string) bool {
	return slices.ContainsFunc(x.misfits, func(misfit string) bool { return strings.HasPrefix(name, misfit) })
}

// makeWay removes what force, clean or clean_parent asks to be rid of.
func (x *extraction) makeWay(w host.Writer, changes *value.Dict) error {
	if _, err := os.Lstat(x.folder); err != nil {
		return nil //nolint:nilerr // there is nothing to remove
	}
	if x.CleanParent {
		changes.Set("removed", "Directory "+x.folder+" was removed prior to the extraction")
		return w.RemoveAll(x.folder)
	}
	doomed := x.misfits
	if x.Clean {
		doomed = x.contents.all()
		for i, name := range doomed {
			doomed[i] = strings.TrimPrefix(name, "./")
		}
		doomed = firstParts(doomed)
	}
	removed := value.NewList()
	for _, name := range doomed {
		path := filepath.Join(x.folder, name)
		if _, err := os.Lstat(path); err != nil || path == filepath.Clean(x.folder) {
			continue
		}
		if err := w.RemoveAll(path); err != nil {
			return err
		}
		removed.Append(x.folder + name)
		changes.Set("removed", removed)
	}
	return nil
}

func findOwner(user, group any) (owner host.Attributes, err error) {
	if uid, ok := user.(int); ok {
		owner.UID = &uid
	} else if value.Truth(user) {
		found, err := host.LookupUser(value.Str(user))
		if err != nil {
			return owner, fmt.Errorf("User %s does not exist", value.Str(user))
		}
		owner.UID = &found.UID
	}
	if gid, ok := group.(int); ok {
		owner.GID = &gid
	} else if value.Truth(group) {
		found, err := host.LookupGroup(value.Str(group))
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

// wronglyOwned looks at all that is below the archive's top entries, its own or not. It follows no link.
func (x *extraction) wronglyOwned() (strays []stray, err error) {
	if x.owner.UID == nil && x.owner.GID == nil {
		return nil, nil
	}
	tops := []string{x.EnforceOwnershipOn}
	if x.EnforceOwnershipOn == "" {
		tops = firstParts(x.contents.all())
		for i, top := range tops {
			tops[i] = x.folder + strings.TrimSuffix(top, "/")
		}
	}
	for _, top := range tops {
		err := filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			if uid, gid := host.Owner(info); x.owner.UID != nil && uid != *x.owner.UID || x.owner.GID != nil && gid != *x.owner.GID {
				strays = append(strays, stray{path, info.Mode()&fs.ModeSymlink != 0})
			}
			return nil
		})
		// With if_missing, the options may have put the members elsewhere.
		if err != nil && (x.IfMissing == "" || !errors.Is(err, fs.ErrNotExist)) {
			return strays, fmt.Errorf("While trying to enforce user/group ownership: %w", err)
		}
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

// recordPath holds the source_hash that the folder was last found to match.
func (x *extraction) recordPath() string {
	key, _ := source.Inline(x.folder + "\x00" + x.url).Digest("sha256") // hashing memory cannot fail
	return filepath.Join(x.env.Opts.Text("cachedir"), "archive_hash", key)
}

func (x *extraction) recordedSum() string {
	digest, _ := os.ReadFile(x.recordPath()) // there is none before the first run
	return string(digest)
}

// tidyCache records the sum, and drops the download if it is not to be kept.
func (x *extraction) tidyCache() (err error) {
	if (x.SourceHashUpdate || x.SkipFilesListVerify) && x.sum.Digest != "" && x.recordedSum() != x.sum.Digest {
		err = x.env.Cache().MakeDirs(filepath.Dir(x.recordPath()))
		if err == nil {
			err = x.env.Writer().WriteFile(x.recordPath(), strings.NewReader(x.sum.Digest), host.Attributes{})
		}
	}
	if x.KeepSource != nil && !*x.KeepSource || x.KeepSource == nil && !x.Keep {
		return errors.Join(err, source.Forget(x.env, x.url))
	}
	return err
}

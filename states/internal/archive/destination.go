package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"formula/jinja/value"
	"formula/states/host"
)

// compare decides by names, types and the recorded source_hash whether the archive must be extracted.
func (x *extraction) compare() error {
	isMissing, err := x.survey()
	switch {
	case err != nil:
		return err
	case x.misfits != nil && !x.Force && !x.Clean && !x.CleanParent:
		return fmt.Errorf("The below paths (relative to %s) exist, but are the incorrect type. "+
			"Set 'force' to True to remove them first.\n\n- %s", x.destination, strings.Join(x.misfits, "\n- "))
	case isMissing:
		x.reason = ", due to absence of one or more files/dirs"
	case x.SourceHashUpdate && x.isOutdated():
		x.reason = ", due to source_hash update"
	}
	x.isNeeded = x.reason != "" || x.Overwrite || x.misfits != nil
	return nil
}

// survey finds the misfits, and says whether any member is missing.
func (x *extraction) survey() (isMissing bool, err error) {
	realDestination, err := x.env.Host.RealPath(x.destination)
	if err != nil {
		return len(x.expected) > 0, withoutNotExist(err)
	}
	checked := map[string]bool{} // the folders that are known to be inside
	for _, name := range slices.Concat(x.expected.of(fs.ModeDir), x.expected.of(0), x.expected.of(fs.ModeSymlink)) {
		local, err := inside(name)
		if err != nil {
			return false, err
		}
		if x.isBelowMisfit(name) {
			continue
		}
		for folder := filepath.Dir(local); folder != "." && !checked[folder]; folder = filepath.Dir(folder) {
			checked[folder] = true
			if leadsOut(x.env.Host, realDestination, folder) {
				return false, fmt.Errorf("the member %s cannot go in %s: %s leads out of it",
					name, x.destination, folder)
			}
		}
		info, err := x.env.Host.Lstat(filepath.Join(realDestination, local))
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			isMissing = true
		case err != nil:
			return false, err
		case info.Mode()&(fs.ModeDir|fs.ModeSymlink) != x.expected[name]:
			x.misfits = append(x.misfits, name)
		}
	}
	return isMissing, nil
}

func withoutNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// leadsOut says whether a name below a folder gets out of it by way of links.
func leadsOut(h host.Reader, realFolder, name string) bool {
	target, err := h.RealPath(filepath.Join(realFolder, name))
	return err == nil && !isWithin(target, realFolder)
}

func isWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (x *extraction) isBelowMisfit(name string) bool {
	return slices.ContainsFunc(x.misfits, func(misfit string) bool {
		return strings.HasSuffix(misfit, "/") && strings.HasPrefix(name, misfit)
	})
}

// makeWay removes what force, clean or clean_parent asks to be rid of.
func (x *extraction) makeWay(w host.Writer, changes *value.Dict) error {
	if _, err := w.Lstat(x.folder); err != nil {
		return withoutNotExist(err)
	}
	if x.CleanParent {
		changes.Set("removed", "Directory "+x.folder+" was removed prior to the extraction")
		return w.RemoveAll(x.folder)
	}
	doomed := x.misfits
	if x.Clean {
		doomed = x.expected.all()
		for i, name := range doomed {
			doomed[i] = strings.TrimPrefix(name, "./")
		}
		doomed = firstParts(doomed)
	}
	removed := value.NewList()
	for _, name := range doomed {
		path := filepath.Join(x.destination, name)
		if _, err := w.Lstat(path); err != nil || path == filepath.Clean(x.destination) {
			continue
		}
		if err := w.RemoveAll(path); err != nil {
			return err
		}
		removed.Append(x.destination + name)
		changes.Set("removed", removed)
	}
	return nil
}

// refuseOwnSource stops a cleaning that would remove the archive before it is read.
func (x *extraction) refuseOwnSource() error {
	realArchive, errArchive := x.env.Host.RealPath(x.path)
	realFolder, errFolder := x.env.Host.RealPath(x.destination)
	if errArchive != nil || errFolder != nil || !isWithin(realArchive, realFolder) {
		return nil //nolint:nilerr // a folder that is not there holds nothing
	}
	relative, _ := filepath.Rel(realFolder, realArchive) // it is within
	top, _, _ := strings.Cut(relative, "/")
	if x.CleanParent || x.Clean && slices.Contains(x.expected.places(), top) {
		return fmt.Errorf("cleaning %s would remove the archive itself: keep that elsewhere", x.destination)
	}
	return nil
}

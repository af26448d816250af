package archive

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// listing gives the type of each of an archive's names: fs.ModeDir, fs.ModeSymlink, or 0 for any other file.
// The names of folders end in a slash.
type listing map[string]fs.FileMode

// add lets a later member take the place of an earlier one, as it does when they are extracted.
func (l listing) add(name string, kind fs.FileMode) {
	name = strings.TrimRight(name, "/")
	delete(l, name)
	delete(l, name+"/")
	if kind == fs.ModeDir {
		name += "/"
	}
	l[name] = kind & (fs.ModeDir | fs.ModeSymlink)
}

// inside returns where a member goes below the destination. A leading slash is dropped, as tar does.
func inside(name string) (string, error) {
	local := path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("the member %q would land outside the folder", name)
	}
	return local, nil
}

// list refuses an archive that reaches outside its folder.
func (a archive) list() (listing, error) {
	l := listing{}
	exits := map[string]bool{} // the links that lead out of the folder
	err := a.each(func(m member) error {
		local, err := inside(m.name)
		if err != nil {
			return err
		}
		if _, err := inside(m.hardLink); err != nil {
			return err
		}
		for folder := path.Dir(local); len(exits) > 0 && folder != "."; folder = path.Dir(folder) {
			if exits[folder] {
				return fmt.Errorf("the member %q would land outside the folder, through the link %q", m.name, folder)
			}
		}
		delete(exits, local)
		if m.kind == fs.ModeSymlink && m.header != nil {
			target := m.header.Linkname
			exits[local] = path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(local), target))
		}
		if folder, _ := path.Split(m.name); folder != "" && a.format == "zip" && m.kind == 0 {
			l.add(folder, fs.ModeDir)
		}
		l.add(m.name, m.kind)
		return nil
	})
	return l, err
}

// stripped drops the first parts of each name, as tar's --strip-components does.
func (l listing) stripped(count int) listing {
	kept := listing{}
	for _, name := range l.all() {
		if parts := strings.SplitN(name, "/", count+1); len(parts) > count && parts[count] != "" {
			kept.add(parts[count], l[name])
		}
	}
	return kept
}

// all returns the names, sorted.
func (l listing) all() []string { return slices.Sorted(maps.Keys(l)) }

// of returns the names of one type, sorted.
func (l listing) of(kind fs.FileMode) []string {
	return slices.DeleteFunc(l.all(), func(name string) bool { return l[name] != kind })
}

// places returns the clean names of all that extracting makes, with the folders that have no entry of their own.
func (l listing) places() []string {
	places := map[string]bool{}
	for name := range l {
		place := path.Clean(strings.TrimLeft(name, "/"))
		places[place] = true
		for folder := path.Dir(place); folder != "." && !places[folder]; folder = path.Dir(folder) {
			places[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(places))
}

func withSlashes(count int, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return strings.Count(name, "/") != count })
}

// topFolders counts a folder that all the others share, though the archive has no entry for it.
func (l listing) topFolders() []string {
	tops := withSlashes(1, l.of(fs.ModeDir))
	if shared := firstParts(l.of(fs.ModeDir)); len(tops) == 0 && len(shared) == 1 {
		return shared
	}
	return tops
}

// firstParts returns the distinct beginnings of sorted names, each up to and with its first slash.
func firstParts(names []string) (parts []string) {
	for _, name := range names {
		if first := strings.SplitAfterN(strings.TrimLeft(name, "/"), "/", 2)[0]; first != "" {
			parts = append(parts, first)
		}
	}
	return slices.Compact(parts)
}

package archive

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// listing is an archive's names by type, sorted. Those of folders end in a slash.
type listing struct{ folders, files, links []string }

// inside returns where a member goes below the destination. A leading slash is dropped, as tar does.
func inside(name string) (string, error) {
	local := path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("the member %q would land outside the folder", name)
	}
	return local, nil
}

// list drops the first strip parts of each name, and refuses an archive that reaches outside its folder.
func (a archive) list(strip int) (l listing, err error) {
	err = a.each(func(m member) error {
		for _, name := range []string{m.name, m.hardLink} {
			if _, err := inside(name); err != nil {
				return err
			}
		}
		switch m.kind {
		case fs.ModeDir:
			l.folders = append(l.folders, strings.TrimSuffix(m.name, "/")+"/")
		case fs.ModeSymlink:
			l.links = append(l.links, m.name)
		default:
			l.files = append(l.files, m.name)
			if folder, _ := path.Split(m.name); folder != "" && a.format == "zip" {
				l.folders = append(l.folders, folder)
			}
		}
		return nil
	})
	for _, names := range []*[]string{&l.folders, &l.files, &l.links} {
		*names = stripped(*names, strip)
	}
	return l, err
}

func stripped(names []string, strip int) (kept []string) {
	for _, name := range names {
		if parts := strings.SplitN(name, "/", strip+1); len(parts) > strip && parts[strip] != "" {
			kept = append(kept, parts[strip])
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

func (l listing) all() []string {
	return slices.Sorted(slices.Values(slices.Concat(l.folders, l.files, l.links)))
}

func withSlashes(count int, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Count(name, "/") != count })
}

// topFolders counts a folder that all the others share, though the archive has no entry for it.
func (l listing) topFolders() []string {
	tops := withSlashes(1, l.folders)
	if shared := firstParts(l.folders); len(tops) == 0 && len(shared) == 1 {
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

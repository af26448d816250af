// Package mount mounts file systems, activates swap, and edits fstab.
package mount

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

// What setting a line did, in the words of mount.set_fstab.
const (
	linePresent = "present"
	lineAdded   = "new"
	lineChanged = "change"
)

// fstab is the file, as it is being edited in memory.
type fstab struct {
	env   *states.Env
	file  *textfile.File
	lines []string // "" for one that was removed
}

// entry is a row and where it is in the file.
type entry struct {
	row
	line    int
	comment string
}

func readFstab(env *states.Env, path string) (*fstab, error) {
	file, err := textfile.Read(env.Host, path)
	if err != nil {
		return nil, err
	}
	return &fstab{env: env, file: file, lines: textfile.Lines(file.Text)}, nil
}

// entries lists the rows that are chosen.
func (f *fstab) entries(chosen func(row) bool) (found []entry) {
	for i, line := range f.lines {
		if r, comment, ok := parseRow(line); ok && chosen(r) {
			found = append(found, entry{r, i, comment})
		}
	}
	return found
}

// samePoint says whether two rows have one mount point, perhaps through a link.
func (f *fstab) samePoint(a, b row) bool {
	if a.agrees(b, nameColumn) {
		return true
	}
	// Only a link is followed, since looking into a network mount that has gone away would hang.
	path := a.plain()[nameColumn]
	linked, err := f.env.Host.Readlink(path)
	if !filepath.IsAbs(linked) {
		linked = filepath.Join(filepath.Dir(path), linked)
	}
	wanted := b.plain()[nameColumn]
	return err == nil && filepath.Clean(linked) == wanted || path == realPath(f.env.Host, wanted)
}

// sameDevice says whether two rows have one device, perhaps under two of the names that udev gives it.
func (f *fstab) sameDevice(a, b row) bool {
	node := func(r row) string {
		device := r.plain()[deviceColumn]
		if tag, id, isTag := cutTag(device); isTag {
			device = "/dev/disk/by-" + strings.ToLower(tag) + "/" + id
		}
		if strings.HasPrefix(device, "/dev/") {
			return realPath(f.env.Host, device)
		}
		return device
	}
	return node(a) == node(b)
}

// claimedPoints holds the mount points that the run has set a line for.
type claimedPoints struct{ sync.Map }

// owned gives the lines that stand for the wanted one. A line is known by its mount point, and swap by its device.
func (f *fstab) owned(wanted row) []entry {
	ofDevice := func(r row) bool { return f.sameDevice(r, wanted) }
	if !wanted.hasMountPoint() {
		return f.entries(ofDevice)
	}
	claimed := states.Kept[claimedPoints](f.env.Run)
	claimed.Store(wanted.plain()[nameColumn], true)
	atPoint := f.entries(func(r row) bool { return r.hasMountPoint() && f.samePoint(r, wanted) })
	if len(atPoint) == 0 {
		// As in Salt, a disk that is given a new mount point leaves its old one, unless the run or the host uses that.
		ofDisk := f.entries(func(r row) bool {
			point := r.plain()[nameColumn]
			_, isClaimed := claimed.Load(point)
			isFree := wanted.isWholeDisk() && r.isWholeDisk() && !isClaimed && ofDevice(r)
			return isFree && !slices.Contains(Points(f.env.Host), point)
		})
		return ofDisk[:min(len(ofDisk), 1)]
	}
	hasDevice := slices.ContainsFunc(atPoint, func(e entry) bool { return ofDevice(e.row) })
	return slices.DeleteFunc(atPoint, func(e entry) bool {
		// Lines share a mount point on purpose when one is mounted over the other, or when the user picks one.
		stacked := e.coversItsPoint() || wanted.coversItsPoint()
		return !ofDevice(e.row) && (stacked || hasDevice && e.has("noauto"))
	})
}

// isWholeDisk says whether the row mounts all of a block device, which is seldom done in two places.
func (r row) isWholeDisk() bool {
	_, _, isTag := cutTag(r[deviceColumn])
	isDisk := isTag || strings.HasPrefix(r[deviceColumn], "/dev/")
	return isDisk && !r.isBind() && r[typeColumn] != "btrfs" && r[typeColumn] != "none"
}

// coversItsPoint says whether the row shows what is at its own mount point already, as a read-only bind does.
func (r row) coversItsPoint() bool {
	point := r.plain()[nameColumn]
	return r.plain()[deviceColumn] == point || r.has("lowerdir="+point)
}

// matching gives the lines that stand for the wanted one, by the columns that match_on names.
func (f *fstab) matching(wanted row, matchOn []string) ([]entry, error) {
	if len(matchOn) == 0 || matchOn[0] == "auto" {
		return f.owned(wanted), nil
	}
	var columns []int
	for _, name := range matchOn {
		column := slices.Index(columnNames[:], name)
		if column < 0 {
			return nil, fmt.Errorf(`Unrecognized keys in match_on: "%s"`, name)
		}
		columns = append(columns, column)
	}
	return f.entries(func(r row) bool { return r.agrees(wanted, columns...) }), nil
}

// set leaves one line for the wanted row. With keep, lines that differ are left as they are.
func (f *fstab) set(wanted row, matchOn []string, keep bool) (outcome string, err error) {
	if !f.file.Exists() {
		return "", fmt.Errorf(`Bad config file "%s"`, f.file.Path)
	}
	if column := slices.Index(wanted[:], ""); column >= 0 {
		return "", fmt.Errorf("the %s of a line of fstab must not be empty", columnNames[column])
	}
	found, err := f.matching(wanted, matchOn)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		f.lines = textfile.Lines(textfile.Append(f.text(), wanted.String()))
		return lineAdded, nil
	}
	right := slices.IndexFunc(found, func(e entry) bool { return e.plain() == wanted.plain() })
	if keep || right >= 0 && len(found) == 1 {
		return linePresent, nil
	}
	for i, e := range found {
		if i != max(right, 0) {
			f.lines[e.line] = ""
		} else if right < 0 {
			f.lines[e.line] = wanted.String() + e.comment + textfile.Ending(f.lines[e.line])
		}
	}
	return lineChanged, nil
}

// editFstab reads the file and sets a line in memory.
func editFstab(env *states.Env, path string, wanted row, matchOn []string, keep bool) (*fstab, string, error) {
	f, err := readFstab(env, path)
	if err != nil {
		return nil, "", err
	}
	outcome, err := f.set(wanted, matchOn, keep)
	return f, outcome, err
}

// remove drops the lines of a mount point, of any device if that is "".
func (f *fstab) remove(name, device string) (removed bool) {
	unwanted := row{unescape(device), unescape(name)}
	found := f.entries(func(r row) bool {
		return f.samePoint(r, unwanted) && (device == "" || f.sameDevice(r, unwanted))
	})
	for _, e := range found {
		f.lines[e.line] = ""
	}
	return len(found) > 0
}

func (f *fstab) text() string { return strings.Join(f.lines, "") }

func (f *fstab) save(w host.Writer) error { return f.file.Save(w, f.text()) }

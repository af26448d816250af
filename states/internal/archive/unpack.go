package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"formula/states/host"
)

// unpacker writes members through a host.Root, so that no name or link can lead outside the folder.
type unpacker struct {
	host       host.Reader
	root       *host.Root
	keepModes  bool
	keepOwners bool
	folders    []member
	lastParent string
	// The ids that this machine gives the names in the archive; nil where it has no such account.
	uids, gids map[string]*int
}

// unpack extracts all but the excluded members, and returns their names.
func (a archive) unpack(w host.Writer, folder string, l listing, keepModes bool, excluded []string) ([]string, error) {
	var names []string
	err := w.Below(folder, l.places(), func(root *host.Root) (err error) {
		u := &unpacker{
			host: w, root: root, keepModes: keepModes, keepOwners: w.UID() == 0,
			uids: map[string]*int{}, gids: map[string]*int{},
		}
		names, err = u.addAll(a, excluded)
		return err
	})
	return names, err
}

func (u *unpacker) addAll(a archive, excluded []string) (names []string, err error) {
	err = a.each(func(m member) error {
		if slices.Contains(excluded, m.name) {
			return nil
		}
		if err := u.add(m); err != nil {
			return fmt.Errorf("extracting %s: %w", m.name, err)
		}
		names = append(names, m.name)
		return nil
	})
	// Folders come last, since filling one changes its time and may need rights that its mode denies.
	for _, m := range slices.Backward(u.folders) {
		err = errors.Join(err, u.setMetadata(m.name, m))
	}
	return names, err
}

func (u *unpacker) add(m member) (err error) {
	m.name, err = inside(m.name)
	if err != nil {
		return err
	}
	if m.kind == fs.ModeDir {
		u.folders = append(u.folders, m)
	}
	parent, _ := path.Split(m.name)
	if parent != u.lastParent && parent != "" {
		if err := u.root.MkdirAll(parent, u.masked(0o777)); err != nil {
			return err
		}
		u.lastParent = parent
	}
	if m.kind == fs.ModeDir {
		return u.root.MkdirAll(m.name, u.birthMode(m, 0o777, 0o700))
	}
	// A half-written file must never bear its real name: the next run would take it for extracted.
	draft := host.TemporaryName(parent)
	err = u.create(draft, m)
	if err == nil && m.hardLink == "" {
		err = u.setMetadata(draft, m)
	}
	if err == nil {
		err = u.root.Rename(draft, m.name)
	}
	if err != nil || m.hardLink != "" { // a rename between two names of one file leaves both
		_ = u.root.Remove(draft)
	}
	return err
}

func (u *unpacker) masked(mode fs.FileMode) fs.FileMode {
	if umask := u.host.Settings().Umask; umask != nil {
		return mode &^ *umask
	}
	return mode
}

// birthMode is private where setMetadata will set the real one.
func (u *unpacker) birthMode(m member, open, private fs.FileMode) fs.FileMode {
	if u.keepModes && m.mode != nil {
		return private
	}
	return u.masked(open)
}

func (u *unpacker) create(name string, m member) error {
	if m.hardLink != "" {
		target, err := inside(m.hardLink)
		if err != nil {
			return err
		}
		return u.root.Link(target, name)
	}
	content, err := m.open()
	switch {
	case err != nil:
		return err
	case m.kind == fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, unix.PathMax))
		if err != nil {
			return err
		}
		return u.root.Symlink(string(target), name)
	case m.kind != 0:
		return u.createSpecial(name, m.header)
	}
	file, err := u.root.OpenFile(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, u.birthMode(m, 0o666, 0o600))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (u *unpacker) createSpecial(name string, header *tar.Header) error {
	kinds := map[byte]uint32{tar.TypeChar: unix.S_IFCHR, tar.TypeBlock: unix.S_IFBLK, tar.TypeFifo: unix.S_IFIFO}
	device := unix.Mkdev(uint32(header.Devmajor), uint32(header.Devminor))
	return host.MakeNodeIn(u.root, name, kinds[header.Typeflag], device)
}

func (u *unpacker) setMetadata(name string, m member) error {
	if m.header != nil && u.keepOwners {
		// EINVAL is an id that this user namespace does not have.
		err := u.root.Lchown(name, u.uid(m.header), u.gid(m.header))
		if err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	if m.kind == fs.ModeSymlink {
		return nil
	}
	if m.mode != nil && u.keepModes {
		if err := u.root.Chmod(name, *m.mode); err != nil {
			return err
		}
	}
	if m.header == nil {
		return nil
	}
	return u.root.Chtimes(name, m.header.ModTime, m.header.ModTime)
}

func (u *unpacker) uid(header *tar.Header) int {
	return accountID(u.uids, header.Uname, header.Uid, func() (int, error) {
		user, err := u.host.LookupUser(header.Uname)
		return user.UID, err
	})
}

func (u *unpacker) gid(header *tar.Header) int {
	return accountID(u.gids, header.Gname, header.Gid, func() (int, error) {
		group, err := u.host.LookupGroup(header.Gname)
		return group.GID, err
	})
}

// accountID prefers this machine's account of that name to the number in the archive.
func accountID(known map[string]*int, name string, number int, lookup func() (int, error)) int {
	if _, isKnown := known[name]; !isKnown && name != "" {
		known[name] = nil
		if id, err := lookup(); err == nil {
			known[name] = &id
		}
	}
	if id := known[name]; id != nil {
		return *id
	}
	return number
}

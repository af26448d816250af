package acl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"formula/states/host"
)

// file is a file or a folder with its lists.
type file struct {
	path             string
	mode             fs.FileMode
	uid, gid         uint32
	access, defaults list
}

func readFile(r host.Reader, path string) (file, error) {
	info, err := r.Lstat(path)
	if err != nil {
		return file{}, err
	}
	attributes, err := r.Xattrs(path)
	if err != nil {
		return file{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	access, accessErr := decode(attributes[accessAttribute])
	defaults, defaultsErr := decode(attributes[defaultAttribute])
	if err := cmp.Or(accessErr, defaultsErr); err != nil {
		return file{}, fmt.Errorf("%s: %w", path, err)
	}
	if access == nil {
		access = fromMode(info.Mode())
	}
	return file{path, info.Mode(), stat.Uid, stat.Gid, access, defaults}, nil
}

// visit calls each for what the name leads to and, if asked, for all below it. It follows no link below the top.
func visit(r host.Reader, name string, recurse bool, each func(file) error) error {
	top, err := r.RealPath(name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", name)
	}
	if err != nil {
		return err
	}
	return r.Walk(top, func(path string, found fs.DirEntry, err error) error {
		var f file
		if err == nil && found.Type() != fs.ModeSymlink {
			f, err = readFile(r, path)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // it was removed meanwhile
			return nil
		case err != nil || f.path == "":
			return err
		case !recurse:
			return cmp.Or(each(f), fs.SkipAll)
		}
		return each(f)
	})
}

// save writes the lists that differ from the old ones.
func (f file) save(w host.Writer, old file) error {
	if !slices.Equal(f.access, old.access) {
		if err := w.SetXattr(f.path, accessAttribute, f.access.encode()); err != nil {
			return err
		}
	}
	if !slices.Equal(f.defaults, old.defaults) {
		return w.SetXattr(f.path, defaultAttribute, f.defaults.encode())
	}
	return nil
}

func (f file) wiped() file {
	f.access, f.defaults = f.access.wiped(), nil
	return f
}

// subject is whom an entry is for, and in which list.
type subject struct {
	isDefault bool
	tag       tag
	id        uint32
}

// errNoAccount is the error of a subject whose user or group does not exist.
var errNoAccount = errors.New("there is no such user or group")

// subjectNamed reads a type such as "user" or "default:group", and a name. With no name it means the file's own.
func subjectNamed(r host.Reader, aclType, name string) (subject, error) {
	prefix, kind, isDefault := strings.Cut(aclType, ":")
	if !isDefault {
		kind = prefix
	}
	tags := map[string]tag{
		"user": owner, "u": owner, "group": owningGroup, "g": owningGroup,
		"mask": mask, "m": mask, "other": other, "o": other,
	}
	s := subject{isDefault, tags[kind], noID}
	if s.tag == 0 || isDefault && prefix != "d" && prefix != "default" {
		return s, errors.New("ACL Type does not exist")
	}
	if name == "" || s.tag == mask || s.tag == other {
		return s, nil
	}
	var err error
	if s.tag == owner {
		var user host.User
		user, err = r.LookupUser(name)
		s.tag, s.id = namedUser, uint32(user.UID)
	} else {
		var group host.Group
		group, err = r.LookupGroup(name)
		s.tag, s.id = namedGroup, uint32(group.GID)
	}
	if !errors.Is(err, host.ErrNoAccount) {
		return s, err
	}
	number, err := strconv.ParseUint(name, 10, 32)
	if err != nil {
		return s, fmt.Errorf("%s: %w", name, errNoAccount)
	}
	s.id = uint32(number)
	return s, nil
}

func (s subject) listOf(f *file) *list {
	if s.isDefault {
		return &f.defaults
	}
	return &f.access
}

// appliesTo is false for a default entry and a plain file, which cannot have one.
func (s subject) appliesTo(f file) bool { return !s.isDefault || f.mode.IsDir() }

// entryIn returns the subject's entry. A file's owner and group need none of their own.
func (s subject) entryIn(f file) (entry, bool) {
	found, exists := s.listOf(&f).find(s.tag, s.id)
	switch {
	case exists || s.isDefault:
		return found, exists
	case s.tag == namedUser && s.id == f.uid:
		return f.access.find(owner, noID)
	case s.tag == namedGroup && s.id == f.gid:
		return f.access.find(owningGroup, noID)
	}
	return entry{}, false
}

func (s subject) granted(f file, r rights) file {
	l := s.listOf(&f)
	if len(*l) == 0 {
		*l = f.access.base()
	}
	*l = l.with(entry{s.tag, r.on(f), s.id})
	if s.tag != mask {
		*l = l.remasked()
	}
	return f
}

// revoked takes the entry away. It leaves the mask, which if it were worked out afresh might give others more.
func (s subject) revoked(f file) file {
	l := s.listOf(&f)
	limit, _ := l.find(mask, noID)
	*l = l.without(s.tag, s.id).remasked()
	if fresh, found := l.find(mask, noID); found && s.tag != mask {
		*l = l.with(entry{mask, fresh.Rights & limit.Rights, noID})
	}
	return f
}

// rights are permissions as setfacl takes them.
type rights struct {
	bits uint16
	// executeIfAny is X: execute, for a folder or a file that someone may already execute.
	executeIfAny bool
}

func parseRights(text string) (r rights, err error) {
	for _, letter := range text {
		switch {
		case letter >= '0' && letter <= '7':
			r.bits = uint16(letter - '0')
		case letter == 'X':
			r.executeIfAny = true
		case strings.ContainsRune("xwr", letter):
			r.bits |= 1 << strings.IndexRune("xwr", letter)
		case letter != '-':
			return r, fmt.Errorf("'%s' is not made of the permissions r, w, x and X", text)
		}
	}
	return r, nil
}

func (r rights) on(f file) uint16 {
	if r.executeIfAny && (f.mode.IsDir() || f.mode&0o111 != 0) {
		return r.bits | execute
	}
	return r.bits
}

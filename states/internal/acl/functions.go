package acl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/utility"
)

type pathsCall struct {
	Paths     []any `arg:",rest"`
	Recursive bool
	RaiseErr  bind.Ignored // a failure is always an error
}

type deleteCall struct {
	ACLType string `arg:"acl_type,required"`
	ACLName string `arg:"acl_name"`
	pathsCall
}

type modifyCall struct {
	ACLType string `arg:"acl_type,required"`
	ACLName string `arg:"acl_name"`
	Perms   string
	pathsCall
}

func init() {
	states.RegisterFunction("acl.version", "Returns the version of getfacl.", version).Needs("getfacl")
	states.RegisterFunction("acl.getfacl", "Returns the access control lists of paths.", getfacl)
	states.RegisterAction("acl.modfacl", "Gives a user or a group permissions on paths.", modfacl)
	states.RegisterAction("acl.delfacl", "Removes the entry of a user or a group from paths.", delfacl)
	states.RegisterAction("acl.wipefacls", "Removes the access control lists of paths.",
		func(_ *states.Env, w host.Writer, a *pathsCall) (any, error) { return true, a.edit(w, file.wiped) })
}

var errNoPaths = errors.New("You need to specify at least one file or directory to work with!")

func version(env *states.Env, _ *states.NoArgs) (any, error) {
	out, err := utility.Named("getfacl").Output(env, "--version")
	return strings.TrimSpace(strings.TrimPrefix(out, "getfacl")), err
}

func (a *pathsCall) edit(w host.Writer, change func(file) file) error {
	if len(a.Paths) == 0 {
		return errNoPaths
	}
	for _, path := range value.Strs(a.Paths) {
		if err := (target{Name: path, Recurse: a.Recursive}).edit(w, change); err != nil {
			return err
		}
	}
	return nil
}

func modfacl(_ *states.Env, w host.Writer, a *modifyCall) (any, error) {
	s, subjectErr := subjectNamed(w, a.ACLType, a.ACLName)
	wanted, rightsErr := parseRights(a.Perms)
	if err := cmp.Or(subjectErr, rightsErr); err != nil {
		return nil, err
	}
	return true, a.edit(w, func(f file) file { return grantAll(f, []subject{s}, wanted, false) })
}

func delfacl(_ *states.Env, w host.Writer, a *deleteCall) (any, error) {
	s, err := subjectNamed(w, a.ACLType, a.ACLName)
	if err != nil {
		return nil, err
	}
	return true, a.edit(w, func(f file) file { return revokeAll(f, []subject{s}) })
}

func getfacl(env *states.Env, a *pathsCall) (any, error) {
	if len(a.Paths) == 0 {
		return nil, errNoPaths
	}
	described := value.NewDict()
	for _, name := range value.Strs(a.Paths) {
		top, err := env.Host.RealPath(name)
		if err != nil {
			continue // as in Salt, what does not exist is left out
		}
		err = visit(env.Host, name, a.Recursive, func(f file) error {
			shown := name
			if f.path != top {
				shown = filepath.Join(name, strings.TrimPrefix(f.path, top))
			}
			described.Set(shown, f.describe(env.Host, shown))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return described, nil
}

func (f file) describe(r host.Reader, name string) *value.Dict {
	comment := value.NewDict("file", name, "owner", f.nameOf(r, entry{Tag: owner}),
		"group", f.nameOf(r, entry{Tag: owningGroup}))
	described := value.NewDict("comment", comment, "user", value.NewList(), "group", value.NewList())
	flags := []byte("---")
	for i, bit := range []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky} {
		if f.mode&bit != 0 {
			flags[i] = "sst"[i]
			comment.Set("flags", string(flags))
			described.Set([]string{"suid", "sgid", "sticky"}[i], true)
		}
	}
	f.describeList(r, f.access, described)
	if len(f.defaults) > 0 {
		described.Set("defaults", value.NewDict())
		f.describeList(r, f.defaults, described.Child("defaults"))
	}
	return described
}

func (f file) describeList(r host.Reader, l list, into *value.Dict) {
	kinds := map[tag]string{
		owner: "user", namedUser: "user", owningGroup: "group", namedGroup: "group", mask: "mask", other: "other",
	}
	for _, e := range l {
		bits := l.effective(e)
		permissions := value.NewDict("read", bits&read != 0, "write", bits&write != 0, "execute", bits&execute != 0)
		if !into.Has(kinds[e.Tag]) {
			into.Set(kinds[e.Tag], value.NewList())
		}
		described := value.NewDict(f.nameOf(r, e), value.NewDict("permissions", permissions, "octal", int(bits)))
		into.Get(kinds[e.Tag]).(*value.List).Append(described)
	}
}

// nameOf returns the name of an entry's user or group, or its number if it has no name.
func (f file) nameOf(r host.Reader, e entry) string {
	switch e.Tag {
	case owner:
		return f.nameOf(r, entry{Tag: namedUser, ID: f.uid})
	case owningGroup:
		return f.nameOf(r, entry{Tag: namedGroup, ID: f.gid})
	case namedUser:
		user, _ := r.LookupUser(fmt.Sprint(e.ID))
		return cmp.Or(user.Name, fmt.Sprint(e.ID))
	case namedGroup:
		group, _ := r.LookupGroup(fmt.Sprint(e.ID))
		return cmp.Or(group.Name, fmt.Sprint(e.ID))
	}
	return ""
}

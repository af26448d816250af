package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/filemode"
)

// account is a user or group as a state names it. The zero value asks for none.
type account struct {
	given any  // the name or number, which changes report as it was given
	id    *int // nil too for one that does not exist
}

func (a account) isMissing() bool { return a.given != nil && a.id == nil }

func (a account) differs(id int) bool { return a.given != nil && (a.id == nil || *a.id != id) }

type (
	userKey  string
	groupKey string
)

func findUser(env *states.Env, given any) (account, error) {
	return findAccount(given, func(name string) (int, error) {
		user, err := lookupUser(env, name)
		return user.UID, err
	})
}

func findGroup(env *states.Env, given any) (account, error) {
	return findAccount(given, func(name string) (int, error) {
		group, err := lookupGroup(env, name)
		return group.GID, err
	})
}

func lookupUser(env *states.Env, name string) (host.User, error) {
	return states.Fact(env.Run, userKey(name), func() (host.User, error) { return env.Host.LookupUser(name) })
}

func lookupGroup(env *states.Env, name string) (host.Group, error) {
	return states.Fact(env.Run, groupKey(name), func() (host.Group, error) { return env.Host.LookupGroup(name) })
}

func findAccount(given any, lookup func(name string) (int, error)) (account, error) {
	if id, ok := given.(int); ok {
		return account{given, &id}, nil
	}
	if !value.Truth(given) {
		return account{}, nil
	}
	id, err := lookup(value.Str(given))
	if errors.Is(err, host.ErrNoAccount) {
		return account{given: given}, nil
	}
	return account{given, &id}, err
}

// userName returns the name of a user id, or the id itself if it has none.
func userName(env *states.Env, uid int) any {
	if user, err := lookupUser(env, value.Str(uid)); err == nil {
		return user.Name
	}
	return uid
}

// groupName is userName for a group.
func groupName(env *states.Env, gid int) any {
	if group, err := lookupGroup(env, value.Str(gid)); err == nil {
		return group.Name
	}
	return gid
}

// Ownership is the arguments that name an owner.
type Ownership struct {
	User  any
	Group any
	Owner any // an old spelling of user
}

func (o Ownership) user() any {
	if !value.Truth(o.User) && o.Owner != nil {
		return o.Owner
	}
	return o.User
}

// access looks the accounts up. One that is missing is no error yet: see needingAccounts.
func (o Ownership) access(env *states.Env, mode any) (a access, err error) {
	a.mode, err = filemode.Parse(mode)
	if err != nil {
		return a, err
	}
	a.user, err = findUser(env, o.user())
	if err != nil {
		return a, err
	}
	a.group, err = findGroup(env, o.Group)
	return a, err
}

// existingAccess is access for a function, which acts at once and so needs the accounts now.
func (o Ownership) existingAccess(env *states.Env, mode any) (access, error) {
	a, err := o.access(env, mode)
	if err != nil {
		return a, err
	}
	return a, a.checkAccounts()
}

// orRunner fills in the user that formula runs as, and the user's own group.
func (o Ownership) orRunner(env *states.Env) Ownership {
	o.User = o.user()
	if o.User == nil {
		o.User = userName(env, env.Host.UID())
	}
	if o.Group == nil {
		user, _ := lookupUser(env, value.Str(o.User)) // an unknown user is reported by access
		if user.Name == "" && value.Equal(o.User, env.Host.UID()) {
			user.GID = env.Host.GID()
		}
		o.Group = groupName(env, user.GID)
	}
	return o
}

// access is the owner and mode that a state asks for.
type access struct {
	user, group account
	mode        *fs.FileMode
}

func (a access) checkAccounts() error {
	var faults []string
	if a.user.isMissing() {
		faults = append(faults, fmt.Sprintf("User %s is not available", value.Str(a.user.given)))
	}
	if a.group.isMissing() {
		faults = append(faults, fmt.Sprintf("Group %s is not available", value.Str(a.group.given)))
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults, " "))
}

// needingAccounts makes a plan fail, when it is applied, if an account is missing.
// Its prediction stands, since an earlier state may be about to make the account.
func (a access) needingAccounts(plan states.Plan) states.Plan {
	return failingWhenApplied(plan, a.checkAccounts())
}

func (a access) withMode(mode *fs.FileMode) access {
	a.mode = mode
	return a
}

func (a access) attributes() host.Attributes {
	return host.Attributes{Mode: a.mode, UID: a.user.id, GID: a.group.id}
}

// differences returns how a file must change, as Salt's changes name it, or nil. A link has no mode of its own.
func (a access) differences(info fs.FileInfo) *value.Dict {
	uid, gid := host.Owner(info)
	return a.differencesFrom(uid, gid, info.Mode())
}

func (a access) differencesFrom(uid, gid int, mode fs.FileMode) (changes *value.Dict) {
	if a.user.differs(uid) {
		changes = with(changes, "user", a.user.given)
	}
	if a.group.differs(gid) {
		changes = with(changes, "group", a.group.given)
	}
	if a.mode != nil && mode&fs.ModeSymlink == 0 && filemode.Bits(mode) != *a.mode {
		changes = with(changes, "mode", filemode.Format(*a.mode))
	}
	return changes
}

// enforce sets what differs on the file that info describes.
func (a access) enforce(w host.Writer, path string, info fs.FileInfo) error {
	attributes := a.attributes()
	if uid, gid := host.Owner(info); !a.user.differs(uid) && !a.group.differs(gid) {
		attributes.UID = nil
		attributes.GID = nil
	}
	if isLink(info) {
		return w.SetLinkOwner(path, attributes)
	}
	return w.SetAttributes(path, attributes)
}

// planFor is the plan that gives a file this owner and mode, and has no comment.
func (a access) planFor(path string, info fs.FileInfo) states.Plan {
	changes := a.differences(info)
	if changes == nil {
		return states.Plan{}
	}
	return states.Predict("", changes, func(w host.Writer) (states.Result, error) {
		return done(a.enforce(w, path, info), changes, "")
	})
}

// bornOwner is the owner that a new file at path would get by default.
func bornOwner(h host.Reader, path string) (uid, gid int) {
	uid = h.UID()
	gid = h.GID()
	if parent, err := h.Stat(filepath.Dir(path)); err == nil && parent.Mode()&fs.ModeSetgid != 0 {
		_, gid = host.Owner(parent)
	}
	return uid, gid
}

// folderModeFor lets whoever has any right to a file enter its new parents.
func folderModeFor(file *fs.FileMode) *fs.FileMode {
	if file == nil {
		return nil
	}
	mode := file.Perm()
	for _, enter := range []fs.FileMode{0o100, 0o010, 0o001} {
		if mode&(7*enter) != 0 {
			mode |= enter
		}
	}
	return &mode
}

// with sets a key of changes, which may be nil.
func with(changes *value.Dict, key string, v any) *value.Dict {
	if changes == nil {
		changes = value.NewDict()
	}
	changes.Set(key, v)
	return changes
}

// joined returns the keys of each dict in turn. Any may be nil.
func joined(dicts ...*value.Dict) *value.Dict {
	all := value.NewDict()
	for _, dict := range dicts {
		if dict != nil {
			all.Update(dict)
		}
	}
	return all
}

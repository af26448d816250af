package user

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// correction is one way in which an account differs from its state.
type correction struct {
	key    string
	wanted any // as it may be shown
	fix    func(w host.Writer) error
}

type corrections []correction

func (cs *corrections) add(needed bool, key string, wanted any, fix func(host.Writer) error) {
	if needed {
		*cs = append(*cs, correction{key: key, wanted: wanted, fix: fix})
	}
}

// apply tries each one, since they do not depend on each other.
func (cs corrections) apply(w host.Writer) (err error) {
	for _, c := range cs {
		err = errors.Join(err, c.fix(w))
	}
	return err
}

func (cs corrections) dict() *value.Dict {
	dict := value.NewDict()
	for _, c := range cs {
		dict.Set(c.key, c.wanted)
	}
	return dict
}

func (cs corrections) String() string {
	var out strings.Builder
	for _, c := range cs {
		fmt.Fprintf(&out, "%s: %s\n", c.key, value.Str(c.wanted))
	}
	return out.String()
}

func (a *presentUser) corrections(env *states.Env, user *account) (cs corrections, err error) {
	change := func(options ...string) func(host.Writer) error {
		return func(host.Writer) error { return usermod(env, a.Name, options...) }
	}
	uid, home, shell := text(a.UID), text(a.Home), text(a.Shell)
	cs.add(value.Truth(a.UID) && uid != strconv.Itoa(user.UID), "uid", a.UID, change(append(flagIf(!a.Unique, "-o"), "-u", uid)...))

	primary := a.GID
	if own, _ := findGroup(env, a.Name); own != nil && a.wantsOwnGroup() {
		primary = a.Name
	}
	gid := groupID(cmp.Or(text(primary), strconv.Itoa(user.GID)))
	cs.add(gid != strconv.Itoa(user.GID), "gid", primary, change("-g", text(primary)))

	groups, differ := a.wantedGroups(user, gid)
	cs.add(differ, "groups", value.ListOf(groups), func(host.Writer) error { return setGroups(env, a.Name, groups, !a.RemoveGroups) })

	cs.add(home != "" && home != user.Home, "home", home, change("-d", home))
	home = cmp.Or(home, user.Home)
	info, statErr := os.Stat(home)
	cs.add(a.Createhome && (statErr != nil || !info.IsDir()), "homeDoesNotExist", home, func(w host.Writer) error { return a.makeHome(env, w) })
	cs.add(shell != "" && shell != user.Shell, "shell", shell, change("-s", shell))

	shadow, err := a.shadowCorrections(env)
	cs = append(cs, shadow...)
	for i, field := range a.gecosFields() {
		if field != nil {
			cs.add(*field != user.gecos()[i], gecosKeys[i], *field, func(host.Writer) error { return setGecos(env, a.Name, i, *field) })
		}
	}
	return cs, err
}

// groupID is the number of a group given by name or number, or what was given if there is no such group.
func groupID(nameOrID string) string {
	if group, err := host.LookupGroup(nameOrID); err == nil {
		return strconv.Itoa(group.GID)
	}
	return nameOrID
}

// wantedGroups gives the supplementary groups to set, and whether the user has others. Groups that share a number count as one.
func (a *presentUser) wantedGroups(user *account, primary string) (wanted []string, differ bool) {
	wanted = slices.Concat(names(a.Groups), a.optional)
	if !a.RemoveGroups || a.Groups == nil && len(a.optional) == 0 {
		wanted = append(wanted, user.groups...)
	}
	slices.Sort(wanted)
	wanted = slices.DeleteFunc(slices.Compact(wanted), func(name string) bool { return groupID(name) == primary })
	var want, have []string
	for _, name := range wanted {
		want = append(want, groupID(name))
	}
	for _, name := range user.groups {
		// A group named after the user is tolerated.
		if id := groupID(name); id != primary && id != strconv.Itoa(user.GID) && (name != a.Name || slices.Contains(wanted, name)) {
			have = append(have, id)
		}
	}
	return wanted, !sameSet(have, want)
}

func (a *presentUser) makeHome(env *states.Env, w host.Writer) error {
	user, err := needUser(env, a.Name)
	if err != nil {
		return err
	}
	if err := w.MakeDirs(filepath.Dir(filepath.Clean(user.Home)), host.Attributes{}); err != nil {
		return err
	}
	return w.MakeDirs(user.Home, host.Attributes{Mode: new(fs.FileMode(0o755)), UID: &user.UID, GID: &user.GID})
}

// ageing is the state's arguments in the order of ageFields.
func (a *presentUser) ageing() []any {
	return []any{a.Date, a.Mindays, a.Maxdays, a.Warndays, a.Inactdays, a.Expire}
}

func (a *presentUser) shadowCorrections(env *states.Env) (cs corrections, err error) {
	if a.hash == "" && !a.EmptyPassword && a.PasswordLock == nil && !slices.ContainsFunc(a.ageing(), func(days any) bool { return days != nil }) {
		return nil, nil // so that a run without root can check the rest
	}
	entry, err := findShadow(a.Name)
	if err != nil {
		return nil, err
	}
	cs, hash := a.passwordCorrections(env, entry.hash)
	for i, days := range a.ageing() {
		field, wanted := ageFields[i], text(days)
		unset := wanted == "" || field.argument == "expire" && wanted == "0"
		// Setting a password also sets the date of its last change.
		wrong := wanted != strconv.Itoa(entry.days[i]) || field.argument == "date" && len(cs) > 0
		cs.add(!unset && wrong, field.argument, days, func(host.Writer) error { return tool(env, a.Name, "chage", field.flag, wanted) })
	}
	if lock := a.PasswordLock; lock != nil {
		cs.add(*lock != strings.HasPrefix(hash, lockMark), "password_lock", *lock, func(host.Writer) error { return setLock(env, a.Name, *lock) })
	}
	return cs, nil
}

// passwordCorrections also gives the hash that they leave.
func (a *presentUser) passwordCorrections(env *states.Env, current string) (cs corrections, wanted string) {
	lock := a.PasswordLock != nil && *a.PasswordLock
	is := func(hash string) bool { return current == hash || lock && current == lockMark+hash }
	wanted = current
	switch {
	case a.EmptyPassword && !is(""):
		wanted = ""
		cs.add(true, "empty_password", true, func(host.Writer) error { return tool(env, a.Name, "passwd", "-d") })
	case !a.EmptyPassword && a.hash != "" && !is(a.hash) && (a.EnforcePassword || current == lockMark):
		wanted = a.hash
		cs.add(true, "passwd", redacted, func(host.Writer) error { return setPassword(env, a.Name, a.hash) })
	}
	return cs, wanted
}

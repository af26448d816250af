package user

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// correction is one way in which an account differs from its state.
type correction struct {
	key    string
	wanted any // as it may be shown
	fix    func(t tools) error
}

type corrections []correction

func (cs *corrections) add(needed bool, key string, wanted any, fix func(tools) error) {
	if needed {
		*cs = append(*cs, correction{key: key, wanted: wanted, fix: fix})
	}
}

// apply tries each one, since they do not depend on each other.
func (cs corrections) apply(t tools) (err error) {
	for _, c := range cs {
		err = errors.Join(err, c.fix(t))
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
	usermod := func(options ...string) func(tools) error {
		return func(t tools) error { return t.usermod(a.Name, options...) }
	}
	uid := text(a.UID)
	renumber := usermod(append(tool.FlagIf(!a.Unique, "-o"), "-u", uid)...)
	cs.add(value.Truth(a.UID) && uid != strconv.Itoa(user.UID), "uid", a.UID, renumber)

	primary := a.primaryGroup(env)
	gid := groupID(env, cmp.Or(text(primary), strconv.Itoa(user.GID)))
	cs.add(gid != strconv.Itoa(user.GID), "gid", primary, usermod("-g", text(primary)))

	groups, differ := a.wantedGroups(env, user, gid)
	cs.add(differ, "groups", value.ListOf(groups), func(t tools) error {
		return t.setGroups(a.Name, groups, !a.RemoveGroups)
	})

	home := cmp.Or(text(a.Home), user.Home)
	cs.add(home != user.Home, "home", home, usermod("-d", home))
	info, statErr := env.Host.Stat(home)
	cs.add(a.Createhome && (statErr != nil || !info.IsDir()), "homeDoesNotExist", home, a.makeHome)

	shell := cmp.Or(text(a.Shell), user.Shell)
	cs.add(shell != user.Shell, "shell", shell, usermod("-s", shell))

	shadow, err := a.shadowCorrections(env)
	cs = append(cs, shadow...)
	for i, field := range a.gecosFields() {
		if field != nil {
			cs.add(*field != user.gecos()[i], gecosKeys[i], *field, func(t tools) error {
				return t.setGecos(a.Name, i, *field)
			})
		}
	}
	return cs, err
}

// primaryGroup is the name or number that the state gives, or nil.
func (a *presentUser) primaryGroup(env *states.Env) any {
	if !a.wantsOwnGroup() {
		return a.GID
	}
	if own, _ := findGroup(env, a.Name); own != nil {
		return a.Name
	}
	return a.GID
}

// wantedGroups gives the supplementary groups to set, and whether the user has others.
// Groups that share a number count as one.
func (a *presentUser) wantedGroups(env *states.Env, user *account, primary string) (wanted []string, differ bool) {
	wanted = slices.Concat(names(a.Groups), a.optional)
	if !a.RemoveGroups || a.Groups == nil && len(a.optional) == 0 {
		wanted = append(wanted, user.groups...)
	}
	slices.Sort(wanted)
	wanted = slices.DeleteFunc(slices.Compact(wanted), func(name string) bool { return groupID(env, name) == primary })
	var want, have []string
	for _, name := range wanted {
		want = append(want, groupID(env, name))
	}
	for _, name := range user.groups {
		id := groupID(env, name)
		isTolerated := name == a.Name && !slices.Contains(wanted, name) // a group that is named after the user
		if id != primary && id != strconv.Itoa(user.GID) && !isTolerated {
			have = append(have, id)
		}
	}
	return wanted, !sameSet(have, want)
}

func (a *presentUser) makeHome(t tools) error {
	user, err := needUser(t.env, a.Name)
	if err != nil {
		return err
	}
	if err := t.w.MakeDirs(filepath.Dir(filepath.Clean(user.Home)), host.Attributes{}); err != nil {
		return err
	}
	return t.w.MakeDirs(user.Home, host.Attributes{Mode: new(fs.FileMode(0o755)), UID: &user.UID, GID: &user.GID})
}

// ageing is the state's arguments in the order of ageFields.
func (a *presentUser) ageing() []any {
	return []any{a.Date, a.Mindays, a.Maxdays, a.Warndays, a.Inactdays, a.Expire}
}

func (a *presentUser) shadowCorrections(env *states.Env) (cs corrections, err error) {
	setsAgeing := slices.ContainsFunc(a.ageing(), func(days any) bool { return days != nil })
	if a.hash == "" && !a.EmptyPassword && a.PasswordLock == nil && !setsAgeing {
		return nil, nil // so that a run without root can check the rest
	}
	entry, err := findShadow(env, a.Name)
	if err != nil {
		return nil, err
	}
	cs, hash := a.passwordCorrections(entry.hash)
	for i, days := range a.ageing() {
		field := ageFields[i]
		wanted := text(days)
		unset := wanted == "" || field.argument == "expire" && wanted == "0"
		// Setting a password also sets the date of its last change.
		wrong := wanted != strconv.Itoa(entry.days[i]) || field.argument == "date" && len(cs) > 0
		cs.add(!unset && wrong, field.argument, days, func(t tools) error {
			return t.run(a.Name, "chage", field.flag, wanted)
		})
	}
	if lock := a.PasswordLock; lock != nil {
		cs.add(*lock != strings.HasPrefix(hash, lockMark), "password_lock", *lock, func(t tools) error {
			return t.setLock(a.Name, *lock)
		})
	}
	return cs, nil
}

// passwordCorrections also gives the hash that they leave.
func (a *presentUser) passwordCorrections(current string) (cs corrections, wanted string) {
	lock := a.PasswordLock != nil && *a.PasswordLock
	is := func(hash string) bool { return current == hash || lock && current == lockMark+hash }
	wanted = current
	switch {
	case a.EmptyPassword && !is(""):
		wanted = ""
		cs.add(true, "empty_password", true, func(t tools) error { return t.run(a.Name, "passwd", "-d") })
	case !a.EmptyPassword && a.hash != "" && !is(a.hash) && (a.EnforcePassword || current == lockMark):
		wanted = a.hash
		cs.add(true, "passwd", redacted, func(t tools) error { return t.setPassword(a.Name, a.hash) })
	}
	return cs, wanted
}

package user

import (
	"os"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/states"
)

// newUser is the arguments of user.add, which user.present shares.
type newUser struct {
	named
	UID        any
	GID        any
	Groups     any
	Home       any
	Shell      any
	Unique     bool `default:"true"`
	System     bool
	Fullname   *string
	Roomnumber *string
	Workphone  *string
	Homephone  *string
	Other      *string
	Createhome bool `default:"true"`
	Loginclass bind.Ignored
	Nologinit  bool
	Root       bind.Unsupported
	Usergroup  *bool
}

func init() {
	states.RegisterFunction("user.add", "Creates an account.", func(env *states.Env, a *newUser) (any, error) {
		return succeeded(env, a.create(env, names(a.Groups)))
	})
}

func (u *newUser) gecosFields() []*string {
	return []*string{u.Fullname, u.Roomnumber, u.Workphone, u.Homephone, u.Other}
}

func (u *newUser) wantsOwnGroup() bool { return u.Usergroup != nil && *u.Usergroup }

func (u *newUser) create(env *states.Env, groups []string) error {
	var comment gecos
	for i, field := range u.gecosFields() {
		if field != nil {
			comment[i] = *field
		}
	}
	option := func(flag, setting string) []string { return flagIf(setting != "", flag, setting) }
	primary := text(u.GID)
	if primary == "" && !u.wantsOwnGroup() && slices.Contains(groups, u.Name) && makesUserGroups() {
		primary = u.Name // useradd refuses to make a group that exists
	}
	err := tool(env, u.Name, slices.Concat([]string{"useradd"},
		option("-s", text(u.Shell)), option("-u", text(u.UID)), option("-g", primary),
		option("-d", text(u.Home)), option("-c", comment.String()),
		flagIf(primary == "" && u.wantsOwnGroup(), "-U"), flagIf(u.Usergroup != nil && !*u.Usergroup, "-N"),
		flagIf(u.Createhome, "-m"), flagIf(!u.Createhome, "-M"), flagIf(u.Nologinit, "-l"),
		flagIf(!u.Unique && text(u.UID) != "", "-o"), flagIf(u.System, "-r"))...)
	if err != nil || len(groups) == 0 {
		return err
	}
	return setGroups(env, u.Name, groups, false)
}

// makesUserGroups says whether useradd gives each user a group of the same name unless told otherwise.
func makesUserGroups() bool {
	settings, _ := os.ReadFile("/etc/login.defs") // without it, the default is no
	for line := range strings.Lines(string(settings)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "USERGROUPS_ENAB" {
			return fields[1] == "yes"
		}
	}
	return false
}

package user

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/states"
	"formula/states/internal/shared/tool"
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
	Local      bind.Unsupported
}

func init() {
	registerTool("user.add", "Creates an account.", func(t tools, a *newUser) error {
		return a.create(t, names(a.Groups))
	})
}

func (u *newUser) gecosFields() []*string {
	return []*string{u.Fullname, u.Roomnumber, u.Workphone, u.Homephone, u.Other}
}

func (u *newUser) wantsOwnGroup() bool { return u.Usergroup != nil && *u.Usergroup }

func (u *newUser) create(t tools, groups []string) error {
	var comment gecos
	for i, field := range u.gecosFields() {
		if field != nil {
			comment[i] = *field
		}
	}
	option := func(flag, setting string) []string { return tool.FlagIf(setting != "", flag, setting) }
	primary := text(u.GID)
	if primary == "" && !u.wantsOwnGroup() && slices.Contains(groups, u.Name) && makesUserGroups(t.env) {
		primary = u.Name // useradd refuses to make a group that exists
	}
	err := t.run(u.Name, slices.Concat([]string{"useradd"},
		option("-s", text(u.Shell)), option("-u", text(u.UID)), option("-g", primary),
		option("-d", text(u.Home)), option("-c", comment.String()),
		tool.FlagIf(primary == "" && u.wantsOwnGroup(), "-U"), tool.FlagIf(u.Usergroup != nil && !*u.Usergroup, "-N"),
		tool.FlagIf(u.Createhome, "-m"), tool.FlagIf(!u.Createhome, "-M"), tool.FlagIf(u.Nologinit, "-l"),
		tool.FlagIf(!u.Unique && text(u.UID) != "", "-o"), tool.FlagIf(u.System, "-r"))...)
	if err != nil || len(groups) == 0 {
		return err
	}
	return t.setGroups(u.Name, groups, false)
}

// makesUserGroups says whether useradd gives each user a group of the same name unless told otherwise.
func makesUserGroups(env *states.Env) bool {
	settings, _ := env.Host.ReadFile("/etc/login.defs") // without it, the default is no
	for line := range strings.Lines(string(settings)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "USERGROUPS_ENAB" {
			return fields[1] == "yes"
		}
	}
	return false
}

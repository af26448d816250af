package user

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

type named struct {
	Name string `arg:",required"`
}

type nameCall struct {
	named
	Root bind.Unsupported
}

type getentCall struct {
	Refresh bind.Ignored
	Root    bind.Unsupported
}

type rootCall struct{ Root bind.Unsupported }

// settingCall is a function of a name and one value, whose keyword differs from one function to the next.
type settingCall struct {
	named
	Value bind.Optional
	Root  bind.Unsupported
	Extra *value.Dict `arg:",extra"`
}

func registerSetter(name, keyword, doc string, set func(t tools, name, setting string) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a *settingCall) (any, error) {
		setting, byKeyword := a.Extra.Delete(keyword)
		if byKeyword == a.Value.Given || a.Extra.Len() > 0 {
			return nil, fmt.Errorf("%s takes the arguments 'name' and '%s'", name, keyword)
		}
		if a.Value.Given {
			setting = a.Value.Value
		}
		return set(tools{env, w}, a.Name, text(setting))
	})
}

type chhomeCall struct {
	named
	Home    string `arg:",required"`
	Persist bool
	Root    bind.Unsupported
}

type chgroupsCall struct {
	named
	Groups []string `arg:",required"`
	Append bool
	Root   bind.Unsupported
}

type deleteCall struct {
	named
	Remove, Force bool
	Root, Local   bind.Unsupported
}

func init() {
	states.RegisterFunction("user.info", "Returns an account, or an empty dict.", describeUser)
	states.RegisterFunction("user.getent", "Returns every account.", listAccounts)
	states.RegisterFunction("user.list_users", "Returns the names of all users, sorted.", listUsers)
	states.RegisterFunction("user.list_groups", "Returns the names of a user's groups, sorted.", listGroups)
	states.RegisterFunction("user.primary_group", "Returns the name of a user's primary group.", primaryGroup)
	registerTool("user.delete", "Removes an account.", func(t tools, a *deleteCall) error {
		return t.deleteUser(a.Name, a.Remove, a.Force)
	})
	registerTool("user.chgroups", "Sets or extends a user's supplementary groups.", func(t tools, a *chgroupsCall) error {
		return t.setGroups(a.Name, a.Groups, a.Append)
	})
	states.RegisterAction("user.chhome", "Changes a user's home, and with persist moves its content.", changeHome)
	for _, s := range []struct{ function, keyword, flag string }{
		{"chuid", "uid", "-u"}, {"chgid", "gid", "-g"}, {"chshell", "shell", "-s"}, {"rename", "new_name", "-l"},
	} {
		doc := "Changes a user's " + strings.TrimPrefix(s.keyword, "new_") + "."
		registerSetter("user."+s.function, s.keyword, doc, func(t tools, name, setting string) (any, error) {
			return t.modify(name, s.flag, setting)
		})
	}
	for i, key := range gecosKeys {
		doc := "Changes the " + key + " field of a user's comment."
		registerSetter("user.ch"+key, key, doc, func(t tools, name, setting string) (any, error) {
			return t.succeeded(t.setGecos(name, i, setting)), nil
		})
	}
}

func describeUser(env *states.Env, a *nameCall) (any, error) {
	user, err := findUser(env, a.Name)
	return user.info(), err
}

func changeHome(env *states.Env, w host.Writer, a *chhomeCall) (any, error) {
	return tools{env, w}.modify(a.Name, append(tool.FlagIf(a.Persist, "-m"), "-d", a.Home)...)
}

func listAccounts(env *states.Env, _ *getentCall) (any, error) {
	users, err := env.Host.Users()
	if err != nil {
		return nil, err
	}
	accounts, err := newAccounts(env, users)
	infos := value.NewList()
	for _, found := range accounts {
		infos.Append(found.info())
	}
	return infos, err
}

func listUsers(env *states.Env, _ *rootCall) (any, error) {
	users, err := env.Host.Users()
	all := make([]string, len(users))
	for i, user := range users {
		all[i] = user.Name
	}
	slices.Sort(all)
	return value.ListOf(all), err
}

func listGroups(env *states.Env, a *named) (any, error) {
	user, err := findUser(env, a.Name)
	if user == nil {
		return value.NewList(), err
	}
	return value.ListOf(user.groups), nil
}

// primaryGroup gives the number of a group that has no name.
func primaryGroup(env *states.Env, a *named) (any, error) {
	user, err := needUser(env, a.Name)
	if err != nil {
		return nil, err
	}
	gid := strconv.Itoa(user.GID)
	if group, err := env.Host.LookupGroup(gid); err == nil {
		return group.Name, nil
	}
	return gid, nil
}

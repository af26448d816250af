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

func registerSetter(name, keyword, doc string, set func(env *states.Env, name, setting string) (any, error)) {
	states.RegisterFunction(name, doc, func(env *states.Env, a *settingCall) (any, error) {
		setting, byKeyword := a.Extra.Delete(keyword)
		if byKeyword == a.Value.Given || a.Extra.Len() > 0 {
			return nil, fmt.Errorf("%s takes the arguments 'name' and '%s'", name, keyword)
		} else if a.Value.Given {
			setting = a.Value.Value
		}
		return set(env, a.Name, text(setting))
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
	Root          bind.Unsupported
}

func init() {
	states.RegisterFunction("user.info", "Returns an account, or an empty dict.", func(env *states.Env, a *nameCall) (any, error) {
		user, err := findUser(env, a.Name)
		return user.info(), err
	})
	states.RegisterFunction("user.getent", "Returns every account.", listAccounts)
	states.RegisterFunction("user.list_users", "Returns the names of all users, sorted.", listUsers)
	states.RegisterFunction("user.list_groups", "Returns the names of a user's groups, sorted.", listGroups)
	states.RegisterFunction("user.primary_group", "Returns the name of a user's primary group.", func(env *states.Env, a *named) (any, error) {
		user, err := needUser(env, a.Name)
		if err != nil {
			return nil, err
		}
		return groupName(strconv.Itoa(user.GID)), nil
	})
	states.RegisterFunction("user.delete", "Removes an account.", func(env *states.Env, a *deleteCall) (any, error) {
		return succeeded(env, deleteUser(env, a.Name, a.Remove, a.Force))
	})
	states.RegisterFunction("user.chhome", "Changes a user's home, and with persist moves its content.", func(env *states.Env, a *chhomeCall) (any, error) {
		return modify(env, a.Name, append(flagIf(a.Persist, "-m"), "-d", a.Home)...)
	})
	states.RegisterFunction("user.chgroups", "Sets or extends a user's supplementary groups.", func(env *states.Env, a *chgroupsCall) (any, error) {
		return succeeded(env, setGroups(env, a.Name, a.Groups, a.Append))
	})
	for _, s := range [][3]string{{"chuid", "uid", "-u"}, {"chgid", "gid", "-g"}, {"chshell", "shell", "-s"}, {"rename", "new_name", "-l"}} {
		registerSetter("user."+s[0], s[1], "Changes a user's "+strings.TrimPrefix(s[1], "new_")+".", func(env *states.Env, name, setting string) (any, error) {
			return modify(env, name, s[2], setting)
		})
	}
	for i, key := range gecosKeys {
		registerSetter("user.ch"+key, key, "Changes the "+key+" field of a user's comment.", func(env *states.Env, name, setting string) (any, error) {
			return succeeded(env, setGecos(env, name, i, setting))
		})
	}
}

func listAccounts(*states.Env, *getentCall) (any, error) {
	users, err := host.Users()
	infos := value.NewList()
	for _, user := range users {
		found, err := newAccount(user)
		if err != nil {
			return nil, err
		}
		infos.Append(found.info())
	}
	return infos, err
}

func listUsers(*states.Env, *rootCall) (any, error) {
	users, err := host.Users()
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

// groupName is the name of a group given by name or number, or what was given if there is no such group.
func groupName(nameOrID string) string {
	if group, err := host.LookupGroup(nameOrID); err == nil {
		return group.Name
	}
	return nameOrID
}

func modify(env *states.Env, name string, options ...string) (any, error) {
	if _, err := needUser(env, name); err != nil {
		return nil, err
	}
	return succeeded(env, usermod(env, name, options...))
}

func usermod(env *states.Env, name string, options ...string) error {
	return tool(env, name, append([]string{"usermod"}, options...)...)
}

func setGroups(env *states.Env, name string, groups []string, keepOthers bool) error {
	user, err := needUser(env, name)
	if err != nil || sameSet(user.groups, groups) {
		return err
	}
	return usermod(env, name, append(flagIf(keepOthers, "-a"), "-G", strings.Join(groups, ","))...)
}

func setGecos(env *states.Env, name string, field int, content string) error {
	user, err := needUser(env, name)
	if err != nil {
		return err
	}
	fields := user.gecos()
	fields[field] = content
	return usermod(env, name, "-c", fields.String())
}

func deleteUser(env *states.Env, name string, removeHome, force bool) error {
	err := tool(env, name, slices.Concat([]string{"userdel"}, flagIf(removeHome, "-r"), flagIf(force, "-f"))...)
	// Some versions fail over a mail spool that never existed, after removing the account.
	if left, _ := findUser(env, name); err != nil && left == nil && strings.Contains(err.Error(), "/mail") && !strings.Contains(err.Error(), "not owned") {
		return nil
	}
	return err
}

package user

import (
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type newGroup struct {
	named
	GID       any
	System    bool
	Root      bind.Unsupported
	NonUnique bool
}

type chgidCall struct {
	named
	GID       string `arg:",required"`
	Root      bind.Unsupported
	NonUnique bool
}

type memberCall struct {
	named
	Username string `arg:",required"`
	Root     bind.Unsupported
}

type membersCall struct {
	named
	MembersList []string `arg:",required"`
	Root        bind.Unsupported
}

func init() {
	states.RegisterFunction("group.info", "Returns a group, or an empty dict.", func(env *states.Env, a *nameCall) (any, error) {
		group, err := findGroup(env, a.Name)
		return groupInfo(group), err
	})
	states.RegisterFunction("group.getent", "Returns every group.", func(*states.Env, *getentCall) (any, error) {
		groups, err := host.Groups()
		infos := value.NewList()
		for _, group := range groups {
			infos.Append(groupInfo(&group))
		}
		return infos, err
	})
	states.RegisterFunction("group.add", "Creates a group.", func(env *states.Env, a *newGroup) (any, error) {
		return succeeded(env, a.create(env))
	})
	states.RegisterFunction("group.delete", "Removes a group.", func(env *states.Env, a *nameCall) (any, error) {
		return succeeded(env, tool(env, a.Name, "groupdel"))
	})
	states.RegisterFunction("group.chgid", "Changes a group's number.", func(env *states.Env, a *chgidCall) (any, error) {
		return succeeded(env, renumber(env, a.Name, a.GID, a.NonUnique))
	})
	states.RegisterFunction("group.adduser", "Adds a user to a group.", func(env *states.Env, a *memberCall) (any, error) {
		return succeeded(env, tool(env, a.Name, "gpasswd", "-a", a.Username))
	})
	states.RegisterFunction("group.deluser", "Takes a user out of a group.", func(env *states.Env, a *memberCall) (any, error) {
		if group, err := findGroup(env, a.Name); group == nil || !slices.Contains(group.Members, a.Username) {
			return true, err
		}
		return succeeded(env, tool(env, a.Name, "gpasswd", "-d", a.Username))
	})
	states.RegisterFunction("group.members", "Replaces the members of a group.", func(env *states.Env, a *membersCall) (any, error) {
		return succeeded(env, setMembers(env, a.Name, a.MembersList))
	})
}

func (g *newGroup) create(env *states.Env) error {
	numbered := value.Truth(g.GID)
	return tool(env, g.Name, slices.Concat([]string{"groupadd"},
		flagIf(numbered, "-g", text(g.GID)), flagIf(numbered && g.NonUnique, "-o"), flagIf(g.System, "-r"))...)
}

func renumber(env *states.Env, name, gid string, nonUnique bool) error {
	return tool(env, name, append([]string{"groupmod", "-g", gid}, flagIf(nonUnique, "-o")...)...)
}

func setMembers(env *states.Env, name string, members []string) error {
	return tool(env, name, "gpasswd", "-M", strings.Join(members, ","))
}

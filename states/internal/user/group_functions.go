package user

import (
	"slices"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

type newGroup struct {
	named
	GID       any
	System    bool
	Root      bind.Unsupported
	NonUnique bool
	Local     bind.Unsupported
}

type deleteGroupCall struct {
	nameCall
	Local bind.Unsupported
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
	states.RegisterFunction("group.info", "Returns a group, or an empty dict.", describeGroup)
	states.RegisterFunction("group.getent", "Returns every group.", describeGroups)
	registerTool("group.add", "Creates a group.", func(t tools, a *newGroup) error { return a.create(t) })
	registerTool("group.delete", "Removes a group.", func(t tools, a *deleteGroupCall) error {
		return t.run(a.Name, "groupdel")
	})
	registerTool("group.chgid", "Changes a group's number.", func(t tools, a *chgidCall) error {
		return t.renumberGroup(a.Name, a.GID, a.NonUnique)
	})
	registerTool("group.adduser", "Adds a user to a group.", func(t tools, a *memberCall) error {
		return t.run(a.Name, "gpasswd", "-a", a.Username)
	})
	registerTool("group.deluser", "Takes a user out of a group.", func(t tools, a *memberCall) error {
		group, err := findGroup(t.env, a.Name)
		if group == nil || !slices.Contains(group.Members, a.Username) {
			return err
		}
		return t.run(a.Name, "gpasswd", "-d", a.Username)
	})
	registerTool("group.members", "Replaces the members of a group.", func(t tools, a *membersCall) error {
		return t.setMembers(a.Name, a.MembersList)
	})
}

func describeGroup(env *states.Env, a *nameCall) (any, error) {
	group, err := findGroup(env, a.Name)
	return groupInfo(group), err
}

func describeGroups(env *states.Env, _ *getentCall) (any, error) {
	groups, err := env.Host.Groups()
	infos := value.NewList()
	for _, group := range groups {
		infos.Append(groupInfo(&group))
	}
	return infos, err
}

func (g *newGroup) create(t tools) error {
	numbered := value.Truth(g.GID)
	return t.run(g.Name, slices.Concat([]string{"groupadd"},
		tool.FlagIf(numbered, "-g", text(g.GID)),
		tool.FlagIf(numbered && g.NonUnique, "-o"),
		tool.FlagIf(g.System, "-r"))...)
}

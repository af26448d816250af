package user

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type presentGroup struct {
	newGroup
	Addusers, Delusers, Members any
}

func init() {
	states.Register(states.Spec[presentGroup]{Name: "group.present", Doc: "Creates a group, or corrects its number and members.", Check: checkGroupPresent})
	states.Register(states.Spec[named]{Name: "group.absent", Doc: "Removes a group.", Check: checkGroupAbsent})
}

func checkGroupPresent(env *states.Env, a *presentGroup) (states.Plan, error) {
	if conflict := a.conflict(); conflict != "" {
		return states.Predict(conflict, nil, nil), nil // Salt's result here is None, even outside test mode
	}
	if value.Truth(a.GID) && !isNumber(text(a.GID)) {
		return states.Plan{}, errors.New("Invalid gid")
	}
	group, err := findGroup(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	} else if group == nil {
		return states.Predict(fmt.Sprintf("Group %s set to be added", a.Name), nil,
			func(w host.Writer) (states.Result, error) { return a.add(env, w) }), nil
	}
	corrections := a.corrections(env, group)
	if len(corrections) == 0 {
		return states.Settled("Group %s is present and up to date", a.Name), nil
	}
	comment := "The following group attributes are set to be changed:\n" + corrections.String()
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if failed, err := a.verify(env, corrections.apply(w)); err != nil {
			return failed, fmt.Errorf("%sSome changes could not be applied: %w", comment, err)
		}
		return states.Changed(value.NewDict("Final", "All changes applied successfully"), "%s", comment), nil
	}), nil
}

func (a *presentGroup) conflict() string {
	added := names(a.Addusers)
	switch {
	case a.Members != nil && (a.Addusers != nil || a.Delusers != nil):
		return `Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. `
	case len(without(added, names(a.Delusers))) < len(added):
		return "Error. Same user(s) can not be added and deleted simultaneously"
	}
	return ""
}

func (a *presentGroup) corrections(env *states.Env, group *host.Group) (cs corrections) {
	each := func(flag string, users []string) func(host.Writer) error {
		return func(host.Writer) (err error) {
			for _, user := range users {
				err = errors.Join(err, tool(env, a.Name, "gpasswd", flag, user))
			}
			return err
		}
	}
	gid, _ := strconv.Atoi(text(a.GID)) // 0 if none is given
	cs.add(gid != 0 && gid != group.GID, "gid", gid, func(host.Writer) error { return renumber(env, a.Name, text(a.GID), a.NonUnique) })
	members := names(a.Members)
	cs.add(len(members) > 0 && !sameSet(members, group.Members), "members", value.ListOf(members),
		func(host.Writer) error { return setMembers(env, a.Name, members) })
	joining := without(names(a.Addusers), group.Members)
	cs.add(len(joining) > 0, "addusers", value.ListOf(joining), each("-a", joining))
	leaving := without(names(a.Delusers), without(names(a.Delusers), group.Members))
	if a.Members != nil && len(members) == 0 {
		leaving = group.Members
	}
	cs.add(len(leaving) > 0, "delusers", value.ListOf(leaving), each("-d", leaving))
	return cs
}

// verify looks at the group again, and reports as failed whatever is still wrong.
func (a *presentGroup) verify(env *states.Env, failure error) (states.Result, error) {
	group, err := findGroup(env, a.Name)
	if group == nil {
		return states.Result{}, errors.Join(failure, err, errors.New("the group cannot be found"))
	}
	left := a.corrections(env, group)
	if len(left) == 0 {
		return states.Result{Changes: groupInfo(group)}, nil
	}
	return states.Result{Changes: value.NewDict("Failed", left.dict())}, cmp.Or(failure, errors.New("the tools reported no error"))
}

func (a *presentGroup) add(env *states.Env, w host.Writer) (states.Result, error) {
	if holder, err := host.LookupGroup(text(a.GID)); err == nil && !a.NonUnique {
		return states.Result{}, fmt.Errorf("Group %s is not present but gid %d is already taken by group %s", a.Name, holder.GID, holder.Name)
	}
	if err := a.create(env); err != nil {
		return states.Result{}, fmt.Errorf("Failed to create new group %s: %w", a.Name, err)
	}
	gid, _ := strconv.Atoi(text(a.GID))
	result, err := a.verify(env, a.corrections(env, &host.Group{GID: gid}).apply(w))
	if err != nil {
		return result, fmt.Errorf("Group %s has been created but, some changes could not be applied: %w", a.Name, err)
	}
	return states.Changed(result.Changes, "New group %s created", a.Name), nil
}

func checkGroupAbsent(env *states.Env, a *named) (states.Plan, error) {
	if group, err := findGroup(env, a.Name); group == nil {
		return states.Settled("Group not present"), err
	}
	return states.Predict(fmt.Sprintf("Group %s is set for removal", a.Name), nil, func(host.Writer) (states.Result, error) {
		if err := tool(env, a.Name, "groupdel"); err != nil {
			return states.Result{}, fmt.Errorf("Failed to remove group %s: %w", a.Name, err)
		}
		return states.Changed(value.NewDict(a.Name, ""), "Removed group %s", a.Name), nil
	}), nil
}

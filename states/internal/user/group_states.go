package user

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type presentGroup struct {
	newGroup
	Addusers, Delusers, Members any
}

type absentGroup struct {
	named
	Local bind.Unsupported
}

func init() {
	states.Register(states.Spec[presentGroup]{
		Name:    "group.present",
		Doc:     "Creates a group, or corrects its number and members.",
		Check:   checkGroupPresent,
		Manages: manages[presentGroup],
	})
	states.Register(states.Spec[absentGroup]{
		Name:    "group.absent",
		Doc:     "Removes a group.",
		Check:   checkGroupAbsent,
		Manages: manages[absentGroup],
	})
}

func checkGroupPresent(env *states.Env, a *presentGroup) (states.Plan, error) {
	if conflict := a.conflict(); conflict != "" {
		return states.Plan{}, errors.New(conflict)
	}
	if value.Truth(a.GID) && !isNumber(text(a.GID)) {
		return states.Plan{}, errors.New("Invalid gid")
	}
	group, err := findGroup(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if group == nil {
		return states.Predict(fmt.Sprintf("Group %s set to be added", a.Name), nil,
			func(w host.Writer) (states.Result, error) { return a.add(tools{env, w}) }), nil
	}
	corrections := a.corrections(group)
	if len(corrections) == 0 {
		return states.Settled("Group %s is present and up to date", a.Name), nil
	}
	comment := "The following group attributes are set to be changed:\n" + corrections.String()
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if failed, err := a.verify(env, corrections.apply(tools{env, w})); err != nil {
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
	case len(common(added, names(a.Delusers))) > 0:
		return "Error. Same user(s) can not be added and deleted simultaneously"
	}
	return ""
}

func (a *presentGroup) corrections(group *host.Group) (cs corrections) {
	each := func(flag string, users []string) func(tools) error {
		return func(t tools) (err error) {
			for _, user := range users {
				err = errors.Join(err, t.run(a.Name, "gpasswd", flag, user))
			}
			return err
		}
	}
	gid, _ := strconv.Atoi(text(a.GID)) // 0 if none is given
	cs.add(gid != 0 && gid != group.GID, "gid", gid, func(t tools) error {
		return t.renumberGroup(a.Name, text(a.GID), a.NonUnique)
	})
	members := names(a.Members)
	cs.add(len(members) > 0 && !sameSet(members, group.Members), "members", value.ListOf(members), func(t tools) error {
		return t.setMembers(a.Name, members)
	})
	joining := without(names(a.Addusers), group.Members)
	cs.add(len(joining) > 0, "addusers", value.ListOf(joining), each("-a", joining))
	leaving := common(names(a.Delusers), group.Members)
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
	left := a.corrections(group)
	if len(left) == 0 {
		return states.Result{Changes: groupInfo(group)}, nil
	}
	failure = cmp.Or(failure, errors.New("the tools reported no error"))
	return states.Result{Changes: value.NewDict("Failed", left.dict())}, failure
}

func (a *presentGroup) add(t tools) (states.Result, error) {
	if holder, err := t.w.LookupGroup(text(a.GID)); err == nil && !a.NonUnique {
		const taken = "Group %s is not present but gid %d is already taken by group %s"
		return states.Result{}, fmt.Errorf(taken, a.Name, holder.GID, holder.Name)
	}
	if err := a.create(t); err != nil {
		return states.Result{}, fmt.Errorf("Failed to create new group %s: %w", a.Name, err)
	}
	gid, _ := strconv.Atoi(text(a.GID))
	result, err := a.verify(t.env, a.corrections(&host.Group{GID: gid}).apply(t))
	if err != nil {
		return result, fmt.Errorf("Group %s has been created but, some changes could not be applied: %w", a.Name, err)
	}
	return states.Changed(result.Changes, "New group %s created", a.Name), nil
}

func checkGroupAbsent(env *states.Env, a *absentGroup) (states.Plan, error) {
	if group, err := findGroup(env, a.Name); group == nil {
		return states.Settled("Group not present"), err
	}
	comment := fmt.Sprintf("Group %s is set for removal", a.Name)
	return states.Predict(comment, nil, func(w host.Writer) (states.Result, error) {
		if err := (tools{env, w}).run(a.Name, "groupdel"); err != nil {
			return states.Result{}, fmt.Errorf("Failed to remove group %s: %w", a.Name, err)
		}
		return states.Changed(value.NewDict(a.Name, ""), "Removed group %s", a.Name), nil
	}), nil
}

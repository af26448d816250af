package rabbitmq

import (
	"errors"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

func init() {
	state("rabbitmq_user.present", "Makes a RabbitMQ user, with tags and permissions.", checkUser)
	state("rabbitmq_user.absent", "Deletes a RabbitMQ user.", checkNoUser)
}

type userState struct {
	Name     string `arg:",required"`
	Password *string
	Force    bool
	Tags     any
	Perms    any
	node
}

// userEdit is one step, and how it is reported under a key of the state's changes.
type userEdit struct {
	step   step
	report func(changes *value.Dict)
}

func reporting(key string, old, now any) func(*value.Dict) {
	return func(changes *value.Dict) { changes.Set(key, oldAndNew(old, now)) }
}

func checkUser(env *states.Env, a *userState) (states.Plan, error) {
	permissions, err := a.permissions()
	if err != nil {
		return states.Plan{}, err
	}
	all, err := a.definitions(env)
	if err != nil {
		return states.Plan{}, err
	}
	current, exists := all.user(a.Name)
	edits, err := a.passwordEdits(current, exists)
	if err != nil {
		return states.Plan{}, err
	}
	edits = slices.Concat(edits, a.tagEdits(current), a.permissionEdits(all, permissions))
	if len(edits) == 0 && (a.Force || value.Truth(a.Perms) || value.Truth(a.Tags)) {
		return states.Settled("'%s' is already in the desired state.", a.Name), nil
	} else if len(edits) == 0 {
		return states.Settled("User '%s' is already present.", a.Name), nil
	}

	comment, foreseen := "Configuration for '"+a.Name+"' will change.", edits
	if !exists {
		comment, foreseen = "User '"+a.Name+"' is set to be created.", edits[:1]
	}
	predicted := value.NewDict()
	for _, edit := range foreseen {
		edit.report(predicted)
	}
	return states.Predict(comment, predicted, func(w host.Writer) (states.Result, error) {
		result := states.Changed(value.NewDict(), "'%s' was configured.", a.Name)
		for _, edit := range edits {
			if _, err := edit.step(env, w); err != nil {
				return result, err
			}
			edit.report(result.Changes)
		}
		return result, nil
	}), nil
}

// passwordEdits creates the user if need be. With force, a password that is not given is cleared.
func (a *userState) passwordEdits(current user, exists bool) ([]userEdit, error) {
	switch {
	case !exists:
		return []userEdit{{a.addUser(a.Name, a.Password), reporting("user", "", a.Name)}}, nil
	case a.Password == nil && a.Force:
		clearing := a.command("clear_password", "--", a.Name)
		return []userEdit{{clearing, reporting("password", "Removed password.", "")}}, nil
	case a.Password == nil:
		return nil, nil
	}
	if !a.Force {
		isRight, err := current.hasPassword(*a.Password)
		if isRight || err != nil {
			return nil, err
		}
	}
	change := a.withPassword("change_password", a.Name, *a.Password)
	return []userEdit{{change, reporting("password", "", "Set password.")}}, nil
}

// tagList reads a list of tags, or text with spaces between them.
func tagList(given any) []string {
	if text, isText := value.AsText(given); isText {
		return strings.Fields(text)
	}
	return value.Strs(value.OneOrMany(given))
}

// shownTags is how Salt shows tags: where there are none, as one empty tag.
func shownTags(u user) *value.List {
	if len(u.tags()) == 0 {
		return value.NewList("")
	}
	return value.ListOf(u.tags())
}

func (a *userState) tagEdits(current user) []userEdit {
	if a.Tags == nil {
		return nil
	}
	asSet := func(tags []string) []string {
		tags = slices.DeleteFunc(slices.Sorted(slices.Values(tags)), func(tag string) bool { return tag == "" })
		return slices.Compact(tags)
	}
	wanted := tagList(a.Tags)
	if slices.Equal(asSet(wanted), asSet(current.tags())) {
		return nil
	}
	return []userEdit{{a.setTags(a.Name, wanted), reporting("tags", shownTags(current), value.ListOf(wanted))}}
}

func (n node) setTags(name string, tags []string) step {
	return n.command(append([]string{"set_user_tags", "--", name}, tags...)...)
}

func (n node) setPermission(p permission) step {
	return n.command("set_permissions", "--vhost="+p.Vhost, "--", p.User, p.Configure, p.Write, p.Read)
}

// permissions reads perms: a list of dicts, from a virtual host to its three patterns.
func (a *userState) permissions() (wanted []permission, err error) {
	if !value.Truth(a.Perms) {
		return nil, nil
	}
	malformed := errors.New("perms must be a list of entries such as {VHOST: [CONFIGURE, WRITE, READ]}")
	for _, item := range value.OneOrMany(a.Perms) {
		entry, isDict := item.(*value.Dict)
		if !isDict {
			return nil, malformed
		}
		for vhost, given := range entry.All() {
			items, _ := value.AsItems(given)
			if len(items) != 3 || slices.Contains(items, nil) {
				return nil, malformed
			}
			patterns := value.Strs(items)
			wanted = append(wanted, permission{a.Name, value.Str(vhost), patterns[0], patterns[1], patterns[2]})
		}
	}
	return wanted, nil
}

func (a *userState) permissionEdits(all definitions, wanted []permission) (edits []userEdit) {
	for _, p := range wanted {
		current, exists := all.permission(p.User, p.Vhost)
		if current == p {
			continue
		}
		edits = append(edits, userEdit{a.setPermission(p), func(changes *value.Dict) {
			if !changes.Has("perms") {
				changes.Set("perms", value.NewDict())
			}
			perms := changes.Child("perms")
			if exists {
				perms.Set("old", current.patterns()) // Salt does not say of which virtual host
			}
			if !perms.Has("new") {
				perms.Set("new", value.NewDict())
			}
			perms.Child("new").Set(p.Vhost, p.patterns())
		}})
	}
	return edits
}

func checkNoUser(env *states.Env, a *named) (states.Plan, error) {
	all, err := a.definitions(env)
	if _, exists := all.user(a.Name); !exists {
		return states.Settled("The user '%s' is not present.", a.Name), err
	}
	subject, changes := "The user '"+a.Name+"'", value.NewDict("name", oldAndNew(a.Name, ""))
	remove := a.command("delete_user", "--", a.Name)
	return remove.plan(env, subject+" will be removed.", subject+" was removed.", changes), nil
}

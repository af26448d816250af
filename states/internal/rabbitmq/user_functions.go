package rabbitmq

import (
	"formula/jinja/value"
	"formula/states"
)

func init() {
	function("rabbitmq.list_users", "Returns each user's tags.", listUsers)
	function("rabbitmq.user_exists", "Says whether a user exists.", userExists)
	function("rabbitmq.check_password", "Says whether a user has a password.", checkPassword)
	function("rabbitmq.list_permissions", "Returns the permissions in a virtual host, by user.", listPermissions)
	function("rabbitmq.list_user_permissions", "Returns a user's permissions, by virtual host.", listUserPermissions)
	action("rabbitmq.add_user", "Creates a user.", "Added", func(a *addUserCall) step {
		return a.addUser(a.Name, a.Password)
	})
	action("rabbitmq.delete_user", "Deletes a user.", "Deleted", func(a *named) step {
		return a.command("delete_user", "--", a.Name)
	})
	action("rabbitmq.change_password", "Sets a user's password.", "Password Changed", func(a *passwordCall) step {
		return a.withPassword("change_password", a.Name, a.Password)
	})
	action("rabbitmq.clear_password", "Takes a user's password away.", "Password Cleared", func(a *named) step {
		return a.command("clear_password", "--", a.Name)
	})
	action("rabbitmq.set_user_tags", "Sets a user's tags.", "Tag(s) set", func(a *tagsCall) step {
		return a.setTags(a.Name, tagList(a.Tags))
	})
	action("rabbitmq.set_permissions", "Sets a user's permissions.", "Permissions Set", func(a *permissionCall) step {
		return a.setPermission(permission{a.User, a.Vhost, a.Conf, a.Write, a.Read})
	})
}

type addUserCall struct {
	Name     string `arg:",required"`
	Password *string
	node
}

type passwordCall struct {
	Name     string `arg:",required"`
	Password string `arg:",required"`
	node
}

type tagsCall struct {
	Name string `arg:",required"`
	Tags any    `arg:",required"`
	node
}

type permissionCall struct {
	Vhost string `arg:",required"`
	User  string `arg:",required"`
	Conf  string `default:".*"`
	Write string `default:".*"`
	Read  string `default:".*"`
	node
}

func listUsers(env *states.Env, a *node) (any, error) {
	all, err := a.definitions(env)
	tags := value.NewDict()
	for _, u := range all.Users {
		tags.Set(u.Name, shownTags(u))
	}
	return tags, err
}

func userExists(env *states.Env, a *named) (any, error) {
	all, err := a.definitions(env)
	_, exists := all.user(a.Name)
	return exists, err
}

func checkPassword(env *states.Env, a *passwordCall) (any, error) {
	all, err := a.definitions(env)
	found, exists := all.user(a.Name)
	if !exists {
		return false, err
	}
	return found.hasPassword(a.Password)
}

func listPermissions(env *states.Env, a *vhostCall) (any, error) {
	all, err := a.definitions(env)
	byUser := value.NewDict()
	for _, p := range all.Permissions {
		if p.Vhost == a.Vhost {
			byUser.Set(p.User, p.patterns())
		}
	}
	return byUser, err
}

func listUserPermissions(env *states.Env, a *named) (any, error) {
	all, err := a.definitions(env)
	byVhost := value.NewDict()
	for _, p := range all.Permissions {
		if p.User == a.Name {
			byVhost.Set(p.Vhost, p.patterns())
		}
	}
	return byVhost, err
}

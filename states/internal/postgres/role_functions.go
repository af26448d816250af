package postgres

import (
	"errors"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

func init() {
	function("postgres.user_list", "Returns every role, by name.", database.False, listRoles)
	function("postgres.role_get", "Returns one role, or None.", database.None, getRole)
	function("postgres.user_exists", "Says whether a role exists.", database.False, roleExists)
	registerRoleActions(userKind, func(a *userCall) (string, *roleCall) { return a.Username, &a.roleCall })
	registerRoleActions(groupKind, func(a *groupCall) (string, *roleCall) { return a.Groupname, &a.roleCall })
	action("postgres.user_remove", "Drops a role.", func(env *states.Env, a *userName) (states.Plan, error) {
		return dropRole(env, a.session(env), userKind, a.Username)
	})
	action("postgres.group_remove", "Drops a role.", func(env *states.Env, a *groupName) (states.Plan, error) {
		return dropRole(env, a.session(env), groupKind, a.Groupname)
	})
}

type userName struct {
	Username string `arg:",required"`
	callLogin
}

type groupName struct {
	Groupname string `arg:",required"`
	callLogin
}

type roleCall struct {
	callLogin
	roleOptions
	Connlimit    *int
	Rolepassword any
	ValidUntil   string
}

type userCall struct {
	Username string `arg:",required"`
	roleCall
}

type groupCall struct {
	Groupname string `arg:",required"`
	roleCall
}

// registerRoleActions registers the functions that create and update. Each returns False where the other is needed.
func registerRoleActions[P any](kind roleKind, split func(P) (string, *roleCall)) {
	setting := func(mustExist bool) func(*states.Env, host.Writer, P) (any, error) {
		return func(env *states.Env, w host.Writer, args P) (any, error) {
			name, a := split(args)
			s := a.session(env)
			roles, err := s.roles(env)
			if err != nil || (roles.row(name) != nil) != mustExist {
				return false, err
			}
			plan, err := role{
				roleOptions: a.roleOptions, kind: kind, name: name, password: a.Rolepassword, refreshPassword: true,
				validUntil: a.ValidUntil, connectionLimit: a.Connlimit,
			}.plan(env, s)
			_, err = database.Carry(w, plan, err)
			return err == nil, err
		}
	}
	needsPsql(states.RegisterAction("postgres."+kind.noun()+"_create", "Creates a role.", setting(false)))
	needsPsql(states.RegisterAction("postgres."+kind.noun()+"_update", "Changes a role.", setting(true)))
}

type listRolesCall struct {
	callLogin
	ReturnPassword bool
}

type getRoleCall struct {
	Name string `arg:",required"`
	listRolesCall
}

func listRoles(env *states.Env, a *listRolesCall) (any, error) {
	roles, err := a.session(env).roles(env)
	all := value.NewDict()
	for _, row := range roles.rows {
		all.Set(row.Text("rolname"), a.describe(row))
	}
	return all, err
}

func getRole(env *states.Env, a *getRoleCall) (any, error) {
	roles, err := a.session(env).roles(env)
	if roles.row(a.Name) == nil {
		return nil, err
	}
	return a.describe(roles.row(a.Name)), nil
}

func roleExists(env *states.Env, a *named) (any, error) {
	roles, err := a.session(env).roles(env)
	return roles.row(a.Name) != nil, err
}

// describe gives a role Salt's keys. Salt's "connections" is always None.
func (a *listRolesCall) describe(row *value.Dict) *value.Dict {
	isSet := func(column string) bool { return row.Text(column) == "t" }
	var expiry any
	if text := row.Text("expiry"); text != "" && text != "infinity" {
		expiry = text
	}
	described := value.NewDict(
		"superuser", isSet("rolsuper"),
		"inherits privileges", isSet("rolinherit"),
		"can create roles", isSet("rolcreaterole"),
		"can create databases", isSet("rolcreatedb"),
		"can update system catalogs", nil,
		"can login", isSet("rolcanlogin"),
		"replication", isSet("rolreplication"),
		"connections", nil,
		"expiry time", expiry,
		"defaults variables", row.Text("rolconfig"),
	)
	if a.ReturnPassword {
		if !row.Has("password") {
			value.Abort(errors.New("permission denied for table pg_authid: only a superuser can read passwords"))
		}
		described.Set("password", row.Text("password"))
	}
	described.Set("groups", value.ListOf(groupsOf(row)))
	return described
}

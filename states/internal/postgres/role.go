package postgres

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

func init() {
	state("postgres_user.present", "Makes a PostgreSQL role that can log in.", checkUser)
	state("postgres_group.present", "Makes a PostgreSQL role that cannot log in.", checkGroup)
	for _, kind := range []roleKind{userKind, groupKind} {
		state("postgres_"+kind.noun()+".absent", "Drops a PostgreSQL role.",
			func(env *states.Env, a *namedState) (states.Plan, error) {
				return dropRole(env, a.in(env, a.MaintenanceDB), kind, a.Name)
			})
	}
}

// roleKind is how a comment begins. To the server, users and groups are all roles.
type roleKind string

const (
	userKind  roleKind = "User"
	groupKind roleKind = "Group"
)

func (k roleKind) noun() string { return strings.ToLower(string(k)) }

// roleOptions are the arguments that states and functions share. What is None is left as it is.
type roleOptions struct {
	Createdb    *bool
	Createroles *bool
	Encrypted   any
	Superuser   *bool
	Replication *bool
	Inherit     *bool
	Login       *bool
	Groups      any
}

type groupState struct {
	namedState
	roleOptions
	Password        any
	RefreshPassword bool
}

type userState struct {
	groupState
	DefaultPassword any
	ValidUntil      string
}

// role is a role as it is wanted.
type role struct {
	roleOptions
	kind            roleKind
	name            string
	password        any // None leaves it alone; False and "" take it away
	firstPassword   any // for a new role that is given no password
	refreshPassword bool
	validUntil      string
	connectionLimit *int
}

func (a *groupState) role(kind roleKind) role {
	return role{
		roleOptions: a.roleOptions, kind: kind, name: a.Name, password: a.Password, refreshPassword: a.RefreshPassword,
	}
}

func checkGroup(env *states.Env, a *groupState) (states.Plan, error) {
	return a.role(groupKind).plan(env, a.in(env, a.MaintenanceDB))
}

func checkUser(env *states.Env, a *userState) (states.Plan, error) {
	wanted := a.role(userKind)
	wanted.firstPassword, wanted.validUntil = a.DefaultPassword, a.ValidUntil
	return wanted.plan(env, a.in(env, a.MaintenanceDB))
}

// roles lists the server's roles. Only a superuser gets the column "password".
func (s session) roles(env *states.Env) (listing, error) {
	const columns = `SELECT r.rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication,
		rolconnlimit, rolvaliduntil::timestamp(0) AS expiry, rolconfig,
		pg_catalog.current_setting('password_encryption') AS method,
		array_to_json(ARRAY(SELECT DISTINCT pg_catalog.pg_get_userbyid(roleid)
			FROM pg_catalog.pg_auth_members WHERE member = r.oid)) AS groups`
	const password = ", (SELECT rolpassword FROM pg_catalog.pg_authid a WHERE a.oid = r.oid) AS password"
	return s.listChosen(env, literal(columns)+
		" || CASE WHEN has_table_privilege('pg_catalog.pg_authid', 'SELECT') THEN "+literal(password)+" ELSE '' END"+
		" || ' FROM pg_catalog.pg_roles r'")
}

func groupsOf(row *value.Dict) (groups []string) {
	_ = json.Unmarshal([]byte(row.Text("groups")), &groups) // the server wrote it; a new role has no row
	return groups
}

// roleEdit is what sets a role right.
type roleEdit struct {
	options string   // of CREATE ROLE or ALTER ROLE
	after   []string // more statements
	secret  string   // the hash that they hold
	changes *value.Dict
}

func (r role) plan(env *states.Env, s session) (states.Plan, error) {
	roles, err := s.roles(env)
	if err != nil {
		return states.Plan{}, err
	}
	current := roles.row(r.name)
	if current == nil {
		r.Login = cmp.Or(r.Login, new(r.kind == userKind))
		r.password = cmp.Or(r.password, r.firstPassword)
	}
	edit := roleEdit{changes: value.NewDict()}
	r.editFlags(&edit, current)
	if err := r.editPassword(env, s, &edit, roles); err != nil {
		return states.Plan{}, err
	}
	if err := r.editExpiry(env, s, &edit, current); err != nil {
		return states.Plan{}, err
	}
	r.editGroups(&edit, current)

	verb, statements := "update", edit.after
	changes := value.NewDict(r.name, edit.changes)
	switch {
	case current == nil:
		verb, changes = "create", value.NewDict(r.name, "Present")
		statements = slices.Insert(statements, 0, "CREATE ROLE "+identifier(r.name)+edit.options)
	case edit.changes.Len() == 0:
		return states.Settled("%s %s is already present", r.kind, r.name), nil
	case edit.options != "":
		statements = slices.Insert(statements, 0, "ALTER ROLE "+identifier(r.name)+edit.options)
	}
	run := s.running(env, together(statements...)...)
	return database.Change{
		Predicted:       fmt.Sprintf("%s %s is set to be %sd", r.kind, r.name, verb),
		Done:            fmt.Sprintf("The %s %s has been %sd", r.kind.noun(), r.name, verb),
		Failed:          fmt.Sprintf("Failed to %s %s %s", verb, r.kind.noun(), r.name),
		Changes:         changes,
		PredictsChanges: current != nil,
		Apply:           func(w host.Writer) error { return database.Hide(run(w), edit.secret) },
	}.Plan(), nil
}

func (r role) editFlags(edit *roleEdit, current *value.Dict) {
	for _, flag := range []struct {
		wanted                    *bool
		argument, column, keyword string
	}{
		{r.Createdb, "createdb", "rolcreatedb", "CREATEDB"},
		{r.Inherit, "inherit", "rolinherit", "INHERIT"},
		{r.Login, "login", "rolcanlogin", "LOGIN"},
		{r.Createroles, "createroles", "rolcreaterole", "CREATEROLE"},
		{r.Replication, "replication", "rolreplication", "REPLICATION"},
		{r.Superuser, "superuser", "rolsuper", "SUPERUSER"},
	} {
		if flag.wanted == nil || current != nil && *flag.wanted == (current.Text(flag.column) == "t") {
			continue
		}
		edit.changes.Set(flag.argument, *flag.wanted)
		if *flag.wanted {
			edit.options += " " + flag.keyword
		} else {
			edit.options += " NO" + flag.keyword
		}
	}
	if r.connectionLimit != nil {
		edit.changes.Set("connlimit", *r.connectionLimit)
		edit.options += " CONNECTION LIMIT " + strconv.Itoa(*r.connectionLimit)
	}
}

// editPassword sets the password in a statement of its own, so that the server does not log it with another's error.
func (r role) editPassword(env *states.Env, s session, edit *roleEdit, roles listing) error {
	if r.password == nil {
		return nil
	}
	password := value.Str(r.password)
	if r.password == false {
		password = ""
	}
	method, err := r.method(roles.rows[0].Text("method"))
	if err != nil && password != "" {
		return err
	}
	if current := roles.row(r.name); current != nil && !r.refreshPassword {
		isRight, err := r.hasPassword(env, s, current, password, method)
		if isRight || err != nil {
			return err
		}
	}
	quoted := "NULL"
	if password != "" {
		edit.secret = hashPassword(method, r.name, password)
		quoted = literal(edit.secret)
	}
	edit.changes.Set("password", true)
	edit.after = append(edit.after, "ALTER ROLE "+identifier(r.name)+" PASSWORD "+quoted)
	return nil
}

// method says how to hash the password: as the state says, or else as the server itself would.
func (r role) method(serverSetting string) (string, error) {
	switch r.Encrypted {
	case md5Method, scramMethod:
		return value.Str(r.Encrypted), nil
	case nil, true:
		if serverSetting == scramMethod {
			return scramMethod, nil
		}
		return md5Method, nil
	case false:
		return "", errors.New("PostgreSQL stores no password unencrypted: leave out 'encrypted: false'")
	}
	return "", fmt.Errorf("Unknown password algorithm: %s", value.Str(r.Encrypted))
}

func (r role) hasPassword(env *states.Env, s session, current *value.Dict, password, method string) (bool, error) {
	if !current.Has("password") {
		return false, errors.New("permission denied for table pg_authid: only a superuser can check a password. " +
			"Give refresh_password to set it at every run, or default_password to set it once")
	}
	stored := current.Text("password")
	switch {
	case password == "":
		return stored == "", nil
	case !isPassword(stored, r.name, password):
		return false, nil
	case methodOf(stored) == method || stored == password:
		return true, nil
	case r.Encrypted == method:
		return false, nil
	case method == md5Method:
		return true, nil // SCRAM is never given up unasked
	}
	// The right password, in MD5. A rule that asks for MD5 may be there for clients that cannot use anything else.
	hasRule, err := s.single(env, "EXISTS (SELECT FROM pg_catalog.pg_hba_file_rules WHERE auth_method = 'md5')")
	return hasRule == "t", err
}

func (r role) editExpiry(env *states.Env, s session, edit *roleEdit, current *value.Dict) error {
	if r.validUntil == "" {
		return nil
	}
	if current != nil {
		expiry := cmp.Or(current.Text("expiry"), "infinity")
		if expiry == r.validUntil || expiry == r.validUntil+" 00:00:00" {
			return nil
		}
		wanted, err := s.single(env, literal(r.validUntil)+"::timestamptz::timestamp(0)")
		if wanted == expiry || err != nil {
			return err
		}
	}
	edit.changes.Set("valid_until", r.validUntil)
	edit.options += " VALID UNTIL " + literal(r.validUntil)
	return nil
}

// editGroups only adds, as Salt does. postgres_privileges.absent takes a role out of a group.
func (r role) editGroups(edit *roleEdit, current *value.Dict) {
	if !value.Truth(r.Groups) {
		return
	}
	var missing []string
	held := groupsOf(current)
	for _, group := range tool.CommaList(r.Groups) {
		if group != "" && !slices.Contains(held, group) {
			missing = append(missing, group)
			edit.after = append(edit.after, "GRANT "+identifier(group)+" TO "+identifier(r.name))
		}
	}
	if missing != nil {
		edit.changes.Set("groups", value.ListOf(missing))
	}
}

func dropRole(env *states.Env, s session, kind roleKind, name string) (states.Plan, error) {
	roles, err := s.roles(env)
	if err != nil || roles.row(name) == nil {
		return notPresent(string(kind), name), err
	}
	return removal(string(kind), name, s.running(env, "DROP ROLE "+identifier(name))), nil
}

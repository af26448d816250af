package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

func init() {
	state("postgres_privileges.present", "Grants a role privileges on an object, or membership of a group.",
		func(env *states.Env, a *grantState) (states.Plan, error) {
			return a.request(a.Prepend, a.GrantOption).grant(env, a.in(env, a.MaintenanceDB))
		})
	state("postgres_privileges.absent", "Revokes a role's privileges on an object, or its membership of a group.",
		func(env *states.Env, a *revokeState) (states.Plan, error) {
			return a.request(a.Prepend, false).revoke(env, a.in(env, a.MaintenanceDB))
		})
	action("postgres.privileges_grant", "Grants privileges.", func(env *states.Env, a *grantCall) (states.Plan, error) {
		return a.request(a.Prepend, a.GrantOption).grant(env, a.session(env))
	})
	action("postgres.privileges_revoke", "Revokes privileges.",
		func(env *states.Env, a *revokeCall) (states.Plan, error) {
			return a.request(a.Prepend, false).revoke(env, a.session(env))
		})
	function("postgres.has_privileges", "Says whether a role was granted privileges.", database.False, hasPrivileges)
	function("postgres.privileges_list", "Returns who may do what to an object.", database.EmptyDict, listPrivileges)
}

type privilegeArguments struct {
	Name       string `arg:",required"`
	ObjectName string `arg:",required"`
	ObjectType string `arg:",required"`
	Privileges any
}

type revokeState struct {
	privilegeArguments
	Prepend       string `default:"public"`
	MaintenanceDB string
	stateLogin
}

type grantState struct {
	revokeState
	GrantOption bool
}

// privilegeLogin is callLogin in the order that these functions take it.
type privilegeLogin struct {
	Prepend       string `default:"public"`
	MaintenanceDB string
	User          string
	Host          string
	Port          string
	Password      string
	Runas         string
}

func (l privilegeLogin) session(env *states.Env) session {
	return callLogin{l.User, l.Host, l.Port, l.MaintenanceDB, l.Password, l.Runas}.session(env)
}

type grantCall struct {
	privilegeArguments
	GrantOption bool
	privilegeLogin
}

type revokeCall struct {
	privilegeArguments
	privilegeLogin
}

type listPrivilegesCall struct {
	Name       string `arg:",required"`
	ObjectType string `arg:",required"`
	privilegeLogin
}

// privilegeRequest is some privileges of one role.
type privilegeRequest struct {
	role        string
	object      objectArguments
	given       string   // the privileges as the user wrote them, or the group
	keywords    string   // as a statement names them
	each        []string // with ALL spelled out
	grantOption bool
}

// request aborts the call if the object's type has no such privileges.
func (a privilegeArguments) request(schema string, grantOption bool) privilegeRequest {
	r := privilegeRequest{role: a.Name, grantOption: grantOption}
	if a.Name == "PUBLIC" { // as SQL's manuals spell it
		r.role = "public"
	}
	r.object = objectArguments{strings.ToLower(a.ObjectType), a.ObjectName, schema}
	kind, err := typeNamed(r.object.kind)
	if err != nil {
		value.Abort(err)
	}
	all := strings.Fields(kind.all)
	if r.object.kind == "group" {
		if value.Truth(a.Privileges) {
			value.Abort(errors.New("The privileges option should not be set for object_type group"))
		}
		r.given, r.each = a.ObjectName, all
		return r
	}
	r.given = strings.Join(tool.CommaList(a.Privileges), ",")
	r.each = tool.CommaList(strings.ToUpper(r.given))
	for _, privilege := range r.each {
		isNewer := privilege == "MAINTAIN" && r.object.kind == "table" // since version 17
		if privilege != "ALL" && !isNewer && !slices.Contains(all, privilege) {
			value.Abort(fmt.Errorf("Invalid privilege(s): %s provided for object %s", r.given, r.object.kind))
		}
	}
	r.keywords = strings.Join(r.each, ", ")
	if slices.Contains(r.each, "ALL") {
		r.keywords, r.each = "ALL", all
	}
	return r
}

// holding is how much of a request is granted, over all its objects.
type holding struct {
	access
	all, some bool
}

func (r privilegeRequest) holding(env *states.Env, s session) (holding, error) {
	found, err := r.object.read(env, s)
	held := holding{access: found, all: found.exists}
	for _, rows := range found.objects {
		for _, privilege := range r.each {
			isHeld := slices.ContainsFunc(rows, func(row *value.Dict) bool {
				mayGrant := row.Text("grantable") == "t" || row.Text("owns") == "t"
				isMeant := row.Text("grantee") == r.role && row.Text("privilege") == privilege
				return isMeant && (mayGrant || !r.grantOption)
			})
			held.all = held.all && isHeld
			held.some = held.some || isHeld
		}
	}
	return held, err
}

func (r privilegeRequest) grant(env *states.Env, s session) (states.Plan, error) {
	held, err := r.holding(env, s)
	if err != nil || held.all {
		return states.Settled("The requested privilege(s) are already set"), err
	}
	statement := "GRANT " + r.subject(held.target) + " TO " + identifier(r.role)
	if r.grantOption && r.object.kind == "group" {
		statement += " WITH ADMIN OPTION"
	} else if r.grantOption {
		statement += " WITH GRANT OPTION"
	}
	apply := r.applying(env, s, statement, func(after holding) bool { return after.all })
	if held.target == "" {
		apply = func(host.Writer) error { return fmt.Errorf("%s %s does not exist", r.object.kind, r.object.name) }
	}
	return database.Change{
		Predicted: "The privilege(s): " + r.given + " are set to be granted to " + r.role,
		Done:      "The privilege(s): " + r.given + " have been granted to " + r.role,
		Failed:    "Failed to grant privilege(s): " + r.given + " to " + r.role,
		Changes:   value.NewDict(r.role, "Present"),
		Apply:     apply,
	}.Plan(), nil
}

func (r privilegeRequest) revoke(env *states.Env, s session) (states.Plan, error) {
	held, err := r.holding(env, s)
	if err != nil || !held.some {
		return states.Settled("The requested privilege(s) are not set so cannot be revoked"), err
	}
	statement := "REVOKE " + r.subject(held.target) + " FROM " + identifier(r.role)
	return database.Change{
		Predicted: "The privilege(s): " + r.given + " are set to be revoked from " + r.role,
		Done:      "The privilege(s): " + r.given + " have been revoked from " + r.role,
		Failed:    "Failed to revoke privilege(s): " + r.given + " from " + r.role,
		Changes:   value.NewDict(r.role, "Absent"),
		Apply:     r.applying(env, s, statement, func(after holding) bool { return !after.some }),
	}.Plan(), nil
}

// subject is what GRANT and REVOKE name before the role.
func (r privilegeRequest) subject(target string) string {
	if r.object.kind == "group" {
		return target
	}
	return r.keywords + " ON " + target
}

// applying runs a statement and then looks, since the server only warns of a grant that the login may not make,
// and says nothing when it leaves one that another role made.
func (r privilegeRequest) applying(
	env *states.Env, s session, statement string, isRight func(holding) bool,
) func(host.Writer) error {
	return func(w host.Writer) error {
		if err := s.running(env, statement)(w); err != nil {
			return err
		}
		after, err := r.holding(env, s)
		if err == nil && !isRight(after) {
			return errors.New("the statement had no effect: the login may not grant this, or another role granted it")
		}
		return err
	}
}

func hasPrivileges(env *states.Env, a *grantCall) (any, error) {
	held, err := a.request(a.Prepend, a.GrantOption).holding(env, a.session(env))
	return held.all, err
}

// listPrivileges says of each privilege whether its holder may pass it on. Like Salt, it leaves out default ones.
func listPrivileges(env *states.Env, a *listPrivilegesCall) (any, error) {
	object := objectArguments{strings.ToLower(a.ObjectType), a.Name, a.Prepend}
	if object.isAll() {
		return nil, errors.New("name one object, not ALL")
	}
	found, err := object.read(env, a.session(env))
	byRole := value.NewDict()
	for _, row := range slices.Concat(found.objects...) {
		role, mayGrant := row.Text("grantee"), row.Text("grantable") == "t"
		switch {
		case role == "" || row.Text("explicit") != "t":
		case object.kind == "group":
			byRole.Set(role, mayGrant)
		case byRole.Has(role):
			byRole.Child(role).Set(row.Text("privilege"), mayGrant)
		default:
			byRole.Set(role, value.NewDict(row.Text("privilege"), mayGrant))
		}
	}
	return byRole, err
}

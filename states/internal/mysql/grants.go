package mysql

import (
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

func init() {
	state("mysql_grants.present", "Grants an account privileges.",
		func(env *states.Env, a *grantState) (states.Plan, error) {
			return a.request().grant(env, a.session(env), a.Name, a.SSLOption, a.RevokeFirst)
		})
	state("mysql_grants.absent", "Revokes an account's privileges.",
		func(env *states.Env, a *revokeState) (states.Plan, error) {
			return a.request().revoke(env, a.session(env), a.Name)
		})
	states.RegisterAction("mysql.grant_add", "Grants an account privileges.", callGrant)
	action("mysql.grant_revoke", "Revokes an account's privileges.",
		func(env *states.Env, a *grantCall) (states.Plan, error) {
			return a.request().revoke(env, a.session(env), a.Grant)
		})
	database.Ask("mysql.grant_exists", "Says whether an account has privileges.", database.False, grantExists)
	database.Ask("mysql.user_grants", "Returns an account's grants, or False if it is missing.",
		database.False, listGrants)
}

type grantArguments struct {
	Grant       string `arg:",required"`
	Database    string `arg:",required"`
	User        string `arg:",required"`
	Host        string `default:"localhost"`
	GrantOption any
	Escape      bool `default:"true"`
}

type revokeState struct {
	Name string `arg:",required"`
	grantArguments
	login
}

type grantState struct {
	revokeState
	RevokeFirst bool
	SSLOption   any
}

type grantCall struct {
	grantArguments
	login
}

type addGrantCall struct {
	grantArguments
	SSLOption any
	login
}

// request is some privileges of one account on one object.
type request struct {
	who        account
	on         object
	privileges []privilege // with GRANT OPTION, if it is asked for in either way
	given      string      // for comments
}

// request aborts the call if the arguments cannot be read.
func (a grantArguments) request() request {
	on, err := objectNamed(a.Database, a.Escape)
	if err != nil {
		value.Abort(err)
	}
	privileges, ok := parsePrivileges(tokenize(a.Grant))
	if !ok {
		value.Abort(fmt.Errorf("Invalid grant : '%s'", a.Grant))
	}
	if isTrue(a.GrantOption) {
		privileges = append(privileges, privilege{name: grantOption})
	}
	return request{account{a.User, a.Host}, on, privileges, a.Grant + " on " + a.Database}
}

// isHeld says whether the account exists and has all the privileges.
func (r request) isHeld(env *states.Env, s session) (bool, error) {
	accounts, err := s.accounts(env)
	if err != nil || accounts.row(r.who) == nil {
		return false, err
	}
	holdings, err := s.holdings(env, r.who, r.on)
	if err != nil {
		return false, err
	}
	var held []privilege
	for _, h := range holdings {
		held = append(held, h.privileges...)
	}
	missing := without(r.privileges, held)
	if r.on == (object{}) && !accounts.isMariaDB && slices.Equal(missing, []privilege{{name: allPrivileges}}) {
		all, err := s.everyPrivilege(env)
		return len(without(all, held)) == 0, err
	}
	return len(missing) == 0, nil
}

// without returns the privileges that others do not cover.
func without(privileges, others []privilege) []privilege {
	return slices.DeleteFunc(slices.Clone(privileges), func(p privilege) bool { return covers(others, p) })
}

// splitOption takes GRANT OPTION out of a list, since it cannot stand beside ALL.
func splitOption(privileges []privilege) (rest []privilege, hasOption bool) {
	rest = slices.DeleteFunc(slices.Clone(privileges), func(p privilege) bool { return p.name == grantOption })
	return rest, len(rest) < len(privileges)
}

func (r request) granting() string {
	rest, hasOption := splitOption(r.privileges)
	if len(rest) == 0 {
		rest = []privilege{{name: usage}}
	}
	statement := "GRANT " + privilegeList(rest) + " ON " + r.on.quoted() + " TO " + r.who.quoted()
	if hasOption {
		statement += " WITH GRANT OPTION"
	}
	return statement
}

// revoking returns the statements that take from each holding what choose picks.
func (r request) revoking(env *states.Env, s session, choose func(held []privilege) []privilege) ([]string, error) {
	holdings, err := s.holdings(env, r.who, r.on)
	var statements []string
	for _, h := range holdings {
		from := " ON " + h.on.quoted() + " FROM " + r.who.quoted()
		rest, hasOption := splitOption(choose(h.privileges))
		if len(rest) > 0 {
			statements = append(statements, "REVOKE "+privilegeList(rest)+from)
		}
		if hasOption {
			statements = append(statements, "REVOKE "+grantOption+from)
		}
	}
	return statements, err
}

func (r request) grant(env *states.Env, s session, name string, sslOption any, revokeOthers bool) (states.Plan, error) {
	required, err := requirementOf(sslOption)
	if err != nil {
		return states.Plan{}, err
	}
	isHeld, err := r.isHeld(env, s)
	if err != nil {
		return states.Plan{}, err
	}
	var statements []string
	if !isHeld {
		statements = append(statements, r.granting())
	}
	if revokeOthers {
		others, err := r.revoking(env, s, func(held []privilege) []privilege { return without(held, r.privileges) })
		if err != nil {
			return states.Plan{}, err
		}
		// The first grant proves that the last will work, before anything is taken away. The last puts back
		// what went with a wider privilege.
		if others != nil {
			statements = slices.Concat([]string{r.granting()}, others, []string{r.granting()})
		}
	}
	accounts, err := s.accounts(env)
	if !required.metBy(accounts.row(r.who)) {
		statements = slices.Insert(statements, 0, "ALTER USER "+r.who.quoted()+" REQUIRE "+required.clause())
	}
	subject := "Grant " + r.given + " to " + r.who.String()
	if err != nil || statements == nil {
		return states.Settled("%s is already present", subject), err
	}
	apply := s.running(env, statements...)
	if accounts.row(r.who) == nil { // some servers would create it, with no password
		apply = func(host.Writer) error { return fmt.Errorf("the user %s does not exist", r.who) }
	}
	shown := "GRANT " + strings.Replace(r.given, " on ", " ON ", 1) + " TO " + r.who.String()
	return database.Change{
		Predicted: "MySQL grant " + name + " is set to be created",
		Done:      subject + " has been added",
		Failed:    `Failed to execute: "` + shown + `"`,
		Changes:   value.NewDict(name, "Present"),
		Apply:     apply,
	}.Plan(), nil
}

// heldOf returns the request's privileges that are among those held, as REVOKE must name them.
func (r request) heldOf(held []privilege) (found []privilege) {
	for _, p := range held {
		if p.name != usage && covers(r.privileges, p) {
			found = append(found, p)
		}
	}
	if !covers(r.privileges, privilege{name: allPrivileges}) && covers(held, privilege{name: allPrivileges}) {
		rest, _ := splitOption(r.privileges)
		found = append(found, rest...)
	}
	return found
}

func (r request) revoke(env *states.Env, s session, name string) (states.Plan, error) {
	statements, err := r.revoking(env, s, r.heldOf)
	if err != nil || statements == nil {
		return states.Settled("Grant %s to %s is not present, so it cannot be revoked", r.given, r.who), err
	}
	return database.Change{
		Predicted: "MySQL grant " + name + " is set to be revoked",
		Done:      "Grant " + r.given + " for " + r.who.String() + " has been revoked",
		Failed:    "Unable to revoke grant " + r.given + " for " + r.who.String(),
		Changes:   value.NewDict(name, "Absent"),
		Apply:     s.running(env, statements...),
	}.Plan(), nil
}

func callGrant(env *states.Env, w host.Writer, a *addGrantCall) (any, error) {
	plan, err := a.request().grant(env, a.session(env), a.Grant, a.SSLOption, false)
	_, err = database.Carry(w, plan, err)
	return err == nil, err
}

func grantExists(env *states.Env, a *grantCall) (any, error) {
	return a.request().isHeld(env, a.session(env))
}

// listGrants leaves out the password hash that MariaDB shows.
func listGrants(env *states.Env, a *accountCall) (any, error) {
	lines, err := a.session(env).grantLines(env, a.account())
	if lines == nil {
		return false, err
	}
	grants := value.NewList()
	for _, line := range lines {
		head, tail, _ := strings.Cut(line, " IDENTIFIED ")
		if strings.Contains(tail, "WITH GRANT OPTION") {
			head += " WITH GRANT OPTION"
		}
		grants.Append(head)
	}
	return grants, nil
}

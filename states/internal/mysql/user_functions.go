package mysql

import (
	"cmp"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/database"
)

func init() {
	database.Ask("mysql.user_list", "Returns the User and Host of each account.", database.EmptyList, listUsers)
	database.Ask("mysql.user_exists", "Says whether an account exists, with a password.", database.False, userExists)
	database.Ask("mysql.user_info", "Returns an account's row of mysql.user, or None.", database.False, describeUser)
	states.RegisterFunction("mysql.verify_login", "Says whether a user can log in.", verifyLogin)
	action("mysql.user_create", "Creates an account.", callCreateUser)
	action("mysql.user_chpass", "Sets an account's password.", callChangePassword)
	action("mysql.user_remove", "Drops an account.", func(env *states.Env, a *accountCall) (states.Plan, error) {
		return dropUser(env, a.session(env), a.account())
	})
}

type accountName struct {
	User string `arg:",required"`
	Host string `default:"localhost"`
}

func (a accountName) account() account { return account{a.User, a.Host} }

type accountCall struct {
	accountName
	login
}

type credentialsCall struct {
	accountName
	credentials
	login
}

type userExistsCall struct {
	accountName
	Password       any
	PasswordHash   string
	Passwordless   any
	UnixSocket     any
	PasswordColumn bind.Ignored
	login
}

type verifyLoginCall struct {
	User     string `arg:",required"`
	Password any
	login
}

func listUsers(env *states.Env, a *login) (any, error) {
	accounts, err := a.session(env).accounts(env)
	list := value.NewList()
	for _, row := range accounts.ordered {
		list.Append(value.NewDict("User", row.Get("User"), "Host", row.Get("Host")))
	}
	return list, err
}

func userExists(env *states.Env, a *userExistsCall) (any, error) {
	wanted := credentials{Password: a.Password, PasswordHash: a.PasswordHash}
	if isTrue(a.Passwordless) {
		wanted = credentials{UnixSocket: a.UnixSocket}
	}
	_, accounts, err := a.session(env).accountsFor(env, a.User, wanted.password())
	current := accounts.row(a.account())
	if current == nil || !wanted.hasSecret() && !isTrue(a.Passwordless) {
		return current != nil, err
	}
	held, canTell := wanted.heldBy(accounts, current)
	return held || !canTell, nil
}

func describeUser(env *states.Env, a *accountCall) (any, error) {
	accounts, err := a.session(env).accounts(env)
	if accounts.row(a.account()) == nil {
		return nil, err
	}
	return accounts.row(a.account()).Copy(), nil
}

func verifyLogin(env *states.Env, a *verifyLoginCall) (any, error) {
	a.ConnectionUser = bind.Optional{Value: a.User, Given: true}
	a.ConnectionPass = bind.Optional{Value: a.Password, Given: true}
	return a.session(env).connect(env, 0, func(connection) error { return nil }) == nil, nil
}

func callCreateUser(env *states.Env, a *credentialsCall) (states.Plan, error) {
	s, accounts, err := a.session(env).accountsFor(env, a.User, a.password())
	err = cmp.Or(a.validate(), err)
	if err != nil || accounts.row(a.account()) != nil {
		return states.Plan{}, err
	}
	return a.create(env, s, accounts, a.account()), nil
}

func callChangePassword(env *states.Env, a *credentialsCall) (states.Plan, error) {
	s, accounts, err := a.session(env).accountsFor(env, a.User, a.password())
	err = cmp.Or(a.validate(), err)
	if err != nil || accounts.row(a.account()) == nil {
		return states.Plan{}, err
	}
	return a.change(env, s, accounts, a.account()), nil
}

package mysql

import (
	"encoding/hex"
	"errors"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

func init() {
	state("mysql_user.present", "Makes a MySQL account, and sets how it logs in.", checkUser)
	state("mysql_user.absent", "Drops a MySQL account.", func(env *states.Env, a *noUserState) (states.Plan, error) {
		return dropUser(env, a.session(env), account{a.Name, a.Host})
	})
}

// credentials say how an account logs in.
type credentials struct {
	Password          any
	PasswordHash      string
	AllowPasswordless any
	UnixSocket        any
	PasswordColumn    bind.Ignored // it is found without help
	AuthPlugin        string
}

type userState struct {
	Name string `arg:",required"`
	Host string `default:"localhost"`
	credentials
	login
}

type noUserState struct {
	Name string `arg:",required"`
	Host string `default:"localhost"`
	login
}

// isTrue reads a flag that may be given as text.
func isTrue(flag any) bool {
	if word, isText := value.AsText(flag); isText {
		return strings.EqualFold(word, "true") || word == "1"
	}
	return value.Truth(flag)
}

func (c credentials) password() string {
	if !value.Truth(c.Password) {
		return ""
	}
	return value.Str(c.Password)
}

func (c credentials) hasSecret() bool { return c.password() != "" || c.PasswordHash != "" }

// plugin chooses the account's plugin. One that has a password keeps its own, unless another is asked for.
func (c credentials) plugin(accounts accountList, current *value.Dict) string {
	switch {
	case isTrue(c.UnixSocket):
		return accounts.socketPlugin()
	case c.AuthPlugin != "":
		return c.AuthPlugin
	case c.password() == "" && len(c.PasswordHash) == 41 && c.PasswordHash[0] == '*':
		return nativePlugin
	case current == nil, pluginOf(current) == accounts.socketPlugin() && c.hasSecret():
		return accounts.defaultPlugin()
	}
	return pluginOf(current)
}

// heldBy says whether an account logs in this way. It cannot tell for every plugin.
func (c credentials) heldBy(accounts accountList, current *value.Dict) (held, canTell bool) {
	plugin, stored := pluginOf(current), hashOf(current)
	switch {
	case plugin != c.plugin(accounts, current):
		return false, true
	case isTrue(c.UnixSocket):
		return true, true
	case c.password() != "":
		return isPassword(plugin, stored, c.password())
	case plugin == nativePlugin:
		return strings.EqualFold(stored, c.PasswordHash), true
	}
	return stored == c.PasswordHash, true
}

// identified is the end of CREATE USER or ALTER USER. A password goes as it is, for the server's policy to check.
func (c credentials) identified(accounts accountList, current *value.Dict) string {
	plugin := c.plugin(accounts, current)
	with := " IDENTIFIED WITH " + literal(plugin)
	switch {
	case isTrue(c.UnixSocket) || !c.hasSecret():
		return with
	case c.password() == "" && !accounts.isMariaDB && plugin != nativePlugin:
		return with + " AS 0x" + hex.EncodeToString([]byte(c.PasswordHash)) // its salt may be any bytes
	case c.password() == "":
		return with + " AS " + literal(c.PasswordHash)
	case accounts.isMariaDB && plugin == nativePlugin:
		return " IDENTIFIED BY " + literal(c.password())
	case accounts.isMariaDB:
		return with + " AS PASSWORD(" + literal(c.password()) + ")"
	}
	return with + " BY " + literal(c.password())
}

// setting returns the step that runs CREATE USER or ALTER USER. Its error holds no secret.
func (c credentials) setting(env *states.Env, s session, statement string) func(host.Writer) error {
	run := s.running(env, statement)
	return func(w host.Writer) error {
		err := run(w)
		if hasNumber(err, errSyntax) {
			message, _, _ := strings.Cut(err.Error(), " near ")
			err = errors.New(message)
		}
		return database.Hide(err, c.password(), c.PasswordHash)
	}
}

// accountsFor lists the accounts. A login that manages its own password may have changed it in an earlier run,
// so if it is refused, the new password is tried. The session that worked is returned.
func (s session) accountsFor(env *states.Env, user, password string) (session, accountList, error) {
	accounts, err := s.accounts(env)
	if hasNumber(err, errAccessDenied) && s.user == user && password != "" && password != s.password {
		s.password = password
		accounts, err = s.accounts(env)
	}
	return s, accounts, err
}

func (c credentials) validate() error {
	if !c.hasSecret() && !isTrue(c.AllowPasswordless) && !isTrue(c.UnixSocket) {
		return errors.New("Either password or password_hash must be specified, unless allow_passwordless is True")
	}
	return nil
}

func checkUser(env *states.Env, a *userState) (states.Plan, error) {
	if err := a.validate(); err != nil {
		return states.Plan{}, err
	}
	who := account{a.Name, a.Host}
	s, accounts, err := a.session(env).accountsFor(env, a.Name, a.password())
	if err != nil {
		return states.Plan{}, err
	}
	current := accounts.row(who)
	if current == nil {
		return a.create(env, s, accounts, who), nil
	}
	held, canTell := a.heldBy(accounts, current)
	switch {
	case !canTell:
		return states.Settled("User %s is already present. Unable to verify password.", who), nil
	case !held:
		return a.change(env, s, accounts, who), nil
	case a.password() != "":
		return states.Settled("User %s is already present with the desired password", who), nil
	case a.PasswordHash != "":
		return states.Settled("User %s is already present with the desired password hash", who), nil
	case isTrue(a.AllowPasswordless):
		return states.Settled("User %s is already present with passwordless login", who), nil
	}
	return states.Settled("User %s is already present", who), nil
}

func (c credentials) create(env *states.Env, s session, accounts accountList, who account) states.Plan {
	var manner string
	if isTrue(c.AllowPasswordless) && !c.hasSecret() {
		manner = " with passwordless login"
	}
	if isTrue(c.UnixSocket) {
		manner += " using unix_socket"
	}
	return database.Change{
		Predicted: "User " + who.String() + " is set to be added" + manner,
		Done:      "The user " + who.String() + " has been added" + manner,
		Failed:    "Failed to create user " + who.String(),
		Changes:   value.NewDict(who.user, "Present"),
		Apply:     c.setting(env, s, "CREATE USER "+who.quoted()+c.identified(accounts, nil)),
	}.Plan()
}

func (c credentials) change(env *states.Env, s session, accounts accountList, who account) states.Plan {
	verb, done := "change", "changed"
	if !c.hasSecret() {
		verb, done = "clear", "cleared"
	}
	return database.Change{
		Predicted: "Password for user " + who.String() + " is set to be " + done,
		Done:      "Password for user " + who.String() + " has been " + done,
		Failed:    "Failed to " + verb + " password for user " + who.String(),
		Changes:   value.NewDict(who.user, "Updated"),
		Apply:     c.setting(env, s, "ALTER USER "+who.quoted()+c.identified(accounts, accounts.row(who))),
	}.Plan()
}

func dropUser(env *states.Env, s session, who account) (states.Plan, error) {
	accounts, err := s.accounts(env)
	if err != nil || accounts.row(who) == nil {
		return states.Settled("User %s is not present, so it cannot be removed", who), err
	}
	return database.Change{
		Predicted: "User " + who.String() + " is set to be removed",
		Done:      "User " + who.String() + " has been removed",
		Failed:    "Failed to remove user " + who.String(),
		Changes:   value.NewDict(who.user, "Absent"),
		Apply:     s.running(env, "DROP USER "+who.quoted()),
	}.Plan(), nil
}

package mysql

import (
	"cmp"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// account is a user and the hosts from which it may connect.
type account struct{ user, host string }

// String is for comments.
func (a account) String() string { return a.user + "@" + a.host }

func (a account) quoted() string { return literal(a.user) + "@" + literal(a.host) }

// stored is the account as the server spells it.
func (a account) stored() account { return account{a.user, cmp.Or(strings.ToLower(a.host), "%")} }

// accountList is the server's accounts, and what decides how one is made. It must not be changed.
type accountList struct {
	rows      map[account]*value.Dict // of mysql.user
	ordered   []*value.Dict
	isMariaDB bool
	plugins   []string // the active ones that authenticate
}

type accountsKey struct{ session }

func (s session) accounts(env *states.Env) (accountList, error) {
	return states.Fact(env.Run, accountsKey{s}, func() (accountList, error) {
		tables, err := s.ask(env, "SELECT * FROM mysql.user; SELECT VERSION(); SELECT plugin_name "+
			"FROM information_schema.plugins WHERE plugin_type = 'AUTHENTICATION' AND plugin_status = 'ACTIVE'")
		if err != nil {
			return accountList{}, err
		}
		list := accountList{
			rows:      map[account]*value.Dict{},
			ordered:   tables[0].dicts(),
			isMariaDB: strings.Contains(tables[1].firstColumn()[0], "MariaDB"),
			plugins:   tables[2].firstColumn(),
		}
		for _, row := range list.ordered {
			list.rows[account{text(row.Get("User")), strings.ToLower(text(row.Get("Host")))}] = row
		}
		return list, nil
	})
}

// row returns an account's row, or nil.
func (l accountList) row(a account) *value.Dict { return l.rows[a.stored()] }

// socketPlugin is the one that lets in the system user of the same name.
func (l accountList) socketPlugin() string {
	if l.isMariaDB {
		return "unix_socket"
	}
	return "auth_socket"
}

// defaultPlugin is Salt's choice, unless the server has switched it off, as MySQL does from 8.4 on.
func (l accountList) defaultPlugin() string {
	if slices.Contains(l.plugins, nativePlugin) {
		return nativePlugin
	}
	return "caching_sha2_password"
}

func pluginOf(row *value.Dict) string { return cmp.Or(text(row.Get("plugin")), nativePlugin) }

// hashOf looks in both columns, since servers differ in which they use.
func hashOf(row *value.Dict) string {
	return cmp.Or(text(row.Get("authentication_string")), text(row.Get("Password")))
}

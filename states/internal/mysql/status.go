package mysql

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/database"
)

func init() {
	blank := func() any { return "" }
	registerView("mysql.version", "Returns the server's version.", blank, firstValue, "SELECT VERSION()")
	registerView("mysql.status", "Returns the server's counters, by name.", database.EmptyDict, byName, "SHOW STATUS")
	registerView("mysql.showvariables", "Returns the session's variables.",
		database.EmptyList, allRows, "SHOW VARIABLES")
	registerView("mysql.showglobal", "Returns the global variables.",
		database.EmptyList, allRows, "SHOW GLOBAL VARIABLES")
	registerView("mysql.processlist", "Returns the sessions.", database.EmptyList, allRows, "SHOW FULL PROCESSLIST")
	registerView("mysql.plugins_list", "Returns each plugin's name and status.", database.EmptyList, allRows,
		"SELECT plugin_name AS name, plugin_status AS status FROM information_schema.plugins")
	registerView("mysql.get_master_status", "Returns the binary log's position.", database.EmptyList, firstRow,
		"SHOW MASTER STATUS", "SHOW BINARY LOG STATUS")
	registerView("mysql.get_slave_status", "Returns a replica's status.", database.EmptyList, firstRow,
		"SHOW SLAVE STATUS", "SHOW REPLICA STATUS")
	database.Ask("mysql.plugin_status", "Returns a plugin's status, or empty text.", blank, pluginStatus)
}

// registerView registers a function that shows what a statement returns. Where MySQL 8.4 has renamed the statement,
// both spellings are given.
func registerView(name, doc string, empty func() any, show func(table) any, spellings ...string) {
	database.Ask(name, doc, empty, func(env *states.Env, a *login) (_ any, err error) {
		var found table
		for _, statement := range spellings {
			found, err = a.session(env).askOne(env, statement)
			if !hasNumber(err, errSyntax) {
				break
			}
		}
		return show(found), err
	})
}

func pluginStatus(env *states.Env, a *named) (any, error) {
	const query = "SELECT plugin_status FROM information_schema.plugins WHERE plugin_name = "
	found, err := a.session(env).askOne(env, query+literal(a.Name))
	return firstValue(found), err
}

func allRows(t table) any { return value.ListOf(t.dicts()) }

// firstRow is an empty list if there is none, as in Salt.
func firstRow(t table) any {
	if t.rows == nil {
		return value.NewList()
	}
	return t.dicts()[0]
}

func firstValue(t table) any {
	if t.rows == nil {
		return ""
	}
	return t.rows[0][0]
}

func byName(t table) any {
	all := value.NewDict()
	for _, row := range t.rows {
		all.Set(row[0], row[1])
	}
	return all
}

package postgres

import (
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

func init() {
	needsPsql(states.RegisterAction("postgres.psql_query", "Returns the rows of a query, as dicts of text.", runQuery))
	function("postgres.version", "Returns the server's version.", database.None, version)
}

type queryCall struct {
	Query string `arg:",required"`
	callLogin
	Write bool
}

// runQuery counts as a change even without write, since a SELECT can call a function that changes something.
func runQuery(env *states.Env, w host.Writer, a *queryCall) (any, error) {
	statement := asCSV(literal(strings.TrimRight(a.Query, "; \t\r\n")))
	if a.Write {
		statement = "START TRANSACTION READ WRITE;\n" + statement + "COMMIT;\n"
	}
	var rows []*value.Dict
	printed, err := a.session(env).psql(env, w.Run, 0, statement)
	if err == nil {
		rows, err = parseRows(printed)
	}
	return database.OrEmpty(env, "postgres.psql_query", database.EmptyList, value.ListOf(rows), err)
}

func version(env *states.Env, a *callLogin) (any, error) {
	return a.session(env).single(env, "pg_catalog.current_setting('server_version')")
}

// single asks for the value of an expression.
func (s session) single(env *states.Env, expression string) (string, error) {
	found, err := s.list(env, "SELECT 'only' AS name, "+expression+" AS answer")
	return found.row("only").Text("answer"), err
}

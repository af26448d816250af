// Package postgres manages PostgreSQL through psql, so that the logins that people rely on keep working.
// SQL goes to psql's standard input, and passwords never reach a command line.
// Each kind of object is listed once, and again only after the run has changed something.
package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

// session says how to reach a database. It is a key of the run's facts.
type session struct {
	runas, user, password, host, port, database string
}

// stateLogin is how most states spell a session.
type stateLogin struct {
	User       string
	DBUser     string
	DBPassword string
	DBHost     string
	DBPort     string
}

func (l stateLogin) in(env *states.Env, databaseName string) session {
	return session{l.User, l.DBUser, l.DBPassword, l.DBHost, l.DBPort, databaseName}.withSettings(env)
}

// callLogin is how most functions spell a session. The order is that of their positional arguments.
type callLogin struct {
	User          string
	Host          string
	Port          string
	MaintenanceDB string
	Password      string
	Runas         string
}

func (l callLogin) session(env *states.Env) session {
	return session{l.Runas, l.User, l.Password, l.Host, l.Port, l.MaintenanceDB}.withSettings(env)
}

func (s session) withSettings(env *states.Env) session {
	tool.DropFalse(&s.runas, &s.user, &s.host, &s.port, &s.database)
	s.user = cmp.Or(s.user, database.Setting(env, "postgres.user"))
	s.password = cmp.Or(s.password, database.Setting(env, "postgres.pass"))
	s.host = cmp.Or(s.host, database.Setting(env, "postgres.host"))
	s.port = cmp.Or(s.port, database.Setting(env, "postgres.port"))
	s.database = cmp.Or(s.database, database.Setting(env, "postgres.maintenance_db"), "postgres")
	if s.runas == "" && (s.host == "" || filepath.IsAbs(s.host)) {
		s.runas = "postgres"
	}
	return s
}

// in is the same login, to another database. The name "" is the maintenance database.
func (s session) in(env *states.Env, databaseName string) session {
	s.database = databaseName
	return s.withSettings(env)
}

const binariesSetting = "postgres.bins_dir"

// program finds one of PostgreSQL's programs on PATH, or else in postgres.bins_dir.
func program(env *states.Env, name string) (string, error) {
	path := env.FindProgram(name, binariesSetting)
	if path == "" {
		return "", fmt.Errorf("%s was not found: install it, or name its folder in %s", name, binariesSetting)
	}
	return path, nil
}

// timeLimit is postgres.timeout, or else the limit given.
func timeLimit(env *states.Env, otherwise time.Duration) time.Duration {
	setting := database.Setting(env, "postgres.timeout")
	seconds, err := strconv.ParseFloat(cmp.Or(setting, "0"), 64)
	if err != nil {
		value.Abort(fmt.Errorf("postgres.timeout must be a number of seconds, not '%s'", setting))
	}
	return cmp.Or(time.Duration(seconds*float64(time.Second)), otherwise)
}

// psql runs a script, which stops at its first error, and returns what it printed.
func (s session) psql(env *states.Env, run host.Runner, limit time.Duration, script string) (string, error) {
	path, err := program(env, "psql")
	if err != nil {
		return "", err
	}
	argv := slices.Concat(
		[]string{path, "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1"},
		tool.FlagIf(s.user != "", "--username", s.user),
		tool.FlagIf(s.host != "", "--host", s.host),
		tool.FlagIf(s.port != "", "--port", s.port),
	)
	client := tool.Tool{Runas: s.runas, Stdin: script, Timeout: timeLimit(env, limit)}
	client.Env = append(tool.FlagIf(s.password != "", "PGPASSWORD="+s.password),
		"PGDATABASE="+s.database, // --dbname would read a name that has an = in it as connection settings
		"PGCLIENTENCODING=UTF8",
		"PGDATESTYLE=ISO,MDY",
		fmt.Sprint("PGCONNECT_TIMEOUT=", database.ConnectLimit.Seconds()),
	)
	var printed string // whole, since the last value may end in a space
	exit, err := client.With(env, func(ctx context.Context, command host.Command) (host.Exit, error) {
		command.CleanEnv = true // a PGHOST of whoever started the run must not choose the server
		exit, err := run(ctx, command)
		printed = exit.Stdout
		return exit, err
	}, argv...)
	exit.Stdout, exit.Stderr = "", withoutStatement(exit.Stderr)
	return printed, cmp.Or(err, exit.Err("psql"))
}

// withoutStatement drops the lines in which psql quotes a statement and points into it. They may show a password.
func withoutStatement(message string) string {
	var kept []string
	for line := range strings.SplitSeq(message, "\n") {
		if strings.TrimSpace(line) == "^" && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		} else {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}

// script joins statements, each of which may wait for its locks only so long.
func script(statements ...string) string {
	const limit = "SET lock_timeout = %d;\n"
	return fmt.Sprintf(limit, database.LockLimit.Milliseconds()) + strings.Join(statements, ";\n") + ";\n"
}

// together makes statements succeed or fail as one.
func together(statements ...string) []string {
	return slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
}

// running returns the step that runs statements.
func (s session) running(env *states.Env, statements ...string) func(host.Writer) error {
	return func(w host.Writer) error {
		_, err := s.psql(env, w.Run, 0, script(statements...))
		return err
	}
}

// asCSV is the SQL that prints the rows of a query. The query is given as an expression whose value is its text,
// so that psql looks for none of its own commands and variables in it.
func asCSV(expression string) string {
	return generated("SELECT 'COPY (' || " + expression + ` || E'\n) TO STDOUT WITH CSV HEADER'`)
}

// parseRows reads CSV into a dict for each row.
func parseRows(printed string) ([]*value.Dict, error) {
	records, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, err
	}
	var rows []*value.Dict
	for _, record := range records[1:] {
		row := value.WithCapacity(len(record))
		for i, column := range records[0] {
			row.Set(column, record[i])
		}
		rows = append(rows, row)
	}
	return rows, nil
}

type question struct {
	session
	expression string
}

// listing is the rows of a query, which must not be changed.
type listing struct {
	rows  []*value.Dict
	named map[string][]*value.Dict // by the first column
}

// row returns the first row of that name, or nil.
func (l listing) row(name string) *value.Dict {
	if rows := l.named[name]; len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// byName is a copy of the rows by name, without the columns given.
func (l listing) byName(without ...string) *value.Dict {
	all := value.NewDict()
	for _, row := range l.rows {
		copied := row.Copy()
		for _, column := range without {
			copied.Delete(column)
		}
		all.Set(row.Text(row.Names()[0]), copied)
	}
	return all
}

// list asks a query, unless its answer is known.
func (s session) list(env *states.Env, query string) (listing, error) {
	return s.listChosen(env, literal(query))
}

// listChosen is list for a query that the server chooses: see asCSV.
func (s session) listChosen(env *states.Env, expression string) (listing, error) {
	return states.Fact(env.Run, question{s, expression}, func() (listing, error) {
		printed, err := s.ask(env, asCSV(expression))
		if err != nil {
			return listing{}, err
		}
		found := listing{named: map[string][]*value.Dict{}}
		found.rows, err = parseRows(printed)
		for _, row := range found.rows {
			name := row.Text(row.Names()[0])
			found.named[name] = append(found.named[name], row)
		}
		return found, err
	})
}

// ask runs a script that only reads.
func (s session) ask(env *states.Env, script string) (string, error) {
	return database.Patiently(env, s, func() (string, error) {
		return s.psql(env, env.Host.Ask, database.QuestionLimit, script)
	})
}

// listInside is list for what a database holds. One that does not exist holds nothing: an earlier state may create it.
func (s session) listInside(env *states.Env, query string) (listing, error) {
	found, err := s.list(env, query)
	if err == nil {
		return found, nil
	}
	databases, listErr := s.in(env, "").list(env, databasesQuery)
	if listErr == nil && databases.row(s.database) == nil {
		return listing{}, nil
	}
	return found, err
}

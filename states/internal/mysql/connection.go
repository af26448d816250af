// Package mysql manages MySQL and MariaDB servers through their own protocol.
// Each kind of object is listed once, and again only after the run has changed something.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	driver "github.com/go-sql-driver/mysql"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

// The server's error numbers that are acted on.
const (
	errAccessDenied = 1045
	errSyntax       = 1064
)

// serverError is an error in the words that Salt's users know.
type serverError struct {
	number  uint16
	message string
}

func (e *serverError) Error() string { return fmt.Sprintf("MySQL Error %d: %s", e.number, e.message) }

func reworded(err error) error {
	if refusal, ok := errors.AsType[*driver.MySQLError](err); ok {
		return &serverError{refusal.Number, refusal.Message}
	}
	return err
}

func hasNumber(err error, number uint16) bool {
	refusal, ok := errors.AsType[*serverError](err)
	return ok && refusal.number == number
}

// connection is one session with the server.
type connection struct {
	ctx  context.Context
	conn *sql.Conn
}

// connect logs in, for as long as use takes. A limit of 0 is none.
func (s session) connect(env *states.Env, limit time.Duration, use func(connection) error) error {
	config, err := s.config(env)
	if err != nil {
		return err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return err
	}
	pool := sql.OpenDB(connector)
	defer pool.Close()
	conn, err := database.Patiently(env, s, func() (*sql.Conn, error) { return s.logIn(env, pool) })
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx := env.Context
	if limit > 0 {
		var cancel context.CancelFunc
		silence := fmt.Errorf("the MySQL server did not answer within %v", limit)
		ctx, cancel = context.WithTimeoutCause(ctx, limit, silence)
		defer cancel()
	}
	if err := use(connection{ctx, conn}); err != nil {
		return cmp.Or(context.Cause(ctx), reworded(err))
	}
	return nil
}

func (s session) logIn(env *states.Env, pool *sql.DB) (*sql.Conn, error) {
	silence := fmt.Errorf("no answer within %v", database.ConnectLimit)
	ctx, cancel := context.WithTimeoutCause(env.Context, database.ConnectLimit, silence)
	defer cancel()
	conn, err := pool.Conn(ctx)
	if _, isRefusal := errors.AsType[*driver.MySQLError](err); err == nil || isRefusal {
		return conn, reworded(err)
	}
	const cannotConnect = 2003
	message := fmt.Sprintf("Can't connect to MySQL server on '%s' (%v)", s.address, cmp.Or(context.Cause(ctx), err))
	return nil, &serverError{cannotConnect, message}
}

// manage is connect for statements of our own. It makes quoting mean one thing, whatever the server's sql_mode is.
func (s session) manage(env *states.Env, limit time.Duration, use func(connection) error) error {
	return s.connect(env, limit, func(c connection) error {
		err := c.execute(fmt.Sprintf("SET NAMES utf8mb4, sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), "+
			"sql_quote_show_create = 1, autocommit = 1, lock_wait_timeout = %v", database.LockLimit.Seconds()))
		if err != nil {
			return err
		}
		return use(c)
	})
}

func (c connection) execute(statements ...string) error {
	for _, statement := range statements {
		if _, err := c.conn.ExecContext(c.ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// running returns the step that runs statements.
func (s session) running(env *states.Env, statements ...string) func(host.Writer) error {
	return func(w host.Writer) error {
		return w.Request(func() error {
			return s.manage(env, 0, func(c connection) error { return c.execute(statements...) })
		})
	}
}

// table is what a statement returned. Each value is text, bytes or nil.
type table struct {
	columns []string
	numeric []bool
	rows    [][]any
}

// tables runs statements, and returns a table for each that has columns.
func (c connection) tables(statements string) ([]table, error) {
	rows, err := c.conn.QueryContext(c.ctx, statements)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []table
	for more := true; more; more = rows.NextResultSet() {
		one, err := readTable(rows)
		if err != nil {
			return nil, err
		}
		if one.columns != nil {
			all = append(all, one)
		}
	}
	return all, rows.Err()
}

func readTable(rows *sql.Rows) (table, error) {
	var t table
	columns, err := rows.ColumnTypes()
	if err != nil {
		return t, err
	}
	var cells []any
	for _, column := range columns {
		t.columns = append(t.columns, column.Name())
		t.numeric = append(t.numeric, strings.HasSuffix(column.DatabaseTypeName(), "INT"))
		cells = append(cells, new(sql.NullString))
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return t, err
		}
		row := make([]any, len(cells))
		for i, cell := range cells {
			text := cell.(*sql.NullString)
			if !utf8.ValidString(text.String) {
				row[i] = value.Bytes(text.String)
			} else if text.Valid {
				row[i] = text.String
			}
		}
		t.rows = append(t.rows, row)
	}
	return t, rows.Err()
}

// ask runs statements that only read.
func (s session) ask(env *states.Env, statements string) (tables []table, err error) {
	err = s.manage(env, database.QuestionLimit, func(c connection) error {
		tables, err = c.tables(statements)
		return err
	})
	return tables, err
}

// askOne is ask for one statement.
func (s session) askOne(env *states.Env, statement string) (table, error) {
	tables, err := s.ask(env, statement)
	if len(tables) == 0 {
		return table{}, err
	}
	return tables[0], nil
}

// text is a value as text, with nothing for NULL.
func text(cell any) string {
	if raw, isBytes := cell.(value.Bytes); isBytes {
		return string(raw)
	}
	known, _ := cell.(string)
	return known
}

// firstColumn lists the first value of each row.
func (t table) firstColumn() []string {
	var texts []string
	for _, row := range t.rows {
		texts = append(texts, text(row[0]))
	}
	return texts
}

// dicts returns each row by column, with whole numbers as numbers.
func (t table) dicts() []*value.Dict {
	var dicts []*value.Dict
	for _, row := range t.rows {
		dict := value.WithCapacity(len(row))
		for i, cell := range row {
			if number, isWhole := wholeNumber(cell, t.numeric[i]); isWhole {
				cell = number
			}
			dict.Set(t.columns[i], cell)
		}
		dicts = append(dicts, dict)
	}
	return dicts
}

func wholeNumber(cell any, isNumeric bool) (any, bool) {
	if !isNumeric {
		return nil, false
	}
	number, ok := new(big.Int).SetString(text(cell), 10)
	if !ok {
		return nil, false
	}
	return value.Integer(number), true
}

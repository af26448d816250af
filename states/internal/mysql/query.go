package mysql

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/textfile"
)

func init() {
	states.RegisterAction("mysql.query", "Runs SQL, and returns its rows as text.", callQuery)
	states.RegisterAction("mysql.file_query", "Runs the statements of a file.", callFileQuery)
}

type queryCall struct {
	Database string `arg:",required"`
	Query    string `arg:",required"`
	login
}

type fileQueryCall struct {
	Database string `arg:",required"`
	FileName string `arg:",required"`
	login
}

// outcome is what some statements gave.
type outcome struct {
	tables   []table
	affected int
	seconds  float64
}

// returnsRows goes by the first word, as Salt does.
func returnsRows(statement string) bool {
	start := skipComments(statement)
	start = strings.ToUpper(start[:min(len(start), len("EXPLAIN"))])
	return slices.ContainsFunc([]string{"SELECT", "SHOW", "DESC", "EXPLAIN", "WITH", "("}, func(word string) bool {
		return strings.HasPrefix(start, word)
	})
}

// run runs the user's own statements in one session, and stops at the first that fails.
func (l login) run(env *states.Env, w host.Writer, databaseName string, statements ...string) (outcome, error) {
	s := l.session(env)
	s.database = databaseName
	var o outcome
	err := w.Request(func() error {
		return s.connect(env, 0, func(c connection) error {
			if err := c.execute("SET autocommit = 1"); err != nil {
				return err
			}
			start := time.Now()
			for i, statement := range statements {
				err := o.add(c, statement)
				if err != nil && len(statements) > 1 {
					return fmt.Errorf("statement %d: %w", i+1, reworded(err))
				} else if err != nil {
					return err
				}
			}
			o.seconds = time.Since(start).Seconds()
			return nil
		})
	})
	return o, err
}

func (o *outcome) add(c connection, statement string) error {
	if returnsRows(statement) {
		tables, err := c.tables(statement)
		o.tables = append(o.tables, tables...)
		return err
	}
	result, err := c.conn.ExecContext(c.ctx, statement)
	if err != nil {
		return err
	}
	affected, err := result.RowsAffected()
	o.affected += int(affected)
	return err
}

func round(number float64, digits int) float64 {
	return math.Round(number*math.Pow10(digits)) / math.Pow10(digits)
}

func (t table) tuples() (columns, rows value.Tuple) {
	rows = value.Tuple{}
	for _, row := range t.rows {
		rows = append(rows, value.Tuple(row))
	}
	return value.ListOf(t.columns).Items, rows
}

// ofQuery is the outcome as mysql.query returns it.
func (o outcome) ofQuery() *value.Dict {
	human := value.Str(round(o.seconds, 2)) + "s"
	if o.seconds < 0.2 {
		human = value.Str(round(o.seconds*1000, 1)) + "ms"
	}
	reply := value.NewDict("query time", value.NewDict("human", human, "raw", value.Str(round(o.seconds, 5))))
	if o.tables == nil {
		reply.Set("rows affected", o.affected)
		return reply
	}
	columns, rows := o.tables[0].tuples()
	reply.Update(value.NewDict("rows returned", len(rows), "columns", columns, "results", rows))
	return reply
}

// ofFile is the outcome as mysql.file_query returns it, with no key for what is empty.
func (o outcome) ofFile() *value.Dict {
	returned, allColumns, allRows := 0, value.NewList(), value.NewList()
	for _, t := range o.tables {
		columns, rows := t.tuples()
		returned += len(rows)
		allColumns.Append(columns)
		allRows.Append(rows)
	}
	reply := value.NewDict("rows returned", returned, "columns", allColumns, "results", allRows,
		"rows affected", o.affected,
		"query time", value.NewDict("raw", round(o.seconds, 5), "human", value.Str(round(o.seconds, 2))+"s"))
	for _, key := range reply.Names() {
		if !reply.Flag(key) {
			reply.Delete(key)
		}
	}
	return reply
}

func callQuery(env *states.Env, w host.Writer, a *queryCall) (any, error) {
	o, err := a.run(env, w, a.Database, unpercent(a.Query))
	return database.OrEmpty(env, "mysql.query", database.EmptyDict, o.ofQuery(), err)
}

func callFileQuery(env *states.Env, w host.Writer, a *fileQueryCall) (any, error) {
	statements, err := readScript(env, a.FileName)
	if err != nil {
		return nil, err
	}
	o, err := a.run(env, w, a.Database, statements...)
	return o.ofFile(), err
}

// readScript leaves %% alone: a file may be a dump, whose data must not change.
func readScript(env *states.Env, url string) ([]string, error) {
	content, err := source.Read(env, url)
	script := textfile.Decode(string(content)).Text
	if !strings.Contains(script, "\n") {
		script = strings.ReplaceAll(script, "\r", "\n") // or a comment on the first line would hide the whole file
	}
	return splitScript(script), err
}

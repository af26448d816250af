package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[queryState]{
		Name: "mysql_query.run",
		Doc:  "Runs SQL at every run, and can keep what it returns in a file or a grain.",
		Check: func(env *states.Env, a *queryState) (states.Plan, error) {
			return a.plan(env, outcome.ofQuery, unpercent(a.Query))
		},
		Manages: func(_ *states.Env, a *queryState) states.Managed { return a.manages() },
	})
	states.Register(states.Spec[fileState]{
		Name:  "mysql_query.run_file",
		Doc:   "Runs the statements of a file at every run, and can keep what they return in a file or a grain.",
		Check: checkFile,
		Manages: func(_ *states.Env, a *fileState) states.Managed {
			managed := a.manages()
			managed.Sources = []states.Source{{URLs: []string{a.QueryFile}}}
			return managed
		},
	})
}

type queryOptions struct {
	Name          string `arg:",required"`
	Database      string `arg:",required"`
	Output        string
	Grain         string
	Key           string
	Overwrite     bool `default:"true"`
	CheckDBExists bool `default:"true"`
	login
}

type queryState struct {
	queryOptions
	Query string `arg:",required"`
}

type fileState struct {
	queryOptions
	QueryFile string `arg:",required"`
	Saltenv   string
}

func (a *queryOptions) manages() states.Managed {
	managed := states.ManagesResource("MySQL")
	if a.Output == "grain" {
		managed.Resources = append(managed.Resources, "grains")
	} else if a.Output != "" {
		managed.Paths = []states.Path{{Name: a.Output, Use: states.EditedFile}}
	}
	return managed
}

func checkFile(env *states.Env, a *fileState) (states.Plan, error) {
	inSaltenv := *env
	inSaltenv.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
	statements, err := readScript(&inSaltenv, a.QueryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return states.Plan{}, fmt.Errorf("File %s does not exist", source.Redact(a.QueryFile))
	} else if err != nil {
		return states.Plan{}, err
	}
	return a.plan(env, outcome.ofFile, statements...)
}

// grainPath is the grain, with the key inside it if there is one.
func (a *queryOptions) grainPath() string { return strings.TrimSuffix(a.Grain+":"+a.Key, ":") }

func (a *queryOptions) plan(
	env *states.Env, reply func(outcome) *value.Dict, statements ...string,
) (states.Plan, error) {
	if a.CheckDBExists {
		_, exists, err := a.session(env).databaseNamed(env, a.Database)
		if err != nil {
			return states.Plan{}, err
		}
		if !exists { // in test mode, an earlier state may be about to create it
			missing := fmt.Errorf("Database %s is not present", a.Database)
			fail := func(host.Writer) (states.Result, error) { return states.Result{}, missing }
			return states.Predict(missing.Error(), nil, fail), nil
		}
	}
	predicted, done := "Query would execute, not storing result", "Executed"
	switch {
	case a.Output == "grain" && a.Grain == "":
		return states.Plan{}, errors.New("Error: output type 'grain' needs the grain parameter\n")
	case a.Output == "grain":
		isSet := a.Key == "" && env.Grains.Has(a.Grain) || env.Grains.Child(a.Grain).Has(a.Key)
		if isSet && !a.Overwrite {
			return states.Settled("No execution needed. Grain %s already set", a.grainPath()), nil
		}
		predicted = "Query would execute, storing result in grain: " + a.grainPath()
		done = "Executed. Output into grain: " + a.grainPath()
	case a.Output != "":
		_, err := env.Host.Stat(a.Output)
		if err == nil && !a.Overwrite {
			return states.Settled("No execution needed. File %s already set", a.Output), nil
		}
		predicted, done = "Query would execute, storing result in file: "+a.Output, "Executed. Output into "+a.Output
	}
	return states.Predict(predicted, nil, func(w host.Writer) (states.Result, error) {
		o, err := a.run(env, w, a.Database, statements...)
		if err != nil {
			return states.Result{}, err
		}
		answer := reply(o)
		if answer.Has("results") {
			answer.Set("results", o.rowsByColumn())
		}
		return states.Result{Comment: value.Str(answer), Changes: value.NewDict("query", done)}, a.keep(env, w, answer)
	}), nil
}

// rowsByColumn is a dict for each row of each table.
func (o outcome) rowsByColumn() *value.List {
	rows := value.NewList()
	for _, t := range o.tables {
		t.numeric = make([]bool, len(t.columns)) // the rows of a user's query are all text
		rows.Append(value.ListOf(t.dicts()).Items...)
	}
	return rows
}

// keep stores the answer where the state says. A file gets a line for each value: the column, a colon, and the value.
func (a *queryOptions) keep(env *states.Env, w host.Writer, answer *value.Dict) error {
	if a.Output == "" {
		return nil
	}
	if a.Output == "grain" {
		grain := answer
		if a.Key != "" {
			grain = env.Grains.Child(a.Grain).Copy()
			grain.Set(a.Key, answer)
		}
		_, err := env.Call("grains.setval", value.Positional(a.Grain, grain))
		return err
	}
	rows, hasRows := value.AsItems(answer.Get("results"))
	if !hasRows {
		rows = []any{answer}
	}
	var lines strings.Builder
	for _, row := range rows {
		for column, cell := range row.(*value.Dict).All() {
			fmt.Fprintf(&lines, "%s:%s\n", column, value.Str(cell))
		}
	}
	return w.WriteFile(a.Output, strings.NewReader(lines.String()), host.Attributes{})
}

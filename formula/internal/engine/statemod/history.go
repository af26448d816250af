package statemod

import (
	stdjson "encoding/json"
	"errors"

	"formula/formula/internal/engine"
	"formula/formula/internal/result"
	"formula/jinja/json"
	"formula/states"
)

type runArgs struct {
	Run string
}

type namedRunArgs struct {
	Run string `arg:",required"`
}

type undoArgs struct {
	Run   string
	Test  bool
	Force bool
}

func init() {
	states.RegisterFunction("history.list", "Lists the runs that changed this host, oldest first.", listRuns)
	states.RegisterFunction("history.show", "Returns a run with its states and diffs; the last one unless named.", showRun)
	states.RegisterFunction("history.undo", "Takes a run back; the last one unless named.", undoRun)
	states.RegisterFunction("history.forget", "Removes a run's record, with the content that it keeps.", forgetRun)
	states.RegisterFunction("history.confirm", "Lets a run that waits under confirm_within keep its changes.", confirmRun)
}

func listRuns(env *states.Env, _ *states.NoArgs) (any, error) {
	records, err := engine.History(env).List()
	if err != nil && len(records) == 0 {
		return nil, err
	} else if err != nil {
		env.Log.Warn(err.Error())
	}
	runs := []result.PastRun{}
	for _, record := range records {
		runs = append(runs, record.Summary())
	}
	return asValue(runs)
}

func showRun(env *states.Env, args *runArgs) (any, error) {
	store := engine.History(env)
	record, err := store.Find(args.Run)
	if err != nil {
		return nil, err
	}
	return asValue(store.Show(record))
}

func undoRun(env *states.Env, args *undoArgs) (any, error) {
	report, err := engine.Undo(env.WithTest(env.Test || args.Test), args.Run, args.Force)
	if err != nil {
		return nil, err
	}
	env.Run.SetRetcode(0)
	if report.Refused {
		env.Run.SetRetcode(exitCompileError)
	} else if len(report.Failed) > 0 {
		env.Run.SetRetcode(exitStateFailed)
	}
	return asValue(report)
}

var errNoRunNamed = errors.New("name the run")

func forgetRun(env *states.Env, args *namedRunArgs) (any, error) {
	if args.Run == "" {
		return nil, errNoRunNamed
	}
	record, err := engine.History(env).Find(args.Run)
	if err != nil {
		return nil, err
	}
	return record.ID, record.Forget()
}

func confirmRun(env *states.Env, args *namedRunArgs) (any, error) {
	record, err := engine.History(env).Find(args.Run)
	if err != nil {
		return nil, err
	}
	return true, record.Confirm()
}

// asValue gives a typed result the shape of its JSON.
func asValue(typed any) (any, error) {
	text, err := stdjson.Marshal(typed)
	if err != nil {
		return nil, err
	}
	return json.Load(string(text))
}

package cron

import (
	"fmt"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type inTable struct {
	Name string `arg:",required"`
	User string `default:"root"`
}

type jobIdentity struct {
	inTable
	Identifier bind.Optional
	Special    string
}

type presentState struct {
	jobIdentity
	Minute, Hour, Daymonth, Month, Dayweek string `default:"*"`
	Comment                                *string
	Commented                              bool
}

type absentState struct {
	jobIdentity
	Extra *value.Dict `arg:",extra"`
}

type variableState struct {
	inTable
	Value string
}

func init() {
	states.Register(states.Spec[presentState]{
		Name:    "cron.present",
		Doc:     "Schedules a command in a user's crontab.",
		Check:   checkPresent,
		Manages: manages[*presentState],
	})
	states.Register(states.Spec[absentState]{
		Name:    "cron.absent",
		Doc:     "Removes a job from a user's crontab.",
		Check:   checkAbsent,
		Manages: manages[*absentState],
	})
	states.Register(states.Spec[variableState]{
		Name:    "cron.env_present",
		Doc:     "Sets a variable in a user's crontab.",
		Check:   checkVariablePresent,
		Manages: manages[*variableState],
	})
	states.Register(states.Spec[inTable]{
		Name:    "cron.env_absent",
		Doc:     "Removes a variable from a user's crontab.",
		Check:   checkVariableAbsent,
		Manages: manages[*inTable],
	})
}

func (a *inTable) managed() states.Managed { return states.ManagesResource(resourceOf(a.User)) }

func manages[A interface{ managed() states.Managed }](_ *states.Env, args A) states.Managed {
	return args.managed()
}

func checkVariablePresent(env *states.Env, a *variableState) (states.Plan, error) {
	return a.check(env, "Cron env", func(t *table) (outcome, error) { return t.setVariable(a.Name, a.Value) })
}

func checkVariableAbsent(env *states.Env, a *inTable) (states.Plan, error) {
	return a.check(env, "Cron env", func(t *table) (outcome, error) { return t.removeVariable(a.Name), nil })
}

// identifier is the command itself unless one is given.
func (a *jobIdentity) identifier() string {
	switch given := a.Identifier.Value; {
	case !a.Identifier.Given || given == false:
		return a.Name
	case given == nil:
		return ""
	default:
		return value.Str(given)
	}
}

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	schedule := []string{a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek}
	if a.Special != "" {
		schedule = []string{a.Special}
	}
	return a.check(env, "Cron", func(t *table) (outcome, error) {
		return t.setJob(entry{
			schedule: schedule, command: a.Name, comment: a.Comment, identifier: a.identifier(), disabled: a.Commented,
		})
	})
}

func checkAbsent(env *states.Env, a *absentState) (states.Plan, error) {
	var schedule []string
	if a.Special != "" {
		schedule = []string{a.Special}
	}
	return a.check(env, "Cron", func(t *table) (outcome, error) {
		return t.removeJob(a.Name, a.identifier(), schedule), nil
	})
}

// check plans an edit of the table. The noun starts its comments.
func (a *inTable) check(env *states.Env, noun string, edit func(*table) (outcome, error)) (states.Plan, error) {
	a.Name = strings.TrimSpace(a.Name)
	t, result, err := plannedEdit(env, a.User, edit)
	if err != nil {
		return states.Plan{}, err
	}
	subject := noun + " " + a.Name
	if result == absent && env.Test {
		return states.Settled("%s is absent", subject), nil
	} else if !result.changed() {
		return states.Settled("%s already %s", subject, result), nil
	}
	verb := string(result)
	place := ""
	switch result {
	case added:
		verb = "added"
		place = " to " + a.User + "'s crontab"
	case removed:
		place = " from " + a.User + "'s crontab"
	}
	return states.Predict(subject+" is set to be "+verb, nil, func(w host.Writer) (states.Result, error) {
		if err := writeCrontab(env, w, a.User, t.String()); err != nil {
			return states.Result{}, fmt.Errorf("%s for user %s failed to commit with error \n%w", subject, a.User, err)
		}
		done := states.Changed(value.NewDict(a.User, a.Name), "%s %s%s", subject, verb, place)
		done.Reversals = reversal(a.User, t.original, t.String())
		return done, nil
	}), nil
}

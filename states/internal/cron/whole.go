package cron

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type tableState struct {
	Name     string `arg:",required"` // the user
	Contents string
}

func init() {
	states.Register(states.Spec[tableState]{
		Name:  "cron.table",
		Doc:   "Sets a user's whole crontab, as undo does. Salt has no such state.",
		Check: checkTable,
		Manages: func(_ *states.Env, a *tableState) states.Managed {
			return states.ManagesResource(resourceOf(a.Name))
		},
	})
}

func checkTable(env *states.Env, a *tableState) (states.Plan, error) {
	wanted := textfile.Ended(a.Contents)
	current, err := readCrontab(env, a.Name)
	if err != nil || current == wanted {
		return states.Settled("Crontab for user %s is in the correct state", a.Name), err
	}
	changes := value.NewDict(a.Name, "updated")
	prediction := "Crontab for user " + a.Name + " is set to be updated"
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		return replaceCrontab(env, w, a.Name, current, wanted, changes)
	}), nil
}

// replaceCrontab installs a whole table. An empty one is removed, as if the user had never had one.
func replaceCrontab(
	env *states.Env, w host.Writer, user, current, wanted string, changes *value.Dict,
) (result states.Result, err error) {
	if wanted == "" {
		_, err = w.Do(env.Context, crontabCommand(w, user, "-r").Argv...)
	} else {
		err = writeCrontab(env, w, user, wanted)
	}
	if err != nil {
		return result, fmt.Errorf("Unable to update user %s crontab. Error: %w", user, err)
	}
	result = states.Changed(changes, "Crontab for user %s was updated", user)
	result.Reversals = reversal(user, current, wanted)
	return result, nil
}

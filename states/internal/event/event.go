// Package event has the states that send events. Only a Salt that calls formula has a bus to send them on, and its
// functions then take the place of those here.
package event

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

const notSent = "The event was not sent, since formula was not called by a Salt minion"

type sendArgs struct {
	Name        string `arg:",required"`
	Data        any
	ShowChanged bool        `default:"true"`
	Extra       *value.Dict `arg:",extra"` // for the function event.send
}

type sendCall struct {
	Tag   string      `arg:",required"`
	Rest  []any       `arg:",rest"`
	Extra *value.Dict `arg:",extra"`
}

type fireCall struct {
	Data    any    `arg:",required"`
	Tag     string `arg:",required"`
	Preload any
}

func init() {
	const doc = "Sends an event through the calling Salt"
	for _, name := range []string{"event.send", "event.fire_master"} {
		states.Register(states.Spec[sendArgs]{Name: name, Doc: doc + ".", Check: checkSend, Watch: checkSend})
	}
	states.Register(states.Spec[sendArgs]{
		Name:  "event.wait",
		Doc:   doc + " when a watched state changes.",
		Check: func(*states.Env, *sendArgs) (states.Plan, error) { return states.Plan{}, nil },
		Watch: checkSend,
	})
	states.RegisterFunction("event.send", doc+", and says whether it could.",
		func(env *states.Env, a *sendCall) (any, error) { return drop(env, a.Tag) })
	for _, name := range []string{"event.fire", "event.fire_master"} {
		states.RegisterFunction(name, doc+", and says whether it could.",
			func(env *states.Env, a *fireCall) (any, error) { return drop(env, a.Tag) })
	}
}

// drop answers as salt-call --local does where no minion is running.
func drop(env *states.Env, tag string) (any, error) {
	env.Log.Warn(notSent, "tag", tag)
	return false, nil
}

func checkSend(env *states.Env, a *sendArgs) (states.Plan, error) {
	var changes *value.Dict
	if a.ShowChanged {
		changes = value.NewDict("tag", a.Name, "data", a.Data)
	}
	return states.Predict("Event would have been fired", changes, func(w host.Writer) (states.Result, error) {
		keywords := a.Extra.Copy()
		keywords.Set("data", a.Data)
		var sent any
		err := w.Request(func() (err error) {
			sent, err = env.Call("event.send", value.Args{Positional: []any{a.Name}, Keywords: keywords})
			return err
		})
		if !value.Truth(sent) {
			return states.Result{Status: states.Failed, Comment: notSent, Changes: changes}, err
		}
		return states.Changed(changes, "Event fired"), nil
	}), nil
}

// Package database holds what the PostgreSQL, MySQL and RabbitMQ states have in common.
package database

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// The time limits. A change has none of its own, since copying a database may take hours.
const (
	ConnectLimit  = 10 * time.Second // to reach a server and log in
	QuestionLimit = time.Minute      // for a server to say what it has
	LockLimit     = time.Minute      // for a change to get the locks that it needs
)

// Setting returns an option such as postgres.port, from the configuration, grains or pillar. It is "" if unset.
func Setting(env *states.Env, name string) string {
	found, err := env.Call("config.option", value.Positional(name))
	if err != nil {
		value.Abort(err)
	}
	if !value.Truth(found) {
		return ""
	}
	return value.Str(found)
}

// Change is something to do to a server, and how the state reports it.
type Change struct {
	Predicted string // the comment of test mode
	Done      string // the comment after Apply
	Failed    string // what comes before Apply's error
	Changes   *value.Dict
	// PredictsChanges says that test mode shows Changes too. Most of Salt's database states show none.
	PredictsChanges bool
	Apply           func(w host.Writer) error
}

// Plan returns the state's plan.
func (c Change) Plan() states.Plan {
	var predicted *value.Dict
	if c.PredictsChanges {
		predicted = c.Changes
	}
	return states.Predict(c.Predicted, predicted, func(w host.Writer) (states.Result, error) {
		if err := c.Apply(w); err != nil {
			return states.Result{}, fmt.Errorf("%s (%w)", c.Failed, err)
		}
		return states.Result{Comment: c.Done, Changes: c.Changes}, nil
	})
}

// Ask registers a function that asks a server. If that fails in a template, the error is logged and the template gets
// what empty returns, as under Salt: on a first run, templates are rendered before the server is installed.
func Ask[P any](name, doc string, empty func() any, ask func(*states.Env, P) (any, error)) *states.Function {
	return states.RegisterFunction(name, doc, func(env *states.Env, args P) (any, error) {
		answer, err := ask(env, args)
		return OrEmpty(env, name, empty, answer, err)
	})
}

// OrEmpty is the part of Ask that deals with a failure.
func OrEmpty(env *states.Env, function string, empty func() any, answer any, err error) (any, error) {
	if err == nil || env.Caller != states.FromTemplate || env.Context.Err() != nil {
		return answer, err
	}
	env.Log.Error(function + ": " + err.Error())
	return empty(), nil
}

// False is an empty answer.
func False() any { return false }

// None is an empty answer.
func None() any { return nil }

// EmptyList is an empty answer.
func EmptyList() any { return value.NewList() }

// EmptyDict is an empty answer.
func EmptyDict() any { return value.NewDict() }

// Carry carries out a state's plan for the execution function that does the same job.
// It says whether there was anything to do.
func Carry(w host.Writer, plan states.Plan, err error) (any, error) {
	if err != nil || plan.Apply == nil {
		return false, err
	}
	_, err = plan.Apply(w)
	return err == nil, err
}

// Hide returns err without the secrets that a server has quoted in it.
func Hide(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "********")
		}
	}
	return errors.New(message)
}

// MustBeText aborts the call if text has bytes that could end a statement early, or hide a quote from the server.
func MustBeText(text string) {
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		value.Abort(errors.New("a name or value for the server must be UTF-8 text with no NUL"))
	}
}

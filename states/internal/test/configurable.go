package test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

type configurableArgs struct {
	Name                 string `arg:",required"`
	Changes              any    `default:"true"`
	Result               any    `default:"true"`
	Comment              any
	Warnings             any
	AllowTestModeFailure bool
}

func init() {
	states.Register(states.Spec[configurableArgs]{
		Name:  "test.configurable_test_state",
		Doc:   "Reports the result, changes, comment and warnings that it is given.",
		Check: configurable, Watch: watchFired[configurableArgs], Manages: nothing[configurableArgs],
	})
}

func configurable(_ *states.Env, args *configurableArgs) (states.Plan, error) {
	changes, changesErr := choose("changes", args.Changes)
	succeeds, resultErr := choose("result", args.Result)
	if err := cmp.Or(changesErr, resultErr); err != nil {
		return states.Plan{}, err
	}
	result := states.Result{Comment: commentText(args.Comment)}
	switch args.Warnings.(type) {
	case nil:
	case string, *value.List:
		result.Extra = value.NewDict("warnings", value.NewList(value.OneOrMany(args.Warnings)...))
	default:
		return states.Plan{}, errors.New("the argument 'warnings' must be text or a list of text")
	}
	if changes {
		result.Changes = madeUpChanges()
	}
	prediction := result
	prediction.Comment = cmp.Or(result.Comment, "This is a test")
	switch {
	case args.AllowTestModeFailure && args.Result == false:
		prediction.Status = states.Failed
	case args.Changes != false:
		prediction.Status = states.Pending
	}
	if !succeeds {
		result.Status = states.Failed
	}
	return states.Plan{Result: result, Preview: func() (states.Result, error) { return prediction, nil }}, nil
}

func choose(argument string, given any) (bool, error) {
	if fixed, ok := given.(bool); ok {
		return fixed, nil
	}
	if strings.EqualFold(value.Str(given), "random") {
		return rand.N(2) == 0, nil
	}
	return false, fmt.Errorf("the argument '%s' must be True, False or 'Random'", argument)
}

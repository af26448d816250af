package test

import (
	"errors"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// anyArgs is the signature of a state that accepts every keyword.
type anyArgs struct {
	Name  string      `arg:",required"`
	Extra *value.Dict `arg:",extra"`
}

func (a *anyArgs) comment(fallback string) string {
	if a.Extra.Has("comment") {
		return commentText(a.Extra.Get("comment"))
	}
	return fallback
}

func init() {
	register := func(name, doc string, check func(*states.Env, *anyArgs) (states.Plan, error)) {
		states.Register(states.Spec[anyArgs]{
			Name: name, Doc: doc, Check: check, Watch: watchFired[anyArgs], Manages: nothing[anyArgs],
		})
	}
	register("test.nop", "Does nothing, as a place to hang requisites.", nop)
	register("test.succeed_without_changes", "Succeeds and reports no change.", succeedWithoutChanges)
	register("test.fail_without_changes", "Fails and reports no change.", failWithoutChanges)
	register("test.succeed_with_changes", "Succeeds and reports a made-up change.", succeedWithChanges)
	register("test.fail_with_changes", "Fails and reports a made-up change.", failWithChanges)
	register("test.show_notification", "Shows its text as the state's comment.", showNotification)
}

// nothing is what these states manage, so they may run beside any other.
func nothing[A any](*states.Env, *A) states.Managed { return states.Managed{} }

func nop(*states.Env, *anyArgs) (states.Plan, error) { return states.Settled("Success!"), nil }

func succeedWithoutChanges(_ *states.Env, args *anyArgs) (states.Plan, error) {
	return states.Settled("%s", args.comment("Success!")), nil
}

func failWithoutChanges(env *states.Env, args *anyArgs) (states.Plan, error) {
	if env.Test {
		return states.Plan{}, errors.New("If we weren't testing, this would be a failure!")
	}
	return states.Plan{}, errors.New(args.comment("Failure!"))
}

func succeedWithChanges(_ *states.Env, args *anyArgs) (states.Plan, error) {
	return pretend("If we weren't testing, this would be successful with changes",
		states.Result{Comment: args.comment("Success!"), Changes: madeUpChanges()}), nil
}

func failWithChanges(_ *states.Env, args *anyArgs) (states.Plan, error) {
	return pretend("If we weren't testing, this would be failed with changes",
		states.Result{Status: states.Failed, Comment: args.comment("Failure!"), Changes: madeUpChanges()}), nil
}

func showNotification(_ *states.Env, args *anyArgs) (states.Plan, error) {
	text := args.Extra.Get("text")
	if !value.Truth(text) {
		return states.Plan{}, errors.New("missing the required argument 'text'")
	}
	return states.Settled("%s", commentText(text)), nil
}

// pretend is a plan that gives result when it is applied.
func pretend(prediction string, result states.Result) states.Plan {
	plan := states.Predict(prediction, result.Changes, func(host.Writer) (states.Result, error) { return result, nil })
	plan.Extra = result.Extra
	return plan
}

func madeUpChanges() *value.Dict {
	return value.NewDict("testing", value.NewDict("old", "Unchanged", "new", "Something pretended to change"))
}

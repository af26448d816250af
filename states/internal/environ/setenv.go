package environ

import (
	"errors"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type stateArgs struct {
	Name  string `arg:",required"`
	Value any    `arg:",required"`
	Options
}

func init() {
	states.Register(states.Spec[stateArgs]{
		Name:    "environ.setenv",
		Doc:     "Sets environment variables for the rest of the run.",
		Check:   checkSetenv,
		Manages: func(*states.Env, *stateArgs) states.Managed { return states.ManagesResource("environment") },
	})
}

func checkSetenv(env *states.Env, args *stateArgs) (states.Plan, error) {
	wanted, isDict := args.Value.(*value.Dict)
	if !isDict {
		if _, allowed := outcome("name", args.Value, false); !allowed {
			return states.Plan{}, errors.New("Environ value must be string, dict or False")
		}
		wanted = value.NewDict(args.Name, args.Value)
	}
	outcomes, refused := args.outcomes(env.Host.Settings().Environ, wanted)
	if refused != "" {
		return states.Plan{}, fmt.Errorf("Failed to set environ variables: "+
			"the value of %s must be text or False", refused)
	}
	changes := differences(all(env.Host.Settings().Environ), outcomes, wanted)
	if changes.Len() == 0 && env.Test {
		return states.Settled("Environ values are already set with the correct values"), nil
	}
	if changes.Len() == 0 {
		return states.Settled("Environ values were already set with the correct values"), nil
	}
	plan := states.Predict("Environ values will be changed", changes, func(w host.Writer) (states.Result, error) {
		put(w, outcomes)
		return states.Changed(outcomes, "Environ values were set"), nil
	})
	plan.Status = states.Succeeded // as Salt has it, even in test mode
	return plan, nil
}

// differences takes an unset variable for one that is already the empty text, as Salt does.
func differences(current, outcomes, wanted *value.Dict) *value.Dict {
	changes := value.NewDict()
	for name, result := range outcomes.All() {
		now, isSet := current.Lookup(name)
		if asked, _ := wanted.Lookup(name); now != result && (isSet || asked != "") {
			changes.Set(name, result)
		}
	}
	return changes
}

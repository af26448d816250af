package engine

import (
	"formula/jinja/value"
	"formula/states"
)

// Retcode is Salt's status for a call that returned without an error: the one that it set,
// or 1 if it returned a dict whose result or success is false.
func Retcode(env *states.Env, returned any) int {
	if code := env.Run.Retcode(); code != 0 {
		return code
	}
	dict, _ := returned.(*value.Dict)
	for _, key := range []string{"result", "success"} {
		if verdict, ok := dict.LookupText(key); ok && !value.Truth(verdict) {
			return 1
		}
	}
	return 0
}

// NoStatesTag is the key of the one result of a highstate that has nothing to run.
const NoStatesTag = "no_|-states_|-states_|-None"

// IsTerse says whether the settings keep the states that had nothing to do out of Salt's results.
func IsTerse(env *states.Env) bool { return env.Opts.Get("state_data") == "terse" }

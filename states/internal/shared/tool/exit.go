package tool

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Describe says how a program ended, as the functions that return all of that give it. Its status becomes the call's.
func Describe(env *states.Env, exit host.Exit) *value.Dict {
	env.Run.SetRetcode(exit.Code)
	return value.NewDict("pid", exit.PID, "retcode", exit.Code, "stdout", exit.Stdout, "stderr", exit.Stderr)
}

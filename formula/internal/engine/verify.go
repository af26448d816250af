package engine

import (
	"time"

	"formula/formula/internal/engine/runner"
	"formula/formula/internal/result"
	"formula/jinja/value"
	"formula/states"
)

// runVerified runs the states and then, if they succeeded, the command of the setting verify_command.
// Its failure counts as one more state's.
func (p *Plan) runVerified(env *states.Env, options runner.Options) *result.Run {
	results := runner.Run(env, p.Chunks, options)
	command := env.Opts.Text("verify_command")
	if command == "" || results.Failed || env.Chunk != nil {
		return results
	}
	tag := "cmd_|---verify_|-" + command + "_|-run"
	p.send(result.RunStarted{States: 1})
	p.send(result.StateStarted{Tag: tag})
	keywords := value.NewDict("python_shell", true, "ignore_retcode", true)
	returned, err := env.Call("cmd.run_all", value.Args{Positional: []any{command}, Keywords: keywords})
	exit, _ := returned.(*value.Dict)
	if err == nil && exit.Get("retcode") == 0 {
		return results
	}
	comment := "The host failed its verification."
	if err != nil {
		comment += "\n" + err.Error()
	}
	p.addFailure(results, tag, value.NewDict("__id__", "--verify", "name", command, "comment", comment, "changes", exit.Copy()))
	return results
}

// addFailure fails a run for something that came after its states, and reports that as a state.
func (p *Plan) addFailure(results *result.Run, tag string, returned *value.Dict) {
	next := 0
	for _, state := range results.States {
		number, _ := state.Return.Get("__run_num__").(int)
		next = max(next, number+1)
	}
	returned.Update(value.NewDict("result", false, "__sls__", nil, "__run_num__", next,
		"start_time", time.Now().Format("15:04:05.000000"), "duration", 0.0))
	state := result.FromReturn(tag, returned)
	results.States = append(results.States, state)
	results.Failed = true
	p.send(result.StateFinished{State: state})
}

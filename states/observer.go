package states

import "formula/jinja/value"

// Observer follows a run, to show progress or to profile it. Parallel states call it concurrently.
type Observer interface {
	// StatesCompiled is called before that many states run.
	StatesCompiled(count int)
	// StateStarted is given the state's tag, such as file_|-id_|-name_|-managed.
	StateStarted(tag string)
	// StateFinished is given the state's return, as it appears in the run's results.
	StateFinished(tag string, result *value.Dict)
}

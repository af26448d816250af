package states

import (
	"context"

	"formula/jinja/value"
)

// Observer follows a run, to show progress. Parallel states call it concurrently.
type Observer interface {
	// StatesCompiled is called before that many states run.
	StatesCompiled(count int)
	// StateStarted is given the state's tag, such as file_|-id_|-name_|-managed.
	StateStarted(tag string)
	// StateFinished is given the state's return, as it appears in the run's results.
	StateFinished(tag string, result *value.Dict)
}

// Profiler times a run. Parallel states call it concurrently.
type Profiler interface {
	// TemplateCommand is called, with the context of the template's Env, as it starts a program. It is never given the command's text.
	// Repeated says that the same command has run since the host last changed.
	TemplateCommand(ctx context.Context, program string, repeated bool) (done func())
}

package statemod

import (
	"fmt"

	"formula/formula/internal/engine/lock"
	"formula/jinja/value"
	"formula/states"
)

type runningArgs struct {
	Concurrent bool
}

func init() {
	register("state.running", "", "Describes each other state run that is going on this host.", running)
}

func running(env *states.Env, args *runningArgs) (any, error) {
	messages := value.NewList()
	if args.Concurrent {
		return messages, nil
	}
	for _, job := range lock.Running(env.Opts.Text("cachedir")) {
		began := job.Began().Format("2006, Jan 02 15:04:05.000000")
		const format = `The function "%s" is running as PID %d and was started at %s with jid %s`
		messages.Append(fmt.Sprintf(format, job.Function, job.PID, began, job.ID))
	}
	return messages, nil
}

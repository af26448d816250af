package cmd

import (
	"context"

	"formula/states"
	"formula/states/host"
)

// followed lets a person watch the output of a state's command as it runs, unless the state hides that output.
func (o *Options) followed(env *states.Env, run host.Runner) host.Runner {
	if o.HideOutput || o.OutputLoglevel == "quiet" {
		return run
	}
	return func(ctx context.Context, command host.Command) (host.Exit, error) {
		tee, done := env.Run.FollowOutput()
		defer done()
		command.Tee = tee
		return run(ctx, command)
	}
}

package salt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/present/report"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/orchestrate"
	"formula/formula/internal/remote/roster"
	"formula/jinja/value"
)

const runUsage = `Usage: salt-run [FLAGS] RUNNER [ARGUMENT...] [KEY=VALUE...]
       formula run [FLAGS] RUNNER [ARGUMENT...] [KEY=VALUE...]

The hosts are those of salt-ssh's roster.

Examples:
  salt-run state.orchestrate orch.upgrade pillar='{"release": "1.4"}' test=True
  salt-run manage.status

`

// runSettings maps the flags of salt-run to the keys of opts that they set.
var runSettings = map[string]string{
	"roster-file": "roster_file", "roster": "roster", "ignore-host-keys": "ignore_host_keys",
}

// Run runs a command line of salt-run.
func Run(ctx context.Context, args []string) error {
	var f saltFlags
	flags := f.define()
	flags.String("roster-file", "", "the roster `FILE` (default: roster, in the configuration's folder)")
	flags.String("roster", "", "the `KIND` of roster, as for salt-ssh")
	flags.BoolP("ignore-host-keys", "i", false, "accept an unknown or changed host key")
	acceptFlags(flags, "timeout|t=", "skip-grains", "retcode-passthrough")
	refuseFlags(flags, "async", "doc|d", "auth|a=", "eauth=", "make-token|T", "username=", "password=")
	words, err := parseSaltFlags(flags, &f, "salt-run", args)
	if err == nil && len(words) == 0 && !f.help && !f.version {
		err = errors.New("a runner is required")
	}
	if done, err := f.answerInfo(flags, runUsage, err); done {
		return err
	}
	file, settings, err := fleet.Settings(f.configDir, f.saltfile)
	if err != nil {
		return err
	}
	settings.Delete("log_file") // it is the daemon's
	settings.Set("__cli", "salt-run")
	copyFlags(flags, saltSettings, settings)
	copyFlags(flags, runSettings, settings)
	return f.withController(file, settings, func(controller *fleet.Fleet, board *report.Board) error {
		if err := openWithRoster(ctx, controller); err != nil {
			return err
		}
		defer controller.Close()
		return f.callRunner(ctx, &orchestrate.Orchestrator{Fleet: controller, Watch: board.Follow}, words)
	})
}

// openWithRoster goes on without a roster, since an orchestration may have steps for the controller alone.
func openWithRoster(ctx context.Context, controller *fleet.Fleet) error {
	sources, err := roster.Configured(controller.Opts)
	if err != nil {
		return err
	}
	controller.Roster, err = fleet.ReadRoster(ctx, sources, controller.Opts, controller.Log)
	if errors.Is(err, fs.ErrNotExist) {
		controller.Log.Warn(fmt.Sprintf("No host is known, since formula reaches them through a roster: %v", err))
	} else if err != nil {
		return err
	}
	return controller.Open(ctx)
}

func (f *saltFlags) callRunner(ctx context.Context, o *orchestrate.Orchestrator, words []string) error {
	opts := o.Fleet.Opts
	env, err := o.Open(ctx, engine.Options{Opts: opts, Log: o.Fleet.Log})
	if err != nil {
		return err
	}
	returned, err := o.Runner(env, words[0], parseArguments(words[1:], strings.Split(f.noParse, ",")))
	if err != nil {
		return err
	}
	if !orchestrate.IsOrchestrate(words[0]) {
		return f.print(opts, "", returned, 0)
	}
	reply, _ := returned.(*value.Dict)
	retcode, _ := reply.Get("retcode").(int)
	if chosen := opts.Text("output"); chosen == "" || chosen == "highstate" {
		returned = reply.Get("data")
	}
	if err := f.print(opts, "highstate", returned, retcode); err != nil {
		return err
	}
	return console.Status(retcode)
}

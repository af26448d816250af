package salt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/input/config"
	"formula/formula/internal/present/report"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/rpc"
	"formula/formula/internal/remote/ssh"
	"formula/formula/internal/wire"
	"formula/jinja/value"
	"formula/states"
)

// exitHostFailed is salt-ssh's status when any host's call failed.
const exitHostFailed = 20

// SSH runs a command line of salt-ssh.
func SSH(ctx context.Context, args []string) error {
	var f sshFlags
	flags := f.define()
	words, err := parseSaltFlags(flags, &f.saltFlags, "salt-ssh", args)
	if err == nil && len(words) < 2 && !f.listHosts && !f.help && !f.version {
		err = errors.New("a target and a function are required")
	}
	if done, err := f.answerInfo(flags, sshUsage, err); done {
		return err
	}
	file, settings, err := f.settings(flags)
	if err != nil {
		return err
	}
	opts, err := config.MasterOpts(file, settings)
	if err != nil {
		return err
	}
	if err := f.checkOutput(opts); err != nil {
		return err
	}
	log, closeLog, err := openLog(settings)
	if err != nil {
		return err
	}
	defer closeLog()
	controller, err := engine.New(ctx, engine.Options{Opts: opts.Copy(), Log: log, Grains: value.NewDict()})
	if err != nil {
		return err
	}
	return f.run(controller, opts, words)
}

func (f *sshFlags) run(controller *states.Env, opts *value.Dict, words []string) error {
	path := config.ExpandHome(cmp.Or(opts.Text("roster_file"), filepath.Join(opts.Text("config_dir"), "roster")))
	defaults := roster.Defaults(opts)
	defaults.Update(opts.Child("roster_defaults"))
	all, rosterErr := roster.Read(controller, path, defaults)
	if rosterErr != nil && (f.listHosts || !errors.Is(rosterErr, fs.ErrNotExist)) {
		return rosterErr
	}
	if f.listHosts {
		addresses := value.NewDict()
		for _, host := range all {
			addresses.Set(host.ID, host.Address)
		}
		return f.print(opts, "", value.NewDict(path, addresses), 0)
	}
	hosts, err := f.selectHosts(controller.Context, all, opts, words[0])
	if err == nil && len(hosts) == 0 {
		if opts.Flag("static") {
			_ = f.print(opts, "", value.NewDict(), 0) // for a wrapper that parses it; the error below matters more
		}
		err = cmp.Or(rosterErr, fmt.Errorf("no host of %s matches '%s'", path, words[0]))
	}
	if err != nil {
		return err
	}
	maxProcs, _ := opts.Get("ssh_max_procs").(int)
	return f.reach(controller.Context, hosts, words[1:], &fleet.Fleet{
		Roster: all, Opts: opts, Log: controller.Log, MaxProcs: maxProcs, AsSaltSSH: true, DeployKey: opts.Flag("ssh_key_deploy"),
		Client: &ssh.Client{
			IgnoreHostKeys: opts.Flag("ignore_host_keys"), NoHostKeys: opts.Flag("no_host_keys"),
			Wipe: opts.Flag("ssh_wipe") || opts.Flag("rand_thin_dir"), PreFlight: opts.Flag("ssh_run_pre_flight"),
		},
	})
}

// selectHosts takes a name that the roster lacks as a host of its own, if it has a user or resolves.
func (f *sshFlags) selectHosts(ctx context.Context, all roster.Roster, opts *value.Dict, target string) (roster.Roster, error) {
	hosts, err := all.Select(target, f.targetKind(), opts.Child("ssh_list_nodegroups"))
	if err != nil || len(hosts) > 0 || f.targetKind() != "glob" || strings.ContainsAny(target, "*?[") {
		return hosts, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if !strings.Contains(target, "@") {
		if addresses, _ := net.DefaultResolver.LookupHost(ctx, target); len(addresses) == 0 {
			return nil, nil
		}
	}
	host, err := roster.AdHoc(target, roster.Defaults(opts))
	return roster.Roster{host}, err
}

func (f *sshFlags) reach(ctx context.Context, hosts roster.Roster, words []string, controller *fleet.Fleet) error {
	opts := controller.Opts
	job := fleet.Job{Function: words[0], Args: parseArguments(words[1:], strings.Split(f.noParse, ","))}
	if opts.Flag("raw_shell") {
		job = fleet.Job{Raw: strings.Join(words, " ")}
	}
	if opts.Flag("verbose") {
		heading := "Executing job with jid " + cmp.Or(f.jid, newJobID())
		fmt.Printf("%s\n%s\n\n\n", heading, strings.Repeat("-", len(heading)))
	}
	board := report.NewBoard(os.Stderr, console.Width(os.Stderr))
	controller.Watch = board.Watch
	outcomes, err := controller.Run(ctx, hosts, job)
	if err != nil {
		return err
	}
	var verdict error
	all, outputter := value.NewDict(), ""
	for outcome := range outcomes {
		reply, failed := saltSSHReply(outcome)
		if failed {
			verdict = console.Exit(exitHostFailed)
		}
		board.Finish(outcome.Host.ID, func() {
			if opts.Flag("static") {
				all.Set(outcome.Host.ID, reply)
				outputter = cmp.Or(outputter, outcome.Outputter)
			} else {
				err = cmp.Or(err, f.print(opts, outcome.Outputter, value.NewDict(outcome.Host.ID, reply), 0))
			}
		})
	}
	if opts.Flag("static") {
		err = f.print(opts, outputter, all, 0)
	}
	return cmp.Or(err, verdict)
}

// saltSSHReply gives an outcome the shape that salt-ssh's wrappers expect.
func saltSSHReply(outcome fleet.Outcome) (reply any, failed bool) {
	if results, _ := outcome.Return.(*value.Dict); results.Has(engine.NoStatesTag) {
		return value.NewDict(), true
	}
	if outcome.Err == nil {
		return outcome.Return, outcome.Retcode != 0
	}
	stdout, retcode := "", 1
	if failure, ok := errors.AsType[*ssh.Failure](outcome.Err); ok {
		if strings.HasPrefix(failure.Reason, "ssh: ") { // it could not connect
			return failure.Reason, true
		}
		stdout, retcode = failure.Exit.Stdout, failure.Exit.Code
	} else if refusal, ok := errors.AsType[*wire.Error](outcome.Err); ok && refusal.Code == rpc.CodeNoFunction {
		retcode = exitUnknownFunction
	}
	return value.NewDict("stdout", stdout, "stderr", outcome.Err.Error(), "retcode", retcode), true
}

package salt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net"
	"strings"
	"time"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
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
	return f.withController(file, settings, func(controller *fleet.Fleet, board *report.Board) error {
		controller.AsSaltSSH = true
		if err := controller.Open(ctx); err != nil {
			return err
		}
		defer controller.Close()
		return f.run(ctx, controller, board, words)
	})
}

func (f *sshFlags) run(ctx context.Context, controller *fleet.Fleet, board *report.Board, words []string) error {
	opts := controller.Opts
	sources, err := roster.Configured(opts)
	if err != nil {
		return err
	}
	path := sources[0].Path
	all, rosterErr := fleet.ReadRoster(ctx, sources, opts, controller.Log)
	if rosterErr != nil && (f.listHosts || !errors.Is(rosterErr, fs.ErrNotExist)) {
		return rosterErr
	}
	controller.Roster = all
	if f.listHosts {
		addresses := value.NewDict()
		for _, host := range all {
			addresses.Set(host.ID, host.Address)
		}
		return f.print(opts, "", value.NewDict(path, addresses), 0)
	}
	selection, err := f.selectHosts(ctx, controller, words[0])
	if err == nil && len(selection.Hosts) == 0 {
		if opts.Flag("static") {
			_ = f.print(opts, "", value.NewDict(), 0) // for a wrapper that parses it; the error below matters more
		}
		err = cmp.Or(rosterErr, fmt.Errorf("no host of %s matches '%s'", path, words[0]))
	}
	if err == nil && opts.Flag("ssh_key_deploy") {
		err = fleet.MakeMissingKeys(ctx, selection.Hosts)
	}
	if err != nil {
		return err
	}
	if opts.Flag("verbose") {
		heading := "Executing job with jid " + cmp.Or(f.jid, newJobID())
		fmt.Printf("%s\n%s\n\n\n", heading, strings.Repeat("-", len(heading)))
	}
	return f.printReplies(opts, board, fleet.Each(controller.MaxProcs, selection.Hosts, func(host *roster.Host) fleet.Outcome {
		if err := selection.Unasked[host]; err != nil {
			return fleet.Outcome{Host: host, Err: err}
		}
		return f.reach(ctx, controller, host, board.Watch(host.ID), words[1:])
	}))
}

// selectHosts takes a name that the roster lacks as a host of its own, if it has a user or resolves.
func (f *sshFlags) selectHosts(ctx context.Context, controller *fleet.Fleet, text string) (*fleet.Selection, error) {
	target, err := controller.Roster.Target(text, f.targetKind(), controller.Opts)
	if err != nil {
		return nil, err
	}
	for _, id := range target.Missing {
		controller.Log.Warn(fmt.Sprintf("The target lists '%s', which is not in the roster", id))
	}
	selection, err := controller.Pick(ctx, target)
	if err != nil || len(selection.Hosts) > 0 || f.targetKind() != "glob" || strings.ContainsAny(text, "*?[") {
		return selection, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if !strings.Contains(text, "@") {
		if addresses, _ := net.DefaultResolver.LookupHost(ctx, text); len(addresses) == 0 {
			return selection, nil
		}
	}
	host, err := roster.AdHoc(text, roster.Defaults(controller.Opts))
	return &fleet.Selection{Hosts: roster.Roster{host}}, err
}

// reach does on one host what the words after the target say.
func (f *sshFlags) reach(
	ctx context.Context, controller *fleet.Fleet, host *roster.Host, listen func(states.Event), words []string,
) fleet.Outcome {
	if controller.Opts.Flag("ssh_key_deploy") {
		if err := controller.DeployKey(ctx, host); err != nil {
			return fleet.Outcome{Host: host, Err: err}
		}
	}
	if controller.Opts.Flag("raw_shell") {
		return controller.Raw(ctx, host, strings.Join(words, " "))
	}
	job := fleet.Job{Function: words[0], Args: parseArguments(words[1:], strings.Split(f.noParse, ","))}
	return controller.Call(ctx, host, fleet.Visit{Listen: listen, Last: true}, job)
}

// printReplies prints each host's as it comes, or under --static all of them at the end.
func (f *sshFlags) printReplies(
	opts *value.Dict, board *report.Board, outcomes iter.Seq2[*roster.Host, fleet.Outcome],
) error {
	var err, verdict error
	all := value.NewDict()
	outputter := ""
	for host, outcome := range outcomes {
		reply, failed := saltSSHReply(outcome)
		if failed {
			verdict = console.Exit(exitHostFailed)
		}
		board.Finish(host.ID, func() {
			if opts.Flag("static") {
				all.Set(host.ID, reply)
				outputter = cmp.Or(outputter, outcome.Outputter)
			} else {
				err = cmp.Or(err, f.print(opts, outcome.Outputter, value.NewDict(host.ID, reply), 0))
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
	stdout := ""
	retcode := 1
	if failure, ok := errors.AsType[*ssh.Failure](outcome.Err); ok {
		if strings.HasPrefix(failure.Reason, "ssh: ") { // it could not connect
			return failure.Reason, true
		}
		stdout = failure.Exit.Stdout
		retcode = failure.Exit.Code
	} else if refusal, ok := errors.AsType[*wire.Error](outcome.Err); ok && refusal.Code == rpc.CodeNoFunction {
		retcode = exitUnknownFunction
	}
	return value.NewDict("stdout", stdout, "stderr", outcome.Err.Error(), "retcode", retcode), true
}

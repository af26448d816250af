package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"formula/formula/internal/cli/console"
	"formula/formula/internal/engine"
	"formula/formula/internal/present/report"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/ssh"
	"formula/jinja/value"
)

// hostFlags send highstate and apply to other hosts.
type hostFlags struct {
	hosts, sshOptions             []string
	roster, target                string
	sudo, askpass, ignoreHostKeys bool
	maxProcs                      int
}

func (f *hostFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.hosts, "host", nil, "run on `[USER@]HOST[:PORT]` over SSH, not on this machine; repeatable")
	flags.StringVar(&f.roster, "roster", "", "run on hosts of this salt-ssh roster `FILE`")
	flags.StringVar(&f.target, "target", "", "a `GLOB`, or IDs with commas, that picks the roster's hosts")
	flags.BoolVar(&f.sudo, "sudo", false, "run through sudo on the hosts")
	flags.BoolVar(&f.askpass, "askpass", false, "ask for the password to log in and for sudo")
	flags.StringArrayVar(&f.sshOptions, "ssh-option", nil, "an `OPTION=VALUE` for ssh; repeatable")
	flags.BoolVarP(&f.ignoreHostKeys, "ignore-host-keys", "i", false, "accept an unknown or changed host key")
	flags.IntVar(&f.maxProcs, "max-procs", 25, "talk to `N` hosts at a time")
}

func (f *hostFlags) remote() bool { return len(f.hosts) > 0 || f.roster != "" || f.target != "" }

// find returns every host that is known, and the ones to run on.
func (f *hostFlags) find(ctx context.Context, p *project) (all, chosen roster.Roster, err error) {
	if (f.roster == "") != (f.target == "") {
		return nil, nil, errors.New("--roster and --target go together; --target '*' picks every host")
	}
	typed := value.NewDict("sudo", f.sudo, "ssh_options", value.ListOf(f.sshOptions))
	if f.askpass {
		password, err := console.AskPassword()
		if err != nil {
			return nil, nil, err
		}
		typed.Set("passwd", password)
	}
	if f.roster != "" {
		if all, chosen, err = f.fromRoster(ctx, p, typed); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range f.hosts {
		host, err := roster.AdHoc(name, typed)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(chosen, func(other *roster.Host) bool { return other.ID == host.ID }) {
			host.ID = name // as when two ports of one address are two hosts
		}
		all, chosen = append(all, host), append(chosen, host)
	}
	if id := p.givenID; id != "" && len(chosen) > 1 {
		return nil, nil, errors.New("--id names one host, and there are several")
	} else if id != "" {
		chosen[0].ID = id
	}
	return all, chosen, nil
}

func (f *hostFlags) fromRoster(ctx context.Context, p *project, typed *value.Dict) (all, chosen roster.Roster, err error) {
	controller, err := engine.New(ctx, engine.Options{Opts: p.Opts.Copy(), Log: p.Log, Grains: value.NewDict()})
	if err != nil {
		return nil, nil, err
	}
	defaults := roster.Defaults(value.NewDict("pki_dir", "/etc/salt/pki/master"))
	defaults.Update(typed)
	if all, err = roster.Read(controller, f.roster, defaults); err != nil {
		return nil, nil, err
	}
	kind := "glob"
	if strings.Contains(f.target, ",") {
		kind = "list"
	}
	if chosen, err = all.Select(f.target, kind, nil); len(chosen) == 0 {
		err = fmt.Errorf("no host of %s matches '%s'", f.roster, f.target)
	}
	return all, chosen, err
}

// applyOnHosts is apply over SSH.
func (f *applyFlags) applyOnHosts(ctx context.Context, p *project) error {
	all, hosts, err := f.find(ctx, p)
	if err != nil {
		return err
	}
	board := report.NewBoard(os.Stderr, console.Width(os.Stderr))
	controller := &fleet.Fleet{
		Client: &ssh.Client{IgnoreHostKeys: f.ignoreHostKeys, Interactive: len(all) == 1 && term.IsTerminal(int(os.Stdin.Fd()))},
		Roster: all, Opts: p.Opts, Log: p.Log, PillarFiles: p.PillarFiles, ExtraGrains: p.ExtraGrains, MaxProcs: f.maxProcs, Watch: board.Watch,
	}
	p.announce("applying")
	var job fleet.Job
	job.Function, job.Args = p.call("state.sls", "state.highstate")
	outcomes, err := controller.Run(ctx, hosts, job)
	if err != nil {
		return err
	}
	tally := hostTally{test: p.Opts.Flag("test"), color: console.UseColor(os.Stdout), replies: value.NewDict()}
	for outcome := range outcomes {
		text := tally.add(outcome)
		board.Finish(outcome.Host.ID, func() {
			if f.out == "" {
				err = cmp.Or(err, console.Write(os.Stdout, text))
			}
		})
	}
	if f.out == "" {
		err = cmp.Or(err, console.Write(os.Stdout, tally.summary()))
	} else {
		err = console.PrintAs(os.Stdout, f.out, tally.replies, p.Opts)
		fmt.Fprint(os.Stderr, tally.faults.String())
	}
	if tally.down > 0 {
		return cmp.Or[error](err, console.Exit(console.NothingRan))
	}
	return cmp.Or(err, f.verdict(tally.totals))
}

// hostTally adds up the hosts' runs.
type hostTally struct {
	test, color bool
	replies     *value.Dict // each host's results, or a list of the reasons why it has none
	totals      report.Totals
	down        int
	faults      strings.Builder
}

// add returns the account of one host.
func (t *hostTally) add(outcome fleet.Outcome) string {
	id := outcome.Host.ID
	results, err := asResults(id, outcome.Return, outcome.Err)
	if err != nil {
		t.down++
		t.replies.Set(id, value.NewList(err.Error()))
		t.faults.WriteString(report.HostError(id, err, false))
		return report.HostError(id, err, t.color)
	}
	t.replies.Set(id, results)
	own := report.Count(results)
	t.totals = report.Totals{Unchanged: t.totals.Unchanged + own.Unchanged, Changed: t.totals.Changed + own.Changed, Failed: t.totals.Failed + own.Failed}
	return report.Host(id, results, t.test, t.color)
}

func (t *hostTally) summary() string {
	return fmt.Sprintf("\n%d of %d hosts ran. %s\n", t.replies.Len()-t.down, t.replies.Len(), t.totals.Summary(t.test))
}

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
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/remote/roster"
	"formula/jinja/diag"
	"formula/jinja/value"
)

// hostFlags name other hosts, and say how to log in to them.
type hostFlags struct {
	hosts, sshOptions             []string
	roster, target                string
	sudo, askpass, ignoreHostKeys bool
	maxProcs                      int
}

func (f *hostFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.hosts, "host", nil, "take `[USER@]HOST[:PORT]` over SSH, not this machine; repeatable")
	flags.StringVar(&f.target, "target", "",
		"pick the roster's hosts by this `TARGET`: a glob, IDs with commas, or a compound expression")
	f.addLoginTo(command)
}

// addLoginTo adds the flags of a command that picks its hosts by itself.
func (f *hostFlags) addLoginTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.roster, "roster", "",
		"the roster `[KIND:]FILE`; the kinds are flat, dir, ansible, terraform, sshconfig and sshknownhosts")
	flags.BoolVar(&f.sudo, "sudo", false, "run through sudo on the hosts")
	flags.BoolVar(&f.askpass, "askpass", false, "ask for the password to log in and for sudo")
	flags.StringArrayVar(&f.sshOptions, "ssh-option", nil, "an `OPTION=VALUE` for ssh; repeatable")
	flags.BoolVarP(&f.ignoreHostKeys, "ignore-host-keys", "i", false, "accept an unknown or changed host key")
	flags.IntVar(&f.maxProcs, "max-procs", 0, "talk to `N` hosts at a time (default 25)")
}

func (f *hostFlags) remote() bool { return len(f.hosts) > 0 || f.usesRoster() }

func (f *hostFlags) usesRoster() bool { return f.roster != "" || f.target != "" }

// defaultToAll lets a command that changes nothing take the whole roster when no target is given.
func (f *hostFlags) defaultToAll() {
	if f.roster != "" && f.target == "" {
		f.target = "*"
	}
}

// connect opens the fleet and finds the hosts that the flags pick. The caller closes the fleet.
func (f *hostFlags) connect(ctx context.Context, p *project) (*fleet.Fleet, *fleet.Selection, error) {
	if f.roster != "" && f.target == "" {
		return nil, nil, errors.New("--roster needs --target; --target '*' picks every host")
	}
	controller, typed, err := f.open(ctx, p, f.usesRoster())
	if err != nil {
		return nil, nil, err
	}
	selection := &fleet.Selection{}
	if f.usesRoster() {
		selection, err = f.pick(ctx, controller)
	}
	if err == nil {
		err = f.addTypedHosts(controller, selection, typed, p.givenID)
	}
	if err != nil {
		controller.Close()
		return nil, nil, err
	}
	controller.Client.Interactive = len(controller.Roster) == 1 && term.IsTerminal(int(os.Stdin.Fd()))
	return controller, selection, nil
}

// open reads the roster if it is wanted. It also returns the login fields that were typed as flags.
func (f *hostFlags) open(ctx context.Context, p *project, withRoster bool) (*fleet.Fleet, *value.Dict, error) {
	typed, err := f.typedFields()
	if err != nil {
		return nil, nil, err
	}
	maxProcs, _ := p.Opts.Get("ssh_max_procs").(int)
	controller := &fleet.Fleet{
		Client: fleet.NewClient(nil), Opts: p.Opts, Log: p.Log, PillarFiles: p.PillarFiles, ExtraGrains: p.ExtraGrains,
		MaxProcs: cmp.Or(f.maxProcs, maxProcs), ExtraPillar: p.ExtraPillar,
	}
	if withRoster {
		controller.Client = fleet.NewClient(p.Opts)
		controller.Roster, err = f.readRoster(ctx, p, typed)
		if err != nil {
			return nil, nil, err
		}
	}
	controller.Client.IgnoreHostKeys = controller.Client.IgnoreHostKeys || f.ignoreHostKeys
	return controller, typed, controller.Open(ctx)
}

func (f *hostFlags) typedFields() (*value.Dict, error) {
	typed := value.NewDict()
	if f.sudo {
		typed.Set("sudo", true)
	}
	if len(f.sshOptions) > 0 {
		typed.Set("ssh_options", value.ListOf(f.sshOptions))
	}
	if !f.askpass {
		return typed, nil
	}
	password, err := console.AskPassword()
	typed.Set("passwd", password)
	return typed, err
}

func (f *hostFlags) readRoster(ctx context.Context, p *project, typed *value.Dict) (roster.Roster, error) {
	opts := p.Opts.Copy()
	for _, field := range typed.Names() {
		opts.Set("ssh_"+strings.TrimPrefix(field, "ssh_"), typed.Get(field))
	}
	if f.roster != "" {
		return fleet.ReadRoster(ctx, []roster.Source{roster.Named(f.roster, opts)}, opts, p.Log)
	}
	sources, err := roster.Configured(opts)
	if err != nil {
		return nil, err
	}
	return fleet.ReadRoster(ctx, sources, opts, p.Log)
}

// pick refuses a target that lists a host which the roster lacks: a slip in "not L@db1" would take in db1.
func (f *hostFlags) pick(ctx context.Context, controller *fleet.Fleet) (*fleet.Selection, error) {
	name := cmp.Or(f.roster, "the roster")
	target, err := controller.Roster.Target(f.target, roster.KindOf(f.target), controller.Opts)
	if err != nil {
		return nil, err
	}
	typedWords := strings.FieldsFunc(f.target, func(r rune) bool { return r == ',' || r == ' ' })
	var unknown []string
	for _, id := range target.Missing {
		if slices.Contains(typedWords, id) || slices.Contains(typedWords, "L@"+id) {
			unknown = append(unknown, id)
		} else {
			controller.Log.Warn(fmt.Sprintf("A nodegroup lists '%s', which is not in %s", id, name))
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("--target lists what is not in %s: '%s'%s",
			name, strings.Join(unknown, "', '"), diag.DidYouMean(unknown[0], controller.Roster.IDs()))
	}
	selection, err := controller.Pick(ctx, target)
	if err == nil && len(selection.Hosts) == 0 {
		err = fmt.Errorf("no host of %s matches '%s'", name, f.target)
		if _, notGroup := controller.Roster.Target(f.target, "nodegroup", controller.Opts); notGroup == nil {
			err = fmt.Errorf("%w; for the group of that name, write N@%s", err, f.target)
		}
	}
	return selection, err
}

// addTypedHosts adds those of --host, and gives the one host that there is the ID of --id.
func (f *hostFlags) addTypedHosts(
	controller *fleet.Fleet, selection *fleet.Selection, typed *value.Dict, id string,
) error {
	for _, name := range f.hosts {
		host, err := roster.AdHoc(name, typed)
		if err != nil {
			return err
		}
		taken := controller.Roster.IDs()
		if slices.Contains(taken, host.ID) {
			host.ID = name // as when two ports of one address are two hosts
		}
		if slices.Contains(selection.Hosts.IDs(), host.ID) {
			return fmt.Errorf("the host '%s' is named twice", name)
		}
		controller.Roster = append(controller.Roster, host)
		selection.Hosts = append(selection.Hosts, host)
	}
	if id == "" {
		return nil
	}
	if len(selection.Hosts) > 1 {
		return errors.New("--id names one host, and there are several")
	}
	selection.Hosts[0].ID = id
	return nil
}

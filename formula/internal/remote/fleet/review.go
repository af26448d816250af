package fleet

import (
	"context"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/remote/roster"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

// Viewpoint lets runs on the controller see what one host would: its grains, and the answers of its commands.
// The states are rendered on the controller, which can then trace pillar and read other revisions of the tree.
type Viewpoint struct {
	Host *roster.Host

	fleet   *Fleet
	facts   *Saved
	session *Session // nil for a saved host
}

// View opens a host's viewpoint. Close it at the end.
func (f *Fleet) View(ctx context.Context, host *roster.Host) (*Viewpoint, error) {
	v := &Viewpoint{Host: host, fleet: f, facts: f.saved[host]}
	if v.facts != nil {
		return v, nil
	}
	var err error
	v.session, err = f.Start(ctx, host, Visit{purpose: forReview, Last: true})
	if err != nil {
		return nil, err
	}
	v.facts = &Saved{}
	v.facts.Grains, err = v.session.callForDict("grains.items")
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// Err says why the link to the host broke, if it did. What was seen through the viewpoint is then in doubt.
func (v *Viewpoint) Err() error {
	if v.session == nil || v.session.link.failure.Load() == nil {
		return nil
	}
	return maskError(*v.session.link.failure.Load(), v.session.masker())
}

// Close hangs up.
func (v *Viewpoint) Close() {
	if v.session != nil {
		v.session.End()
	}
}

// Options turns the options of a run on this machine into those of a new run that stands for the host.
func (v *Viewpoint) Options(o engine.Options) engine.Options {
	o.Opts = o.Opts.Copy()
	o.Opts.Update(v.fleet.HostSettings(v.Host))
	asker := v.fleet.Asker(v.Host)
	o.Run = &states.Run{Mine: asker.Mine, Runner: asker.Runner, Interfaces: v.facts.Interfaces}
	for _, run := range v.fleet.own {
		o.Run.AddSecret(value.ListOf(run.Secrets()))
	}
	o.ExtraGrains = v.fleet.grainsUnder(v.Host, o.ExtraGrains)
	if v.session != nil || v.facts.Interfaces != nil {
		o.Grains = v.facts.Grains
	}
	if v.session != nil {
		o.Adapt = func(env *states.Env) {
			env.Sources = controllerSources{env.Sources, env.Modules, env.Host}
			env.Host = hostPrograms{env.Host, v.session}
			env.Modules = hostModules{env.Modules, v.session}
		}
	}
	return o
}

// controllerSources compiles pillar with the controller's own functions, as a real run does.
type controllerSources struct {
	states.Sources
	modules states.Modules
	machine host.Reader
}

func (c controllerSources) Pillar(env *states.Env, request states.PillarRequest) (*value.Dict, error) {
	own := *env
	own.Modules = c.modules
	own.Host = c.machine
	return c.Sources.Pillar(&own, request)
}

// hostModules sends the functions that look at a machine to the host.
// A formula's own Python runs on the controller, and the functions that it calls go the same way.
type hostModules struct {
	states.Modules
	session *Session
}

// dataModules work on the run's own data and files, which on the controller may be another revision's.
var dataModules = []string{
	"config", "cp", "defaults", "grains", "hashutil", "log", "match", "mine", "pillar", "random", "saltutil",
	"saltversion", "sdb", "slsutil", "sys", "test", "vault",
}

// exceptions are the functions that go the other way than the rest of their module.
var exceptions = []string{
	"grains.set", "grains.setval", "grains.setvals", "grains.append", "grains.remove", "grains.delval", "grains.delkey",
	"grains.get_or_set_hash", "file.apply_template_on_contents", "file.join", "file.basename", "file.dirname",
}

func (m hostModules) Function(env *states.Env, name string) (*states.Function, error) {
	function, err := m.Modules.Function(env, name)
	module, _, _ := strings.Cut(name, ".")
	staysHere := slices.Contains(dataModules, module) != slices.Contains(exceptions, name)
	if err != nil || staysHere || function != states.RegisteredFunction(name) {
		return function, err
	}
	remote := *function
	remote.Call = func(_ *states.Env, args value.Args) (any, error) {
		outcome := m.session.Call(Job{Function: name, Args: args})
		return outcome.Return, maskError(outcome.Err, passwordMasker(m.session.Host))
	}
	return &remote, nil
}

// hostPrograms looks for programs on the host, since they decide which functions a template finds in salt.
type hostPrograms struct {
	host.Reader
	session *Session
}

func (p hostPrograms) Which(name string) string {
	if name == "python3" { // it runs a formula's own Python, here
		return p.Reader.Which(name)
	}
	// If the link broke, Viewpoint.Err says so.
	path, _ := remembered(p.session.fleet, [3]string{"which", p.session.Host.ID, name}, func() (string, error) {
		outcome := p.session.Call(Job{Function: "cmd.which", Args: value.Positional(name)})
		path, _ := outcome.Return.(string)
		return path, outcome.Err
	})
	return path
}

package fleet

import (
	"context"
	"slices"
	"strings"

	"formula/formula/internal/engine"
	"formula/formula/internal/remote/roster"
	"formula/jinja/value"
	"formula/states"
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
	o.Run.AddSecret(value.ListOf(v.fleet.own.Secrets()))
	o.ExtraGrains = v.fleet.grainsUnder(v.Host, o.ExtraGrains)
	if v.session != nil || v.facts.Interfaces != nil {
		o.Grains = v.facts.Grains
	}
	if v.session != nil {
		o.Adapt = func(env *states.Env) {
			env.Sources = controllerSources{env.Sources, env.Modules}
			env.Modules = hostModules{env.Modules, v.session}
		}
	}
	return o
}

// controllerSources compiles pillar with the controller's own functions, as a real run does.
type controllerSources struct {
	states.Sources
	modules states.Modules
}

func (c controllerSources) Pillar(env *states.Env, request states.PillarRequest) (*value.Dict, error) {
	own := *env
	own.Modules = c.modules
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
	remote.Programs = nil // it is the host that must have them
	if len(function.Programs) > 0 && !m.hasProgram(function.Programs) {
		// No program on the controller has this name, and the template's error reads well with it.
		remote.Programs = []string{strings.Join(function.Programs, " or ") + " on " + m.session.Host.ID}
	}
	remote.Call = func(_ *states.Env, args value.Args) (any, error) {
		outcome := m.session.Call(Job{Function: name, Args: args})
		return outcome.Return, maskError(outcome.Err, passwordMasker(m.session.Host))
	}
	return &remote, nil
}

// hasProgram says whether the host has one of these. If it cannot be asked, the function's own call says why.
func (m hostModules) hasProgram(names []string) bool {
	outcome := m.session.Call(Job{Function: "cmd.which_bin", Args: value.Positional(value.ListOf(names))})
	return outcome.Err != nil || value.Truth(outcome.Return)
}

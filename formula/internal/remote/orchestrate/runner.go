package orchestrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"formula/formula/internal/engine"
	"formula/formula/internal/remote/fleet"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type runnerArgs struct {
	Name     string `arg:",required"`
	Arg      []any
	Kwarg    *value.Dict
	Keywords *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[runnerArgs]{
		Name:    "salt.runner",
		Doc:     "In an orchestration, calls one of a master's runners, such as state.orchestrate or manage.up.",
		Check:   checkRunner,
		Manages: managesNothing[runnerArgs],
	})
}

func checkRunner(env *states.Env, args *runnerArgs) (states.Plan, error) {
	o := states.Kept[current](env.Run).Orchestrator
	if o == nil {
		return states.Plan{}, errNoOrchestration
	}
	keywords := args.Kwarg.Copy()
	keywords.Update(args.Keywords)
	if saltenv := env.Chunk.Text("saltenv"); saltenv != "" && IsOrchestrate(args.Name) {
		keywords.Set("saltenv", saltenv)
	}
	comment := fmt.Sprintf("Runner function '%s' would be executed.", args.Name)
	return states.Predict(comment, nil, func(host.Writer) (states.Result, error) {
		returned, err := o.Runner(env, args.Name, value.Args{Positional: args.Arg, Keywords: keywords})
		if err != nil {
			returned = err.Error()
		}
		done := states.Changed(value.NewDict("return", returned), "Runner function '%s' executed.", args.Name)
		if reply, _ := returned.(*value.Dict); err != nil || IsOrchestrate(args.Name) && reply.Flag("retcode") {
			done.Status = states.Failed
			done.Comment = fmt.Sprintf("Runner function '%s' failed.", args.Name)
		}
		return done, nil
	}), nil
}

// passFunArguments saves a runner's argument named fun, as mine.get has. In low data, that key is the state's function.
func passFunArguments(plan *engine.Plan) {
	for _, chunk := range plan.Chunks {
		if chunk.State() != "salt.runner" {
			continue
		}
		for _, item := range value.OneOrMany(plan.Tree.High.Child(chunk.ID).Get("salt")) {
			if argument, _ := item.(*value.Dict); argument.Has("fun") {
				keywords := chunk.Low.Child("kwarg").Copy()
				keywords.Set("fun", argument.Get("fun"))
				chunk.Low.Set("kwarg", keywords)
			}
		}
	}
}

// IsOrchestrate says whether a runner's name is one of those of state.orchestrate.
func IsOrchestrate(name string) bool {
	return name == "state.orchestrate" || name == "state.orch" || name == "state.sls"
}

// needless are the runners that refresh what a master caches. Here every step reads all of it afresh.
var needless = []string{
	"fileserver.update", "git_pillar.update", "mine.update",
	"fileserver.clear_cache", "fileserver.clear_file_list_cache",
	"cache.clear_all", "cache.clear_pillar", "cache.clear_grains", "cache.clear_mine", "pillar.clear_pillar_cache",
}

func isNeedless(name string) bool {
	return slices.Contains(needless, name) || strings.HasPrefix(name, "saltutil.sync_")
}

// Runner calls a master's runner for the controller. A host may call only those of fleet.Asker.
func (o *Orchestrator) Runner(env *states.Env, name string, args value.Args) (any, error) {
	switch {
	case IsOrchestrate(name):
		return o.nested(env, args)
	case isNeedless(name):
		o.Fleet.Forget()
		return true, nil
	case name == "test.arg":
		return value.NewDict("args", value.NewList(args.Positional...), "kwargs", args.Keywords.Copy()), nil
	case name == "test.sleep":
		return sleep(env, args)
	case name == "salt.cmd":
		return callHere(env, args)
	}
	if err := unsupportedRunner(name); err != nil {
		return nil, err
	}
	return o.Fleet.Asker(nil).Runner(name, args)
}

// saltsRunners are the modules of Salt's runners.
const saltsRunners = "asam auth bgp cache cloud config ddns digicertapi doc drac error event f5 fileserver " +
	"git_pillar http jobs launchd lxc manage mattermost mine nacl net network pagerduty pillar pkg queue reactor " +
	"salt saltutil sdb smartos_vmadm spacewalk ssh state survey test thin vault venafiapi virt vistara winrepo"

// unsupportedRunner refuses a runner that a master may have and formula lacks.
// Any other unknown name fails its step when that is reached, as under a master.
func unsupportedRunner(name string) error {
	own := append(fleet.RunnerNames(), "test.arg", "test.sleep", "salt.cmd")
	module, _, _ := strings.Cut(name, ".")
	switch {
	case IsOrchestrate(name) || isNeedless(name) || slices.Contains(own, name):
		return nil
	case module == "event" || module == "reactor" || name == "state.event":
		return fmt.Errorf("the runner %s needs a master's event bus, and formula runs no master", name)
	case slices.Contains(strings.Fields(saltsRunners), module):
		return fmt.Errorf("the runner %s is not supported", name)
	}
	return nil
}

// deepestNesting ends an orchestration that runs itself.
const deepestNesting = 20

// nested runs an orchestration within another. It sees the controller's pillar, and not that of the outer one.
func (o *Orchestrator) nested(env *states.Env, args value.Args) (any, error) {
	request, err := bind.Into[Request](args)
	if err != nil {
		return nil, fmt.Errorf("state.orchestrate: %w", err)
	}
	depth, _ := env.Opts.Get("__orchestration_depth").(int)
	if depth >= deepestNesting {
		return nil, fmt.Errorf("orchestrations are nested more than %d deep", deepestNesting)
	}
	inner := *env
	inner.Opts = env.Opts.Copy()
	inner.Opts.Set("__orchestration_depth", depth+1)
	inner.Pillar = states.Kept[current](env.Run).pillar
	run, err := o.Run(&inner, request)
	return Reply(env, run, err), nil
}

func sleep(env *states.Env, args value.Args) (any, error) {
	given, err := bind.Into[struct {
		STime float64 `arg:"s_time" default:"10"`
	}](args)
	if err != nil {
		return nil, fmt.Errorf("test.sleep: %w", err)
	}
	fleet.Rest(env.Context, time.Duration(given.STime*float64(time.Second)))
	return true, env.Context.Err()
}

// callHere calls an execution function on the controller.
func callHere(env *states.Env, args value.Args) (any, error) {
	keywords := args.Keywords.Copy()
	function, named := keywords.Delete("fun")
	rest := args.Positional
	if !named && len(rest) == 0 {
		return nil, errors.New("salt.cmd needs the name of a function")
	}
	if !named {
		function = rest[0]
		rest = rest[1:]
	}
	keywords.Delete("with_pillar")
	env = env.CalledFrom(states.FromCommandLine)
	return env.Call(value.Str(function), value.Args{Positional: rest, Keywords: keywords})
}

// Package orchestrate runs an orchestration that was written for a master against the hosts of a roster.
// It registers the states of Salt's salt module, which are an orchestration's steps.
package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/formula/internal/problem"
	"formula/formula/internal/remote/fleet"
	"formula/formula/internal/result"
	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
)

// Orchestrator runs orchestrations on the controller.
type Orchestrator struct {
	Fleet *fleet.Fleet
	// Watch, if set, gives the listener of a host's part in a step, and what to call when that is over.
	Watch func(id string) (listen func(states.Event), done func())
	// Settings are laid over each host's.
	Settings *value.Dict

	mutex sync.Mutex
	hosts map[string]*result.Host // what has become of each, over all the steps so far
}

// Request is the arguments of Salt's state.orchestrate.
type Request struct {
	Mods             []string `arg:",required"`
	Saltenv          string
	Test             *bool
	Exclude          []any
	Pillar           *value.Dict // the orchestration's own: it reaches no host unless a step passes it on
	Pillarenv        string
	PillarEnc        bind.Unsupported
	OrchestrationJid bind.Ignored
}

// current is how a step finds the Orchestrator of its run.
type current struct {
	*Orchestrator
	pillar *value.Dict // the controller's, without that of any request
}

var errNoOrchestration = errors.New("this is a step of an orchestration: " +
	"run its SLS with 'formula orchestrate' or 'salt-run state.orchestrate'")

// Open starts the controller's own run. Its ID is that of the machine with _master after it, as a master's is.
func (o *Orchestrator) Open(ctx context.Context, options engine.Options) (*states.Env, error) {
	options.Opts = options.Opts.Copy()
	options.Opts.Set("rollout", value.NewDict("id", o.Fleet.RunID())) // the controller's history has the hosts' ID
	options.Files = o.Fleet.Files()
	if options.Run == nil {
		options.Run = &states.Run{}
	}
	states.Kept[current](options.Run).Orchestrator = o
	o.Fleet.AddSecretsOf(options.Run)
	options.Run.Mine = o.Fleet.Asker(nil).Mine
	// The controller may be one of the hosts, whose own runs would wait for this one for ever.
	options.Run.Locker = func(context.Context) (func(), error) { return func() {}, nil }
	hasID := options.Opts.Flag("id")
	options.Adapt = func(env *states.Env) {
		env.Run.Runner = func(name string, args value.Args) (any, error) { return o.Runner(env, name, args) }
		if !hasID {
			id := env.Opts.Text("id") + "_master"
			env.Opts.Set("id", id)
			env.Grains.Set("id", id)
		}
	}
	session, err := engine.Open(ctx, options)
	if session == nil {
		return nil, err
	}
	states.Kept[current](options.Run).pillar = session.Env.Pillar
	return session.Env, nil // a pillar that is at fault says so itself, and Run refuses it
}

// Run compiles an orchestration and runs its steps. An error means that none ran.
func (o *Orchestrator) Run(env *states.Env, request *Request) (*result.Run, error) {
	overrides := engine.Overrides{Saltenv: request.Saltenv, Pillarenv: request.Pillarenv, Pillar: request.Pillar}
	if request.Test != nil && *request.Test {
		overrides.Test = request.Test
	}
	session, err := engine.Resume(env, overrides)
	if err != nil {
		return nil, err
	}
	sls := strings.Split(strings.Join(request.Mods, ","), ",")
	plan, err := session.Plan(engine.Selection{SLS: sls, Exclude: request.Exclude})
	if err != nil {
		return nil, err
	}
	if err := refuseUnsupported(plan); err != nil {
		return nil, err
	}
	passFunArguments(plan)
	return plan.Apply()
}

// refuseUnsupported keeps an orchestration from stopping half-way, say with a node drained, at a step it cannot do.
func refuseUnsupported(plan *engine.Plan) error {
	var problems problem.List
	for _, chunk := range plan.Chunks {
		var err error
		switch chunk.State() {
		case "salt.runner":
			err = unsupportedRunner(chunk.Name)
		case "salt.state", "salt.function":
			err = checkArguments(plan.Env, chunk)
		default:
			err = unsupportedStep(chunk.State())
		}
		if err != nil {
			at := plan.Tree.Position(chunk.ID)
			problems = append(problems, problem.Errorf(problem.Other, at, "%s: %w", chunk.ID, err))
		}
	}
	return problems.Err()
}

// checkArguments finds an argument that a step lacks or does not know.
func checkArguments(env *states.Env, chunk *compile.Chunk) error {
	state, err := env.Modules.State(env, chunk.State())
	if err != nil {
		return err
	}
	return errors.Join(append(chunk.MissingArguments(state), chunk.UnknownArguments(state))...)
}

// needMaster are the steps that only a running master can do, and what of it they need.
var needMaster = map[string]string{
	"salt.wait_for_event": "a master's event bus",
	"salt.wheel":          "a master's keys and configuration",
	"event.send":          "a master's event bus",
	"event.wait":          "a master's event bus",
	"event.fire_master":   "a master's event bus",
}

func unsupportedStep(state string) error {
	if needMaster[state] == "" {
		return nil
	}
	return fmt.Errorf("%s needs %s, and formula runs no master", state, needMaster[state])
}

// severity orders the statuses. Over several steps, a host keeps the worst.
var severity = []result.HostStatus{
	result.HostUntouched, result.HostUnchanged, result.HostChanged, result.HostDrifted,
	result.HostUnreachable, result.HostFailed,
}

// record adds a host's part in one step.
func (o *Orchestrator) record(part *result.Host) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.hosts == nil {
		o.hosts = map[string]*result.Host{}
	}
	host := o.hosts[part.ID]
	if host == nil {
		host = &result.Host{ID: part.ID, Status: part.Status, Returns: value.NewDict()}
		o.hosts[part.ID] = host
	}
	host.Returns.Update(part.Returns)
	if slices.Index(severity, part.Status) >= slices.Index(severity, host.Status) {
		host.Status = part.Status
		host.Err = part.Err
	}
}

// Hosts says what became of each host that a step picked.
func (o *Orchestrator) Hosts(test bool) *result.Rollout {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	whole := &result.Rollout{Test: test, ID: o.Fleet.RunID()}
	for _, id := range o.Fleet.Roster.IDs() {
		if host := o.hosts[id]; host != nil {
			whole.Hosts = append(whole.Hosts, host)
		}
	}
	return whole
}

// Reply is what state.orchestrate returns. If no step ran, it holds the reasons.
func Reply(env *states.Env, run *result.Run, err error) *value.Dict {
	var steps any = value.ListOf(problem.Split(err).Messages())
	retcode := 1
	if err == nil {
		steps = run.Returns(false)
		if !run.Failed {
			retcode = 0
		}
	}
	data := value.NewDict(env.Opts.Text("id"), steps)
	return value.NewDict("data", data, "outputter", "highstate", "retcode", retcode)
}

package firewalld

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type zoneState struct {
	Name            string   `arg:",required"`
	BlockICMP       []string `arg:"block_icmp"`
	PruneBlockICMP  bool     `arg:"prune_block_icmp"`
	Default         bool
	Masquerade      *bool
	Ports           []string
	PrunePorts      bool
	PortFwd         []string
	PrunePortFwd    bool
	Services        []string
	PruneServices   bool
	Interfaces      []string
	PruneInterfaces bool
	Sources         []string
	PruneSources    bool
	RichRules       []string
	PruneRichRules  bool
}

type serviceState struct {
	Name      string `arg:",required"`
	Ports     []string
	Protocols []string
}

func init() {
	states.Register(states.Spec[zoneState]{
		Name:  "firewalld.present",
		Doc:   "Makes a zone, and gives it services, ports, sources, interfaces and rules.",
		Check: checkZone,
	})
	states.Register(states.Spec[serviceState]{
		Name:  "firewalld.service",
		Doc:   "Makes a service that has just these ports and protocols.",
		Check: checkService,
	})
}

// step is one entry of a state's changes.
type step struct {
	key      string
	old, new any
	commands [][]string
	reversal *states.Reversal
	creates  string // what it makes that no state can remove again
}

func (e *edit) step(scope string) step {
	return step{key: e.report, old: e.shown(e.before), new: e.shown(e.after), commands: e.commands(scope)}
}

func declareZone(name string, pairs ...any) states.Declaration {
	return states.Declaration{State: "firewalld.present", Args: value.NewDict(append([]any{"name", name}, pairs...)...)}
}

func checkZone(env *states.Env, a *zoneState) (states.Plan, error) {
	zones, err := askListing(env, "--permanent", "--list-all-zones")
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error: %w", err)
	}
	var steps []step
	if !zones.Has(a.Name) {
		create := [][]string{{"--permanent", "--new-zone=" + a.Name}}
		steps = append(steps, step{key: a.Name, old: value.ListOf(zones.Names()), new: a.Name, commands: create})
		steps[0].creates = "the new firewalld zone " + a.Name
	}
	steps = append(steps, a.masqueradeSteps(zones.Child(a.Name))...)
	listSteps, err := a.listSteps(zones.Child(a.Name))
	if err != nil {
		return states.Plan{}, err
	}
	defaultSteps, err := a.defaultSteps(env)
	if err != nil {
		return states.Plan{}, fmt.Errorf("Error: %w", err)
	}
	steps = slices.Concat(steps, listSteps, defaultSteps)
	prediction := fmt.Sprintf("Configuration for '%s' will change:", a.Name)
	for _, s := range steps {
		prediction += fmt.Sprintf("\n%s:\n    old: %s\n    new: %s", s.key, value.Str(s.old), value.Str(s.new))
	}
	return planSteps(env, a.Name, steps, prediction, nil), nil
}

func (a *zoneState) listSteps(settings *value.Dict) (steps []step, err error) {
	wantedForwards, err := listedForwards(a.PortFwd)
	if err != nil {
		return nil, err
	}
	for _, each := range []struct {
		list
		wanted []string
		prune  bool
	}{
		{icmpBlocks, a.BlockICMP, a.PruneBlockICMP},
		{ports, a.Ports, a.PrunePorts},
		{forwards, wantedForwards, a.PrunePortFwd},
		{services, a.Services, a.PruneServices},
		{interfaces, a.Interfaces, a.PruneInterfaces},
		{sources, a.Sources, a.PruneSources},
		{richRules, a.RichRules, a.PruneRichRules},
	} {
		e := each.compare(each.in(settings), each.wanted, each.prune)
		if e == nil {
			continue
		}
		s := e.step("--zone=" + a.Name)
		s.reversal = &states.Reversal{
			Subject: e.heading + " of firewalld zone " + a.Name,
			Before:  declareZone(a.Name, e.argument, e.written(e.before), "prune_"+e.argument, true),
			After:   declareZone(a.Name, e.argument, e.written(e.after), "prune_"+e.argument, true),
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func masquerades(settings *value.Dict) bool {
	return slices.Contains(list{heading: "masquerade"}.in(settings), "yes")
}

func (a *zoneState) masqueradeSteps(settings *value.Dict) []step {
	if a.Masquerade == nil || *a.Masquerade == masquerades(settings) {
		return nil
	}
	option, report := "--remove-masquerade", "Masquerading successfully disabled."
	if *a.Masquerade {
		option, report = "--add-masquerade", "Masquerading successfully set."
	}
	commands := [][]string{{"--permanent", "--zone=" + a.Name, option}}
	return []step{{key: "masquerade", old: "", new: report, commands: commands, reversal: &states.Reversal{
		Subject: "masquerading of firewalld zone " + a.Name,
		Before:  declareZone(a.Name, "masquerade", !*a.Masquerade),
		After:   declareZone(a.Name, "masquerade", *a.Masquerade),
	}}}
}

// defaultSteps come last, and load the zone first. The default takes effect at once, and a zone that did not yet let
// SSH in would lock everyone out.
func (a *zoneState) defaultSteps(env *states.Env) ([]step, error) {
	if !a.Default {
		return nil, nil
	}
	current, err := ask(env, "--get-default-zone")
	if err != nil || current == a.Name {
		return nil, err
	}
	commands := [][]string{{"--reload"}, {"--set-default-zone=" + a.Name}}
	return []step{{key: "default", old: current, new: a.Name, commands: commands, reversal: &states.Reversal{
		Subject: "firewalld's default zone",
		Before:  declareZone(current, "default", true),
		After:   declareZone(a.Name, "default", true),
	}}}, nil
}

func checkService(env *states.Env, a *serviceState) (states.Plan, error) {
	listing, err := askListing(env, "--permanent", "--info-service="+a.Name)
	isNew := err != nil && strings.Contains(err.Error(), "INVALID_SERVICE")
	if err != nil && !isNew {
		return states.Plan{}, fmt.Errorf("Error: %w", err)
	}
	settings := listing.Child(a.Name)
	declare := func(wantedPorts, wantedProtocols []string) states.Declaration {
		args := value.NewDict("name", a.Name, "ports", value.ListOf(wantedPorts),
			"protocols", value.ListOf(wantedProtocols))
		return states.Declaration{State: "firewalld.service", Args: args}
	}
	var steps []step
	for _, e := range []*edit{
		ports.compare(ports.in(settings), a.Ports, true),
		protocols.compare(protocols.in(settings), a.Protocols, true),
	} {
		if e != nil {
			steps = append(steps, e.step("--service="+a.Name))
		}
	}
	if len(steps) > 0 {
		steps[0].reversal = &states.Reversal{
			Subject: "firewalld service " + a.Name,
			Before:  declare(ports.in(settings), protocols.in(settings)),
			After:   declare(a.Ports, a.Protocols),
		}
	} else if isNew {
		steps = []step{{key: "service", old: "", new: a.Name}}
	}
	if isNew {
		steps[0].commands = slices.Insert(steps[0].commands, 0, []string{"--permanent", "--new-service=" + a.Name})
		steps[0].creates = "the new firewalld service " + a.Name
	}
	changes := value.NewDict()
	for _, s := range steps {
		s.report(changes)
	}
	return planSteps(env, a.Name, steps, fmt.Sprintf("Configuration for '%s' will change.", a.Name), changes), nil
}

func (s step) report(changes *value.Dict) {
	changes.Set(s.key, value.NewDict("old", s.old, "new", s.new))
}

func planSteps(env *states.Env, name string, steps []step, prediction string, changes *value.Dict) states.Plan {
	if len(steps) == 0 {
		return states.Settled("'%s' is already in the desired state.", name)
	}
	return states.Predict(prediction, changes, func(w host.Writer) (states.Result, error) {
		result := states.Changed(value.NewDict(), "'%s' was configured.", name)
		err := applySteps(env, w, steps, &result)
		// Also after a failure: the next run looks only at the permanent configuration, and would not load it.
		_, reloadErr := change(env, w, "--reload")
		if err = cmp.Or(err, reloadErr); err != nil {
			return result, fmt.Errorf("Error: %w", err)
		}
		return result, nil
	})
}

func applySteps(env *states.Env, w host.Writer, steps []step, result *states.Result) error {
	for _, s := range steps {
		if s.reversal != nil { // a step that fails may have been done in part
			result.Reversals = append(result.Reversals, *s.reversal)
		}
		for _, command := range s.commands {
			if _, err := change(env, w, command...); err != nil {
				return err
			}
		}
		if s.creates != "" {
			result.Lasting = append(result.Lasting, s.creates)
		}
		s.report(result.Changes)
	}
	return nil
}

package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"formula/jinja/bind"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/tool"
)

// Pool is the arguments that describe a range of addresses.
type Pool struct {
	Subnet, Gateway          string
	Iprange, IPRange         string
	AuxAddresses, AuxAddress any
}

type networkArgs struct {
	Target
	Translation
	Containers                     any
	Reconnect                      bool `default:"true"`
	Driver, Scope                  string
	Options, DriverOpts, DriverOpt any
	Labels                         any
	Internal, Attachable, Ingress  bool
	EnableIPv6                     bool `arg:"enable_ipv6"`
	IPv6                           bool `arg:"ipv6"`
	CheckDuplicate                 bind.Ignored
	IPAM                           *value.Dict `arg:"ipam"`
	IPAMDriver                     string      `arg:"ipam_driver"`
	IPAMOpts                       any         `arg:"ipam_opts"`
	IPAMPools                      []any       `arg:"ipam_pools"`
	Pool
}

func init() {
	register("docker_network.present", "Keeps a network, and recreates it when its settings differ.", checkNetwork, nil)
	register("docker_network.absent", "Disconnects a network's containers, and removes it.", checkNetworkAbsent, nil)
}

func (e *engine) network(name string) (*value.Dict, error) { return e.find(at("networks", name), name) }

// fields leaves out what is not given.
func (p *Pool) fields() *value.Dict {
	others, _ := asMapping(cmp.Or(p.AuxAddresses, p.AuxAddress))
	fields := value.NewDict("Subnet", p.Subnet, "IPRange", cmp.Or(p.Iprange, p.IPRange), "Gateway", p.Gateway,
		"AuxiliaryAddresses", others)
	for _, key := range fields.Names() {
		if !fields.Flag(key) {
			fields.Delete(key)
		}
	}
	return fields
}

// body is the request that makes the network.
func (a *networkArgs) body() (*value.Dict, error) {
	pools := value.NewList()
	if own := a.fields(); own.Len() > 0 {
		pools.Append(own)
	}
	for _, given := range a.IPAMPools {
		pool, err := bind.Into[Pool](value.Args{Keywords: readPairs(given, "=")})
		if err != nil {
			return nil, fmt.Errorf("ipam_pools: %w", err)
		}
		pools.Append(pool.fields())
	}
	addressing := a.IPAM
	if addressing == nil {
		options, _ := asMapping(a.IPAMOpts)
		addressing = value.NewDict("Driver", cmp.Or(a.IPAMDriver, "default"), "Options", options, "Config", pools)
	} else if len(pools.Items) > 0 || a.IPAMDriver != "" || a.IPAMOpts != nil {
		return nil, errors.New("Cannot mix the 'ipam' argument with any of the IPAM config arguments.")
	}
	options, _ := asMapping(cmp.Or(a.Options, a.DriverOpts, a.DriverOpt))
	labels, _ := asMapping(a.Labels)
	return value.NewDict("Name", a.Name, "CheckDuplicate", true, "Driver", cmp.Or(a.Driver, "bridge"), "Scope", a.Scope,
		"Internal", a.Internal, "Attachable", a.Attachable, "Ingress", a.Ingress, "EnableIPv6", a.EnableIPv6 || a.IPv6,
		"Options", options, "Labels", labels, "IPAM", addressing), nil
}

// networkChanges passes over the options, subnets and gateways that the daemon may have added.
func networkChanges(current, wanted *value.Dict, d daemon) *value.Dict {
	changes := value.NewDict()
	compare := func(into *value.Dict, field string, before, after any) {
		if !value.Equal(canonical(field, before), canonical(field, after)) {
			into.Set(field, oldNew(before, after))
		}
	}
	for _, field := range []string{"Driver", "Internal", "Attachable", "Ingress", "EnableIPv6", "Labels"} {
		compare(changes, field, current.Get(field), wanted.Get(field))
	}
	options, addressing := value.NewDict(), value.NewDict()
	for _, key := range slices.Concat(wanted.Child("Options").Names(), current.Child("Options").Names()) {
		if wanted.Child("Options").Has(key) || !d.mayAddOption(current, key) {
			compare(options, key, current.Child("Options").Get(key), wanted.Child("Options").Get(key))
		}
	}
	before, after := current.Child("IPAM"), wanted.Child("IPAM")
	compare(addressing, "Driver", before.Get("Driver"), cmp.Or(after.Text("Driver"), "default"))
	compare(addressing, "Options", before.Get("Options"), after.Get("Options"))
	for _, pool := range dicts(after.Get("Config")) {
		isThere := func(found *value.Dict) bool { return covers(found, pool) }
		if !slices.ContainsFunc(dicts(before.Get("Config")), isThere) {
			addressing.Set("Config", oldNew(before.Get("Config"), after.Get("Config")))
		}
	}
	if options.Len() > 0 {
		changes.Set("Options", options)
	}
	if addressing.Len() > 0 {
		changes.Set("IPAM", addressing)
	}
	return changes
}

// covers lets the daemon choose a subnet and a gateway that are not asked for.
func covers(found, wanted *value.Dict) bool {
	for _, key := range []string{"Subnet", "Gateway", "IPRange", "AuxiliaryAddresses"} {
		isChosen := !wanted.Flag(key) && (key == "Subnet" || key == "Gateway")
		if !isChosen && !value.Equal(canonical(key, wanted.Get(key)), canonical(key, found.Get(key))) {
			return false
		}
	}
	return true
}

func isBuiltIn(network string) bool {
	return slices.Contains([]string{"bridge", "host", "none"}, network)
}

// members describes the containers that are in a network, stopped ones too.
func (e *engine) members(network string) ([]*value.Dict, error) {
	filters, err := json.Dump(value.NewDict("network", value.NewList(network)), json.Options{})
	if err != nil {
		return nil, err
	}
	listed, err := e.list(at("containers", "json").with("all", "true", "filters", filters))
	var members []*value.Dict
	for _, entry := range listed {
		container, err := e.container(entry.Text("Id"))
		if err != nil {
			return nil, err
		}
		if endpointsOf(container).Has(network) {
			members = append(members, container)
		}
	}
	return members, err
}

// newcomers describes those of the named containers that exist and are not in the network.
func (a *networkArgs) newcomers(e *engine) ([]*value.Dict, error) {
	var newcomers []*value.Dict
	for _, name := range tool.CommaList(a.Containers) {
		container, err := e.container(name)
		if err != nil {
			return nil, err
		}
		if container == nil {
			e.env.Log.Warn("a container of a network does not exist", "network", a.Name, "container", name)
		} else if !endpointsOf(container).Has(a.Name) {
			newcomers = append(newcomers, container)
		}
	}
	return newcomers, nil
}

func checkNetwork(e *engine, a *networkArgs) (states.Plan, error) {
	wanted, err := a.body()
	if err != nil {
		return states.Plan{}, err
	}
	current, err := e.network(a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	newcomers, err := a.newcomers(e)
	if err != nil {
		return states.Plan{}, err
	}
	d, err := e.daemon()
	if err != nil {
		return states.Plan{}, err
	}
	const right = "Network '%s' already exists, and is configured as specified"
	r := &report{changes: value.NewDict()}
	different := networkChanges(current, wanted, d)
	var prediction string
	var step func(w host.Writer) error
	switch {
	case current == nil:
		prediction = "Network will be created"
		step = func(w host.Writer) error { return a.create(e, w, r, wanted) }
	case different.Len() > 0:
		prediction = "Network would be recreated with new config"
		r.changes.Set(a.Name, different)
		step = func(w host.Writer) error { return a.recreate(e, w, r, current, wanted) }
	case newcomers != nil:
		prediction = "Containers would be connected to the network"
		r.say(right, a.Name)
		step = func(host.Writer) error { return nil }
	default:
		return states.Settled(right, a.Name), nil
	}
	return states.Predict(prediction, r.changes.Copy(), func(w host.Writer) (states.Result, error) {
		if err := step(w); err != nil {
			return r.result(states.Failed), err
		}
		for _, container := range newcomers {
			if err := e.join(w, a.Name, container.Text("Id"), nil); err != nil {
				return r.result(states.Failed), err
			}
			r.list("connected", nameOf(container))
		}
		return r.result(states.Succeeded), nil
	}), nil
}

func (a *networkArgs) create(e *engine, w host.Writer, r *report, wanted *value.Dict) error {
	if _, err := e.post(w, at("networks", "create"), wanted); err != nil {
		return fmt.Errorf("Failed to create network '%s': %w", a.Name, err)
	}
	r.changes.Set("created", true)
	r.say("Network '%s' created", a.Name)
	return nil
}

// recreate puts the old network back, with its containers, if the daemon refuses the new one.
func (a *networkArgs) recreate(e *engine, w host.Writer, r *report, current, wanted *value.Dict) error {
	members, err := e.dissolve(w, a.Name)
	if err == nil {
		_, err = e.post(w, at("networks", "create"), wanted)
		if err != nil {
			_, errBack := e.post(w, at("networks", "create"), current)
			err = errors.Join(err, errBack)
		}
	}
	if err != nil {
		r.changes.Clear()
		for _, container := range members {
			err = errors.Join(err, e.rejoin(w, a.Name, container))
		}
		return fmt.Errorf("Failed to recreate network '%s': %w", a.Name, err)
	}
	r.changes.Set("recreated", true)
	r.say("Network '%s' was replaced with updated config", a.Name)
	for _, container := range members {
		name := nameOf(container)
		if a.Containers == nil && a.Reconnect || slices.Contains(tool.CommaList(a.Containers), name) {
			err = errors.Join(err, e.rejoin(w, a.Name, container))
			r.list("reconnected", name)
		} else {
			r.list("disconnected", name)
		}
	}
	return err
}

// rejoin gives a container its aliases and links back, and its fixed address if that still lies in the network.
func (e *engine) rejoin(w host.Writer, network string, container *value.Dict) error {
	endpoint := chosenSettings(container, endpointsOf(container).Child(network))
	err := e.join(w, network, container.Text("Id"), endpoint)
	if err != nil && endpoint.Flag("IPAMConfig") {
		endpoint.Delete("IPAMConfig")
		return e.join(w, network, container.Text("Id"), endpoint)
	}
	return err
}

// dissolve removes a network. Even on an error, it returns the containers that it has disconnected.
func (e *engine) dissolve(w host.Writer, network string) ([]*value.Dict, error) {
	if isBuiltIn(network) {
		return nil, fmt.Errorf("%s is one of Docker's own networks", network)
	}
	members, err := e.members(network)
	if err != nil {
		return nil, err
	}
	for i, container := range members {
		if err := e.leave(w, network, container.Text("Id")); err != nil {
			return members[:i], err
		}
	}
	return members, e.delete(w, at("networks", network))
}

func checkNetworkAbsent(e *engine, a *Target) (states.Plan, error) {
	current, err := e.network(a.Name)
	if err != nil || current == nil {
		return states.Settled("Network '%s' already absent", a.Name), err
	}
	return states.Predict("Network '"+a.Name+"' will be removed", nil, func(w host.Writer) (states.Result, error) {
		r := &report{changes: value.NewDict()}
		members, err := e.dissolve(w, nameOf(current))
		for _, container := range members {
			r.list("disconnected", nameOf(container))
		}
		if err != nil {
			return r.result(states.Failed), fmt.Errorf("Failed to remove network: %w", err)
		}
		r.changes.Set("removed", true)
		return states.Changed(r.changes, "Removed network '%s'", a.Name), nil
	}), nil
}

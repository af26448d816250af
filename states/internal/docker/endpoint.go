package docker

// An endpoint is a container's place in a network.

import (
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states/host"
)

// readEndpoints turns the argument networks into the API's settings for each network. It is nil if that is not given.
func readEndpoints(given any) (*value.Dict, error) {
	if given == nil {
		return nil, nil
	}
	endpoints := value.NewDict()
	for network, arguments := range readPairs(given, "=").All() {
		endpoint, addresses := value.NewDict(), value.NewDict()
		for key, v := range readPairs(arguments, "=").All() {
			texts, _ := asTexts(v)
			switch key {
			case "aliases":
				endpoint.Set("Aliases", texts)
			case "links":
				links, _ := asLinks(v)
				endpoint.Set("Links", links)
			case "ipv4_address":
				addresses.Set("IPv4Address", v)
			case "ipv6_address":
				addresses.Set("IPv6Address", v)
			case "link_local_ips":
				addresses.Set("LinkLocalIPs", texts)
			default:
				return nil, unsupported(fmt.Sprintf("the argument '%s' of a network", value.Str(key)))
			}
		}
		if addresses.Len() > 0 { // Salt takes an empty one for a difference
			endpoint.Set("IPAMConfig", addresses)
		}
		endpoints.Set(value.Str(network), endpoint)
	}
	return endpoints, nil
}

func endpointsOf(container *value.Dict) *value.Dict {
	return container.Child("NetworkSettings").Child("Networks")
}

// chosenSettings returns what of an endpoint was asked for, without the aliases that the daemon adds.
func chosenSettings(container, endpoint *value.Dict) *value.Dict {
	id := container.Text("Id")
	automatic := value.NewList(id[:min(shortID, len(id))], nameOf(container), container.Child(config).Text("Hostname"))
	addresses := value.NewDict()
	for key, address := range endpoint.Child("IPAMConfig").All() {
		if value.Truth(address) {
			addresses.Set(key, address)
		}
	}
	return value.NewDict(
		"Aliases", canonical("Aliases", without(endpoint.Get("Aliases"), automatic)),
		"Links", canonical("Links", endpoint.Get("Links")),
		"IPAMConfig", canonical("IPAMConfig", addresses))
}

// endpointChanges says for each network how a container's place in it must change. With no wanted networks, none must.
func endpointChanges(container, wanted *value.Dict) *value.Dict {
	changes := value.NewDict()
	if wanted == nil {
		return changes
	}
	current := endpointsOf(container)
	for _, network := range slices.Concat(current.Names(), wanted.Names()) {
		before := chosenSettings(container, current.Child(network))
		after := chosenSettings(container, wanted.Child(network))
		different := value.NewDict()
		for _, field := range before.Names() {
			if !value.Equal(before.Get(field), after.Get(field)) {
				different.Set(field, oldNew(before.Get(field), after.Get(field)))
			}
		}
		if current.Has(network) != wanted.Has(network) {
			different.Set("IPConfiguration",
				oldNew(addressing(current.Has(network), before), addressing(wanted.Has(network), after)))
		}
		if different.Len() > 0 {
			changes.Set(network, different)
		}
	}
	return changes
}

func addressing(connected bool, chosen *value.Dict) string {
	switch {
	case !connected:
		return "not connected"
	case chosen.Flag("IPAMConfig"):
		return "static"
	}
	return "automatic"
}

func (e *engine) join(w host.Writer, network, id string, endpoint *value.Dict) error {
	body := value.NewDict("Container", id, "EndpointConfig", endpoint.Copy())
	_, err := e.post(w, at("networks", network, "connect"), body)
	return err
}

func (e *engine) leave(w host.Writer, network, id string) error {
	_, err := e.post(w, at("networks", network, "disconnect"), value.NewDict("Container", id))
	return err
}

// rewire brings a container's networks to the wanted ones, and says what it did.
func (e *engine) rewire(w host.Writer, container, wanted *value.Dict) (done []string, err error) {
	id := container.Text("Id")
	for _, network := range slices.Sorted(slices.Values(endpointChanges(container, wanted).Names())) {
		old := endpointsOf(container).Child(network)
		sentence := "Connected to network '%s'"
		if old != nil {
			if err := e.leave(w, network, id); err != nil {
				return done, err
			}
			sentence = "Reconnected to network '%s' with updated configuration"
		}
		if !wanted.Has(network) {
			sentence = "Disconnected from network '%s'"
		} else if err := e.join(w, network, id, wanted.Child(network)); err != nil {
			if old != nil {
				_ = e.join(w, network, id, chosenSettings(container, old)) // the first error is the one to report
			}
			return done, err
		}
		done = append(done, fmt.Sprintf(sentence, network))
	}
	return done, nil
}

// checkNetworks fails before a container is touched if it is to join a network that does not exist.
func (e *engine) checkNetworks(wanted *value.Dict) error {
	for _, name := range wanted.Names() {
		found, err := e.network(name)
		if err != nil {
			return err
		}
		if found == nil {
			return fmt.Errorf("The following networks are not present: %s", name)
		}
	}
	return nil
}

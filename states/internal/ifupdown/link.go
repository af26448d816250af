package ifupdown

import (
	"context"
	"fmt"
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/utility"
)

// isUp says whether an interface is up or, for a name such as eth0:1, whether an address has that label.
func isUp(env *states.Env, name string) (bool, error) {
	answer, err := env.Call("network.interfaces", value.Args{})
	interfaces, _ := answer.(*value.Dict)
	if interfaces.Has(name) {
		return interfaces.Child(name).Flag("up"), err
	}
	isLabelled := func(address any) bool {
		described, _ := address.(*value.Dict)
		return described.Text("label") == name
	}
	for _, other := range interfaces.Names() {
		for _, kind := range []string{"inet", "secondary"} {
			addresses, _ := value.AsItems(interfaces.Child(other).Get(kind))
			if slices.ContainsFunc(addresses, isLabelled) {
				return true, err
			}
		}
	}
	return false, err
}

// uninterrupted returns an environment whose commands go on when the run is stopped, as it is when the connection
// that started it drops. Stopping between ifdown and ifup would leave the host cut off.
func uninterrupted(env *states.Env) *states.Env {
	derived := *env
	derived.Context = context.WithoutCancel(env.Context)
	return &derived
}

func bringUp(env *states.Env, w host.Writer, name string) error {
	_, err := utility.Named("ifup").Do(env, w, name)
	return err
}

// takeDown also clears ifupdown's record of an interface that is down already, which would make ifup do nothing.
// Its status is ignored: it fails for an address that has gone, and callers look at the interface itself.
func takeDown(env *states.Env, w host.Writer, name string) error {
	_, err := utility.Named("ifdown").Run(env, w, "--force", name)
	return err
}

func ensureDown(env *states.Env, w host.Writer, name string) error {
	if up, err := isUp(env, name); !up {
		return err
	}
	if err := takeDown(env, w, name); err != nil {
		return err
	}
	if up, err := isUp(env, name); !up {
		return err
	}
	return fmt.Errorf("Interface %s is still up after ifdown", name)
}

func installHelper(env *states.Env, name string) error {
	if name == "" {
		return nil
	}
	installed, err := env.Call("pkg.version", value.Positional(name))
	if err == nil && !value.Truth(installed) {
		_, err = env.Call("pkg.install", value.Positional(name))
	}
	return err
}

package network

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/hostnet"
)

type familyArgs struct{ Family string }

func init() {
	states.RegisterFunction("network.routes", "Lists the routes of the main table.",
		func(_ *states.Env, args *familyArgs) (any, error) { return routes(args.Family, false) })
	states.RegisterFunction("network.default_route", "Lists the default routes.",
		func(_ *states.Env, args *familyArgs) (any, error) { return routes(args.Family, true) })
}

func routes(family string, defaultOnly bool) (any, error) {
	if family != "" && family != "inet" && family != "inet6" {
		return nil, fmt.Errorf("Invalid address family %s", family)
	}
	all, err := hostnet.Routes()
	found := value.NewList()
	for _, route := range all {
		row := describeRoute(route)
		if (family == "" || family == row.Text("addr_family")) && (!defaultOnly || route.Destination.Bits() == 0) {
			found.Append(row)
		}
	}
	return found, err
}

func describeRoute(route hostnet.Route) *value.Dict {
	family, destination, gateway, mask, flags := "inet6", route.Destination.String(), "::", "", "U"
	if route.Destination.Addr().Is4() {
		family = "inet"
		destination = route.Destination.Addr().String()
		gateway = "0.0.0.0"
		mask = netmask(route.Destination).String()
	}
	if route.Gateway.IsValid() {
		gateway, flags = route.Gateway.String(), "UG"
	}
	return value.NewDict("addr_family", family, "destination", destination, "gateway", gateway,
		"netmask", mask, "flags", flags, "interface", route.Interface)
}

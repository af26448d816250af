// Package dns has the dig and dnsutil functions, which look names up.
package dns

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"formula/jinja/ambient"
	"formula/jinja/value"
	"formula/states"
	"formula/states/hostnet"
)

type queryArgs struct {
	Host       string `arg:",required"`
	Nameserver string
}

func init() {
	for record, family := range map[string]string{"A": "ip4", "AAAA": "ip6"} {
		states.RegisterFunction("dig."+record, "Lists the addresses in a name's "+record+" records, by running dig.",
			func(env *states.Env, args *queryArgs) (any, error) { return dig(env, record, args) })
		states.RegisterFunction("dnsutil."+record,
			"Lists a name's "+record+" addresses, by dig if it is installed and by the resolver if not.",
			func(env *states.Env, args *queryArgs) (any, error) {
				if args.Nameserver != "" || env.Host.Which("dig") != "" {
					return dig(env, record, args)
				}
				if found := hostnet.Resolve(env.Context, family, args.Host); len(found.Items) > 0 {
					return found, nil
				}
				return "Unable to resolve " + args.Host, nil
			})
	}
	states.RegisterFunction("dnsutil.serial",
		"Returns a zone's serial number, kept in a grain, and with update first advances it.", serial)
}

func dig(env *states.Env, record string, args *queryArgs) (any, error) {
	if env.Host.Which("dig") == "" {
		return nil, errors.New("this lookup needs the program dig, which is not installed")
	}
	argv := []string{"dig", "+short", "-q", args.Host, "-t", record}
	if args.Nameserver != "" {
		argv = append(argv, "@"+args.Nameserver)
	}
	answer, err := env.Host.Output(env.Context, argv...)
	addresses := value.NewList()
	if err != nil {
		env.Log.Warn("Taking a failed lookup for one with no answer: " + err.Error())
		return addresses, nil
	}
	for word := range strings.FieldsSeq(answer) {
		if _, err := netip.ParseAddr(word); err == nil {
			addresses.Append(word)
		}
	}
	return addresses, nil
}

type serialArgs struct {
	Zone   string
	Update bool
}

func serial(env *states.Env, args *serialArgs) (any, error) {
	grain := strings.TrimSuffix("dnsserial_"+args.Zone, "_")
	stored := env.Grains.Text(grain)
	next := ambient.Now(env.Context).Format("20060102") + "01"
	number, err := strconv.Atoi(stored)
	switch {
	case !args.Update && stored != "":
		return env.Grains.Get(grain), nil
	case !args.Update:
		return next, nil
	case err == nil && stored >= next:
		next = strconv.Itoa(number + 1)
	}
	_, err = env.Call("grains.setval", value.Positional(grain, next))
	return next, err
}

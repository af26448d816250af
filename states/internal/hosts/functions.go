package hosts

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type hostCall struct {
	Host string `arg:",required"`
}

type addressCall struct {
	IP string `arg:",required"`
}

type pairCall struct {
	addressCall
	Alias []string `arg:",required"`
}

func (a *pairCall) names() string { return strings.Join(a.Alias, " ") }

type setCall struct {
	pairCall
	Comment string
}

type commentCall struct {
	addressCall
	Comment string `arg:",required"`
}

func init() {
	registerQuery("hosts.list_hosts", "Returns the hosts file by address.", func(t *table, _ *states.NoArgs) any {
		return t.listing()
	})
	registerQuery("hosts.get_ip", "Returns the first address of a name, or nothing.", func(t *table, a *hostCall) any {
		return append(t.addresses(a.Host), "")[0]
	})
	registerQuery("hosts.get_alias", "Returns the names of an address.", func(t *table, a *addressCall) any {
		return value.ListOf(t.aliases(a.IP))
	})
	registerQuery("hosts.has_pair", "Says whether an address has a name, or all of a list.", hasPair)
	registerEdit("hosts.add_host", "Gives an address one more name.", func(t *table, a *pairCall) (any, error) {
		t.add(a.IP, a.names())
		return true, validate(a.IP, a.names())
	})
	registerEdit("hosts.rm_host", "Takes a name from an address.", func(t *table, a *pairCall) (any, error) {
		t.remove(a.IP, a.names())
		return true, nil
	})
	registerEdit("hosts.set_host", "Replaces the names of an address.", func(t *table, a *setCall) (any, error) {
		t.set(a.IP, a.names(), a.Comment)
		return true, validate(a.IP, a.names())
	})
	registerEdit("hosts.set_comment", "Sets the comment of an address.", func(t *table, a *commentCall) (any, error) {
		t.annotate(a.IP, a.Comment)
		return t.has(a.IP), nil
	})
}

func hasPair(t *table, a *pairCall) any {
	return t.has(a.IP) && len(t.lacking(a.IP, a.names())) == 0
}

func registerQuery[P any](name, doc string, ask func(*table, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, a P) (any, error) {
		t, err := open(env)
		if err != nil {
			return nil, err
		}
		return ask(t, a), nil
	})
}

// registerEdit adds a function of the table, which is saved if the function changed it without an error.
func registerEdit[P any](name, doc string, edit func(*table, P) (any, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a P) (any, error) {
		t, err := open(env)
		if err != nil {
			return nil, err
		}
		result, err := edit(t, a)
		if err != nil || !t.file.Differs(t.text) {
			return result, err
		}
		return result, t.save(w)
	})
}

func (t *table) listing() *value.Dict {
	listing := value.NewDict()
	comments := 0
	for _, l := range t.lines {
		if l.address == "" {
			if text := strings.TrimSpace(l.text); text != "" {
				listing.Set(fmt.Sprint("comment-", comments), value.NewList(text))
				comments++
			}
			continue
		}
		if !listing.Has(l.address) {
			listing.Set(l.address, value.NewDict("aliases", value.NewList()))
		}
		entry := listing.Child(l.address)
		entry.Get("aliases").(*value.List).Append(value.ListOf(strings.Fields(l.names)).Items...)
		if l.comment != "" {
			entry.Set("comment", l.comment)
		}
	}
	return listing
}

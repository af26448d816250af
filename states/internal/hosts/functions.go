package hosts

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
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
	register("hosts.list_hosts", "Returns the hosts file by address.", func(t *table, _ *states.NoArgs) any { return t.listing() })
	register("hosts.get_ip", "Returns the first address of a name, or nothing.", func(t *table, a *hostCall) any {
		return append(t.addresses(a.Host), "")[0]
	})
	register("hosts.get_alias", "Returns the names of an address.", func(t *table, a *addressCall) any { return value.ListOf(t.aliases(a.IP)) })
	register("hosts.has_pair", "Says whether an address has a name, or all of a list.", func(t *table, a *pairCall) any {
		return len(t.linesOf(a.IP)) > 0 && len(t.lacking(a.IP, a.names())) == 0
	})
	register("hosts.add_host", "Gives an address one more name.", func(t *table, a *pairCall) any {
		t.add(a.IP, a.names())
		return true
	})
	register("hosts.rm_host", "Takes a name from an address.", func(t *table, a *pairCall) any {
		t.remove(a.IP, a.names())
		return true
	})
	register("hosts.set_host", "Replaces the names of an address.", func(t *table, a *setCall) any {
		t.set(a.IP, a.names(), a.Comment)
		return true
	})
	register("hosts.set_comment", "Sets the comment of an address.", func(t *table, a *commentCall) any {
		t.annotate(a.IP, a.Comment)
		return len(t.linesOf(a.IP)) > 0
	})
}

// register adds a function of the table, which is saved if the function changed it.
func register[P any](name, doc string, use func(*table, P) any) {
	states.RegisterFunction(name, doc, func(env *states.Env, a P) (any, error) {
		t, err := open(env)
		if err != nil {
			return nil, err
		}
		result := use(t, a)
		if !t.file.Differs(t.String()) {
			return result, nil
		}
		defer env.Run.HostChanged()
		return result, t.save(env.Writer())
	})
}

func (t *table) listing() *value.Dict {
	listing, comments := value.NewDict(), 0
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
		entry.Get("aliases").(*value.List).Append(value.ListOf(l.aliases).Items...)
		if l.comment != "" {
			entry.Set("comment", l.comment)
		}
	}
	return listing
}

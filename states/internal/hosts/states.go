package hosts

import (
	"fmt"
	"net/netip"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type absentState struct {
	Name string   `arg:",required"`
	IP   []string `arg:",required"`
}

type presentState struct {
	absentState
	Comment string
	Clean   bool
}

type onlyState struct {
	Name      string   `arg:",required"`
	Hostnames []string `arg:",required"`
}

func init() {
	states.Register(states.Spec[presentState]{
		Name:    "host.present",
		Doc:     "Gives a name its addresses in the hosts file.",
		Check:   checkPresent,
		Manages: manages[presentState],
	})
	states.Register(states.Spec[absentState]{
		Name:    "host.absent",
		Doc:     "Takes a name from addresses in the hosts file.",
		Check:   checkAbsent,
		Manages: manages[absentState],
	})
	states.Register(states.Spec[onlyState]{
		Name:    "host.only",
		Doc:     "Sets all the names of an address in the hosts file.",
		Check:   checkOnly,
		Manages: manages[onlyState],
	})
}

func manages[A any](env *states.Env, _ *A) states.Managed {
	return states.ManagesPath(pathOf(env), states.EditedFile)
}

// report is what a state says in test mode, and what it says otherwise.
type report struct {
	predicted, done []string
	changes         value.Dict
}

func (r *report) say(predicted, done string, args ...any) {
	r.predicted = append(r.predicted, fmt.Sprintf(predicted, args...))
	r.done = append(r.done, fmt.Sprintf(done, args...))
}

func (r *report) record(kind, address, item string) {
	if !r.changes.Has(kind) {
		r.changes.Set(kind, value.NewDict())
	}
	r.changes.Child(kind).Set(address, value.NewList(item))
}

func (r *report) plan(t *table) states.Plan {
	done := states.Result{Comment: strings.Join(r.done, "\n"), Changes: &r.changes}
	if r.changes.Len() == 0 {
		return states.Plan{Result: done}
	}
	return states.Predict(strings.Join(r.predicted, "\n"), nil, func(w host.Writer) (states.Result, error) {
		if err := t.save(w); err != nil {
			return states.Result{}, err
		}
		return done, nil
	})
}

func checkPresent(env *states.Env, a *presentState) (states.Plan, error) {
	t, err := open(env)
	if err != nil {
		return states.Plan{}, err
	}
	r := &report{}
	for _, address := range a.IP {
		if err := a.place(t, r, address); err != nil {
			return states.Plan{}, err
		}
	}
	warnings := value.NewList()
	for _, address := range t.addresses(a.Name) {
		switch {
		case hasAddress(a.IP, address):
		case a.Clean:
			t.remove(address, a.Name)
			r.record("removed", address, a.Name)
			r.say("Host %s (%s) would be removed", "Removed host %s (%s)", a.Name, address)
		default:
			const advice = "Add that address to 'ip' to keep it, or set 'clean' to remove it."
			warnings.Append(fmt.Sprintf("Host %s present for IP address %s. %s", a.Name, address, advice))
		}
	}
	plan := r.plan(t)
	plan.Changes = &r.changes
	return withWarnings(plan, warnings), nil
}

func (a *presentState) place(t *table, r *report, address string) error {
	added := t.add(address, a.Name)
	if _, err := netip.ParseAddr(address); err != nil && added {
		return fmt.Errorf("Invalid IP Address for %s (%s)", a.Name, address)
	}
	if err := validate(address, a.Name); err != nil {
		return err
	}
	if added {
		r.record("added", address, a.Name)
		r.say("Host %s (%s) would be added", "Added host %s (%s)", a.Name, address)
	}
	if a.Comment != "" && (t.annotate(address, a.Comment) || added) {
		r.record("comment_added", address, a.Comment)
		r.say("Comment for %s (%s) would be added", "Set comment for host %s (%s)", address, a.Comment)
	} else if !added {
		const present = "Host %s (%s) already present"
		r.say(present, present, a.Name, address)
	}
	return nil
}

func withWarnings(plan states.Plan, warnings *value.List) states.Plan {
	if len(warnings.Items) == 0 {
		return plan
	}
	plan.Extra = value.NewDict("warnings", warnings)
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := apply(w)
			result.Extra = plan.Extra
			return result, err
		}
	}
	return plan
}

func checkAbsent(env *states.Env, a *absentState) (states.Plan, error) {
	t, err := open(env)
	if err != nil {
		return states.Plan{}, err
	}
	r := &report{}
	for _, address := range a.IP {
		if t.remove(address, a.Name) {
			r.changes.Set("host", a.Name)
			r.say("Host %s (%s) needs to be removed", "Removed host %s (%s)", a.Name, address)
		} else {
			const absent = "Host %s (%s) already absent"
			r.say(absent, absent, a.Name, address)
		}
	}
	return r.plan(t), nil
}

func checkOnly(env *states.Env, a *onlyState) (states.Plan, error) {
	t, err := open(env)
	if err != nil {
		return states.Plan{}, err
	}
	before := strings.Join(t.aliases(a.Name), " ")
	after := strings.Join(strings.Fields(strings.Join(a.Hostnames, " ")), " ")
	if before == after {
		return states.Settled(`IP address %s already set to "%s"`, a.Name, after), nil
	}
	if err := validate(a.Name, after); err != nil {
		return states.Plan{}, err
	}
	t.set(a.Name, after, "")
	r := &report{}
	r.changes.Set(a.Name, value.NewDict("old", before, "new", after))
	r.say(`Would change %s from "%s" to "%s"`, `successfully changed %s from "%s" to "%s"`, a.Name, before, after)
	return r.plan(t), nil
}

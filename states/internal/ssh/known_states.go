package ssh

import (
	"cmp"
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type knownPresent struct {
	Name string `arg:",required"`
	User string
	hostRequest
}

type knownAbsent struct {
	Name         string `arg:",required"`
	User, Config string
}

func init() {
	states.Register(states.Spec[knownPresent]{
		Name:  "ssh_known_hosts.present",
		Doc:   "Records a host's key, given or scanned.",
		Check: checkKnownPresent,
		Manages: func(env *states.Env, a *knownPresent) states.Managed {
			return managesKeyFile(env, a.User, knownHostsPath(a.User, a.Config))
		},
	})
	states.Register(states.Spec[knownAbsent]{
		Name:  "ssh_known_hosts.absent",
		Doc:   "Removes a host's keys.",
		Check: checkKnownAbsent,
		Manages: func(env *states.Env, a *knownAbsent) states.Managed {
			return managesKeyFile(env, a.User, knownHostsPath(a.User, a.Config))
		},
	})
}

// checkKnownPresent goes by the file alone. The host is contacted only when the plan is applied.
func checkKnownPresent(env *states.Env, a *knownPresent) (states.Plan, error) {
	config := knownHostsPath(a.User, a.Config)
	f, err := openKeyFile(env, a.User, config)
	if err := cmp.Or(err, a.validate(a.Name)); err != nil {
		return states.Plan{}, err
	}
	plan := a.predict(f, config)
	plan.Apply = func(w host.Writer) (states.Result, error) { return a.apply(env, w, f, config) }
	return plan, nil
}

func (a *knownPresent) apply(env *states.Env, w host.Writer, f *keyFile, config string) (states.Result, error) {
	changes, err := a.store(env, f, a.Name)
	if changes == nil || err != nil {
		return states.Changed(nil, "%s already exists in %s", a.Name, config), err
	}
	if err := f.save(w); err != nil {
		return states.Result{}, err
	}
	first := changes.Get("new").(*value.List).Items[0].(*value.Dict)
	comment := fmt.Sprintf("%s's key(s) saved to %s", a.Name, config)
	switch {
	case a.Key != "":
		comment = fmt.Sprintf("%s's key saved to %s (key: %s)", a.Name, config, a.Key)
	case a.Fingerprint != "":
		comment = fmt.Sprintf("%s's key saved to %s (fingerprint: %s)", a.Name, config, first.Text("fingerprint"))
	case a.Enc != "":
		comment = fmt.Sprintf("%s's %s key saved to %s (key: %s)", a.Name, a.Enc, config, first.Text("key"))
	}
	return states.Result{Comment: comment, Changes: changes}, nil
}

func (a *knownPresent) predict(f *keyFile, config string) states.Plan {
	if a.Key != "" && a.Fingerprint != "" { // Salt objects only here, and a real run stores the key
		const both = `Specify either "key" or "fingerprint", not both.`
		return states.Plan{Result: states.Result{Status: states.Failed, Comment: both}}
	}
	switch a.needs(f.hostKeys(addressOf(a.Name, a.Port))) {
	case add:
		return states.Predict(fmt.Sprintf("Key for %s is set to be added to %s", a.Name, config), nil, nil)
	case update:
		return states.Predict(fmt.Sprintf("Key for %s is set to be updated in %s", a.Name, config), nil, nil)
	}
	return states.Settled("Host %s is already in %s", a.Name, config)
}

func checkKnownAbsent(env *states.Env, a *knownAbsent) (states.Plan, error) {
	config := knownHostsPath(a.User, a.Config)
	f, err := openKeyFile(env, a.User, config)
	if err != nil {
		return states.Plan{}, err
	}
	old, err := describeHostKeys(f.hostKeys(a.Name), "")
	if old == nil {
		return states.Settled("Host is already absent"), err
	}
	f.forget(a.Name, "")
	result := states.Changed(value.NewDict("old", old, "new", nil), "%s updated.", f.file.Path)
	return f.plan(fmt.Sprintf("Key for %s is set to be removed from %s", a.Name, config), result), nil
}

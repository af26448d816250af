package ssh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

const alreadyPresent = "The authorized host key %s is already present for user %s"

type authTarget struct {
	Name string `arg:",required"`
	User string `arg:",required"`
	keyDetails
	Config              string `default:".ssh/authorized_keys"`
	FingerprintHashType bind.Ignored
}

type authAbsent struct {
	authTarget
	Source string
}

type authPresent struct {
	authAbsent
	Extra *value.Dict `arg:",extra"`
}

type authManage struct {
	authTarget
	SSHKeys []string `arg:",required"`
	Source  bind.Unsupported
	Extra   *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[authPresent]{
		Name:    "ssh_auth.present",
		Doc:     "Authorizes a public key for a user.",
		Check:   checkAuthPresent,
		Manages: func(env *states.Env, a *authPresent) states.Managed { return a.managed(env) },
	})
	states.Register(states.Spec[authAbsent]{
		Name:    "ssh_auth.absent",
		Doc:     "Removes an authorized key of a user.",
		Check:   checkAuthAbsent,
		Manages: func(env *states.Env, a *authAbsent) states.Managed { return a.managed(env) },
	})
	states.Register(states.Spec[authManage]{
		Name:    "ssh_auth.manage",
		Doc:     "Makes a list of keys the only ones authorized for a user.",
		Check:   checkAuthManage,
		Manages: func(env *states.Env, a *authManage) states.Managed { return managesKeyFile(env, a.User, a.Config) },
	})
}

func (a *authAbsent) managed(env *states.Env) states.Managed {
	managed := managesKeyFile(env, a.User, a.Config)
	if a.Source != "" {
		managed.Sources = []states.Source{{URLs: []string{a.Source}}}
	}
	return managed
}

// open reads the file, and the keys that the state is about. Reports call them by label.
func (a *authAbsent) open(env *states.Env) (f *keyFile, keys []publicKey, label string, err error) {
	f, err = openKeyFile(env, a.User, a.Config)
	if err != nil {
		return nil, nil, "", err
	}
	if a.Source == "" {
		key, err := a.complete(a.Name)
		return f, []publicKey{key}, key.key, err
	}
	keys, err = keysFrom(env, a.Source)
	for i := range keys {
		keys[i].options = cmp.Or(keys[i].options, strings.Join(a.Options, ","))
	}
	return f, keys, a.Name, err
}

var (
	pastTense = [...]string{add: "added", update: "updated"}
	changeOf  = [...]string{add: "New", update: "Updated"}
)

func checkAuthPresent(env *states.Env, a *authPresent) (states.Plan, error) {
	f, keys, label, err := a.open(env)
	if err != nil {
		return states.Plan{}, err
	}
	outcome := exists
	prediction := ""
	for _, key := range keys {
		if needs := f.authorize(key, keys...); needs != exists {
			outcome = max(outcome, needs)
			prediction += fmt.Sprintf("Set to %s: %s\n", needs, key.key)
		}
	}
	switch {
	case outcome == exists && a.Source != "" && env.Test:
		return states.Settled("All host keys in file %s are already present", source.Redact(a.Source)), nil
	case outcome == exists:
		return states.Settled(alreadyPresent, label, a.User), nil
	case a.Source == "":
		prediction = fmt.Sprintf("Key %s for user %s is set to be %s", label, a.User, pastTense[outcome])
	}
	result := states.Changed(value.NewDict(label, changeOf[outcome]),
		"The authorized host key %s for user %s was %s", label, a.User, pastTense[outcome])
	return refusingInvalid(f.plan(prediction, result), keys), nil
}

// refusingInvalid fails the plan only when it is applied: formulas are tried in test mode with made-up keys.
func refusingInvalid(plan states.Plan, keys []publicKey) states.Plan {
	if slices.ContainsFunc(keys, func(k publicKey) bool { return !isBase64(k.key) }) {
		plan.Apply = func(host.Writer) (states.Result, error) { return states.Result{}, errInvalidKey }
	}
	return plan
}

func checkAuthAbsent(env *states.Env, a *authAbsent) (states.Plan, error) {
	f, keys, label, err := a.open(env)
	if err != nil {
		return states.Plan{}, err
	}
	prediction := ""
	for _, key := range keys {
		if f.revoke(key) {
			prediction += fmt.Sprintf("Set to remove: %s\n", key.key)
		}
	}
	switch {
	case prediction == "" && !env.Test:
		return states.Settled("Key not present"), nil
	case prediction == "" && a.Source != "":
		return states.Settled("All host keys in file %s are already absent", source.Redact(a.Source)), nil
	case prediction == "":
		return states.Settled("Key is already absent"), nil
	case a.Source == "":
		prediction = fmt.Sprintf("Key %s for user %s is set for removal", label, a.User)
	}
	return f.plan(prediction, states.Changed(value.NewDict(label, "Removed"), "Key removed")), nil
}

// checkAuthManage writes once, so a bad key in the list never leaves the user locked out.
func checkAuthManage(env *states.Env, a *authManage) (states.Plan, error) {
	f, err := openKeyFile(env, a.User, a.Config)
	if err != nil {
		return states.Plan{}, err
	}
	wanted := make([]publicKey, len(a.SSHKeys))
	for i, given := range a.SSHKeys {
		wanted[i], err = a.complete(given)
		if err != nil {
			return states.Plan{}, err
		}
	}
	changes := value.NewDict()
	var predicted, unchanged []string
	for _, have := range parseKeys(f.text()) {
		isListed := slices.ContainsFunc(wanted, func(k publicKey) bool {
			return k.key == have.key && k.principals() == have.principals()
		})
		if !isListed && f.removeKeys(have.equals) {
			changes.Set(have.key, "Key removed")
			predicted = append(predicted, have.key+" Key set for removal")
		}
	}
	for _, key := range wanted {
		comment := fmt.Sprintf(alreadyPresent, key.key, a.User)
		if needs := f.authorize(key, wanted...); needs == exists {
			unchanged = append(unchanged, comment)
		} else {
			changes.Set(key.key, changeOf[needs])
			comment = fmt.Sprintf("Key %s for user %s is set to be %s", key.key, a.User, pastTense[needs])
		}
		predicted = append(predicted, comment)
	}
	result := states.Result{Comment: strings.Join(unchanged, "\n"), Changes: changes}
	if changes.Len() == 0 {
		return states.Plan{Result: result}, nil
	}
	return refusingInvalid(f.plan(strings.Join(predicted, "\n"), result), wanted), nil
}

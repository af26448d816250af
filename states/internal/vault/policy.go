package vault

import (
	"fmt"
	"net/http"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/textdiff"
)

type policyArgs struct {
	Name  string `arg:",required"`
	Rules string `arg:",required"`
}

func init() {
	states.Register(states.Spec[policyArgs]{
		Name:  "vault.policy_present",
		Doc:   "Gives a policy of Vault its rules.",
		Check: checkPolicy,
	})
}

func checkPolicy(env *states.Env, a *policyArgs) (states.Plan, error) {
	c, err := connect(env)
	if err != nil {
		return states.Plan{}, err
	}
	path := "sys/policy/" + a.Name
	current, err := c.request(env, http.MethodGet, path, nil)
	prediction, success := "Policy would be created", "Policy was created"
	predicted, made := value.NewDict("old", "", "new", a.Rules), value.NewDict("old", nil, "new", a.Rules)
	switch {
	case hasStatus(err, http.StatusNotFound):
	case err != nil:
		return states.Plan{}, fmt.Errorf("Failed to get policy: %w", err)
	case current.Text("rules") == a.Rules:
		return states.Settled("Policy exists, and has the correct content"), nil
	default:
		prediction, success = "Policy would be changed", "Policy was updated"
		made = value.NewDict("change", textdiff.Unified(current.Text("rules"), a.Rules, "", ""))
		predicted = made
	}
	return states.Predict(prediction, value.NewDict(a.Name, predicted), func(w host.Writer) (states.Result, error) {
		err := w.Request(func() error {
			_, err := c.request(env, http.MethodPut, path, value.NewDict("rules", a.Rules))
			return err
		})
		if err != nil {
			return states.Result{}, fmt.Errorf("Failed to write policy: %w", err)
		}
		return states.Changed(value.NewDict(a.Name, made), "%s", success), nil
	}), nil
}

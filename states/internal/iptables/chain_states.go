package iptables

import (
	"cmp"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
)

type chainState struct {
	Name   string `arg:",required"`
	Table  string `default:"filter"`
	Family string `default:"ipv4"`
}

type chainAbsentState struct {
	chainState
	Flush bool `default:"true"` // if false, a chain that has rules is not removed
}

type policyState struct {
	chainState
	Chain  string `arg:",required"`
	Policy string `arg:",required"`
	Save   any
	Unused *value.Dict `arg:",extra"`
}

type flushState struct {
	chainState
	Chain  string
	Unused *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[chainState]{
		Name:  "iptables.chain_present",
		Doc:   "Makes a chain.",
		Check: checkChainPresent,
	})
	states.Register(states.Spec[chainAbsentState]{
		Name:  "iptables.chain_absent",
		Doc:   "Removes a chain with its rules.",
		Check: checkChainAbsent,
	})
	states.Register(states.Spec[policyState]{
		Name:  "iptables.set_policy",
		Doc:   "Sets what a built-in chain does with packets that no rule decides.",
		Check: checkPolicy,
	})
	states.Register(states.Spec[flushState]{
		Name:  "iptables.flush",
		Doc:   "Removes all rules of a chain or a table.",
		Check: checkFlush,
	})
}

func (a *chainState) find(env *states.Env, name string) (chain, *listedChain, error) {
	c, err := chainNamed(a.Family, a.Table, name)
	if err != nil {
		return c, nil, err
	}
	listed, err := c.listed(env)
	return c, listed, err
}

func checkChainPresent(env *states.Env, a *chainState) (states.Plan, error) {
	c, listed, err := a.find(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	shown := []any{a.Name, a.Table, a.Family}
	if listed.policy != "" || isBuiltIn(a.Table, a.Name) {
		return states.Settled("iptables %s chain is already exist in %s table for %s", shown...), nil
	}
	prediction := fmt.Sprintf("iptables %s chain in %s table needs to be set for %s", shown...)
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := c.change(env, w, "-N"); err != nil {
			return states.Result{}, fmt.Errorf("Failed to create %s chain in %s table: %w for %s",
				a.Name, a.Table, err, a.Family)
		}
		result := states.Changed(firewall.Changes(a.Name),
			"iptables %s chain in %s table create success for %s", shown...)
		result.Reversals = []states.Reversal{c.created()}
		return result, nil
	}), nil
}

func checkChainAbsent(env *states.Env, a *chainAbsentState) (states.Plan, error) {
	c, listed, err := a.find(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if isBuiltIn(a.Table, a.Name) {
		return states.Plan{}, fmt.Errorf("The chain %s is built in, and cannot be deleted", a.Name)
	}
	shown := []any{a.Name, a.Table, a.Family}
	if listed.policy == "" {
		return states.Settled("iptables %s chain is already absent in %s table for %s", shown...), nil
	}
	prediction := fmt.Sprintf("iptables %s chain in %s table needs to be removed %s", shown...)
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := c.remove(env, w, a.Flush); err != nil {
			return states.Result{}, fmt.Errorf("Failed to delete %s chain in %s table: %w for %s",
				a.Name, a.Table, err, a.Family)
		}
		result := states.Changed(firewall.Changes(a.Name),
			"iptables %s chain in %s table delete success for %s", shown...)
		result.Reversals = append(c.removed(listed.rules, nil), firewall.Inverse(c.created()))
		return result, nil
	}), nil
}

// remove flushes and deletes in one step, so that a chain which is still jumped to keeps its rules.
func (c chain) remove(env *states.Env, w host.Writer, flush bool) error {
	if !flush {
		return c.change(env, w, "-X")
	}
	input := fmt.Sprintf("*%s\n-F %s\n-X %[2]s\nCOMMIT\n", c.table, quote(c.name))
	_, err := c.family.program("-restore").Fed(input).Do(env, w, "--wait", "--noflush")
	return err
}

func checkPolicy(env *states.Env, a *policyState) (states.Plan, error) {
	c, listed, err := a.find(env, a.Chain)
	if err != nil {
		return states.Plan{}, err
	}
	subject := fmt.Sprintf("iptables default policy for chain %s on table %s for %s", a.Chain, a.Table, a.Family)
	done := fmt.Sprintf("default policy for %s to %s family %s", a.Chain, a.Policy, a.Family)
	plan := states.Settled("%s already set to %s", subject, a.Policy)
	if listed.policy != a.Policy {
		plan = states.Predict(subject+" needs to be set to "+a.Policy, nil, func(w host.Writer) (states.Result, error) {
			if err := c.change(env, w, "-P", a.Policy); err != nil {
				return states.Result{}, fmt.Errorf("Failed to set iptables default policy: %w", err)
			}
			result := states.Changed(firewall.Changes(a.Name), "Set %s", done)
			result.Reversals = []states.Reversal{{
				Subject: "policy of " + c.String(),
				Before:  c.declare("set_policy", "chain", c.name, "policy", cmp.Or(listed.policy, "ACCEPT")),
				After:   c.declare("set_policy", "chain", c.name, "policy", a.Policy),
			}}
			return result, nil
		})
	}
	file, err := c.family.fileToSave(env, a.Save)
	if file == nil {
		return plan, err
	}
	return file.SaveAfter(env, plan, "Set and saved "+done)
}

func checkFlush(env *states.Env, a *flushState) (states.Plan, error) {
	c, listed, err := a.find(env, a.Chain)
	if err != nil {
		return states.Plan{}, err
	}
	ruleset, err := c.family.ruleset(env)
	if err != nil {
		return states.Plan{}, err
	}
	var reversals []states.Reversal
	for _, each := range ruleset.chains {
		if each.table == a.Table && (a.Chain == "" || each == listed) {
			reversals = append(reversals, chain{c.family, each.table, each.name}.removed(each.rules, nil)...)
		}
	}
	place := fmt.Sprintf("%s table %s chain %s family", a.Table, a.Chain, a.Family)
	known := isBuiltIn(a.Table, cmp.Or(a.Chain, "OUTPUT")) || listed.policy != "" // every table has OUTPUT
	if known && len(reversals) == 0 {
		return states.Settled("No iptables rules in %s", strings.Replace(place, "  chain", "", 1)), nil
	}
	prediction := fmt.Sprintf("iptables rules in %s table %s chain %s family needs to be flushed",
		a.Name, a.Table, a.Family)
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if err := c.change(env, w, "-F"); err != nil {
			return states.Result{}, fmt.Errorf("Failed to flush iptables rules: %w", err)
		}
		result := states.Changed(firewall.Changes(a.Name), "Flush iptables rules in %s", place)
		result.Reversals = reversals
		return result, nil
	}), nil
}

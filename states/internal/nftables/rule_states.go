package nftables

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
)

const isMissing = "needs to be specified"

type ruleState struct {
	Name     string `arg:",required"`
	Family   string `default:"ipv4"`
	Table    string `default:"filter"`
	Chain    string `arg:",required"`
	Position int    // the handle of a rule
	Index    *int   // in place of a handle: how many rules are to come before this one
	Save     any
	Options  *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[ruleState]{
		Name:  "nftables.append",
		Doc:   "Adds a rule at the end of a chain, unless the chain has it.",
		Check: checkAppend,
	})
	states.Register(states.Spec[ruleState]{
		Name:  "nftables.insert",
		Doc:   "Adds a rule at the start of a chain or before the rule with a handle, unless the chain has it.",
		Check: checkInsert,
	})
	states.Register(states.Spec[ruleState]{
		Name:  "nftables.delete",
		Doc:   "Removes a rule from a chain.",
		Check: checkDelete,
	})
}

func ruleOf(arguments *value.Dict) (rule, error) {
	family := cmp.Or(arguments.Text("family"), "ipv4")
	at, err := placeNamed(family, cmp.Or(arguments.Text("table"), "filter"), arguments.Text("chain"))
	if err != nil || at.chain == "" {
		return rule{}, errorOr(err, "Chain %s", isMissing)
	}
	text, err := buildRule(at.family, arguments)
	return rule{at, text}, err
}

func (a *ruleState) rule() (rule, error) {
	a.Options.Update(value.NewDict("family", a.Family, "table", a.Table, "chain", a.Chain))
	return ruleOf(a.Options)
}

func checkAppend(env *states.Env, a *ruleState) (states.Plan, error) {
	return a.planAdd(env, "(%[2]s) for %[3]s", func(w host.Writer, r rule) error { return r.append(env, w) })
}

func checkInsert(env *states.Env, a *ruleState) (states.Plan, error) {
	return a.planAdd(env, "for %[3]s (%[2]s)", func(w host.Writer, r rule) error {
		if a.Index == nil {
			return r.insert(env, w, a.Position)
		}
		chain, err := r.place.find(env)
		if chain == nil || *a.Index >= len(chain.rules) {
			return cmp.Or(err, r.append(env, w))
		}
		return change(env, w, fmt.Sprintf("insert rule %s index %d %s", r.place, *a.Index, r.text))
	})
}

func (r rule) append(env *states.Env, w host.Writer) error {
	return change(env, w, fmt.Sprintf("add rule %s %s", r.place, r.text))
}

// insert puts the rule before the one with the handle or, if that is 0, first.
func (r rule) insert(env *states.Env, w host.Writer, handle int) error {
	if handle == 0 {
		return change(env, w, fmt.Sprintf("insert rule %s %s", r.place, r.text))
	}
	return change(env, w, fmt.Sprintf("insert rule %s position %d %s", r.place, handle, r.text))
}

func (a *ruleState) planAdd(env *states.Env, detail string, add func(host.Writer, rule) error) (states.Plan, error) {
	r, err := a.rule()
	if err != nil || r.text == "" {
		return states.Plan{}, errorOr(err, "Rule %s", isMissing)
	}
	copies, err := r.copies(env)
	if err != nil {
		return states.Plan{}, err
	}
	shown := []any{a.Name, r.text, a.Family}
	plan := states.Settled("nftables rule for %[1]s already set "+detail, shown...)
	if len(copies) == 0 {
		prediction := fmt.Sprintf("nftables rule for %[1]s needs to be set "+detail, shown...)
		plan = states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
			if err := add(w, r); err != nil {
				failure := fmt.Sprintf("Failed to set nftables rule for %s.\nAttempted rule was %s for %s.", shown...)
				return states.Result{}, fmt.Errorf("%s\n%w", failure, err)
			}
			result := states.Changed(firewall.Changes(a.Name), "Set nftables rule for %s to: %s for %s", shown...)
			result.Reversals = []states.Reversal{r.place.added(r.text, 0)} // undo only asks whether it is there
			return result, nil
		})
	}
	return saving(env, plan, a.Save, fmt.Sprintf("Set and Saved nftables rule for %s to: %s for %s", shown...))
}

// checkDelete goes by the handle only if no rule is described, since handles differ from one boot to the next.
func checkDelete(env *states.Env, a *ruleState) (states.Plan, error) {
	r, err := a.rule()
	if err != nil || r.text == "" && a.Position == 0 {
		return states.Plan{}, errorOr(err, "Rule %s", isMissing)
	}
	chain, err := r.place.find(env)
	if err != nil {
		return states.Plan{}, err
	}
	unwanted, err := r.toDelete(env, chain, a.Position)
	if err != nil {
		return states.Plan{}, err
	}
	shown := []any{a.Name, a.Family, r.text}
	plan := states.Settled("nftables rule for %s already absent for %s (%s)", shown...)
	if len(unwanted) > 0 {
		prediction := fmt.Sprintf("nftables rule for %s needs to be deleted for %s (%s)", shown...)
		plan = states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
			if err := r.place.deleteRules(env, w, unwanted); err != nil {
				return states.Result{}, fmt.Errorf("Failed to delete nftables rule for %s.\nAttempted rule was %s\n%w",
					a.Name, r.text, err)
			}
			result := states.Changed(firewall.Changes(a.Name), "Delete nftables rule for %s %s", a.Name, r.text)
			result.Reversals = r.place.removed(chain.rules, unwanted)
			return result, nil
		})
	}
	return saving(env, plan, a.Save, fmt.Sprintf("Deleted and Saved nftables rule for %s for %s (%s)", shown...))
}

// toDelete returns the copies of the rule or, if it has no text, the rule with the handle.
func (r rule) toDelete(env *states.Env, chain *block, handle int) ([]listedRule, error) {
	if r.text != "" || chain == nil {
		return r.copies(env)
	}
	isOther := func(listed listedRule) bool { return listed.handle != strconv.Itoa(handle) }
	return slices.DeleteFunc(slices.Clone(chain.rules), isOther), nil
}

func (p place) deleteRules(env *states.Env, w host.Writer, rules []listedRule) error {
	var commands []string
	for _, listed := range rules {
		commands = append(commands, fmt.Sprintf("delete rule %s handle %s", p, listed.handle))
	}
	return change(env, w, commands...)
}

package iptables

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
)

type ruleState struct {
	Name    any         `arg:",required"`
	Table   string      `default:"filter"`
	Family  string      `default:"ipv4"`
	Options *value.Dict `arg:",extra"`
}

// request is one rule of a state.
type request struct {
	rule
	name      any
	arguments *value.Dict
}

type planner func(env *states.Env, r *request) (states.Plan, error)

func init() {
	register := func(name, doc string, plan planner) {
		check := func(env *states.Env, a *ruleState) (states.Plan, error) { return checkRules(env, a, plan) }
		states.Register(states.Spec[ruleState]{Name: name, Doc: doc, Check: check})
	}
	register("iptables.append", "Adds a rule at the end of a chain, unless the chain has it.", planAppend)
	register("iptables.insert", "Adds a rule at a position in a chain, unless the chain has it.", planInsert)
	register("iptables.delete", "Removes a rule from a chain.", planDelete)
}

// rulesOf returns the arguments of each rule of a state, which has several if it lists them under "rules".
func rulesOf(arguments *value.Dict) ([]*value.Dict, error) {
	if !arguments.Has("rules") {
		return []*value.Dict{arguments}, nil
	}
	var all []*value.Dict
	for _, item := range value.OneOrMany(arguments.Get("rules")) {
		one, isDict := item.(*value.Dict)
		if !isDict {
			return nil, errors.New("Each item of 'rules' must be a mapping of arguments")
		}
		all = append(all, one)
	}
	return all, nil
}

func ruleOf(arguments *value.Dict) (rule, error) {
	text := func(name, otherwise string) string { return cmp.Or(textOf(arguments.Get(name)), otherwise) }
	chain, err := chainNamed(text("family", "ipv4"), text("table", "filter"), text("chain", ""))
	if err != nil {
		return rule{}, err
	}
	if chain.name == "" {
		return rule{}, errors.New(noChain)
	}
	spec, err := buildSpec(arguments)
	return rule{chain, spec}, err
}

func checkRules(env *states.Env, a *ruleState, plan planner) (states.Plan, error) {
	planOne := func(arguments *value.Dict) (states.Plan, error) {
		rule, err := ruleOf(arguments)
		if err != nil {
			return states.Plan{}, err
		}
		return plan(env, &request{rule, cmp.Or(arguments.Get("name"), a.Name), arguments})
	}
	if !a.Options.Has("rules") {
		a.Options.Set("table", a.Table)
		a.Options.Set("family", a.Family)
		return planOne(a.Options)
	}
	all, err := rulesOf(a.Options)
	if err != nil {
		return states.Plan{}, err
	}
	return planEach(all, planOne)
}

// rulePlanner is a planner for the arguments of one rule.
type rulePlanner func(arguments *value.Dict) (states.Plan, error)

// planEach joins the plans of several rules. It plans each again just before its turn, as the others may affect it.
func planEach(all []*value.Dict, planOne rulePlanner) (states.Plan, error) {
	var joined states.Plan
	for _, arguments := range all {
		plan, err := planOne(arguments)
		if err != nil {
			return states.Plan{}, err
		}
		joined.Status = max(joined.Status, plan.Status)
		joined.Comment = strings.TrimPrefix(joined.Comment+"\n"+plan.Comment, "\n")
		if plan.Apply != nil {
			joined.Apply = func(w host.Writer) (states.Result, error) { return applyEach(w, all, planOne) }
		}
	}
	return joined, nil
}

func applyEach(w host.Writer, all []*value.Dict, planOne rulePlanner) (states.Result, error) {
	var joined states.Result
	changed := value.NewList()
	for _, arguments := range all {
		plan, err := planOne(arguments)
		result := plan.Result
		if err == nil && plan.Apply != nil {
			result, err = plan.Apply(w)
		}
		if result.Changes.Len() > 0 {
			changed.Append(result.Changes.Get("locale"))
			joined.Changes = firewall.Changes(changed)
		}
		joined.Reversals = append(joined.Reversals, result.Reversals...)
		joined.Comment = strings.TrimPrefix(joined.Comment+"\n"+result.Comment, "\n")
		if err != nil {
			return joined, err
		}
	}
	return joined, nil
}

// commandLine is the command as Salt's reports show it.
func commandLine(env *states.Env, r rule, command, position string) string {
	program := r.chain.family.program("").Name
	program = cmp.Or(env.Host.Which(program), program)
	return fmt.Sprintf("%s --wait -t %s %s %s %s %s",
		program, r.chain.table, command, r.chain.name, position, r.spec.text)
}

// shown returns the words of the state's comments: its name, its command and its family.
func (r *request) shown(env *states.Env, command string) []any {
	line := commandLine(env, r.rule, command, textOf(r.arguments.Get("position")))
	return []any{value.Str(r.name), strings.TrimSpace(line), r.chain.family}
}

// position is 0 if none was given.
func (r *request) position() (int, error) {
	text := textOf(r.arguments.Get("position"))
	position, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil {
		return 0, fmt.Errorf("The position must be a number, not '%s'", text)
	}
	return position, nil
}

func (r *request) saving(env *states.Env, plan states.Plan, verb string, shown []any) (states.Plan, error) {
	file, err := r.chain.family.fileToSave(env, r.arguments.Get("save"))
	if file == nil {
		return plan, err
	}
	comment := fmt.Sprintf(" and saved iptables rule %[1]s for %[3]s\n%[2]s\n", shown...)
	return file.SaveAfter(env, plan, verb+comment+wroteTo(file))
}

func planAppend(env *states.Env, r *request) (states.Plan, error) {
	return r.planAdd(env, "-A", "(%[2]s) for %[3]s", func(w host.Writer, one rule) error {
		return one.chain.change(env, w, "-A", one.spec.words...)
	})
}

func planInsert(env *states.Env, r *request) (states.Plan, error) {
	position, err := r.position()
	if err != nil || position == 0 {
		return states.Plan{}, cmp.Or(err, errors.New(noPosition))
	}
	return r.planAdd(env, "-I", "for %[3]s (%[2]s)", func(w host.Writer, one rule) error {
		return one.insert(env, w, position)
	})
}

// adder puts a rule in its chain.
type adder func(host.Writer, rule) error

// addMissing leaves alone the addresses of a list that have their rule already.
func (r rule) addMissing(env *states.Env, w host.Writer, add adder) (reversals []states.Reversal, err error) {
	missing := []rule{r}
	if len(r.singles()) > 1 {
		present, lacking, err := r.sift(env)
		if err != nil {
			return nil, err
		}
		if present != nil { // otherwise one command adds all or none
			missing = lacking
		}
	}
	for _, one := range missing {
		if err := add(w, one); err != nil {
			return reversals, err
		}
		reversals = append(reversals, r.chain.added(one.spec.words, 1)) // undo only asks whether it is there
	}
	return reversals, nil
}

func (r *request) planAdd(env *states.Env, command, detail string, add adder) (states.Plan, error) {
	if len(r.spec.words) == 0 && !r.arguments.Has("rule") {
		return states.Plan{}, errors.New(noRule)
	}
	found, err := r.exists(env)
	if err != nil {
		return states.Plan{}, err
	}
	shown := r.shown(env, command)
	if found {
		return r.saving(env, states.Settled("iptables rule for %[1]s already set "+detail, shown...), "Set", shown)
	}
	prediction := fmt.Sprintf("iptables rule for %[1]s needs to be set "+detail, shown...)
	plan := states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		reversals, err := r.addMissing(env, w, add)
		if err != nil {
			failure := fmt.Sprintf("Failed to set iptables rule for %s.\nAttempted rule was %s for %s", shown...)
			return states.Result{Reversals: reversals}, fmt.Errorf("%s\n%w", failure, err)
		}
		result := states.Changed(firewall.Changes(r.name), "Set iptables rule for %s to: %s for %s", shown...)
		result.Reversals = reversals
		return result, nil
	})
	return r.saving(env, plan, "Set", shown)
}

// insert counts a negative position from the end: -1 is before the last rule.
func (r rule) insert(env *states.Env, w host.Writer, position int) error {
	if position < 0 {
		listed, err := r.chain.listed(env)
		if err != nil {
			return err
		}
		position = max(1, len(listed.rules)+position+1)
	}
	return r.chain.change(env, w, "-I", append([]string{strconv.Itoa(position)}, r.spec.words...)...)
}

// planDelete goes by the position only if no rule is described. Otherwise each run would remove another rule.
func planDelete(env *states.Env, r *request) (states.Plan, error) {
	position, err := r.position()
	if err != nil {
		return states.Plan{}, err
	}
	if len(r.spec.words) > 0 || r.arguments.Has("rule") {
		position = 0
	} else if position <= 0 {
		return states.Plan{}, errors.New(noRule)
	} else if !isGuarded(env) {
		return states.Plan{}, errors.New("A position alone would remove another rule at every run. " +
			"Describe the rule, or add a guard such as onlyif")
	}
	found, err := r.isAt(env, position)
	if err != nil {
		return states.Plan{}, err
	}
	shown := r.shown(env, "-D")
	plan := states.Settled("iptables rule for %[1]s already absent for %[3]s (%[2]s)", shown...)
	if found {
		prediction := fmt.Sprintf("iptables rule for %[1]s needs to be deleted for %[3]s (%[2]s)", shown...)
		plan = states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
			return r.applyDelete(env, w, position, shown)
		})
	}
	return r.saving(env, plan, "Deleted", shown)
}

// isGuarded says whether something keeps the current state from acting at every run.
func isGuarded(env *states.Env) bool {
	return slices.ContainsFunc([]any{"onlyif", "unless", "creates", "onchanges", "onfail"}, env.Chunk.Has)
}

// isAt says whether the chain has a rule at the position or, if that is 0, this rule anywhere.
func (r rule) isAt(env *states.Env, position int) (bool, error) {
	if position == 0 {
		present, _, err := r.sift(env)
		return present != nil, err
	}
	listed, err := r.chain.listed(env)
	return err == nil && position <= len(listed.rules), err
}

func (r *request) applyDelete(env *states.Env, w host.Writer, position int, shown []any) (states.Result, error) {
	before, err := r.chain.listed(env)
	if err != nil {
		return states.Result{}, err
	}
	if position > 0 {
		err = r.chain.change(env, w, "-D", strconv.Itoa(position))
	} else {
		err = r.deleteCopies(env, w, len(before.rules))
	}
	if err != nil {
		return states.Result{}, fmt.Errorf("Failed to delete iptables rule for %s.\nAttempted rule was %s\n%w",
			shown[0], shown[1], err)
	}
	result := states.Changed(firewall.Changes(r.name), "Delete iptables rule for %s %s", shown[:2]...)
	after, err := r.chain.listed(env)
	if err == nil {
		result.Reversals = r.chain.removed(before.rules, after.rules)
	}
	return result, err
}

// deleteCopies removes the rule as often as the chain has it, up to a limit.
func (r rule) deleteCopies(env *states.Env, w host.Writer, limit int) error {
	for range max(1, limit) {
		present, _, err := r.sift(env)
		if present == nil {
			return err
		}
		for _, one := range present {
			if err := r.chain.change(env, w, "-D", one.spec.words...); err != nil {
				return err
			}
		}
	}
	return nil
}

package nftables

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/firewall"
)

type tableState struct {
	Name   string `arg:",required"`
	Family string `default:"ipv4"`
}

type tablePresentState struct {
	tableState
	Definition string      // what goes between the braces of a new table, in nft's syntax
	Unused     *value.Dict `arg:",extra"`
}

type tableAbsentState struct {
	tableState
	Flush  bool        `default:"true"` // if false, one that is not empty is not removed
	Unused *value.Dict `arg:",extra"`
}

// baseChain describes a chain that packets enter by themselves.
type baseChain struct {
	TableType string
	Hook      string
	Priority  string
}

type chainPresentState struct {
	tableState
	Table string `default:"filter"`
	baseChain
	Definition string
}

type chainAbsentState struct {
	tableState
	Table string `default:"filter"`
	Flush bool   `default:"true"`
}

type policyState struct {
	tableState
	Table        string `default:"filter"`
	Chain        string `arg:",required"`
	Policy       string `arg:",required"`
	Save         any
	SaveFilename string
	Unused       *value.Dict `arg:",extra"`
}

type flushState struct {
	tableState
	IgnoreAbsence bool
	Table         string `default:"filter"`
	Chain         string
	Unused        *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[tablePresentState]{
		Name:  "nftables.table_present",
		Doc:   "Makes a table.",
		Check: checkTablePresent,
	})
	states.Register(states.Spec[tableAbsentState]{
		Name:  "nftables.table_absent",
		Doc:   "Removes a table with all that it holds.",
		Check: checkTableAbsent,
	})
	states.Register(states.Spec[chainPresentState]{
		Name:  "nftables.chain_present",
		Doc:   "Makes a chain.",
		Check: checkChainPresent,
	})
	states.Register(states.Spec[chainAbsentState]{
		Name:  "nftables.chain_absent",
		Doc:   "Removes a chain with its rules.",
		Check: checkChainAbsent,
	})
	states.Register(states.Spec[policyState]{
		Name:  "nftables.set_policy",
		Doc:   "Sets what a base chain does with packets that no rule decides.",
		Check: checkPolicy,
	})
	states.Register(states.Spec[flushState]{
		Name:  "nftables.flush",
		Doc:   "Removes all rules of a chain or a table.",
		Check: checkFlush,
	})
}

// wording has the comments of a state that makes or removes a table or a chain.
// They may hold {name}, {table} and {family}.
type wording struct{ settled, predicted, done, failed string }

// reversible makes a change, and says how to take it back.
type reversible func(w host.Writer) (states.Reversal, error)

func (t wording) plan(a *tableState, table string, settled bool, do reversible) states.Plan {
	say := strings.NewReplacer("{name}", a.Name, "{table}", table, "{family}", a.Family).Replace
	if settled {
		return states.Settled("%s", say(t.settled))
	}
	return states.Predict(say(t.predicted), nil, func(w host.Writer) (states.Result, error) {
		reversal, err := do(w)
		if err != nil {
			return states.Result{}, fmt.Errorf("%s: %w", say(t.failed), err)
		}
		result := states.Changed(firewall.Changes(a.Name), "%s", say(t.done))
		result.Reversals = []states.Reversal{reversal}
		return result, nil
	})
}

func (a *tableState) find(env *states.Env, table, chain string) (place, *block, error) {
	at, err := placeNamed(a.Family, table, chain)
	if err != nil {
		return at, nil, err
	}
	found, err := at.find(env)
	return at, found, err
}

func checkTablePresent(env *states.Env, a *tablePresentState) (states.Plan, error) {
	at, found, err := a.find(env, a.Name, "")
	return wording{
		settled:   "nftables table {name} already exists in family {family}",
		predicted: "nftables table {name} would be created in family {family}",
		done:      "nftables table {name} successfully created in family {family}",
		failed:    "Failed to create table {name} for family {family}",
	}.plan(&a.tableState, a.Name, found != nil, func(w host.Writer) (states.Reversal, error) {
		return at.created(a.Definition, a.Definition == ""), at.create(env, w, a.Definition)
	}), err
}

func checkTableAbsent(env *states.Env, a *tableAbsentState) (states.Plan, error) {
	at, found, err := a.find(env, a.Name, "")
	return wording{
		settled:   "nftables table {name} is already absent from family {family}",
		predicted: "nftables table {name} would be deleted from family {family}",
		done:      "nftables table {name} successfully deleted from family {family}",
		failed:    "Failed to delete table {name} from family {family}",
	}.plan(&a.tableState, a.Name, found == nil, func(w host.Writer) (states.Reversal, error) {
		return at.applyRemove(env, w, found, a.Flush || len(found.body) == 0)
	}), err
}

func (b baseChain) definition() (string, error) {
	if b == (baseChain{}) {
		return "", nil
	}
	if b.TableType == "" || b.Hook == "" || b.Priority == "" {
		return "", errors.New("Table_type, hook, and priority required.")
	}
	text := fmt.Sprintf("type %s hook %s priority %s", b.TableType, b.Hook, b.Priority)
	return text + ";", checkOneCommand(text)
}

// checkAgainst refuses a chain that packets enter elsewhere than the state says. nft cannot move one.
func (b baseChain) checkAgainst(found *block) error {
	if b == (baseChain{}) || found == nil {
		return nil
	}
	current := "no hook"
	for _, line := range found.body {
		if strings.HasPrefix(line, "\t\ttype ") {
			current, _, _ = strings.Cut(strings.TrimSpace(line), ";")
		}
	}
	hook, _, _ := strings.Cut(b.Hook, " ") // a device may follow
	_, notNumber := strconv.Atoi(b.Priority)
	samePriority := notNumber != nil || strings.HasSuffix(current, " priority "+b.Priority)
	if !strings.HasPrefix(current, "type "+b.TableType+" hook "+hook+" ") || !samePriority {
		return fmt.Errorf("The chain exists with %s, and nft cannot change that. Remove the chain first", current)
	}
	return nil
}

func checkChainPresent(env *states.Env, a *chainPresentState) (states.Plan, error) {
	definition, err := a.definition()
	if err != nil {
		return states.Plan{}, err
	}
	definition = cmp.Or(a.Definition, definition)
	at, found, err := a.find(env, a.Table, a.Name)
	return wording{
		settled:   "nftables {name} chain is already exist in {table} table for {family}",
		predicted: "nftables chain {name} would be created in table {table} for family {family}",
		done:      "nftables {name} chain in {table} table create success for {family}",
		failed:    "Failed to create {name} chain in {table} table",
	}.plan(&a.tableState, a.Table, found != nil, func(w host.Writer) (states.Reversal, error) {
		return at.created(definition, a.Definition == ""), at.create(env, w, definition)
	}), cmp.Or(err, a.checkAgainst(found))
}

func checkChainAbsent(env *states.Env, a *chainAbsentState) (states.Plan, error) {
	at, found, err := a.find(env, a.Table, a.Name)
	return wording{
		settled:   "nftables {name} chain is already absent in {table} table for {family}",
		predicted: "nftables {name} chain in {table} table would be deleted for {family}",
		done:      "nftables {name} chain in {table} table delete success for {family}",
		failed:    "Failed to delete {name} chain in {table} table",
	}.plan(&a.tableState, a.Table, found == nil, func(w host.Writer) (states.Reversal, error) {
		return at.applyRemove(env, w, found, a.Flush || len(found.rules) == 0)
	}), err
}

func (p place) applyRemove(env *states.Env, w host.Writer, found *block, allowed bool) (states.Reversal, error) {
	if !allowed {
		return states.Reversal{}, errors.New("it is not empty")
	}
	return firewall.Inverse(p.created(strings.Join(found.body, "\n"), false)), p.remove(env, w)
}

func checkPolicy(env *states.Env, a *policyState) (states.Plan, error) {
	at, found, err := a.find(env, a.Table, a.Chain)
	if err != nil {
		return states.Plan{}, err
	}
	policy := strings.ToLower(a.Policy)
	subject := fmt.Sprintf("nftables default policy for chain %s on table %s for %s", a.Chain, a.Table, a.Family)
	done := fmt.Sprintf("default policy for %s to %s family %s", a.Chain, a.Policy, a.Family)
	plan := states.Settled("%s already set to %s", subject, a.Policy)
	if found == nil || found.policy != policy {
		plan = states.Predict(subject+" needs to be set to "+a.Policy, nil, func(w host.Writer) (states.Result, error) {
			if err := at.setPolicy(env, w, policy); err != nil || found == nil {
				return states.Result{}, fmt.Errorf("Failed to set nftables default policy: %w",
					errorOr(err, "the chain was made meanwhile"))
			}
			result := states.Changed(firewall.Changes(a.Name), "Set %s", done)
			result.Reversals = []states.Reversal{{
				Subject: "policy of nftables " + at.String(),
				Before:  at.declare("set_policy", "chain", at.chain, "policy", found.policy),
				After:   at.declare("set_policy", "chain", at.chain, "policy", policy),
			}}
			return result, nil
		})
	}
	if value.Truth(a.Save) && a.SaveFilename != "" {
		a.Save = a.SaveFilename
	}
	return saving(env, plan, a.Save, "Set and saved "+done)
}

func checkFlush(env *states.Env, a *flushState) (states.Plan, error) {
	at, found, err := a.find(env, a.Table, a.Chain)
	if err != nil {
		return states.Plan{}, err
	}
	ruleset, err := readRuleset(env)
	if err != nil {
		return states.Plan{}, err
	}
	var reversals []states.Reversal
	for _, each := range ruleset.order {
		if each == at || each.whole() == at {
			rules := ruleset.blocks[each].rules
			reversals = append(reversals, each.removed(rules, rules)...)
		}
	}
	if len(reversals) == 0 && (found != nil || a.IgnoreAbsence) {
		return states.Settled("No nftables rules in %s %s", at.kind(), at), nil
	}
	// A missing chain fails only a real run: in test mode an earlier state may have left it unmade.
	const prediction = "nftables flush not performed in test mode."
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		if found == nil && a.Chain != "" {
			return states.Result{}, fmt.Errorf(
				"Failed to flush chain %s in table %s in family %s, chain does not exist.",
				a.Chain, a.Table, a.Family)
		}
		if found == nil {
			return states.Result{}, fmt.Errorf("Failed to flush table %s in family %s, table does not exist.",
				a.Table, a.Family)
		}
		if err := at.flush(env, w); err != nil {
			return states.Result{}, fmt.Errorf("Failed to flush nftables rules: %w", err)
		}
		result := states.Changed(firewall.Changes(a.Name), "Flush nftables rules in %s table %s chain %s family",
			a.Table, a.Chain, a.Family)
		result.Reversals = reversals
		return result, nil
	}), nil
}

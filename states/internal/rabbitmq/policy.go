package rabbitmq

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/tool"
)

func init() {
	state("rabbitmq_policy.present", "Sets a RabbitMQ policy.", checkPolicy)
	state("rabbitmq_policy.absent", "Clears a RabbitMQ policy.", checkNoPolicy)
	function("rabbitmq.list_policies", "Returns a virtual host's policies.", listPolicies)
	function("rabbitmq.policy_exists", "Says whether a policy exists.",
		func(env *states.Env, a *policyCall) (any, error) {
			all, err := a.definitions(env)
			_, exists := all.policy(a.Vhost, a.Name)
			return exists, err
		})
	action("rabbitmq.set_policy", "Sets a policy.", "Set", func(a *setPolicyCall) step { return a.set(a.Vhost) })
	action("rabbitmq.delete_policy", "Clears a policy.", "Deleted", func(a *policyCall) step {
		return a.clearPolicy(a.Vhost, a.Name)
	})
}

type policyArguments struct {
	Name       string `arg:",required"`
	Pattern    string `arg:",required"`
	Definition any    `arg:",required"`
	Priority   int
	node
	ApplyTo string
}

type inVhost struct {
	Vhost string `default:"/"`
}

type policyState struct {
	policyArguments
	inVhost
}

type noPolicyState struct {
	named
	inVhost
}

type setPolicyCall struct {
	Vhost string `arg:",required"`
	policyArguments
}

type policyCall struct {
	Vhost string `arg:",required"`
	named
}

type listPoliciesCall struct {
	inVhost
	node
}

// definition reads a dict, or JSON text. It aborts the call on anything else.
func (a policyArguments) definition() *value.Dict {
	given := a.Definition
	if text, isText := value.AsText(given); isText {
		var err error
		given, err = json.Load(text)
		if err != nil {
			value.Abort(fmt.Errorf("The 'definition' argument is not JSON: %w", err))
		}
	}
	definition, isDict := given.(*value.Dict)
	if !isDict {
		value.Abort(errors.New("The 'definition' argument must be a dictionary or JSON string"))
	}
	return definition
}

func (a policyArguments) set(vhost string) step {
	definition, err := json.Dump(a.definition(), json.Options{})
	if err != nil {
		value.Abort(err)
	}
	return a.command(slices.Concat(
		[]string{"set_policy", "--vhost=" + vhost, "--priority=" + strconv.Itoa(a.Priority)},
		tool.FlagIf(a.ApplyTo != "", "--apply-to="+a.ApplyTo),
		[]string{"--", a.Name, a.Pattern, definition},
	)...)
}

func (n node) clearPolicy(vhost, name string) step {
	return n.command("clear_policy", "--vhost="+vhost, "--", name)
}

func (p policy) describe() *value.Dict {
	return value.NewDict("pattern", p.Pattern, "apply_to", p.ApplyTo, "definition", string(p.Definition),
		"priority", strconv.Itoa(p.Priority))
}

// differences names what is not as it is wanted, in Salt's words.
func (a policyArguments) differences(current policy) (names []string) {
	definition, _ := json.Load(string(current.Definition)) // it was read as JSON once already
	return slices.Concat(
		tool.FlagIf(a.Pattern != current.Pattern, "Pattern"),
		tool.FlagIf(!value.Equal(definition, a.definition()), "Definition"),
		tool.FlagIf(a.ApplyTo != "" && a.ApplyTo != current.ApplyTo, "Applyto"),
		tool.FlagIf(a.Priority != current.Priority, "Priority"),
	)
}

func checkPolicy(env *states.Env, a *policyState) (states.Plan, error) {
	all, err := a.definitions(env)
	if err != nil {
		return states.Plan{}, err
	}
	subject := "Policy " + a.Vhost + " " + a.Name
	current, exists := all.policy(a.Vhost, a.Name)
	if !exists {
		return a.set(a.Vhost).plan(env, subject+" is set to be created", "", oldAndNew(value.NewDict(), a.Name)), nil
	}
	differences := a.differences(current)
	if len(differences) == 0 {
		return states.Settled("%s is already present", subject), nil
	}
	a.ApplyTo = cmp.Or(a.ApplyTo, current.ApplyTo) // or the policy would spread to everything, unreported
	changes := oldAndNew(current.describe(), value.ListOf(differences))
	return a.set(a.Vhost).plan(env, subject+" is set to be updated", "", changes), nil
}

func checkNoPolicy(env *states.Env, a *noPolicyState) (states.Plan, error) {
	all, err := a.definitions(env)
	subject := "Policy '" + a.Vhost + " " + a.Name + "'"
	if _, exists := all.policy(a.Vhost, a.Name); !exists {
		return states.Settled("%s is not present.", subject), err
	}
	changes := value.NewDict("new", "", "old", a.Name)
	return a.clearPolicy(a.Vhost, a.Name).plan(env, subject+" will be removed.", "Deleted", changes), nil
}

func listPolicies(env *states.Env, a *listPoliciesCall) (any, error) {
	all, err := a.definitions(env)
	byName := value.NewDict()
	for _, p := range all.Policies {
		if p.Vhost == a.Vhost {
			byName.Set(p.Name, p.describe())
		}
	}
	if byName.Len() == 0 {
		return byName, err
	}
	return value.NewDict(a.Vhost, byName), nil
}
